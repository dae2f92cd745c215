"""What a tool is, and the registry of the built-in ones. Each is defined beside the work that it does."""
