"""What the measurements show: the table of observations, and its estimates and contrasts."""
