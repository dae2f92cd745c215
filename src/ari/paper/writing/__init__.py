"""The text of the paper: what a model writes, how it is checked, and what is rendered from evidence."""
