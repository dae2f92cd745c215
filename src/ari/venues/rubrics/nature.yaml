id: nature
venue: Nature
domain: Natural & Life Sciences
score_dimensions:
  - {name: scientific_rigor, scale: [1, 5], description: 'Controls and design exclude other explanations.'}
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: broad_impact, scale: [1, 5], description: 'Scientists outside the speciality would care.'}
  - {name: statistical_validity, scale: [1, 5], description: 'Sample sizes, tests and intervals are appropriate and reported.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: ethical_compliance, scale: [1, 5], description: 'Approvals, consent and risks are dealt with.'}
  - {name: writing_quality, scale: [1, 5], description: 'The prose is exact, ordered and no longer than needed.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Check controls, sample sizes and what each error bar means.
  author_hint: Open for a general scientist, and define every sample size and error bar.
