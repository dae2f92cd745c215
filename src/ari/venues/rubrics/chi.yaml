id: chi
venue: CHI
domain: HCI
score_dimensions:
  - {name: contribution_to_hci, scale: [1, 5], description: 'It teaches something about how people use or design technology.'}
  - {name: originality, scale: [1, 5], description: 'The idea or method is new, and set apart from earlier work.'}
  - {name: methodological_rigor, scale: [1, 5], description: 'The method suits the question and is applied with care.'}
  - {name: presentation, scale: [1, 5], description: 'Text, tables and figures are well organised and agree with each other.'}
  - {name: ethical_concerns, scale: [0, 1], description: '1 if the paper needs an ethics review.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 4], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, borderline, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Judge the method by the standards of its own tradition, qualitative or quantitative.
  author_hint: Say who benefits, who took part, and what follows for design.
plan_keyword_axes:
  - {axis: user_study_present, pattern: '\b(user study|participants?)\b', description: 'People took part in a described study.'}
  - {axis: ethics_compliance_present, pattern: '\b(IRB|informed consent)\b', description: 'Approval and consent are documented.'}
  - {axis: subjective_measurement_present, pattern: '\b(Likert|survey|questionnaire)\b', description: 'Self-reports use a stated instrument.'}
