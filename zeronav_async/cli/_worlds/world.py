"""What the commands do alike on every kind of graph."""

from typing import TypeAlias

from ..._runtime import Runtime
from ..._search.graph import Graph
from ..._search.results import PathReason, PathResult
from .._output.terminal import counted, spot_text
from .grid import GridWorld
from .mesh import MeshWorld
from .roads import RoadWorld
from .waypoints import WaypointWorld

World: TypeAlias = GridWorld | WaypointWorld | MeshWorld | RoadWorld

Spot: TypeAlias = tuple[float, ...] | str
"""A point, or the name of a node."""


def graph_in(nav: Runtime, world: World) -> Graph:
    return world.added_to(nav) if isinstance(world, MeshWorld | RoadWorld) else world.graph


def point_of(spot: Spot, world: World) -> tuple[float, ...]:
    if not isinstance(spot, str):
        return spot
    assert isinstance(world, WaypointWorld)
    return tuple(world.graph.positions[world.nodes[spot]].tolist())


def explain(world: World, result: PathResult, start: Spot, goal: Spot) -> str:
    """Why the result does not reach its goal."""
    is_start = result.reason in (PathReason.START_BLOCKED, PathReason.START_OFF_GRAPH)
    end, spot = ("start", start) if is_start else ("goal", goal)
    match result.reason:
        case PathReason.START_BLOCKED | PathReason.GOAL_BLOCKED:
            return f"the {end} {spot_text(spot)} {_why_blocked(world, point_of(spot, world))}"
        case PathReason.START_OFF_GRAPH | PathReason.GOAL_OFF_GRAPH:
            return f"the {end} {spot_text(spot)} {world.why_off_graph(point_of(spot, world))}"
        case PathReason.UNREACHABLE if isinstance(world, RoadWorld):
            return (
                f"no open way leads from the lane nearest to {spot_text(start)} to the one nearest "
                f"to {spot_text(goal)}; lanes are one-way, with U-turns only at dead ends"
            )
        case PathReason.UNREACHABLE:
            return f"no open way leads from {spot_text(start)} to {spot_text(goal)}"
        case PathReason.TOO_COSTLY:
            return f"no way to {spot_text(goal)} is within the greatest cost allowed"
        case PathReason.SEARCH_LIMIT:
            return f"the search gave up after expanding {counted(result.expanded, 'node')}"
        case PathReason.TIMED_OUT:
            return "the search did not end within its timeout"
        case _:
            return f"the search ended as {result.reason or result.status}"


def _why_blocked(world: World, point: tuple[float, ...]) -> str:
    if isinstance(world, GridWorld):
        return world.why_blocked(point)
    mover = "driver" if isinstance(world, RoadWorld) else "walker"
    return f"is forbidden to this {mover} by a blocker, an infinite cost or an excluded box"
