id: stoc
venue: STOC
domain: Theoretical Computer Science
score_dimensions:
  - {name: mathematical_correctness, scale: [1, 5], description: 'Statements are exact and proofs are complete.'}
  - {name: technical_depth, scale: [1, 5], description: 'The result needs ideas beyond routine technique.'}
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: relevance, scale: [1, 5], description: 'It bears on questions that the field cares about.'}
  - {name: exposition, scale: [1, 5], description: 'The argument is laid out so that it can be checked.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [strong_accept, accept, borderline, reject, strong_reject], threshold_value: 4}
prompt_overrides:
  system_hint: Experiments illustrate a theorem and never replace its proof.
  author_hint: State results exactly, and keep what is proved apart from what is observed.
plan_keyword_axes:
  - {axis: formal_proof_present, pattern: '\b(theorem|lemma)\b', description: 'The stated results are proved.'}
  - {axis: complexity_analysis_present, pattern: '\b(complexity|NP-hard)\b', description: 'Time or space complexity is derived.'}
  - {axis: bound_analysis_present, pattern: '\b((lower|upper) bound|asymptotic)\b', description: 'The planned bounds are derived.'}
