"""The user's callbacks, checked, and the part of their graph that one search has met."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import attrs

from .. import _checks
from .._errors import ArgumentError, ArgumentTypeError
from .._geometry.points import Vec3, vec3
from .._search.query import Place
from .places import NodePlace, on_the_ground

MAX_NODES = 1 << 24
MAX_NEIGHBOURS = 100_000
EXITS_IN_A_STEP = 32
MAX_GOALS_ESTIMATED = 32
"""For more goals, asking the heuristic about each would cost more than it saves."""

# Growing or freeing one large dict or list would take longer than a frame.
SHARDS = 251
CHUNK_BITS = 10


@attrs.frozen(eq=False)
class Callbacks:
    neighbors: Callable[[Any], Iterable[tuple[Any, float]]]
    position: Callable[[Any], Any]
    nearest: Callable[[Vec3], Any] | None
    heuristic: Callable[[Any, Any], float] | None

    def position_of(self, node: Hashable) -> Vec3:
        return vec3(self.position(node), "what position(node) returns")

    def neighbours_of(self, node: Hashable) -> Iterator[Hashable]:
        return (other for other, _ in self.edges_from(node))

    def node_at(self, place: Place) -> NodePlace | None:
        if isinstance(place, NodePlace):
            return place
        node = None if self.nearest is None else self.nearest(on_the_ground(place))
        return None if node is None else NodePlace(hashable(node, "what nearest(point) returns"))

    def edges_from(self, node: Hashable) -> Iterator[tuple[Any, float]]:
        edges = self.neighbors(node)
        if not isinstance(edges, Iterable):
            raise _not_edges(node, edges)
        for count, edge in enumerate(edges):
            try:
                target, cost = edge
            except (TypeError, ValueError):
                raise _not_edges(node, edge) from None
            if count == MAX_NEIGHBOURS:
                raise ArgumentError(
                    f"neighbors({_checks.shown(node)}) gave over {MAX_NEIGHBOURS:,} edges"
                )
            if type(cost) not in (float, int) or not 0 <= cost <= _checks.MAX_COST:
                cost = _checks.cost(cost, f"each cost from neighbors({_checks.shown(node)})")
            if cost != math.inf:
                yield target, cost


class ImplicitGraph:
    """It numbers the nodes as they are met, since kernels know nodes by their codes."""

    def __init__(self, callbacks: Callbacks) -> None:
        self._callbacks = callbacks
        self._codes: dict[int, dict[Hashable, int]] = {}
        self._nodes: list[list[Hashable]] = []
        self._count = 0
        self._goals: list[Hashable] = []
        self.goal_count = 0
        self._scale = 0.0
        self._cap = math.inf

    def prepare_heuristic(
        self, goals: list[Hashable], scale: float, link_edges: Iterable[tuple[int, float]]
    ) -> Iterator[None]:
        """`scale` is the lowest multiplier in play, and `link_edges` each link's exit and cost.

        A path that takes links costs at least the last of them and the rest from its exit.
        """
        if self._callbacks.heuristic is not None and 0 < len(goals) <= MAX_GOALS_ESTIMATED:
            self._goals, self.goal_count, self._scale = goals, len(goals), scale
        for count, (exit_code, cost) in enumerate(link_edges if self._scale else (), 1):
            self._cap = min(self._cap, cost + self.heuristic(exit_code))
            if count * len(goals) % EXITS_IN_A_STEP < len(goals):
                yield None

    def code_of(self, node: Hashable) -> int:
        try:
            shard = hash(node) % SHARDS
        except TypeError:
            raise _not_hashable(node, "each node") from None
        codes = self._codes.get(shard) or self._codes.setdefault(shard, {})
        code = codes.setdefault(node, self._count)
        if code == self._count:
            if code == MAX_NODES:
                raise ArgumentError(f"the search met over {MAX_NODES:,} nodes; lower max_expanded")
            if code >> CHUNK_BITS == len(self._nodes):
                self._nodes.append([])
            self._nodes[-1].append(node)
            self._count += 1
        return code

    def node(self, code: int) -> Hashable:
        return self._nodes[code >> CHUNK_BITS][code & ((1 << CHUNK_BITS) - 1)]

    def edges_from(self, code: int) -> list[tuple[int, float]]:
        return [
            (self.code_of(node), cost) for node, cost in self._callbacks.edges_from(self.node(code))
        ]

    def position(self, code: int) -> Vec3:
        return self._callbacks.position_of(self.node(code))

    def heuristic(self, code: int) -> float:
        heuristic = self._callbacks.heuristic
        if heuristic is None or not self._scale:
            return 0.0
        least, node = math.inf, self.node(code)
        for goal in self._goals:
            estimate = heuristic(node, goal)
            if type(estimate) not in (float, int) or not 0 <= estimate <= _checks.MAX_COST:
                estimate = _checks.cost(estimate, "what heuristic(node, goal) returns")
            least = min(least, estimate)
        return min(self._scale * least, self._cap)

    def known_code(self, node: Hashable) -> int | None:
        return self._codes.get(hash(node) % SHARDS, {}).get(node)

    def garbage(self) -> list[object]:
        """Give up what is too large to be freed at once, in pieces that are not."""
        pieces: list[object] = [*self._nodes, *self._codes.values()] if len(self._nodes) > 2 else []
        self._nodes, self._codes = [], {}
        return pieces


def hashable(node: object, name: str) -> Hashable:
    try:
        hash(node)
    except TypeError:
        raise _not_hashable(node, name) from None
    return node


def _not_hashable(node: object, name: str) -> ArgumentTypeError:
    return ArgumentTypeError(f"{name} must be hashable, such as a tuple, not {_checks.shown(node)}")


def _not_edges(node: object, given: object) -> ArgumentTypeError:
    return ArgumentTypeError(
        f"neighbors({_checks.shown(node)}) must give (node, cost) pairs, not {_checks.shown(given)}"
    )
