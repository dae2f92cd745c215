"""The paper: its facts, figures and text, the formats it is rendered to, and the checks on it."""
