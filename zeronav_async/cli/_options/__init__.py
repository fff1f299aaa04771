"""Options that belong together, and the reading of their values."""
