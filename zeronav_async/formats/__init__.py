"""Readers for maps, meshes and benchmark problems. They block: call them outside the frame loop."""

from ._grids import load_grid
from ._meshes import load_mesh
from ._scenarios import load_scenarios

__all__ = ["load_grid", "load_mesh", "load_scenarios"]
