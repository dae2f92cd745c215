"""Wiring: settings in, stages out."""
