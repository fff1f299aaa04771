"""Time-sliced, awaitable navigation for games, simulations and servers."""

import importlib
from typing import TYPE_CHECKING

from . import _kernel_check as _kernel_check

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import formats, roads, viz
    from ._agents.agent import LinkTraversal, NavAgent
    from ._agents.followers import Follower
    from ._agents.states import AgentDrive, AgentMovement, AgentState
    from ._diagnostics import Diagnostics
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
    from ._geometry.prisms import Circle, Polygon
    from ._graphs.callback_graph import CallbackGraph
    from ._graphs.waypoint_graph import WaypointGraph
    from ._grid.graph import GridGraph, HexGraph
    from ._grid.grid_data import HexLayout, StepCost
    from ._navmesh.config import NavMeshConfig
    from ._navmesh.cover.points import CoverKind, CoverPoint
    from ._navmesh.graph import NavMesh, NavMeshStatistics
    from ._navmesh.input_geometry import Geometry, Obstacle
    from ._navmesh.prebuild import PrebuildStatus, PrebuildVolume
    from ._navmesh.retrying import RetryPolicy
    from ._navmesh.sectors import SectorChange, SectorState
    from ._paths.flow import FlowField
    from ._paths.path import Blocked, Path
    from ._paths.ranges import Range
    from ._runtime import Runtime
    from ._scheduling.job import Job, JobStatus, Priority
    from ._scheduling.signals import Connection, Signal
    from ._scheduling.statistics import FrameReport, JobStatistics, SlowStep, Statistics
    from ._search.goals import AnyOf
    from ._search.graph import Graph
    from ._search.results import PathReason, PathResult, PathStatus
    from ._search.surface_queries import Hit
    from ._search.validation import BlockCause
    from ._search.waypoint import Waypoint, WaypointAction
    from ._world.links import Link, LinkKind
    from ._world.profile import AgentProfile
    from ._world.volumes import Blocker, BlockerMode, Modifier, ModifierConflict
else:
    # A program uses few kinds of graph, so each name is loaded when it is first asked for.
    _NAMES = {
        "._agents.agent": "LinkTraversal NavAgent",
        "._agents.followers": "Follower",
        "._agents.states": "AgentDrive AgentMovement AgentState",
        "._geometry.boxes": "Box",
        "._geometry.points": "Vec3",
        "._geometry.prisms": "Circle Polygon",
        "._graphs.callback_graph": "CallbackGraph",
        "._graphs.waypoint_graph": "WaypointGraph",
        "._grid.graph": "GridGraph HexGraph",
        "._grid.grid_data": "HexLayout StepCost",
        "._navmesh.config": "NavMeshConfig",
        "._navmesh.cover.points": "CoverKind CoverPoint",
        "._navmesh.graph": "NavMesh NavMeshStatistics",
        "._navmesh.prebuild": "PrebuildStatus PrebuildVolume",
        "._navmesh.retrying": "RetryPolicy",
        "._navmesh.input_geometry": "Geometry Obstacle",
        "._navmesh.sectors": "SectorChange SectorState",
        "._paths.flow": "FlowField",
        "._paths.path": "Blocked Path",
        "._paths.ranges": "Range",
        "._runtime": "Runtime",
        "._diagnostics": "Diagnostics",
        "._scheduling.job": "Job JobStatus Priority",
        "._scheduling.signals": "Connection Signal",
        "._scheduling.statistics": "FrameReport JobStatistics SlowStep Statistics",
        "._search.surface_queries": "Hit",
        "._search.validation": "BlockCause",
        "._search.goals": "AnyOf",
        "._search.graph": "Graph",
        "._search.results": "PathReason PathResult PathStatus",
        "._search.waypoint": "Waypoint WaypointAction",
        "._world.links": "Link LinkKind",
        "._world.profile": "AgentProfile",
        "._world.volumes": "Blocker BlockerMode Modifier ModifierConflict",
        ".formats": "formats",
        ".roads": "roads",
        ".viz": "viz",
        "._errors": "FormatError JobCancelledError JobTimeoutError NavError NotReady "
        "PrebuildError QueueFullError SectorUnavailableError",
    }

    def __getattr__(name):
        for home, names in _NAMES.items():
            if name in names.split():
                module = importlib.import_module(home, __name__)
                return globals().setdefault(name, getattr(module, name, module))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "AgentDrive",
    "AgentMovement",
    "AgentProfile",
    "AgentState",
    "AnyOf",
    "BlockCause",
    "Blocked",
    "Blocker",
    "BlockerMode",
    "Box",
    "CallbackGraph",
    "Circle",
    "Connection",
    "CoverKind",
    "CoverPoint",
    "Diagnostics",
    "FlowField",
    "Follower",
    "FormatError",
    "FrameReport",
    "Geometry",
    "Graph",
    "GridGraph",
    "HexGraph",
    "HexLayout",
    "Hit",
    "Job",
    "JobCancelledError",
    "JobStatistics",
    "JobStatus",
    "JobTimeoutError",
    "Link",
    "LinkKind",
    "LinkTraversal",
    "Modifier",
    "ModifierConflict",
    "NavAgent",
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
    "Polygon",
    "PrebuildError",
    "PrebuildStatus",
    "PrebuildVolume",
    "Priority",
    "QueueFullError",
    "Range",
    "RetryPolicy",
    "Runtime",
    "SectorChange",
    "SectorState",
    "SectorUnavailableError",
    "Signal",
    "SlowStep",
    "Statistics",
    "StepCost",
    "Vec3",
    "Waypoint",
    "WaypointAction",
    "WaypointGraph",
    "formats",
    "roads",
    "viz",
]
