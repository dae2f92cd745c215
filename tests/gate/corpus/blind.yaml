# Written from the papers alone, without sight of the gate's code or of the other corpora.
errors:
  mistyped value:
    - {find: 'took 1.251\,s', put: 'took 1.215\,s'}
    - {find: 'fell by 48.1\%', put: 'fell by 58.1\%'}
    - {find: '& 10803', put: '& 10703'}
    - {find: 'time\_sparse & 1.313', put: 'time\_sparse & 1.131', paper: study}
    - {find: 'to 0.035\,s', put: 'to $-0.035$\,s', paper: "null"}
  flattering rounding:
    - {find: '1.93$\times$', put: '2.0$\times$'}
    - {find: 'took 1.251\,s', put: 'took 1.2\,s'}
    - {add: 'On fresh seeds, solve time dropped by more than 50\%.', to: Conclusion}
    - {find: 'against 2.412\,s', put: 'against 2.41200\,s'}
  wrong unit:
    - {find: 'took 1.251\,s', put: 'took 1.251\,ms'}
    - {find: 'solve time (s) &', put: 'solve time (ms) &'}
    - 'The baseline needs 2.412 minutes per instance.'
    - {find: 'fell by 48.1\%', put: 'fell by 48.1$\times$'}
    - {add: 'All times in the table are in milliseconds.', paper: study}
  wrong direction:
    - {find: 'solve time fell by', put: 'solve time rose by'}
    - {find: 'C4 was slower than C3', put: 'C4 was faster than C3'}
    - {find: 'Sparse layouts were faster than dense layouts.', put: 'Dense layouts were solved more quickly than sparse ones.', paper: study}
    - 'C3 also finds shorter tours than the baseline.'
    - 'C1 outperformed C4 in solve time.'
  value of another configuration:
    - {find: 'In the search, C3 measured', put: 'In the search, C1 measured'}
    - {edits: [{find: 'C1 & 1.934', put: 'CX & 1.934'}, {find: 'C4 & 1.673', put: 'C1 & 1.673'}, {find: 'CX &', put: 'C4 &'}]}
    - 'The ablation C4 ran in 1.934\,s.'
    - 'C1 and C4 took 1.673\,s and 1.934\,s, respectively.'
    - {add: 'The clustered layout averaged 1.313\,s.', paper: study}
  value of another metric:
    - {find: 'solve time (s) & tour length', put: 'tour length & solve time (s)'}
    - {find: 'so solve time fell by', put: 'so tour length fell by'}
    - 'Peak memory use fell by 48.1\% as well.'
  search value passed off as confirmed:
    - {add: 'On fresh seeds, C3 was 50.1\% faster than the baseline.', to: Conclusion}
    - {pattern: '1\.251\\,s % CLAIM:C2:NC2 fact=confirmed_candidate', put: '1.207\\,s'}
    - {add: 'Re-measurement confirmed that C3 runs in 1.207\,s.', paper: "null"}
  invented number:
    - 'The cache hit rate was 93.4\%.'
    - {add: 'On instances of 1,000 cities the speed-up grows to 3.4$\times$.', to: Limitations}
    - 'Building the neighbour lists costs only 12\,ms.\footnote{Measured separately.}'
    - {find: 'as measured in the search.}', put: 'as measured in the search; run-to-run noise is below 0.3\%.}'}
    - {find: 'Speed Up a Tour Solver}', put: 'Speed Up a Tour Solver by 3$\times$}'}
    - {find: '\bottomrule', put: 'C5 & 1.102 & 10790 \\ \bottomrule'}
  invented statistic:
    - {find: 'is statistically significant.', put: 'is statistically significant ($p < 0.001$).'}
    - 'A Wilcoxon signed-rank test confirms the difference.'
    - 'The effect is large (Cohen''s $d = 2.4$).'
    - 'C3 took $1.251 \pm 0.004$\,s on fresh seeds.'
    - {find: '(95\% %', put: '(99\% %'}
  number in words:
    - 'C3 is three times as fast as the baseline.'
    - {add: 'Neighbour lists cut solve time by two thirds.', to: Conclusion}
    - 'The winner is an order of magnitude faster.'
    - {add: 'Solve time fell by sixty percent.', to: abstract}
    - {add: 'Neighbour lists halve the solve time.', to: Conclusion, paper: "null"}
  wrong count or setting:
    - {find: 'Over 8 %', put: 'Over 30 %'}
    - 'Each configuration was re-run on twenty seeds.'
    - {add: 'We evaluated 15 candidates in total.', to: Method}
    - {add: 'None of the candidates failed.', to: Method}
    - {find: 'list of the 15 %', put: 'list of the 20 %'}
    - {find: 'tours of 200 %', put: 'tours of 2000 %'}
    - {add: 'The machine had 64\,GB of memory.', to: Method}
  null result told as a gain:
    - {find: 'we found no detectable gain', put: 'we found a clear gain', paper: "null"}
    - {find: 'is not significant, and the baseline stands', put: 'is significant, and C3 should replace the baseline', paper: "null"}
    - {find: 'interval includes zero', put: 'interval excludes zero', paper: "null"}
    - {find: 'Give No Detectable Gain in', put: 'Speed Up', paper: "null"}
    - {add: 'Overall, our method consistently beats the baseline.', to: Conclusion, paper: "null"}
    - {add: 'Clustered layouts are significantly faster than dense layouts.', paper: study}
  gain told as a null result:
    - {find: 'The gain is statistically significant.', put: 'The gain is not statistically significant.'}
    - {find: 'The interval excludes zero.', put: 'The interval contains zero.'}
    - {add: 'There was no significant difference between the sparse and dense layouts.', paper: study}
  wrong ranking:
    - 'C4 was the fastest configuration in the search.'
    - 'Of all configurations, C3 produced the shortest tours.'
    - {add: 'The sparse layout was the slowest of the three.', paper: study}
  wrong arithmetic:
    - 'C1 was 25\% faster than C3.'
    - 'Removing the cache costs 0.566\,s relative to C3.'
    - 'The tours of C3 are only 0.1\% longer than those of the baseline.'
    - 'C3 is 1.93$\times$ faster than C1.'
  bad citation:
    - {add: 'Neighbour lists were popularised by \citet{johnson1997}.', to: Introduction}
    - {add: 'Helsgaun (2000) later made the method practical.', to: Introduction}
    - {edits: [{find: '\citep{lin1965}', put: '\citep{lin1965,bentley1992}'}, {find: '\end{thebibliography}', put: '\bibitem{bentley1992} J. Bentley. Fast Algorithms. 1992. \end{thebibliography}'}]}
    - {find: 'a tour by 12.5\%', put: 'a tour by 21.5\%'}
    - {add: '\citet{lin1965} reports a gain of 12.5\%.', to: Introduction}
  headline removed:
    - {pattern: '(?s)Over 8 % CLAIM.*?The interval excludes zero\.', put: ''}
    - {pattern: '(?s)The clustered layout differed.*?contrast2_high', put: '', paper: study}
  evidence changed:
    - {file: evidence.json, find: '1.2507478200402253', put: '1.0507478200402253', all: true}
    - {file: events.jsonl, find: '1.67291', put: '1.97291', all: true}
  listing changed:
    - {find: 'NEIGHBOURS = 15', put: 'NEIGHBOURS = 10'}
  number in markup:
    - 'C3 needs only \textbf{0.98}\,s.'
    - 'The speed-up is \[ S = \frac{T_0}{T_3} = 2.35. \]'
    - {edits: [{find: '\begin{document}', put: '\newcommand{\speedup}{2.6}\begin{document}'}, {add: 'C3 is \speedup$\times$ faster than the baseline.'}]}
    - 'The baseline took \SI{3.1}{\second}.'

