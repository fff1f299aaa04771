"""Runs the query of a navmesh for one search or a batch: it chooses ends, and brings sectors."""

import contextlib
import math

from ..._errors import SectorUnavailableError, logger
from ..._geometry.points import Points, Spot
from ..._scheduling.job import JobStatus, Steps
from ..._scheduling.work import CALL_WORK, STEP_WORK
from ..._search.options import Options
from ..._search.query import Query, SearchResult, SnapFailure
from ..._search.results import PathReason
from ..pins import OutOfTimeError
from ..sectors import SectorNotReadyError
from .flood import Flood
from .path_table import PathTable, TableKeeper
from .places import FacePoint, QueryExtents
from .query import MeshBatchSearch, MeshQuery
from .query_cache import CacheLoader
from .sector_loader import Absence, SectorLoader

ANYWHERE = QueryExtents(math.inf, math.inf)

MAX_STREAMED_SECTORS = 4096
"""A streamed world may be endless, so one search meets at most this many of its sectors."""

STREAMED_MAX_EXPANDED = 5_000_000

MAX_STREAMED_FLOOD = 256
SECTORS_FOR_ONE_OF_THE_FLOOD = 8
MAX_ISLANDS = 8
LEAST_LEFT_TO_HELP = 64


def snap_end(
    loader: SectorLoader, point: Spot, snap: float | None = None, *, may_lower: bool = False
) -> Steps[FacePoint | SnapFailure]:
    assert loader.snapshot is not None
    zones, may_forbid = loader.snapshot.zone_costs, loader.snapshot.ground.may_forbid
    reach = loader.store.lattice.snap
    ground = (yield from loader.ground(point, reach)) if may_forbid else None
    place = yield from loader.place(point, reach)
    if place and ground and abs(place.point[1] - ground.point[1]) > reach.upright:
        place = place if may_lower else None  # Another floor is no stand-in for a forbidden one.
    elif ground and zones and zones.is_inside_forbidden(ground.point):
        place = None  # One that is only within a blocker's margin moves, as it does beside a wall.
    if place is None and snap is not None:
        place = yield from loader.place(point, QueryExtents(snap, snap))
    return place or (SnapFailure.OFF_GRAPH if ground is None else SnapFailure.BLOCKED)


