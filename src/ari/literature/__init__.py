"""Finding papers: the sources, their limits, merging their records, and the user's own references."""
