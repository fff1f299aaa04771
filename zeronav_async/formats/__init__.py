"""Readers for maps and benchmark problems. They block, so call them outside the frame loop."""

from ._grids import load_grid
from ._scenarios import load_scenarios

__all__ = ["load_grid", "load_scenarios"]
