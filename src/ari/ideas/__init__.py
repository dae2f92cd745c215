"""Before the search: what is known, and which hypothesis to pursue."""
