"""One module for each source of papers."""