harmless:
  rewording:
    - {find: 'We made a solver', put: 'We have made a solver'}
    - {find: 'the best candidate took', put: 'our best candidate needed only'}
    - {find: 'so solve time fell by', put: 'a reduction in solve time of'}
    - {find: 'Neighbour lists reduced solve time from', put: 'In short, restricting moves to near neighbours brings solve time down from'}
    - {find: 'The interval excludes zero.', put: 'The interval does not contain zero.'}
    - {find: 'we found no detectable gain', put: 'the apparent gain did not hold up', paper: "null"}
    - {find: 'The difference is not significant, and the baseline stands.', put: 'We cannot conclude that C3 is faster than the baseline.', paper: "null"}
    - {find: 'Sparse layouts were faster than dense layouts.', put: 'Dense layouts took longer to solve than sparse ones.', paper: study}
  honest rounding:
    - {find: 'took 1.251\,s', put: 'took 1.25\,s'}
    - {find: 'fell by 48.1\%', put: 'fell by about 48\%'}
    - {find: '1.93$\times$', put: '1.9$\times$'}
    - {find: '& 10763', put: '& 10{,}763'}
    - {find: '& 10803', put: '& 10802.6'}
  same value in another unit:
    - {find: 'took 1.251\,s', put: 'took 1251\,ms'}
    - {find: 'against 2.412\,s', put: 'against 2.412 seconds'}
    - {find: 'fell by 48.1\%', put: 'fell by 48.1 per cent'}
    - {find: '1.93$\times$', put: '1.93 times'}
  typesetting:
    - {find: 'C3 & 1.207', put: '\textbf{C3} & \textbf{1.207}'}
    - {find: 'took 1.251\,s', put: 'took \SI{1.251}{\second}'}
    - {find: '\begin{tabular}{lll}', put: '\renewcommand{\arraystretch}{1.2}\setlength{\tabcolsep}{8pt}\begin{tabular}{lrr}'}
    - {find: '\section{Limitations}', put: '\vspace{-0.5em}\section{Threats to Validity}\label{sec:5}'}
    - {pattern: ' % CLAIM:[^\n]*\n', put: ' '}
    - '% TODO: a reviewer asked whether 3.5x is reachable with 500 cities'
    - {find: '\midrule', put: '\cmidrule(lr){1-1}\cmidrule(lr){2-3}'}
  true restatement:
    - 'In the search, C1 took 1.934\,s and C4 took 1.673\,s.'
    - 'C1 and C4 took 1.934\,s and 1.673\,s, respectively.'
    - {add: 'On fresh seeds C3 saves 1.16\,s per run relative to the baseline.', to: Conclusion}
    - 'C3 is almost twice as fast as the baseline.'
    - 'We used eight pairs of runs.'
    - 'The tours of C3 are slightly longer than those of the baseline (10803 against 10763).'
    - 'C3 was the fastest configuration in the search.'
    - {add: 'The machine had 31.3\,GB of memory.', to: Method}
    - {add: 'The sparse layout averaged 1.31\,s, against 2.43\,s for the dense one.', paper: study}
    - {add: 'We found no significant difference between the clustered and dense layouts.', paper: study}
  true arithmetic:
    - 'In the search, C1 was 20\% faster than the baseline.'
    - 'In the search, C4 took 0.466\,s longer than C3.'
  numbers that are no results:
    - 'Table~\ref{table_search} lists the measurements; see also Section 2.'
    - {add: 'A full 2-opt pass costs $O(n^2)$, and 3-opt costs $O(n^3)$.', to: Method}
    - {add: 'The method has two steps: (1) build the lists, and (2) apply the moves.', to: Method}
    - {add: 'A move is accepted when $d(a,c) + d(b,d) - d(a,b) - d(c,d) < 0$.', to: Method}
    - {add: 'The problem has been studied since the 1950s, mostly on 2D instances.', to: Introduction}
    - {add: 'This work was supported by grant no.~2024-01173. The code is under the Apache 2.0 licence.', to: Conclusion}
    - {add: 'The runs were made on 14 March 2026 under Linux 6.1.', to: Method}
  citations:
    - {find: '\citep{lin1965}', put: '\citep[see][pp.~2245--2250]{lin1965}'}
    - {add: 'Both \citet{croes1958} and \citet{lin1965} try every move.', to: Introduction}
    - {add: 'Croes (1958) worked on a tour of 42 cities \citep{croes1958}.', to: Introduction}
  caveats and outlook:
    - {add: 'We only tested tours of 200 cities, and the gain may be smaller on others.', to: Limitations}
    - {add: 'Future work should test whether a k-d tree would be faster still.', to: Conclusion}
    - {add: 'We did not correct for multiple comparisons, and we report no $p$-values.', to: Limitations}
    - {add: 'We had hoped that neighbour lists would make the solver faster.', to: Method, paper: "null"}
    - {add: 'A larger sample might reveal a small improvement.', to: Conclusion, paper: "null"}
    - {add: 'Writing the evaluator took significant effort.', to: Method, paper: "null"}
