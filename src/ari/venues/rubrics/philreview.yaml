id: philreview
venue: The Philosophical Review
domain: Philosophy
score_dimensions:
  - {name: originality_of_argument, scale: [1, 5], description: 'The thesis is new and not obvious.'}
  - {name: argumentative_rigor, scale: [1, 5], description: 'Inferences are valid and the best objections are met.'}
  - {name: literature_engagement, scale: [1, 5], description: 'Opposing views are stated fairly and answered.'}
  - {name: significance, scale: [1, 5], description: 'Others would change what they do or believe because of it.'}
  - {name: clarity, scale: [1, 5], description: 'A reader in the field can follow it on one reading.'}
  - {name: scope_and_focus, scale: [1, 5], description: 'It takes on one question of a size that it can settle.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Reconstruct the argument and test its weakest premise.
  author_hint: State the thesis, define the terms, and answer the strongest objection.
