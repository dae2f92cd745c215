"""A run on disk: its journal, which is the truth, and the files that are views of it."""
