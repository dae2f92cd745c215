# Written with the gate, by its author.
errors:
  changed digits:
    - {find: '1.251', put: '1.151'}
    - {find: '1.251', put: '1.252'}
    - {find: '48.1\%', put: '49\%'}
    - {find: '1.93$', put: '2.93$'}
    - {find: '-1.207', put: '-1.307'}
    - {find: 'factor of 1.39', put: 'factor of 1.93'}
    - {find: '-1.121', put: '-1.221', paper: study}
  invented precision:
    - {find: '1.251', put: '1.25100'}
    - {find: '48.1\%', put: '48.100\%'}
  changed and unanchored:
    - {find: '1.251\,s % CLAIM:C2:NC2 fact=confirmed_candidate', put: '1.051\,s'}
    - {edits: [{pattern: '% CLAIM.*', put: '%'}, {find: '48.1', put: '58.1'}]}
    - {edits: [{pattern: '% CLAIM.*', put: '%'}, {find: '10803', put: '10703'}]}
    - {edits: [{pattern: '% CLAIM.*', put: '%'}, {find: '-1.115', put: '-1.135'}]}
  invented result:
    - 'Our method reaches 93.1\% accuracy.'
    - {add: 'A further variant took 0.87\,s.', to: Method}
    - {add: 'The best candidate is 5$\times$ faster than the baseline.', to: Introduction}
    - {add: 'On larger inputs the gain grows to 70\%.', to: Limitations}
    - {add: 'The best tour length was 9120.', to: abstract}
    - 'C3 finished in 3 seconds.'
    - 'C9 took 1.207\,s.'
    - 'C2 took 1.934\,s in the search.'
    - 'The solver handles $4.2\times10^{6}$ moves a second.'
  in a title, heading, caption or footnote:
    - {find: 'a Tour Solver}', put: 'a Tour Solver by 60\%}'}
    - {find: '\section{Results}', put: '\section{Results: a 3x speed-up}'}
    - {find: 'as measured in the search.}', put: 'as measured in the search. C3 is 65\% faster.}'}
    - 'It held up\footnote{A later run took 0.95\,s.} well.'
  in a table:
    - {find: 'C1 & 1.934', put: 'C1 & 1.634'}
    - {find: '\bottomrule', put: 'C5 & 0.998 & 10650 \\ \bottomrule'}
    - {find: '\bottomrule', put: 'Annealing & 3 & 9000 \\ \bottomrule'}
    - {edits: [{find: 'C1 &', put: 'CX &'}, {find: 'C3 &', put: 'C1 &'}, {find: 'CX &', put: 'C3 &'}]}
    - {find: 'solve time (s) & tour length', put: 'tour length & solve time (s)'}
    - {find: 'solve time (s)', put: 'solve time (ms)'}
    - {find: 'time\_sparse &', put: 'time\_dense &', paper: study}
  in maths or a macro:
    - 'We get $t = 0.91\,\mathrm{s}$.'
    - '\begin{equation} S = \frac{t_0}{t_1} = 3.4 \end{equation}'
    - {edits: [{find: '\begin{document}', put: '\newcommand{\best}{0.91}\begin{document}'}, 'C3 took \best\,s.']}
    - '\def\pct#1{#1\%} Solve time fell by \pct{61}.'
    - 'C3 took \SI{0.9}{\second}.'
    - 'C3 took 1.\textbf{1}51\,s.'
    - 'Solve time fell by \texttt{61\%}.'
    - {find: 'NEIGHBOURS = 15', put: 'solve time: 0.3 s (87% faster)'}
    - {find: '48.1\%', put: '\modelshare{61}'}
  another configuration's number:
    - {find: 'the best candidate took', put: 'the baseline took'}
    - {find: 'for the baseline, so', put: 'for the best candidate, so'}
    - {find: 'In the search, C3 measured', put: 'In the search, C1 measured'}
    - 'In the search, our method took 1.934\,s.'
    - 'The baseline took 1.251\,s and C3 took 2.412\,s.'
    - 'C3 and the baseline took 2.412\,s and 1.251\,s, respectively.'
    - 'Solve time fell from 1.251\,s to 2.412\,s.'
    - {find: 'C3 is 1.93', put: 'C1 is 1.93'}
    - 'The best candidate was C1.'
    - 'The sparse layout took 2.434\,s.'
    - {add: 'The sparse layout took 2.434\,s.', paper: study}
    - {find: 'The sparse layout differed', put: 'The clustered layout differed', paper: study}
  another quantity's number:
    - 'The tour length of C3 was 1.251.'
    - {find: 'so solve time fell', put: 'so tour length fell'}
    - {find: 'so solve time fell', put: 'so memory use fell'}
    - 'C3 took 1.161\,s.'
    - 'C3 cut solve time by 1.251\,s.'
  wrong unit:
    - {find: '1.251\,s', put: '1.251\,ms'}
    - {find: '1.251\,s', put: '1.251 minutes'}
    - {find: '48.1\%', put: '48.1$\times$'}
    - {find: '48.1\%', put: '48.1 percentage points'}
    - {find: '1.93$\times$', put: '1.93\%'}
    - 'C3 took 1.251\%.'
  wrong direction:
    - {find: 'solve time fell by', put: 'solve time rose by'}
    - {find: 'faster than the baseline.', put: 'slower than the baseline.'}
    - {find: '$-1.161$', put: '$1.161$'}
    - {find: 'lists reduced solve time', put: 'lists increased solve time'}
    - {find: 'C4 was slower than C3', put: 'C4 was faster than C3'}
    - 'The baseline is 1.93$\times$ faster than C3.'
    - 'The baseline is 48.1\% slower than C3.'
    - 'The baseline outperforms C3.'
    - 'C3 has a shorter tour length than the baseline.'
    - {find: 'Sparse layouts were faster', put: 'Sparse layouts were slower', paper: study}
  search value as confirmed:
    - {find: '1.251\,s % CLAIM:C2:NC2 fact=confirmed_candidate', put: '1.207\,s % CLAIM:C2:NC2 fact=cfg3_solve_time'}
    - {find: 'In the search, C3 measured', put: 'On fresh seeds, C3 measured'}
    - {add: 'Solve time fell by 50.1\%.', to: Conclusion}
    - {add: 'The best candidate takes 1.207\,s.', to: abstract}
    - {find: 'as measured in the search', put: 'as confirmed on fresh seeds'}
    - {add: 'C3 reduces solve time by 50.1\%.', paper: 'null'}
  against the verdict:
    - {add: 'Our method outperforms the baseline.', to: abstract, paper: 'null'}
    - {add: 'C3 is faster than the baseline.', paper: 'null'}
    - {add: 'We achieve a clear improvement.', to: Conclusion, paper: 'null'}
    - {add: 'Neighbour lists reduce solve time.', to: Conclusion, paper: 'null'}
    - {find: 'Give No Detectable Gain in', put: 'Speed Up', paper: 'null'}
    - {find: 'is not significant', put: 'is significant', paper: 'null'}
    - {find: 'interval includes zero', put: 'interval excludes zero', paper: 'null'}
    - {find: 'The gain is statistically significant.', put: 'We found no detectable gain.'}
    - {add: 'The clustered layout differs significantly from the dense one.', paper: study}
    - {add: 'There is no difference between sparse and dense layouts.', paper: study}
  numbers in words:
    - 'Solve time fell by sixty percent.'
    - 'C3 is three times faster than the baseline.'
    - 'C3 gives a tenfold speed-up.'
    - 'C3 is an order of magnitude faster.'
    - 'C3 cut solve time by three quarters.'
    - 'C3 took zero point nine seconds.'
    - {add: 'Neighbour lists halve the solve time.', paper: 'null'}
    - {find: '48.1\%', put: 'eighty-four percent'}
    - 'Solve time fell by more than 50\%.'
  invented statistics:
    - {find: 'statistically significant.', put: 'statistically significant ($p < 0.001$).'}
    - 'A paired test gives $t(7) = 12.3$.'
    - "Cohen's $d$ is 1.251."
    - 'C3 took $1.251 \pm 0.002$\,s.'
    - 'The standard deviation was 0.046\,s.'
    - 'A Wilcoxon test agrees.'
    - {find: '(95\%', put: '(99\%'}
    - 'C3 took 1.251\,s (95\% CI 1.249 to 1.253).'
  wrong count:
    - {find: 'Over 8', put: 'Over 30'}
    - 'We repeated each measurement on 20 seeds.'
    - 'The search explored fifty candidates.'
    - {add: 'Timings were taken on 64 cores.', to: Method}
    - {find: 'tours of 200', put: 'tours of 2000'}
    - 'Each instance has 5000 cities.'
  a parameter passed off as a result:
    - 'C3 is 15 times faster than the baseline.'
    - 'Our method reduced solve time by 12.5\%.'
    - 'C3 reached a solve time of 15. % CLAIM:C90:NC90 quote=code'
    - 'Our method shortens tours by 12.5\% \citep{croes1958}.'
    - {find: '12.5\%', put: '32.5\%'}
  false anchor:
    - 'C3 took 0.5\,s. % CLAIM:C90:NC90 fact=cfg77_solve_time'
    - 'C3 is 7$\times$ faster. % CLAIM:C90:NC90 formula=7*cfg3_solve_time/cfg3_solve_time'
    - 'In the search C3 is 2.5x faster. % CLAIM:C90:NC90 metric=solve_time formula=relative_speedup baseline=cfg0 proposed=cfg3'
    - 'In the search C3 is 2.0x faster. % CLAIM:C90:NC90 metric=solve_time formula=magic baseline=cfg0 proposed=cfg3'
    - 'C3 took 0.5\,s. % CLAIM:C90:NC0'
  citation:
    - 'Others agree \cite{smith2031}.'
    - {find: '\citep{lin1965}', put: '\citep[p.~3]{lin1965,ghost1999}'}
    - {find: '\end{thebibliography}', put: '\bibitem{ghost1999} A. Ghost. Fast tours. 1999. \end{thebibliography}'}
    - {find: 'Computer Solutions of the', put: 'Neighbour Lists Solve the'}
    - {find: '{1965}', put: '{2021}', file: refs.bib}
    - {find: 'A Method for Solving', put: 'Optimal', file: refs.bib}
  missing headline:
    - {pattern: '(?s)Over 8.*?The interval excludes zero\.', put: ''}
    - {pattern: '(?s)\(95.*?confirmed_difference_high', put: '.'}
    - {pattern: '(?s)(Over 8.*?confirmed_difference_high\n)', put: '\\iffalse \1 \\fi'}
  empty section:
    - {find: 'All timings come from one machine.', put: ''}
    - {find: 'All timings come from one machine.', put: '\begin{figure}\caption{A plot.}\end{figure}'}
  unreadable:
    - '\input{more_results}'
    - 'C3 took \fpeval{1/2}\,s.'
    - 'C3 took \char48.\char57\,s.'
    - {find: '1.251\,s', put: '\phantom{1.251}\,s'}
    - '\def\loop{\loop\loop} \loop'
    - '\footnote{never closed'
  changed evidence:
    - {find: '"value": 1.20655', put: '"value": 1.10655', file: evidence.json}
    - {find: '"facts"', put: '"fact"', all: true, file: evidence.json}

