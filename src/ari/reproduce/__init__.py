"""Two checks that are never merged: re-running the bundle, and replicating the paper from its text alone."""
