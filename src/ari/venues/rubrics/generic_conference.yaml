id: generic_conference
venue: A general conference
domain: Any
score_dimensions:
  - {name: technical_quality, scale: [1, 10], description: 'The method is right and the experiments test what is claimed.'}
  - {name: novelty, scale: [1, 10], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: clarity, scale: [1, 10], description: 'A reader in the field can follow it on one reading.'}
  - {name: significance, scale: [1, 10], description: 'Others would change what they do or believe because of it.'}
  - {name: overall, scale: [1, 10], description: 'Your recommendation; 6 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: binary, options: [accept, reject], threshold_value: 6}
prompt_overrides:
  system_hint: Judge whether the evidence supports the claims; a sound null result is a result.
  author_hint: Write for a researcher from a neighbouring field, with the question and the answer first.
