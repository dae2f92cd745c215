"""The stage after the search: what it found is measured again on fresh seeds before anything is claimed."""
