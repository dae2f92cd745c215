id: siggraph
venue: SIGGRAPH
domain: Computer Graphics
score_dimensions:
  - {name: technical_contribution, scale: [1, 5], description: 'There is a real advance in method or system.'}
  - {name: visual_quality, scale: [1, 5], description: 'The images shown are convincing and free of artefacts.'}
  - {name: significance, scale: [1, 5], description: 'Others would change what they do or believe because of it.'}
  - {name: comparison_to_prior, scale: [1, 5], description: 'It is compared fairly with the strongest earlier methods.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: writing_quality, scale: [1, 5], description: 'The prose is exact, ordered and no longer than needed.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, conditional_accept, borderline, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Weigh the quality of the results against their cost, at equal time.
  author_hint: Compare side by side at equal cost, and show where the method fails.
