"""Measurements as jobs of Slurm, PBS or LSF."""
