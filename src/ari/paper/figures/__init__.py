"""Figures: the standard plots, and those that a model draws."""
