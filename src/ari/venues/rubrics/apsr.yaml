id: apsr
venue: American Political Science Review
domain: Political Science
score_dimensions:
  - {name: theoretical_contribution, scale: [1, 5], description: 'It changes how a political phenomenon is explained.'}
  - {name: research_design, scale: [1, 5], description: 'The design can tell the rival explanations apart.'}
  - {name: evidence_quality, scale: [1, 5], description: 'Measures are valid and the evidence is sufficient.'}
  - {name: generalizability, scale: [1, 5], description: 'It says where the finding holds, and where not.'}
  - {name: significance, scale: [1, 5], description: 'Others would change what they do or believe because of it.'}
  - {name: transparency_reproducibility, scale: [1, 5], description: 'Data and analysis choices are open to inspection.'}
  - {name: exposition, scale: [1, 5], description: 'The argument is laid out so that it can be checked.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 4 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, minor_revision, major_revision, reject_and_resubmit, reject], threshold_value: 4}
prompt_overrides:
  system_hint: Ask whether the design rules out the rival explanations.
  author_hint: Derive expectations from theory, and state the scope of the findings.
