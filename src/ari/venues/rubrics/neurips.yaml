id: neurips
venue: NeurIPS
domain: ML / AI
score_dimensions:
  - {name: originality, scale: [1, 4], description: 'The idea or method is new, and set apart from earlier work.'}
  - {name: quality, scale: [1, 4], description: 'The work is complete and carefully done.'}
  - {name: clarity, scale: [1, 4], description: 'A reader in the field can follow it on one reading.'}
  - {name: significance, scale: [1, 4], description: 'Others would change what they do or believe because of it.'}
  - {name: soundness, scale: [1, 4], description: 'Each claim follows from the evidence given.'}
  - {name: presentation, scale: [1, 4], description: 'Text, tables and figures are well organised and agree with each other.'}
  - {name: contribution, scale: [1, 4], description: 'The paper adds something specific and worth having.'}
  - {name: ethical_concerns, scale: [0, 1], description: '1 if the paper needs an ethics review.'}
  - {name: overall, scale: [1, 10], description: 'Your recommendation; 6 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: binary, options: [accept, reject], threshold_value: 6}
prompt_overrides:
  system_hint: Look for weak baselines, leakage between training and test data, and gains within the noise.
  author_hint: State the claims early, give the training and evaluation set-up in full, and discuss limitations.
plan_keyword_axes:
  - {axis: cross_validation_present, pattern: '\b(k-fold|cross[- ]validation)\b', description: 'The score is cross-validated.'}
  - {axis: hyperparameter_search_present, pattern: '\b(grid search|random search|hyper-?parameter|optuna)\b', description: 'Hyperparameters were searched, for the baseline too.'}
  - {axis: classification_metrics_present, pattern: '\b(ROC|AUC|F1[- ]score)\b', description: 'The planned classification metrics are reported.'}
  - {axis: held_out_eval_present, pattern: '\b(held[- ]out|test set)\b', description: 'It is scored on data not used for fitting or selection.'}
  - {axis: multi_seed_runs_present, pattern: '\b(multiple seeds|standard error)\b', description: 'Results are repeated over several seeds.'}
