"""Pictures of a world and of its frames."""
