id: econometrica
extends: stoc
venue: Econometrica
domain: Econometrics / Economic Theory
score_dimensions:
  - {name: methodological_rigor, scale: [1, 5], description: 'The method suits the question and is applied with care.'}
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: generality, scale: [1, 5], description: 'The result holds under weak assumptions.'}
  - {name: significance, scale: [1, 5], description: 'Others would change what they do or believe because of it.'}
  - {name: empirical_or_simulation_evidence, scale: [1, 5], description: 'Applications or simulations show how it behaves in finite samples.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: exposition, scale: [1, 5], description: 'The argument is laid out so that it can be checked.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Check each assumption for what it excludes.
  author_hint: List the assumptions, and keep derived results apart from simulated ones.
