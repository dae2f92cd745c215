"""Reads what a scoring step reported. The standard library of Python 3.9 alone, because bundles carry a copy."""
