"""A small server that keeps bundles under the hash of their content."""
