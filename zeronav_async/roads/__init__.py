"""Road networks: surfaces, cut and fill, lanes and routes."""

from .._search.results import Route
from . import geometry, lanes, procedural
from ._network import RoadNetwork
from ._plan import Plan
from ._results import (
    Ahead,
    BuildReport,
    Edge,
    Lane,
    LanePoint,
    LanePosition,
    Nearest,
    Node,
    Rebuilt,
    Sample,
    Surface,
    SurfaceKind,
)
from ._settings import DEFAULTS, Access, Drive, Elevation
from ._spec import Added
from ._terrain import Terrain

__all__ = [
    "DEFAULTS",
    "Access",
    "Added",
    "Ahead",
    "BuildReport",
    "Drive",
    "Edge",
    "Elevation",
    "Lane",
    "LanePoint",
    "LanePosition",
    "Nearest",
    "Node",
    "Plan",
    "Rebuilt",
    "RoadNetwork",
    "Route",
    "Sample",
    "Surface",
    "SurfaceKind",
    "Terrain",
    "geometry",
    "lanes",
    "procedural",
]
