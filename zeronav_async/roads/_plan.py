"""A layout of roads that belongs to no network yet."""

from collections.abc import Iterable
from typing import Any

from .._checks import listed


class Plan(dict[str, list[dict[str, Any]]]):
    """Nodes and edges as plain data, fit for JSON, in the form that a spec lists them.

    A node is `{"id": "a", "position": [x, z]}`, with any argument of `add_node`. An edge is
    `{"nodes": ["a", "b"]}`, with any argument of `add_edge`. The key "forbidden_turns", if it is
    there, lists `{"edges": [...]}`, with the `via` of `forbid_turn` where that is needed.
    """

    origin: tuple[float, float] | None = None
    """The latitude and longitude from which `load_osm` has measured it."""

    def __init__(
        self, nodes: Iterable[dict[str, Any]] = (), edges: Iterable[dict[str, Any]] = ()
    ) -> None:
        super().__init__(nodes=listed(nodes, "nodes"), edges=listed(edges, "edges"))

    @property
    def nodes(self) -> list[dict[str, Any]]:
        return self["nodes"]

    @property
    def edges(self) -> list[dict[str, Any]]:
        return self["edges"]

    def __repr__(self) -> str:
        return f"<Plan of {len(self.nodes)} nodes and {len(self.edges)} edges>"
