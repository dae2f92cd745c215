"""Venues as data: what their reviewers score, and what they ask of an author."""
