"""The scripts that every bundle carries. They need only the standard library of Python 3.9, and each other."""
