id: icml
extends: neurips
venue: ICML
domain: ML / AI
score_dimensions:
  - {name: soundness, scale: [1, 4], description: 'Each claim follows from the evidence given.'}
  - {name: presentation, scale: [1, 4], description: 'Text, tables and figures are well organised and agree with each other.'}
  - {name: contribution, scale: [1, 4], description: 'The paper adds something specific and worth having.'}
  - {name: ethical_concerns, scale: [0, 1], description: '1 if the paper needs an ethics review.'}
  - {name: overall, scale: [1, 10], description: 'Your recommendation; 6 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: binary, options: [accept, reject], threshold_value: 6}
prompt_overrides:
  system_hint: Match each claim to the proof or experiment that is meant to support it.
  author_hint: Tie each claim to one experiment or derivation.
