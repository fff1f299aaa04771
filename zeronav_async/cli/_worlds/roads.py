"""A road network, with what the commands need to say about it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from ..._runtime import Runtime
from .._output.terminal import counted

if TYPE_CHECKING:
    from ...roads import RoadNetwork, Terrain

Spec: TypeAlias = dict[str, Any]
"""As `RoadNetwork.spec` gives it."""

Degrees: TypeAlias = tuple[float, ...]
"""A latitude and a longitude."""


@attrs.frozen(eq=False)
class RoadWorld:
    """A network belongs to one runtime, so it is made only with that.

    `origin` is where on Earth x and z are 0, if that is known.
    """

    spec: Spec
    origin: Degrees | None = None
    terrain: "Terrain | None" = None

    def added_to(self, nav: Runtime) -> "RoadNetwork":
        from ...roads import RoadNetwork  # noqa: PLC0415 - other graphs never load it

        network = RoadNetwork(nav, terrain=self.terrain)
        network.apply(self.spec)
        return network

    def describe(self) -> str:
        nodes, edges = len(self.spec["nodes"]), len(self.spec["edges"])
        return (
            f"roads of {counted(nodes, 'node')} and {counted(edges, 'edge')}, "
            f"with traffic on the {self.spec['drive']}"
        )

    def why_off_graph(self, point: Sequence[float]) -> str:
        return "has no road to be on"


@attrs.frozen
class RoadFigures:
    """Of a network as it was last built. `km` is along the centrelines."""

    nodes: int
    edges: int
    lanes: int
    km: float

    @classmethod
    def of(cls, network: "RoadNetwork") -> "RoadFigures":
        lengths = [network.edge(edge).length for edge in network.edge_ids()]
        nodes, lanes = network.node_ids(), network.lane_ids()
        return cls(len(nodes), len(lengths), len(lanes), sum(lengths) / 1000)


def edges_along(lanes: Sequence[str]) -> list[str]:
    """Each once, in the order in which they are first taken."""
    return list(dict.fromkeys(lane.rpartition(":")[0] for lane in lanes))
