"""Measurement by the harness: what a candidate is, where it runs, and what its report means."""
