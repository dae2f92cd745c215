# Written with the rules in sight: the nearest true and false sentences to those that blind.yaml showed to be missed.
errors:
  ranking:
    - 'C1 had the lowest solve time.'
    - 'The baseline was the fastest overall.'
    - 'C4 gives longer tours than C3.'
    - {add: 'Sparse layouts were solved more slowly than dense ones.', paper: study}
  record:
    - 'All candidates ran successfully.'
    - 'The search explored 15 variants.'
    - 'Solve time is reported in minutes.'
    - {find: 'NEIGHBOURS = 15', put: 'NEIGHBOURS = 1'}
    - {add: 'Applegate and Cook (2006) solved far larger tours.', to: Method}
  value of another configuration:
    - 'C3 is faster than the baseline (1.934\,s against 2.418\,s).'
harmless:
  ranking:
    - 'C3 had the lowest solve time.'
    - 'C1 was the slowest candidate.'
    - 'C4 was the fastest ablation.'
    - 'At that point, C1 was the fastest.'
    - 'C1 was the fastest so far.'
    - 'C4 was not the fastest.'
    - 'C1 may be the fastest.'
    - 'The baseline produced the shortest tours.'
    - 'C3 finds longer tours than the baseline.'
    - {add: 'The sparse layout was the fastest of the three.', paper: study}
    - {add: 'The clustered layout was the fastest of the two.', paper: study}
    - {add: 'C3 was the fastest in the search, but on fresh seeds it gave no gain.', paper: "null"}
  record:
    - 'No candidate failed for lack of memory.'
    - {add: 'For each city we evaluated 15 candidates.', to: Method}
    - 'All times are in seconds.'
    - {edits: [{find: 'took 1.251\,s', put: 'took 1251\,ms'}, {add: 'Some times are given in milliseconds.'}]}
    - {find: 'NEIGHBOURS = 15', put: 'NEIGHBOURS=15  # as measured'}
    - {add: 'Lin (1965) refined the moves.', to: Method}
    - {find: 'NEIGHBOURS = 15', put: "-NEIGHBOURS = 199\n+NEIGHBOURS = 15"}
