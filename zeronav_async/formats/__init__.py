"""Readers for maps, meshes, streets and benchmark problems. They block the frame loop."""

from ._grids import load_grid
from ._meshes import load_mesh
from ._osm.loading import load_osm
from ._scenarios import load_scenarios
from ._terrains import load_terrain

__all__ = ["load_grid", "load_mesh", "load_osm", "load_scenarios", "load_terrain"]
