"""Builds the waypoint graph that a job file's table describes."""

import math

from ..._checks import shown
from ..._geometry.points import vec3
from ..._graphs.waypoint_graph import WaypointGraph
from .._worlds.grid import GridWorld
from .._worlds.roads import RoadWorld
from .._worlds.waypoints import WaypointWorld
from .._worlds.world import Spot, World
from .mistakes import JobFileError, under
from .names import require_known
from .schema.graphs import WaypointTable


def built_waypoints(table: WaypointTable) -> WaypointWorld:
    if not table.nodes:
        raise JobFileError("must have at least one node", "nodes")
    indices = {str(name): index for index, name in enumerate(table.nodes)}
    positions = [vec3(point, name) for name, point in table.nodes.items()]
    pairs, costs = [], []
    for index, edge in enumerate(table.edges):
        for name in edge.start, edge.end:
            require_known(name, indices, "node", "edges", index)
        start, end = indices[edge.start], indices[edge.end]
        pairs.append((start, end))
        costs.append(
            math.dist(positions[start], positions[end]) if edge.cost is None else edge.cost
        )
    with under("nodes"):
        graph = WaypointGraph(positions, pairs, costs=costs, directed=table.directed)
    return WaypointWorld(graph, indices)


def check_spot(spot: Spot, world: World, *key: str) -> None:
    if not isinstance(spot, str) or isinstance(world, RoadWorld):  # Roads have their rehearsal.
        return
    if not isinstance(world, WaypointWorld):
        kind = "grid" if isinstance(world, GridWorld) else "navmesh"
        cause = f"must be a point, [x, z] or [x, y, z], since a {kind} has no node {shown(spot)}"
        raise JobFileError(cause, *key)
    require_known(spot, world.nodes, "node", *key)
