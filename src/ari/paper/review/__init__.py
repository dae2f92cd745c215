"""Models review the paper, its agreement with the evidence, and its figures. No review can change a number."""
