"""One typed settings model, with a file for each subject, and the keys, which are kept apart from it."""
