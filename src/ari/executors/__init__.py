"""Where commands run: sandboxes, this machine, schedulers and containers."""
