"""ARI: from a research goal to measured experiments and a checkable paper. The Python interface is `ari.api`."""
