"""Grids of cells in 2D and 3D."""
