"""The interface between paths and every kind of graph."""

import abc
import math
from collections.abc import Hashable
from typing import Any, Protocol, TypeAlias

import attrs

from .._checks import shown
from .._errors import ArgumentTypeError
from .._geometry.points import Points, Spots, Vec3, spot
from .._scheduling.job import Steps
from .results import NO_POINTS, PathReason
from .scratch import ScratchPool

Place: TypeAlias = Any
"""A checked start or goal, in a form that only its graph understands."""


class Places(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Place: ...


@attrs.define
class Query:
    """One search. The graph keeps `progress` and `expanded` up to date while it runs."""

    start: Place
    goal: Place
    progress: float = 0.0
    expanded: int = 0


@attrs.define
class Finding:
    """What a graph found. `reason` says why it does not reach the goal, if it does not."""

    reason: PathReason | None
    cost: float = math.inf
    length: float = 0.0
    points: Points = NO_POINTS


class Graph(abc.ABC):
    """Anything on which paths are found. A graph may serve several runtimes."""

    def _place(self, value: Any, name: str) -> Place:
        """Check a start or goal. Whether it is on the graph is for the search to say."""
        return spot(value, name)

    def _places(self, values: Any, name: str) -> Places:
        return Spots(values, name)

    @abc.abstractmethod
    def _position_of(self, place: Place) -> Vec3: ...

    @abc.abstractmethod
    def _identity_of(self, place: Place) -> Hashable:
        """Equal for two places if a search could not tell them apart."""

    @abc.abstractmethod
    def _search(self, query: Query, pool: ScratchPool) -> Steps[Finding]:
        """Find the cheapest way on the graph as it is at the first step."""


def checked_graph(graph: object) -> Graph:
    if not isinstance(graph, Graph):
        raise ArgumentTypeError(
            f"graph must be a graph, such as `GridGraph(walkable)`, not {shown(graph)}"
        )
    return graph
