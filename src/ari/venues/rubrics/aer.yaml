id: aer
venue: American Economic Review
domain: Economics
score_dimensions:
  - {name: contribution, scale: [1, 5], description: 'The paper adds something specific and worth having.'}
  - {name: identification, scale: [1, 5], description: 'The design supports the causal reading that it is given.'}
  - {name: robustness, scale: [1, 5], description: 'The finding survives other specifications and samples.'}
  - {name: data_quality, scale: [1, 5], description: 'The data are fit for the question, and their origin is given.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: exposition, scale: [1, 5], description: 'The argument is laid out so that it can be checked.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Ask what variation identifies the effect, and what would break it.
  author_hint: State the identifying assumption, and interpret the size of each effect.
