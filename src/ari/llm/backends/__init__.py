"""One module for each way of speaking to a model. A backend sends one request once; it never retries."""
