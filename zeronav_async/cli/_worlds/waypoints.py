"""A waypoint graph, with what the commands need to say about it."""

from collections.abc import Sequence

import attrs

from ..._graphs.waypoint_graph import WaypointGraph
from .._output.terminal import counted


@attrs.frozen(eq=False)
class WaypointWorld:
    """`nodes` gives the index of each name."""

    graph: WaypointGraph
    nodes: dict[str, int]

    def describe(self) -> str:
        return f"{counted(len(self.nodes), 'node')} and {counted(len(self.graph.edges), 'edge')}"

    def why_off_graph(self, point: Sequence[float]) -> str:
        return "is further from every node than the longest edge is long"
