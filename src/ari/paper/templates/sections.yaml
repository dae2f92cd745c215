# What the model is asked to write for each section. `paper.md` has a macro of the same name, which adds the parts
# that are rendered from evidence. `brief` is the whole request for a small model; sections without one stay plain.
abstract:
  heading: Abstract
  words: 90
  task: >
    Write the opening of the abstract: the problem, why it matters, and the approach that was tested. Stop there, and
    state no result or conclusion: the measured result and the verdict are appended for you. No citations.
  study_task: >
    Write the abstract: the question, what was compared, and the two or three findings behind the title, each with its
    contrast or value as a reference, and the conditions in plain words. The number of repeats is appended for you.
introduction:
  heading: Introduction
  words: 280
  task: >
    Say what the problem is and why it matters, state the hypothesis and why it was plausible, and say how it was
    tested. End with what was found, in a sentence or two and in line with the verdict. Write no roadmap of the paper.
  brief: In two sentences, explain what this task is and why it is useful.
related_work:
  heading: Related Work
  words: 220
  task: >
    Place this work among the listed records, grouped by theme, and say how it differs. Leave out records that do not
    bear on the problem. Say of each only what its title and abstract support. Claim no novelty that you cannot know.
method:
  heading: Method
  words: 380
  task: >
    Describe what the presented code does, as it is written and not as it was planned, so that a reader could write it
    again: the starting point, what was changed, and why that should matter. Use maths or a short list of steps where
    they help. If the code departs from the hypothesis, say so. Where there is no code, give the method as far as the
    notes do. Do not describe the search, and report no results.
  brief: In two sentences, say what the new code does.
setup:
  heading: Experimental Set-up
results:
  heading: Results
  words: 150
  task: >
    Your text follows the verdict, the tables and the figures shown above, and does not repeat them. Say what they show:
    how large the effect is beside its uncertainty, what each experiment and any ablation show, and
    what happened to the other measured quantities. Point to tables and figures. Treat search values as single,
    unconfirmed measurements.
discussion:
  heading: Discussion
  words: 220
  task: >
    Interpret the result: does it support the hypothesis, and what mechanism would explain it? Keep what was measured
    apart from what you conjecture. Say what the failed or weaker attempts tried and what they teach, if there were any.
limitations:
  heading: Limitations
  words: 90
  task: >
    Your paragraph follows the list shown below. Add only the limitations that are particular to this problem, this code
    and this evaluator, and that the list lacks.
conclusion:
  heading: Conclusion
  words: 80
  task: >
    In one paragraph: what was tried, what may be concluded under the verdict, and the one experiment that should come
    next.
statement:
  heading: How This Paper Was Written
appendix:
  heading: 'Appendix: The Code'
