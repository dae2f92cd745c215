"""What the terminal shows of a run, as plain lines."""
