"""Points along a navmesh's walls that geometry hides from a threat."""