class MeshSearch:
    def __init__(self, loader: CacheLoader, query: Query, table: PathTable | None) -> None:
        """It holds the table, which is freed once nothing does."""
        self._loader, self._query, self._table = loader, query, table
        self._kernel, options = loader.take_query(), query.options
        self._tries = self._flood_requests = 0
        self._expanded_before, loader.pins.query = query.expanded, query
        limit = STREAMED_MAX_EXPANDED if loader.store.is_streamed else math.inf
        self._kernel.limit(options.max_cost, options.max_expanded or limit, options.partial)
        self._kernel.use_table(table)

    def steps(self) -> Steps[SearchResult]:
        loader, pins = self._loader, self._loader.pins
        try:
            try:
                search_result = yield from self._find()
            except OutOfTimeError:
                search_result = SearchResult(PathReason.TIMED_OUT)
            except SectorUnavailableError as error:
                logger.warning("a search ended because %s", error)
                search_result = SearchResult(PathReason.SECTOR_UNAVAILABLE)
            if loader.store.max_sectors is not None and len(search_result.points):
                yield from self._pin_path()
                search_result.lease = pins.as_lease()
            elif pins.sectors:
                yield from pins.keep_only(set())
        except BaseException:
            pins.release()
            raise
        loader.cache.spare = self._kernel
        return search_result

    def _find(self) -> Steps[SearchResult]:
        loader, query, options = self._loader, self._query, self._query.options
        locate, snap = self._kernel.locate, options.snap
        start = locate(query.start) or (yield from snap_end(loader, query.start, snap))
        if isinstance(start, SnapFailure):
            return SearchResult(start.at_start)
        if query.any_end_seed is not None:
            ends = (yield from self._flood(start, ANYWHERE, query.any_end_seed | 1)) or [start]
            return (yield from self._seek(ends[0], ends)) or SearchResult(PathReason.UNREACHABLE)
        x, y, z = spot = query.goal
        goal = locate(spot) or (yield from snap_end(loader, spot, may_lower=y is None))
        found, is_moved = None, isinstance(goal, SnapFailure) or goal.point[::2] != (x, z)
        if isinstance(goal, FacePoint):
            may_tie = is_moved and (options.partial or snap is not None)
            ends = (yield from self._nearest_ends(loader.store.lattice.snap)) if may_tie else []
            found = yield from self._seek(start, ends or [goal])
        if found is None and snap is not None and is_moved:
            found = yield from self._seek_nearest(start, QueryExtents(snap, snap))
        reason = PathReason.UNREACHABLE
        if isinstance(goal, SnapFailure) and not self._tries:
            reason = goal.at_goal
        if found is None and options.partial:
            found = yield from self._seek_nearest(start, ANYWHERE)
            found = found or (yield from self._seek(start, [start]))
            if found and found.reason in (None, PathReason.TOO_COSTLY):
                found.reason = reason
        return found or SearchResult(reason)

    def _seek_nearest(self, start: FacePoint, reach: QueryExtents) -> Steps[SearchResult | None]:
        """Each try that fails rules out an island, until flooding the start's own is quicker."""
        while self._tries < MAX_ISLANDS and not (self._tries and self._kernel.is_start_shut_in):
            if not (goals := (yield from self._nearest_ends(reach))):
                return None
            if found := (yield from self._seek(start, goals)):
                return found
        goals = yield from self._flood(start, reach, 0)
        return (yield from self._seek(start, goals)) if goals else None

    def _nearest_ends(self, reach: QueryExtents) -> Steps[list[FacePoint]]:
        """Return the equally near places that no try has ruled out."""
        flood = self._kernel.flood if self._tries else Flood(self._loader.query_mesh)
        flood.aim(self._query.goal, reach)
        yield from self._loader.place(self._query.goal, reach, flood.nearest)
        return flood.chosen

    def _flood(self, start: FacePoint, reach: QueryExtents, seed: int) -> Steps[list[FacePoint]]:
        loader, flood = self._loader, Flood(self._loader.query_mesh)
        flood.aim(self._query.goal, reach)
        flood.go_forwards(start, seed)
        most = loader.loaded + MAX_STREAMED_FLOOD if loader.store.is_streamed else math.inf
        while (left := flood.step(loader.budget.left)) < 0 or flood.is_waiting:
            if self._query.timed_out or loader.loaded >= most:
                break
            is_spent = loader.budget.spend(loader.budget.left - left)
            if flood.is_waiting:
                with contextlib.suppress(OutOfTimeError):
                    yield from loader.supply()
            if is_spent:
                yield None
        return flood.chosen

    def _seek(self, start: FacePoint, goals: list[FacePoint]) -> Steps[SearchResult | None]:
        """Return None if none of them can be reached."""
        loader, query, kernel, budget = self._loader, self._query, self._kernel, self._loader.budget
        kernel.begin(start, goals, query.goal, not self._tries)
        self._tries += 1
        while True:
            left = kernel.step(budget.left)
            query.expanded = self._expanded_before + kernel.expanded
            if left >= 0 and not kernel.is_waiting:
                found = kernel.search_result()
                return None if found.reason is PathReason.UNREACHABLE else found
            is_spent = budget.spend(budget.left - left + CALL_WORK)
            met = max(loader.loaded, kernel.tiles_met)
            if kernel.is_flood_waiting:
                yield from self._supply_flood(met)
            elif kernel.is_waiting and loader.store.is_streamed and met >= MAX_STREAMED_SECTORS:
                kernel.stop(PathReason.SEARCH_LIMIT)
            elif kernel.is_waiting:
                with contextlib.suppress(OutOfTimeError):
                    yield from loader.supply()
            if is_spent:
                query.progress = kernel.progress
                yield None
            if query.timed_out:
                kernel.stop(PathReason.TIMED_OUT)

    def _supply_flood(self, met: int) -> Steps[None]:
        """A sector that only the flood needs gets few bakes, and cannot end the search."""
        loader = self._loader
        absence, loader.absence = loader.absence, Absence.RAISE
        try:
            yield from loader.supply()
        except SectorNotReadyError as missing:
            self._kernel.is_flood_stuck = True
            is_due = met > SECTORS_FOR_ONE_OF_THE_FLOOD * (self._flood_requests + 1)
            if is_due and absence is Absence.WAIT:
                self._flood_requests += 1
                job = loader.pins.request(missing.key, is_urgent=True)
                yield None
                # A blocking call runs only the jobs that it waits for.
                if job is not None and job.status is JobStatus.PENDING:
                    with contextlib.suppress(Exception):
                        yield job
        finally:
            loader.absence = absence

    def _pin_path(self) -> Steps[None]:
        """A sector that was evicted while its tile was read has to come back."""
        loader, keys = self._loader, self._kernel.sectors
        for key in keys:
            with contextlib.suppress(OutOfTimeError, SectorUnavailableError):
                yield from loader.pins.obtain(key)
            if loader.budget.spend(CALL_WORK):
                yield None
        yield from loader.pins.keep_only(set(keys))


class CachedBatchSearch(MeshBatchSearch):
    """On the ticking thread, it gives the table as much work as it has had to do for want of it."""

    def __init__(
        self, loader: CacheLoader, query: MeshQuery, options: Options, tables: TableKeeper
    ):
        super().__init__(query, options)
        self._loader, self._tables = loader, tables

    def begin(self, starts: Points, goals: Points) -> None:
        super().begin(starts, goals)
        self._table, self._last_to_help = self._tables.table, len(starts) - LEAST_LEFT_TO_HELP
        self.query.use_table(self._table)

    def step(self, work: int) -> int:
        table, first = self._tables.table, self.index
        if table is None or not table.is_building or first > self._last_to_help:
            self.query.work_without_table = 0
        elif self.query.work_without_table >= STEP_WORK and work == STEP_WORK:
            self.query.work_without_table -= STEP_WORK
            table.build_a_step()
            return -1
        if table is not None and table.labels is not None:
            self._table = table
            self.query.use_table(table)
        left = super().step(work)
        self._tables.count(self.index - first)
        self._missing = self._loader.query_mesh.missing
        if left >= 0 and not self.is_waiting:  # Freeing its scratch could take a millisecond.
            self._loader.cache.spare = self.query
        return left

    def supply(self) -> Steps[None]:
        with contextlib.suppress(SectorNotReadyError):
            if isinstance(self._missing, int) or self._loader.store.is_resident(self._missing):
                return (yield from self._loader.supply(self._missing))
        self.give_up()
