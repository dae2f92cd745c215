"""The claim gate: checks a LaTeX paper, as it is written, against the evidence."""
