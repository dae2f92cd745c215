id: sc
venue: SC
domain: HPC / Systems
score_dimensions:
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: potential_impact, scale: [1, 5], description: 'It could change how large computations are done.'}
  - {name: technical_correctness, scale: [1, 5], description: 'Methods and derivations are free of error.'}
  - {name: experimental_methodology, scale: [1, 5], description: 'Baselines are tuned, the platform is stated and variation is reported.'}
  - {name: scalability_evaluation, scale: [1, 5], description: 'Behaviour is measured as the problem or machine grows.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: writing_quality, scale: [1, 5], description: 'The prose is exact, ordered and no longer than needed.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, weak_accept, borderline, weak_reject, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Distrust speed-ups over untuned baselines and timings without their spread.
  author_hint: Give the hardware, compiler and problem sizes, and absolute performance beside each speed-up.
plan_keyword_axes:
  - {axis: model_calibration_present, pattern: '\b(Pmax|Bmax|STREAM|peak compute)\b', description: 'The machine''s peak rates are measured, not quoted.'}
  - {axis: model_validation_present, pattern: '\b(roofline|predicted vs\.? measured)\b', description: 'A performance model is checked against measurements.'}
  - {axis: scaling_study_present, pattern: '\b((strong|weak)[- ]scaling)\b', description: 'Performance is measured at several scales.'}
  - {axis: hardware_counter_evidence, pattern: '\b(perf|likwid|cache miss(es)?|TLB)\b', description: 'Hardware counters support the explanation.'}
  - {axis: optimised_library_baseline_present, pattern: '\b(MKL|cuBLAS|Eigen|BLAS)\b', description: 'A tuned library is among the baselines.'}
