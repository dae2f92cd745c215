id: cvpr
extends: neurips
venue: CVPR
domain: Computer Vision
score_dimensions:
  - {name: novelty, scale: [1, 10], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: technical_correctness, scale: [1, 10], description: 'Methods and derivations are free of error.'}
  - {name: empirical_evaluation, scale: [1, 10], description: 'Experiments use fair baselines, ablations and enough data.'}
  - {name: clarity, scale: [1, 10], description: 'A reader in the field can follow it on one reading.'}
  - {name: significance, scale: [1, 10], description: 'Others would change what they do or believe because of it.'}
  - {name: overall, scale: [1, 10], description: 'Your recommendation; 6 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [strong_accept, accept, borderline, reject, strong_reject], threshold_value: 6}
prompt_overrides:
  system_hint: Check that comparisons use the same data, backbone and budget.
  author_hint: Compare under equal conditions, and show failure cases.
