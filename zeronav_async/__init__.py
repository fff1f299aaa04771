"""Time-sliced, awaitable navigation for games, simulations and servers."""

from . import _kernel_check as _kernel_check  # First, for its clear error.

# isort: split
import importlib
from typing import TYPE_CHECKING

from ._errors import (
    FormatError,
    JobCancelledError,
    JobTimeoutError,
    NavError,
    NotReady,
    PrebuildError,
    QueueFullError,
    SectorUnavailableError,
)
from ._geometry.boxes import Box
from ._geometry.points import Vec3
from ._paths.path import Blocked, Path
from ._runtime import Runtime
from ._scheduling.job import Job, JobStatus, Priority
from ._scheduling.signals import Connection, Signal
from ._scheduling.statistics import FrameReport, Statistics
from ._search.checking import BlockCause
from ._search.graph import Graph
from ._search.results import PathReason, PathResult, PathStatus, Waypoint, WaypointAction
from ._world.links import Link, LinkKind
from ._world.profile import AgentProfile
from ._world.volumes import Blocker, BlockerMode, Modifier, ModifierConflict

# A program uses few kinds of graph, so each is loaded when it is first named.
_LAZY = {
    "CallbackGraph": "._graphs.callback_graph",
    "GridGraph": "._grid.graph",
    "WaypointGraph": "._graphs.waypoint_graph",
    "NavMeshConfig": "._navmesh.config",
    "NavMesh": "._navmesh.graph",
    "NavMeshStatistics": "._navmesh.graph",
    "PrebuildVolume": "._navmesh.prebuild",
    "PrebuildStatus": "._navmesh.prebuild",
    "RetryPolicy": "._navmesh.retrying",
    "Geometry": "._navmesh.scenery",
    "Obstacle": "._navmesh.scenery",
    "SectorState": "._navmesh.sectors",
    "SectorChange": "._navmesh.sectors",
    "formats": ".formats",
}

if TYPE_CHECKING:
    from . import formats
    from ._graphs.callback_graph import CallbackGraph
    from ._graphs.waypoint_graph import WaypointGraph
    from ._grid.graph import GridGraph
    from ._navmesh.config import NavMeshConfig
    from ._navmesh.graph import NavMesh, NavMeshStatistics
    from ._navmesh.prebuild import PrebuildStatus, PrebuildVolume
    from ._navmesh.retrying import RetryPolicy
    from ._navmesh.scenery import Geometry, Obstacle
    from ._navmesh.sectors import SectorChange, SectorState
else:

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(_LAZY[name], __name__)
        globals()[name] = getattr(module, name, module)
        return globals()[name]

    def __dir__():
        return __all__


__all__ = [
    "AgentProfile",
    "BlockCause",
    "Blocked",
    "Blocker",
    "BlockerMode",
    "Box",
    "CallbackGraph",
    "Connection",
    "FormatError",
    "FrameReport",
    "Geometry",
    "Graph",
    "GridGraph",
    "Job",
    "JobCancelledError",
    "JobStatus",
    "JobTimeoutError",
    "Link",
    "LinkKind",
    "Modifier",
    "ModifierConflict",
    "NavError",
    "NavMesh",
    "NavMeshConfig",
    "NavMeshStatistics",
    "NotReady",
    "Obstacle",
    "Path",
    "PathReason",
    "PathResult",
    "PathStatus",
    "PrebuildError",
    "PrebuildStatus",
    "PrebuildVolume",
    "Priority",
    "QueueFullError",
    "RetryPolicy",
    "Runtime",
    "SectorChange",
    "SectorState",
    "SectorUnavailableError",
    "Signal",
    "Statistics",
    "Vec3",
    "Waypoint",
    "WaypointAction",
    "WaypointGraph",
    "formats",
]
