id: osdi
extends: sc
venue: OSDI
domain: Systems & Databases
score_dimensions:
  - {name: technical_merit, scale: [1, 5], description: 'The design is sound and its trade-offs are argued.'}
  - {name: experimental_methodology, scale: [1, 5], description: 'Baselines are tuned, the platform is stated and variation is reported.'}
  - {name: performance_evaluation, scale: [1, 5], description: 'Realistic workloads are measured, and the results are explained.'}
  - {name: artifact_evaluation, scale: [1, 5], description: 'The artifact is available and yields the reported results.'}
  - {name: practical_relevance, scale: [1, 5], description: 'It solves a problem that practitioners have.'}
  - {name: writing_quality, scale: [1, 5], description: 'The prose is exact, ordered and no longer than needed.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, weak_accept, borderline, weak_reject, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Look for a real problem, a working system and an evaluation that explains where the gain comes from.
  author_hint: Motivate the problem, argue the design, and report costs as well as gains.
