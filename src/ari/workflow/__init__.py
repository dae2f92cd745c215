"""A run's stages, and the skills that serve them and the nodes, as `workflow.yaml` describes them."""
