"""Flow fields: one Dijkstra search backwards from all the goals, whose records are kept."""

from collections.abc import Hashable, Sequence
from typing import Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._errors import ArgumentTypeError
from .._geometry.points import Points, Spots, Vec3, is_one_point, spot
from .._scheduling.arguments import group_key
from .._scheduling.deferred_free import shrinking
from .._scheduling.guarded import Guarded
from .._scheduling.job import Job, Priority, Steps
from .._scheduling.scheduler import Scheduler
from .._scheduling.work import STEP_WORK, WorkBudget
from .._search.navigator import Navigator
from .._search.open_list import OpenList
from .._search.options import Options
from .astar import AStar
from .cell_graph import CellGraph
from .flow_table import FlowTable
from .navigator import GridNavigator
from .query import GridQuery

GOAL_WORK = 250
BYTES_FREED_AT_ONCE = 1 << 19


class FlowField(Guarded, unguarded=["cost", "direction"]):
    """The cheapest path to some goals from every cell of a grid. Made by `Runtime.flow_field`.

    It is a snapshot: edits do not show in it until `refresh()` has ended.
    """

    _instead = "store its goals, or the arrays that `cost` and `direction` give"

    _table: FlowTable

    def __init__(
        self,
        scheduler: Scheduler,
        grid: CellGraph,
        navigator: Navigator[Any],
        goals: object,
        options: Options,
    ) -> None:
        self._version = -1
        """The table is true to this version of the navigator. It is -1 until there is a table."""
        self._scheduler, self._guard = scheduler, scheduler.guard
        self._grid = grid
        self._navigator = cast(GridNavigator, navigator)
        self._goals = Spots([goals] if is_one_point(goals) else goals, "goals")
        self._options = options
        self._latest: tuple[FlowSearch, Job[FlowField]] | None = None

    @overload
    def cost(self, points: Sequence[float]) -> float: ...
    @overload
    def cost(self, points: NDArray[Any] | Sequence[Sequence[float]]) -> NDArray[np.float64]: ...
    def cost(self, points: ArrayLike) -> float | NDArray[np.float64]:
        """The cost from each point's cell to a goal: an `(N,)` array, or a float for one point.

        It is infinite in a wall, off the grid, and where no goal can be reached.
        """
        if is_one_point(points):
            return self._table.costs(_one_row(points)).item()
        return self._table.costs(Spots(points, "points").array)

    @overload
    def direction(self, points: Sequence[float]) -> Vec3: ...
    @overload
    def direction(self, points: NDArray[Any] | Sequence[Sequence[float]]) -> Points: ...
    def direction(self, points: ArrayLike) -> Vec3 | Points:
        """From the centre of each point's cell to the next one's: `(N, 3)`, or one `Vec3`.

        It has length 1, but is zero at a goal and wherever the cost is infinite.
        """
        if is_one_point(points):
            return Vec3(*self._table.directions(_one_row(points)).tolist()[0])
        return self._table.directions(Spots(points, "points").array)

    @property
    def stale(self) -> bool:
        """Whether the grid, or a zone, link or cost on it, has changed since the search began."""
        return self._version != self._navigator.version

    def refresh(
        self, *, priority: Priority | str | None = None, group: Hashable = None
    ) -> Job["FlowField"]:
        """A job that searches again, swaps the new snapshot in whole, and gives this field.

        Calls share a job that is still queued, or that has missed no edit. `priority` and `group`
        default to those that the field was made with.
        """
        options = self._options
        rank = options.priority if priority is None else priority
        rank = _checks.choice(rank, Priority, "priority")
        group = options.group if group is None else group_key(group)
        if self._latest is None or self._latest[0].has_missed_edits:
            search = FlowSearch(self)
            self._latest = (search, self._scheduler.submit_task(search, "flow field", rank, group))
        return self._latest[1]

    def __repr__(self) -> str:
        count = len(self._goals)
        return f"<FlowField to {count} goal{'s' * (count != 1)}{', stale' * self.stale}>"


class FlowSearch:
    """The task of one refresh."""

    def __init__(self, field: FlowField) -> None:
        self._field = field
        self._version: int | None = None
        self.progress = 0.0

    @property
    def has_missed_edits(self) -> bool:
        return self._version not in (None, self._field._navigator.version)

    def steps(self) -> Steps[FlowField]:
        field, navigator = self._field, self._field._navigator
        self._version = navigator.version
        snapshot = yield from navigator.full_snapshot(field._options)
        layer, cells = (
            (yield from navigator.layer_of(snapshot, backwards=True)),
            snapshot.ground.filter.cells,
        )
        open_list = OpenList()
        table = FlowTable(open_list, cells)
        try:
            search = AStar(layer, open_list)
            search.begin_field()
            yield from self._add_goals(
                search, GridQuery(layer, open_list, None, field._options, False)
            )
            while search.step(STEP_WORK) < 0:
                self.progress = min(search.expanded / (cells.open_count or 1), 1.0)
                yield None
            yield from shrinking(open_list.shrink_heap)
        finally:
            if open_list.nbytes > BYTES_FREED_AT_ONCE:
                freeing = shrinking(open_list.shrink)
                field._scheduler.deferred_free.when_dropped(table, freeing, waits_for_ticks=True)
        # A later refresh, of a higher priority, may have ended first.
        if snapshot.version >= field._version:
            field._table, field._version = table, snapshot.version
        return field

    def ended(self, job: Job[FlowField]) -> None:
        latest = self._field._latest
        if latest is not None and latest[0] is self:
            self._field._latest = None

    def _add_goals(self, search: AStar, query: GridQuery) -> Steps[None]:
        goals, budget = self._field._goals, WorkBudget()
        for index in range(len(goals)):
            query.begin(goals[index], goals[index])
            while (left := query.add_to(search, STEP_WORK)) < 0:
                yield None
            if budget.spend(STEP_WORK - left + GOAL_WORK):
                yield None


def grid_of(field: FlowField) -> CellGraph:
    return field._grid


def goals_of(field: FlowField) -> Points:
    return field._goals.array


def checked_grid(grid: object) -> CellGraph:
    if not isinstance(grid, CellGraph):
        raise ArgumentTypeError(
            f"grid must be a GridGraph or a HexGraph, not {_checks.shown(grid)}: flow fields are "
            "for grids only; on other graphs, use `compute_paths`"
        )
    return grid


def _one_row(point: object) -> Points:
    return np.array([spot(point, "points")], np.float64)
