id: ahr
venue: American Historical Review
domain: History
score_dimensions:
  - {name: originality_of_argument, scale: [1, 5], description: 'The thesis is new and not obvious.'}
  - {name: source_quality, scale: [1, 5], description: 'Primary sources are apt and read critically.'}
  - {name: historiographical_engagement, scale: [1, 5], description: 'The argument is placed within the debates of historians.'}
  - {name: analytical_depth, scale: [1, 5], description: 'It explains, and does not only narrate.'}
  - {name: methodological_transparency, scale: [1, 5], description: 'It says how sources were chosen and interpreted.'}
  - {name: writing, scale: [1, 5], description: 'The prose is clear and holds a general reader.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Ask whether the sources can bear the argument.
  author_hint: Argue one thesis from the sources, and say what they leave out.
