"""Questions about lanes: the nearest, the way ahead, and routes."""
