id: icra
venue: ICRA
domain: Robotics
score_dimensions:
  - {name: technical_contribution, scale: [1, 5], description: 'There is a real advance in method or system.'}
  - {name: experimental_validation, scale: [1, 5], description: 'The claims are tested in realistic trials, repeated.'}
  - {name: sim_to_real_evidence, scale: [1, 5], description: 'Results in simulation are shown to hold on hardware, or the gap is stated.'}
  - {name: practical_relevance, scale: [1, 5], description: 'It solves a problem that practitioners have.'}
  - {name: reproducibility, scale: [1, 5], description: 'The code, data and settings given are enough to redo the work.'}
  - {name: clarity, scale: [1, 5], description: 'A reader in the field can follow it on one reading.'}
  - {name: overall, scale: [1, 5], description: 'Your recommendation; 3 or more means that you would accept it.'}
  - {name: confidence, scale: [1, 5], description: 'How sure you are of this review.'}
decision: {type: categorical, options: [accept, borderline, reject], threshold_value: 3}
prompt_overrides:
  system_hint: Ask how many trials were run, on what platform, and how the failures looked.
  author_hint: Say what ran in simulation and what on hardware, with the number of trials.
