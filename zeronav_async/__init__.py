"""Time-sliced, awaitable navigation for games, simulations and servers."""

from . import _kernel_check as _kernel_check  # First, for its clear error.

# isort: split
from ._errors import (
    FormatError,
    JobCancelledError,
    JobTimeoutError,
    NavError,
    QueueFullError,
)
from ._geometry.boxes import Box
from ._geometry.points import Vec3
from ._grid.graph import GridGraph
from ._paths.path import Path
from ._runtime import Runtime
from ._scheduling.job import Job, JobStatus, Priority
from ._scheduling.signals import Connection, Signal
from ._scheduling.statistics import FrameReport, Statistics
from ._search.graph import Graph
from ._search.results import PathReason, PathResult, PathStatus, Waypoint, WaypointAction

__all__ = [
    "Box",
    "Connection",
    "FormatError",
    "FrameReport",
    "Graph",
    "GridGraph",
    "Job",
    "JobCancelledError",
    "JobStatus",
    "JobTimeoutError",
    "NavError",
    "Path",
    "PathReason",
    "PathResult",
    "PathStatus",
    "Priority",
    "QueueFullError",
    "Runtime",
    "Signal",
    "Statistics",
    "Vec3",
    "Waypoint",
    "WaypointAction",
]
