id: qje
venue: Quarterly Journal of Economics
domain: Economics
score_dimensions:
  - {name: importance, scale: [1, 5], description: 'The question is a first-order one.'}
  - {name: originality, scale: [1, 5], description: 'The idea or method is new, and set apart from earlier work.'}
  - {name: identification, scale: [1, 5], description: 'The design supports the causal reading that it is given.'}
  - {name: theory_empirics_integration, scale: [1, 5], description: 'Model and evidence inform each other.'}
  - {name: robustness, scale: [1, 5], description: 'The finding survives other specifications and samples.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: exposition, scale: [1, 5], description: 'The argument is laid out so that it can be checked.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Ask whether the answer matters to economists of every speciality.
  author_hint: Lead with the question and the finding, then the mechanism.
