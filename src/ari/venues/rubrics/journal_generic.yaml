id: journal_generic
venue: A general journal
domain: Any
score_dimensions:
  - {name: technical_quality, scale: [1, 5], description: 'The method is right and the experiments test what is claimed.'}
  - {name: novelty, scale: [1, 5], description: 'What is shown was not known before, and the paper says how it differs.'}
  - {name: significance, scale: [1, 5], description: 'Others would change what they do or believe because of it.'}
  - {name: completeness, scale: [1, 5], description: 'No experiment, control or detail that the claims need is missing.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: presentation, scale: [1, 5], description: 'Text, tables and figures are well organised and agree with each other.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Say which changes are required and which are optional.
  author_hint: Give a complete account that stands alone, with methods detailed enough to repeat.