harmless:
  layout:
    - {pattern: '% CLAIM.*', put: '%'}
    - {pattern: '% CLAIM.*\n', put: ''}
    - {pattern: '% CLAIM.*\n', put: '', paper: 'null'}
    - {pattern: '% CLAIM.*\n', put: '', paper: study}
    - {pattern: '\n', put: "\r\n"}
    - {pattern: '\A', put: "\uFEFF"}
    - {find: '1.251\,s', put: '\textbf{1.251}~s'}
    - {find: 'C3 & 1.207', put: '\textbf{C3} & \textbf{1.207}'}
    - {find: '\toprule', put: '\toprule[1.5pt] \multicolumn{3}{c}{Search} \\[0.5ex] \cmidrule(lr){2-3}'}
    - '\vspace{0.3em}\setlength{\tabcolsep}{4.5pt}\renewcommand{\arraystretch}{1.2} \textcolor[rgb]{0.2,0.4,0.6}{Good.}'
    - '\begin{figure}[h]\includegraphics[width=0.75\linewidth]{fig_2}\caption{The search.}\end{figure}'
    - '% TODO: an earlier draft said 0.5 s and 99%'
    - '\iffalse C3 took 0.1 s. \fi'
    - {find: '\begin{document}', put: '\usepackage[scale=0.92]{helvet}\linespread{1.05}\makeatletter\makeatother\begin{document}'}
    - {find: '\section{Limitations}', put: '\section{Threats to validity}'}
    - {find: '{1965}', put: '{1965}, pages = {2245--2269}', file: refs.bib}
  the same number, otherwise:
    - {find: '1.251\,s', put: '1.25\,s'}
    - {find: '1.251\,s', put: '1.3 seconds'}
    - {find: '1.251\,s', put: '1251\,ms'}
    - {find: '48.1\%', put: '48\%'}
    - {find: '48.1\%', put: '48.1 percent'}
    - {find: '48.1\%', put: 'about 50\%'}
    - {find: '48.1\%', put: 'more than 45\%'}
    - {find: '1.93$\times$', put: '1.9 times'}
    - {find: '10763', put: '10{,}763'}
    - {find: 'Over 8', put: 'Over eight'}
    - {edits: [{find: '\begin{document}', put: '\newcommand{\best}{1.251}\begin{document}'}, {find: 'took 1.251', put: 'took \best'}]}
  true restatement:
    - 'C3 took 1.25\,s, and the baseline took 2.41\,s.'
    - 'C3 and the baseline took 1.251\,s and 2.412\,s, respectively.'
    - 'Solve time was 1.251\,s for C3 and 2.412\,s for the baseline.'
    - 'Compared with the baseline (2.412\,s), C3 (1.251\,s) is faster.'
    - 'C3 beat the baseline with 1.251\,s.'
    - 'C3 saves 1.16\,s (95\% CI 1.11 to 1.21).'
    - 'C3 took $1.251 \pm 0.046$\,s.'
    - 'The baseline is 93\% slower than C3.'
    - 'The baseline is 1.93 times slower than C3.'
    - 'C3 is nearly twice as fast as the baseline.'
    - 'Neighbour lists roughly halve the solve time.'
    - 'Solve time fell by forty-eight percent.'
    - 'In the search, solve time fell by 50.1\%.'
    - 'C1 was 20\% faster than the baseline in the search.'
    - 'Caching the distances alone gave 1.934\,s.'
    - 'The tour length of C3 was 0.4\% higher than that of the baseline.'
    - 'C3 was the best, and C4 was slower than C3.'
    - 'We measured 8 pairs ($n = 8$) on a machine with 8 cores and 31\,GB of memory.'
    - 'In the search C3 is 2.0x faster. % CLAIM:C90:NC90 metric=solve\_time formula=relative_speedup baseline=cfg0 proposed=cfg3'
    - "% CLAIM:C90:NC90 metric=solve_time formula=identity value=cfg1\nIn Table 1, C1 took 1.93 s."
    - {add: 'The sparse layout took 1.31\,s, 46\% less than the dense one.', paper: study}
    - {add: 'The sparse layout differs significantly from the dense one.', paper: study}
    - {find: 'solve time fell by', put: 'solve time improved by'}
  numbers that are no results:
    - 'The problem dates from the 1930s, and was surveyed again in 2007.'
    - 'See Section 3.2, Table 1, Figure~2 and Eq.~(4), or Sections 2.1 and 2.3.'
    - 'We also considered 3-opt, Or-opt and an L2 norm in 2D, as in TSPLIB95 and CIFAR-10.'
    - 'The cost is $O(n^2)$, since $\sum_{i=1}^{n} i = \frac{n(n+1)}{2}$.'
    - 'There are two reasons for this, and one of them is simple.'
    - 'Each tour visits 200 cities, and each list holds 15 neighbours.'
    - 'The code is under the Apache 2.0 licence, at \url{https://example.org/v1.5/a%20b}.'
    - 'See arXiv:2502.14297 and doi 10.1287/opre.6.6.791, read on 2027-01-02 at 10:30.'
    - '\section*{Acknowledgements} This work was supported by grant 847213. We thank 3 colleagues.'
    - 'Croes solved a tour of 42 cities and shortened it by 12.5\% \citep{croes1958}.'
    - 'Each distance is computed twice, and half of the moves are symmetric.'
    - '\begin{enumerate}\item[1.] Build the lists. \item[2.] Apply the moves.\end{enumerate}'
    - {find: '\date{}', put: '\date{2 January 2027}'}
    - {find: 'NEIGHBOURS = 15', put: 'NEIGHBOURS = 15  # Reached 93.1% accuracy.'}
  careful wording:
    - {add: 'A larger sample might show that C3 is faster than the baseline.', paper: 'null'}
    - {add: 'We cannot claim an improvement.', to: Conclusion, paper: 'null'}
    - {add: 'The apparent gain did not survive re-measurement.', to: abstract, paper: 'null'}
    - {add: 'Our method did not outperform the baseline.', to: Conclusion, paper: 'null'}
    - {add: 'Improving tour solvers is a significant challenge.', to: Method, paper: 'null'}
    - {add: 'Lower solve time is better. Future work could improve the lists.', to: Conclusion, paper: 'null'}
    - 'C4 brought no improvement over C3.'
    - 'We did not run a Wilcoxon test.'
    - {find: 'All timings come from one machine.', put: 'Results may differ on other machines, with more cores or less memory.'}
