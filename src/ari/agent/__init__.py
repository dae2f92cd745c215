"""How a model acts: tools, the loop that serves them, node drivers and memory."""
