"""Best-first tree search, and the confirmation of what it found."""
