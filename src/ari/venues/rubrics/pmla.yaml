id: pmla
venue: PMLA
domain: Literary & Cultural Studies
score_dimensions:
  - {name: originality_of_interpretation, scale: [1, 5], description: 'The reading shows something not seen before.'}
  - {name: theoretical_framing, scale: [1, 5], description: 'Theory is chosen for a reason and does work in the reading.'}
  - {name: textual_evidence, scale: [1, 5], description: 'Close reading supports each claim.'}
  - {name: scholarly_engagement, scale: [1, 5], description: 'It converses with the existing criticism.'}
  - {name: significance, scale: [1, 5], description: 'Others would change what they do or believe because of it.'}
  - {name: writing_and_style, scale: [1, 5], description: 'The prose is precise and a pleasure to read.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Ask whether the reading is earned from the text.
  author_hint: Ground each claim in the text, for readers of other periods and languages.
