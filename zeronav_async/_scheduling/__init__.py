"""Jobs, the queue, the budget, signals and awaiting. Knows nothing of navigation."""
