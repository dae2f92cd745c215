id: usenix_security
venue: USENIX Security
domain: Computer Security
score_dimensions:
  - {name: threat_model_clarity, scale: [1, 5], description: 'The attacker''s goals and powers are stated and plausible.'}
  - {name: technical_rigor, scale: [1, 5], description: 'Attacks or defences are analysed and tested against adaptive opponents.'}
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: practical_impact, scale: [1, 5], description: 'Deployed systems are affected or protected.'}
  - {name: ethical_disclosure, scale: [1, 5], description: 'Risks were weighed and affected parties told.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: writing_quality, scale: [1, 5], description: 'The prose is exact, ordered and no longer than needed.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Test the claims against the stated threat model.
  author_hint: State the threat model first, and discuss ethics and disclosure.
