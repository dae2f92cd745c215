"""Results that the user already has, turned into a run that a paper can be written about."""
