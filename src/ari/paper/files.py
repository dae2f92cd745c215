"""The files that the paper's parts leave for one another in a run's folder."""

MARKDOWN = "full_paper.md"
TEX = "full_paper.tex"
BIB = "refs.bib"
PDF = "full_paper.pdf"
HTML = "full_paper.html"
LEDGER = "paper_outputs.json"  # Of each of those, and of what it was made from.
UNREAD = "unread"  # In the ledger: how many sentences were unread when the PDF was made.
FIGURES = "figures_manifest.json"
FIGURE_REVIEW = "vlm_review.json"
REVISIONS = "review_merge_log.json"
