id: acl
extends: neurips
venue: ACL
domain: NLP
score_dimensions:
  - {name: soundness, scale: [1, 5], description: 'Each claim follows from the evidence given.'}
  - {name: excitement, scale: [1, 5], description: 'Readers would want to hear about it.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: best_paper, scale: [0, 1], description: '1 if it deserves to be considered for an award.'}
  - {name: ethical_concerns, scale: [0, 1], description: '1 if the paper needs an ethics review.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept_long, accept_short, findings, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Score soundness apart from excitement, and check that the languages and data are named.
  author_hint: Name the languages and data, analyse errors, and include limitations.
