id: workshop
venue: A workshop
domain: Any
score_dimensions:
  - {name: relevance_to_workshop, scale: [1, 5], description: 'It fits the workshop''s subject.'}
  - {name: technical_quality, scale: [1, 5], description: 'The method is right and the experiments test what is claimed.'}
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: clarity, scale: [1, 5], description: 'A reader in the field can follow it on one reading.'}
  - {name: discussion_potential, scale: [1, 5], description: 'It would start a useful discussion, even if unfinished.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept_oral, accept_poster, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Early and negative results are welcome if they are honestly described.
  author_hint: Be brief, make one point, and name the open questions.
