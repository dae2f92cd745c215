"""Search loosely, confirm strictly: what the search found is measured again before anything is claimed."""
