"""The one way to a model: providers, retries, schemas, windows, cost and the journal."""
