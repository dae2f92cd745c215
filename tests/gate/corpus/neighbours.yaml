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
  count of something else:
    - 'It wins on 9 of 10 instances.'
    - 'C3 was faster on 7 out of 8 seeds.'
    - 'C3 won 7 times.'
    - 'C3 had seven wins.'
    - 'It was tested on 12 datasets.'
    - 'We used three public data sets.'
    - 'It was tested on 200 instances.'
    - 'We ran 15 seeds.'
    - "We ran 15 % CLAIM:C90:NC90 quote=code\ntrials."
  multiple of something unmeasured:
    - 'C3 halves the memory.'
    - 'C3 doubles the throughput.'
    - 'C3 triples the speed.'
    - 'The error is halved.'
    - {add: 'It halves the run time.', paper: "null"}
  gain of a pronoun:
    - {add: 'It achieves a much lower solve time.', to: Method, paper: "null"}
    - {add: 'Overall, it is faster.', to: Method, paper: "null"}
    - {add: 'This reduces the solve time.', to: Method, paper: "null"}
    - {add: 'Our method achieves a much lower solve time.', to: Method, paper: "null"}
harmless:
  count:
    - 'We ran 8 seeds.'
    - 'One of the 8 seeds was run first.'
    - 'All instances have 200 cities.'
    - 'Future work should use 12 datasets.'
    - 'There are 200 cities in these instances.'
  multiple:
    - 'C3 halves the run time.'
    - {add: 'The solver doubles the list when it is full.', to: Method}
  pronoun:
    - 'It achieves a much lower solve time.'
    - {add: 'It does not achieve a lower solve time.', to: Method, paper: "null"}
    - {add: 'It may be faster on larger tours.', to: Method, paper: "null"}
    - {add: 'It is better to measure again.', to: Method, paper: "null"}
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
