"""What every kind of graph offers, whichever runtime uses it."""

import abc
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Protocol

from .._checks import shown
from .._errors import ArgumentTypeError
from .._geometry.points import Spot, Spots, Vec3, spot
from .._world.profile import AgentProfile
from .query import Place

if TYPE_CHECKING:
    from .._world.world import World
    from .navigator import Navigator, Setting


class Places(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Place: ...


class Graph(abc.ABC):
    """Anything on which paths are found. A graph may serve several runtimes."""

    _has_speed_limits = False

    @property
    def _agent_radius(self) -> float | None:
        """For which it was made, if for any."""
        return None

    def _place(self, value: Any, name: str) -> Place:
        """Check a start or goal. Whether it is on the graph is for the search to say."""
        return spot(value, name)

    def _places(self, values: Any, name: str) -> Places:
        return Spots(values, name)

    def _beside(self, place: Place, point: Spot) -> Place:
        """A walker at `point` on a path, where `place` is the last node up to there."""
        return place

    def _check_world(self, world: "World", name: str) -> None:  # noqa: B027 - most serve any
        """Raise if this graph cannot serve the runtime."""

    def _check_profile(self, profile: AgentProfile) -> None:  # noqa: B027 - most graphs take any
        """Raise if this graph cannot serve the profile."""

    @abc.abstractmethod
    def _position_of(self, place: Place) -> Vec3: ...

    @abc.abstractmethod
    def _identity_of(self, place: Place) -> Hashable:
        """Equal for two places if a search could not tell them apart."""

    @abc.abstractmethod
    def _navigator(self, setting: "Setting") -> "Navigator[Any]":
        """Made once for each runtime. It must not refer to the graph, so that both can be freed."""


def checked_graph(graph: object, name: str = "graph") -> Graph:
    if not isinstance(graph, Graph):
        raise ArgumentTypeError(
            f"{name} must be a graph, such as `GridGraph(walkable)`, not {shown(graph)}"
        )
    return graph
