"""What goes into a search, and what comes out of it."""

import math
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Points, Spots
from .options import Options
from .results import NO_POINTS, LinkCrossing, Nodes, PathReason, PathStatus, Route

Place: TypeAlias = Any
"""A checked start or goal, in a form that only its graph understands. A `Spot` always is one."""


Costs: TypeAlias = NDArray[np.float64]


class Places(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Place: ...


class Goals:
    """The checked form of an `AnyOf`."""

    __slots__ = ("places",)

    def __init__(self, places: Places) -> None:
        self.places = places

    def __eq__(self, other: object) -> bool:
        """Only points are compared, so an order that is repeated in every frame costs no search."""
        ours, theirs = self.places, getattr(other, "places", None)
        if isinstance(ours, Spots) and isinstance(theirs, Spots):
            return np.array_equal(ours.array, theirs.array, equal_nan=True)
        return self is other

    __hash__ = None  # type: ignore[assignment]


def places_of(goal: "Place | Goals") -> Places:
    return goal.places if type(goal) is Goals else (goal,)


@attrs.define
class Query:
    """One search. The graph keeps `progress` and `expanded` up to date while it runs."""

    start: Place
    goal: Place | Goals
    options: Options
    progress: float = 0.0
    expanded: int = 0
    timed_out: bool = False
    """It is set from outside. The search then ends at its next step, with what it has."""
    any_end_seed: int | None = None
    """With a seed, the search ignores the goal and ends anywhere that can be reached."""
    is_blocking: bool = False
    """A blocking search takes the graph as it is, and waits for no rebuild."""
    passes_movers: bool = False
    """A path that a moving zone has cut meanwhile is good enough, since its walker looks again."""
    may_build: bool = True
    """If not, a part of the graph that is not built yet raises `NotReady`."""
    needs_path: bool = True
    """If not, the search may end as soon as it knows that there is one, and give no points."""


class Lease(Protocol):
    def release(self) -> None: ...


class SnapFailure(Enum):
    """Why a start or goal is at no node."""

    OFF_GRAPH = (PathReason.START_OFF_GRAPH, PathReason.GOAL_OFF_GRAPH)
    BLOCKED = (PathReason.START_BLOCKED, PathReason.GOAL_BLOCKED)

    def __init__(self, at_start: PathReason, at_goal: PathReason) -> None:
        self.at_start = at_start
        self.at_goal = at_goal


GOAL_FAILURES = (None, PathReason.GOAL_OFF_GRAPH, PathReason.GOAL_BLOCKED, PathReason.UNREACHABLE)


def worse_reason(a: PathReason | None, b: PathReason | None) -> PathReason | None:
    """Of two goals that cannot be met, a result speaks of the one that came nearer to it."""
    return a if b is None else max(a, b, key=GOAL_FAILURES.index)


class Anchor(NamedTuple):
    """A node that a point reaches."""

    node: Any
    position: tuple[float, float, float]


@attrs.define
class SearchResult:
    """What a graph found. `reason` says why it does not reach the goal, if it does not."""

    reason: PathReason | None
    cost: float = math.inf
    length: float = 0.0
    points: Points = NO_POINTS
    crossings: dict[int, LinkCrossing] = attrs.Factory(dict)
    """The links taken, in order, by the index of their far point."""
    place_at: Callable[[int], Place] | None = None
    """A graph sets this if a waypoint's position does not tell its node."""
    lease: Lease | None = None
    """It keeps the ground under the path in memory."""
    route: Route | None = None
    basis: Any = None
    """What the graph needs in order to tell whether its edits concern this path."""
    goal_index: int = 0
    """The path leads to, or towards, the goal of this number."""
    nodes: Nodes = None

    def release(self) -> None:
        if self.lease is not None:
            self.lease.release()

    @property
    def status(self) -> PathStatus:
        if self.reason is None:
            return PathStatus.SUCCESS
        return PathStatus.PARTIAL if len(self.points) else PathStatus.NO_PATH

    def walks(self, first: int = 0) -> Iterator[tuple[int, int]]:
        """The first and last point of each stretch between links, from the point `first` on."""
        for far in self.crossings:
            if far > first:
                yield first, far - 1
                first = far
        yield first, len(self.points) - 1
