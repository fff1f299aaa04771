"""What searches without one goal give: a range round a start, and a flow field round some goals."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Points
from .._scheduling.deferred_free import DeferredFree, shrinking
from .open_list import OpenList
from .query import Place, Places, SearchResult
from .range_table import RangeTable
from .results import NO_POINTS, PathReason

NO_COSTS: NDArray[np.float64] = NO_POINTS[:, 0]
BYTES_FREED_AT_ONCE = 1 << 19


class Reach(Protocol):
    """What lies within some cost of a start, which comes first."""

    @property
    def points(self) -> Points: ...
    @property
    def costs(self) -> NDArray[np.float64]: ...
    def nodes(self) -> Sequence[Hashable] | None: ...
    def path_to(self, place: Place) -> SearchResult: ...


@attrs.frozen
class NoReach:
    reason: PathReason
    points: Points = NO_POINTS
    costs: NDArray[np.float64] = NO_COSTS

    def nodes(self) -> tuple[()]:
        return ()

    def path_to(self, place: Place) -> SearchResult:
        return SearchResult(self.reason)


@attrs.define
class TreeReach:
    """The tree of cheapest paths over cells or nodes."""

    table: RangeTable
    was_too_costly: bool
    code_at: Callable[[Place], int | PathReason | None]
    """It gives the reason if it knows why no path ends there, and None for a node never met."""
    nodes_in: Callable[[slice | list[int]], Sequence[Hashable]]
    """It gives the nodes of some rows."""

    @property
    def points(self) -> Points:
        return self.table.points

    @property
    def costs(self) -> NDArray[np.float64]:
        return self.table.costs

    def nodes(self) -> Sequence[Hashable]:
        return self.nodes_in(slice(None))

    def path_to(self, place: Place) -> SearchResult:
        code = self.code_at(place)
        if isinstance(code, PathReason):
            return SearchResult(code)
        row = None if code is None else self.table.row_of(code)
        if row is None:
            is_limited = self.was_too_costly
            return SearchResult(PathReason.TOO_COSTLY if is_limited else PathReason.UNREACHABLE)
        found, rows = self.table.path_to(row)
        found.nodes = self.nodes_in(rows)
        return found


class Flow(Protocol):
    """The records of a search backwards from some goals."""

    def costs(self, places: Places, /) -> NDArray[np.float64]: ...
    def directions(self, places: Places, /) -> Points: ...


def free_when_dropped(holder: object, open_list: OpenList, deferred_free: DeferredFree) -> None:
    if open_list.nbytes > BYTES_FREED_AT_ONCE:
        deferred_free.when_dropped(holder, shrinking(open_list.shrink), waits_for_ticks=True)
