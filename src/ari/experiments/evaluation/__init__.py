"""The experiments after the verdict: a model declares them, code tries them out, and the harness runs them."""
