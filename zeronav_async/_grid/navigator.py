"""A grid in one runtime."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import attrs
import numpy as np

from .._geometry.boxes import widened
from .._geometry.points import Points, Spot, Spots, Vec3
from .._scheduling.deferred_free import shrinking
from .._scheduling.job import Steps
from .._scheduling.work import CALL_WORK, STEP_WORK, WorkBudget
from .._search.batching import BatchSearch
from .._search.link_edges import LinkEdges
from .._search.navigator import CellLattice, Navigator, NavigatorContext
from .._search.open_list import OpenList
from .._search.options import Options
from .._search.query import Anchor, Costs, Goals, Places, Query, SearchResult, places_of
from .._search.results import PathReason, PathResult
from .._search.spreading import Flow, NoReach, Reach, TreeReach, free_when_dropped
from .._search.walkable_surface import WalkableSurface
from .._world.change import Change
from .._world.cost_summary import CostSummary
from .._world.handle import applies_to
from .._world.links import Link
from .._world.profile import AgentProfile, margin_of
from .arguments import MAX_RADIUS_IN_CELLS
from .batching import GridBatchSearch
from .cells import Cells
from .edit import GridEdit
from .flow_table import FlowTable
from .grid_data import Body, Cell, GridData, GridSnapshot, GridView, HexLayout, Pricing
from .grid_filter import GridFilter
from .landmark_cache import LandmarkCache
from .layer import BACKWARD_STEPS, FORWARD_STEPS, CostLayer, LinkTiles
from .picking import NearestCells, random_cell
from .query import GridQuery
from .raycast import GridRaycast
from .sampling import random_center_near
from .shared_tiles import SharedTiles
from .spreading import (
    CellIndexer,
    GridCosts,
    GridFlood,
    GridRangeTable,
    Occupancy,
    make_own_tiles,
)
from .walkable_surface import GridSurface

MAX_KEPT_LINK_TILES = 8
FEW_GOALS = 6
"""For so few, a search that heads for each is quicker than one that spreads until it has all."""

TILES_FOR_A_SEARCH = 256
"""Workers need every tile, which is too much to make for a small batch on a huge grid."""

MAX_HANDLES_LISTED = 512
"""Among more, looking for the cheap zones after each edit would take too long."""


class GridNavigator(Navigator[GridView]):
    keeps_snapshots = True
    has_surface = True

    def __init__(self, context: NavigatorContext, grid: GridData, axes: int) -> None:
        """A cell's index has as many numbers as there are `axes`."""
        super().__init__(context)
        self._axes = axes
        self._grid = grid
        self._tiles = SharedTiles(grid.cells, self.world.scheduler.deferred_free)
        self._widest = 0.0
        """A wall matters this far away, to the widest body that has been asked for."""
        self._largest = 0.0
        """Costs and zones matter this far away, to the largest footprint."""
        self._link_tiles: dict[LinkEdges, LinkTiles] = {}
        self._landmarks = LandmarkCache(context, grid, self.attachments, self._tiles)
        grid.observers.add(self._edited)

    def pin(
        self, cost_summary: CostSummary, profile: AgentProfile, grid: GridData | None = None
    ) -> GridView:
        body = _body_of(profile)
        grid_filter = (grid or self._grid).filter_for(cost_summary.multipliers, body)
        self._widest = max(self._widest, body.radius)
        if body.footprint > 1:
            self._largest = max(self._largest, body.footprint * self._grid.tiling.cell_size)
        margin = self._zone_margin(profile) * cost_summary.has_zones
        self._largest = max(self._largest, 1.5 * margin)
        conflict = self.world.conflict.value
        pricing = Pricing(cost_summary.key, conflict, grid_filter.fit, body, margin)
        indexer = CellIndexer(grid_filter.cells, self._axes)
        return GridView(grid_filter, pricing, self._tiles.stamps.now, indexer)

    def search(self, query: Query, snapshot: GridSnapshot) -> Steps[SearchResult]:
        view = snapshot.ground
        if (layer := view.layer) is None or view.landmarks_of != self._landmarks.revision:
            layer = yield from self._prepare(snapshot)
        open_list = self.pool.borrow()
        try:
            kernel = _query_for(view, layer, open_list, query.options)
            kernel.begin(query.start, query.goal)
            kernel.needs_path = query.needs_path
            if query.any_end_seed is not None:
                kernel.end_anywhere(query.any_end_seed)
            while kernel.step(STEP_WORK) < 0:
                query.progress = kernel.progress
                yield None
                if query.timed_out:
                    kernel.time_out()
        finally:
            self.pool.give_back(open_list)
        query.expanded += kernel.expanded
        if kernel.was_long:
            self._landmarks.note_searches(view, 1, kernel.expanded, kernel.unguided_goal)
        found = kernel.result(view.indexer)
        view.spare = kernel.spare() if layer is view.layer else None
        return found

    def find_at_once(self, start: Spot, goal: Spot | Goals, options: Options) -> PathResult | None:
        snapshot = self.kept_snapshot(options)
        view = None if snapshot is None else snapshot.ground
        if view is None or view.layer is None or view.landmarks_of != self._landmarks.revision:
            return None
        open_list = self.pool.borrow()
        try:
            kernel = _query_for(view, view.layer, open_list, options)
            result = kernel.run(start, goal, view.indexer)
        finally:
            self.pool.give_back(open_list)
        view.spare = kernel.spare()
        if kernel.was_long:
            self._landmarks.note_searches(view, 1, result.expanded, kernel.unguided_goal)
        return result

    def can_reach_at_once(self, start: Spot, goal: Spot | Goals, options: Options) -> bool | None:
        snapshot = self.kept_snapshot(options)
        if snapshot is None or (layer := snapshot.ground.layer) is None:
            return None
        open_list = self.pool.borrow()
        try:
            kernel = _query_for(snapshot.ground, layer, open_list, options)
            verdict = kernel.can_reach(start, goal)
        finally:
            self.pool.give_back(open_list)
        snapshot.ground.spare = kernel.spare()
        return verdict

    def fill_costs(
        self, costs: Costs, starts: Places, query: Query, snapshot: GridSnapshot
    ) -> Steps[None]:
        layer, view = (yield from self._prepare(snapshot)), snapshot.ground
        rows, goals = cast(Spots, starts).array, cast(Spots, places_of(query.goal)).array
        width, options = 1 if len(goals) <= FEW_GOALS else len(goals), query.options
        with self.pool.loan() as open_list, self.pool.loan() as jumps:
            kernel = GridQuery(layer, open_list, view.landmarks, options, False)
            table = GridCosts(kernel, rows, goals, costs, width)
            if width > 1 and len(rows) > 1 and options.snap is None and not options.within:
                table.keep_jumps_in(jumps)
            while table.step(STEP_WORK) < 0:
                query.progress = table.row / len(rows)
                yield None
        if width == 1 and kernel.was_long:
            self._landmarks.note_searches(view, costs.size, table.expanded, kernel.unguided_goal)

    def reach(self, query: Query) -> Steps[Reach]:
        start, budget = np.array([query.start], float), WorkBudget()
        snapshot, layer = yield from self._freed(start, query.options, budget, backwards=False)
        open_list = self.pool.borrow()
        try:
            flood = GridFlood(GridQuery(layer, open_list, None, query.options, False), start, False)
            yield from budget.run(flood)
            table = yield from budget.run(GridRangeTable(flood))
        finally:
            self.pool.give_back(open_list)
        if not flood.expanded:
            return NoReach(
                PathReason.START_OFF_GRAPH if flood.is_off_grid else PathReason.START_BLOCKED
            )
        indexer = snapshot.ground.indexer
        code_at = functools.partial(_code_at, snapshot.ground.filter)
        return TreeReach(
            table, flood.was_too_costly, code_at, lambda rows: indexer(table.points[rows])
        )

    def flow(self, query: Query) -> Steps[tuple[Flow, int]]:
        goals, options = cast(Spots, places_of(query.goal)).array, query.options
        snapshot, layer = yield from self._freed(goals, options, WorkBudget(), backwards=True)
        open_list, cells = OpenList(), snapshot.ground.filter.cells
        table = FlowTable(open_list, cells)
        try:
            flood = GridFlood(GridQuery(layer, open_list, None, options, False), goals, True)
            while flood.step(STEP_WORK) < 0:
                query.progress = min(flood.expanded / (cells.open_count or 1), 1.0)
                yield None
            yield from shrinking(open_list.shrink_heap)
        finally:
            free_when_dropped(table, open_list, self.world.scheduler.deferred_free)
        return table, snapshot.version

    def searches(
        self, options: Options, count: int, *, for_workers: bool
    ) -> Steps[Callable[[OpenList], BatchSearch] | None]:
        snapshot = self.kept_snapshot(options) or (yield from self.search_snapshot(options))
        if for_workers and options.smooth and snapshot.zone_costs is not None:
            return None  # Raycasts read the zones themselves, which only one thread may do.
        layer, view = (yield from self._prepare(snapshot)), snapshot.ground
        if for_workers and layer.tiles_left > count * TILES_FOR_A_SEARCH:
            return None
        if for_workers:
            yield from WorkBudget().run(layer)
        report = functools.partial(self._landmarks.note_searches, view)
        return lambda open_list: GridBatchSearch(
            GridQuery(layer, open_list, view.landmarks, options, for_workers), report, view.indexer
        )

    def layer_of(self, snapshot: GridSnapshot, *, backwards: bool = False) -> Steps[CostLayer]:
        """A search from the goals needs the steps `backwards`, unless they are the same."""
        view = snapshot.ground
        if backwards and not view.filter.cells.has_symmetric_steps:
            return (yield from self._new_layer(snapshot, BACKWARD_STEPS))
        if view.layer is None:
            view.layer = yield from self._new_layer(snapshot, FORWARD_STEPS)
        return view.layer

    def anchor(
        self, end: Spot, radius: float, fork: GridData | None = None
    ) -> Steps[Anchor | None]:
        grid = fork or self._grid
        cells = grid.cells
        cell = cells.cell_at(end)
        if cell is not None and cells.is_open_at(cell):
            return _anchor_at(cells, cell)
        layer = CostLayer(grid.filter_for({}, Body()), None, 0, math.inf)
        if fork is None:
            self._tiles.share_with(layer, None, self._tiles.stamps.now)
        return (yield from _nearest_in(layer, cells, end, radius))

    def nearest(
        self, point: Spot, max_distance: float, snapshot: GridSnapshot
    ) -> Steps[Anchor | None]:
        layer = yield from self.layer_of(snapshot)
        return (yield from _nearest_in(layer, snapshot.ground.filter.cells, point, max_distance))

    def random_point(self, seed: int, snapshot: GridSnapshot) -> Vec3 | None:
        cell = random_cell(snapshot.ground.filter, snapshot.zone_costs, seed)
        return None if cell is None else snapshot.ground.filter.cells.center_at(cell)

    def random_points_near(
        self, points: Iterable[Spot], radius: float, rng: random.Random, snapshot: GridSnapshot
    ) -> list[Vec3 | None]:
        surface = self.surface(snapshot, None)
        surface.set_zones(snapshot.zone_costs if snapshot.forbids else None)
        return [random_center_near(surface, near, radius, rng.getrandbits(64)) for near in points]

    def first_obstructed(
        self,
        search_result: SearchResult,
        origin: Sequence[float],
        first: int,
        last: int,
        snapshot: GridSnapshot,
    ) -> Steps[int | None]:
        tiling = self._grid.tiling
        may_graze = tiling.cut_corners and tiling.diagonals
        raycast = GridRaycast(snapshot.ground.filter, None, may_graze)
        point = min(first + 1, last)
        raycast.begin(origin, search_result.points[point].tolist(), math.inf)
        while True:
            point = raycast.follow(search_result.points, last, point, STEP_WORK)
            if raycast.cost == math.inf:
                return point
            if point == last and raycast.is_done:
                return None
            yield None

    def surface(
        self, snapshot: GridSnapshot, old: WalkableSurface | None, *, for_queries: bool = False
    ) -> GridSurface:
        surface = old if isinstance(old, GridSurface) else GridSurface()
        surface.stand_on(snapshot.ground.filter)
        surface.is_uneven = snapshot.cost_summary.scales or not snapshot.ground.filter.is_even
        return surface

    def cost_along(self, points: Points, snapshot: GridSnapshot) -> Steps[float]:
        raycast = GridRaycast(snapshot.ground.filter, snapshot.zone_costs, True)
        budget, cost = WorkBudget(), 0.0
        for a, b in itertools.pairwise(points):
            raycast.begin(a, b, math.inf)
            cost += (yield from budget.run(raycast)).cost
        return cost

    @property
    def cell_lattice(self) -> CellLattice:
        tiling, (columns, layers, rows) = self._grid.tiling, self._grid.size
        size, is_square = tiling.cell_size, tiling.hex_layout is None
        axes, neighbours = ((size, 0.0), (0.0, size)), 8 if tiling.diagonals else 4
        if not is_square:
            across, neighbours = size * math.sqrt(0.75), 6
            axes = ((size, 0.0), (size / 2, across))
            if tiling.hex_layout in (HexLayout.ODD_Q, HexLayout.EVEN_Q):
                axes = ((0.0, size), (across, size / 2))
        widest = MAX_RADIUS_IN_CELLS["flat" if is_square and layers == 1 else "layered or hex"]
        return CellLattice(
            tiling.origin,
            size,
            axes,
            neighbours,
            cuts_corners=is_square and tiling.cut_corners and tiling.diagonals,
            has_corners=is_square and min(columns, rows) > 1,
            widest=widest * size,
        )

    @property
    def has_air(self) -> bool:
        return not self._grid.cells.is_volume

    def fit(self, profile: AgentProfile) -> tuple[int, int]:
        return self._grid.filter_for({}, _body_of(profile)).fit

    def body(self, profile: AgentProfile) -> tuple[float, float, float] | None:
        """A blocker stops a footprint wherever it would stop the centre of one of its cells."""
        reach = self._zone_margin(profile)
        return (reach, 0, 0) if reach else None

    def margin(self, profile: AgentProfile) -> float:
        # The body counts from the centre of each cell that the path touches.
        size = self._grid.tiling.cell_size
        reach = max(profile.radius or 0, profile.footprint * size * (profile.footprint > 1))
        return max(reach and reach + size * 0.58, 1.5 * self._zone_margin(profile))

    def close(self) -> None:
        super().close()
        self._landmarks.close()
        self._tiles.clear()

    def world_changed(self, change: Change) -> None:
        if applies_to(self.scope, change.scopes):
            reaches = change.zone_bounds
            if self._largest:
                reaches = [widened(bounds, self._largest) for bounds in reaches]
            for bounds in reaches:
                self._tiles.stamps.touch(bounds)
            if not change.is_blocker:
                self._landmarks.note_edit(reaches)
        super().world_changed(change)

    def link_changed(self, link: Link) -> None:
        super().link_changed(link)
        self._link_tiles.clear()

    def _edited(self, edit: GridEdit, material: str | None) -> None:
        self._snapshots.clear()
        labels, boxes = self.world.labels, edit.boxes
        replaced = [self._grid.materials[number] for number in edit.replaced_materials]
        may_cut = edit.opened or edit.closed
        reach = max(self._widest * may_cut, self._largest)
        reaches = [widened(bounds, reach) for bounds in boxes]
        for bounds in reaches:
            self._tiles.stamps.touch(bounds)
        is_cheaper = edit.opened or edit.cheapened
        self._landmarks.note_edit(reaches if is_cheaper or replaced else ())
        opens = is_cheaper or any(labels.may_be_cheaper(material, old) for old in replaced)
        if may_cut:
            # Landmarks take a link that is attached again for new, as it may be to a wide body.
            for bounds in reaches:
                self.attachments.graph_changed(bounds)
        elif replaced:
            may_cut = any(map(labels.may_forbid, [material, *replaced]))
        if edit.closed or (may_cut and replaced):
            self.covered.notify(reaches)
        self.changed(boxes if may_cut else [], opens)
        if replaced or edit.raised:
            self.repriced.notify(reaches)

    def _zone_margin(self, profile: AgentProfile) -> float:
        if (margin := margin_of(profile)) is not None:
            return margin
        return (profile.footprint - 1) * self._grid.tiling.cell_size / 2

    def _prepare(self, snapshot: GridSnapshot) -> Steps[CostLayer]:
        """Give a snapshot its layer and landmarks."""

        def is_current() -> bool:
            attachments = self.attachments
            return snapshot.version == self.version and snapshot.attachments is attachments.listed()

        if snapshot.ground.landmarks_of != self._landmarks.revision:
            yield from self._landmarks.guide(snapshot, is_current)
        return (yield from self.layer_of(snapshot))

    def _freed(
        self, points: Points, options: Options, budget: WorkBudget, *, backwards: bool
    ) -> Steps[tuple[GridSnapshot, CostLayer]]:
        """Return the world as it would be if units at these points did not block their cells."""
        reach = self._grid.tiling.cell_size + self.margin(options.profile)
        # A flow field is made seldom, so its snapshot is not worth keeping.
        make = self.full_snapshot if backwards else self.search_snapshot
        snapshot = self.kept_snapshot(options) or (yield from make(options))
        units = Occupancy(snapshot.ground.filter, snapshot.zone_costs, points, reach)
        yield from budget.run(units)
        if units.blockers and snapshot.answers is None:  # Others may share its zones.
            snapshot = yield from self.full_snapshot(options)
            units = Occupancy(snapshot.ground.filter, snapshot.zone_costs, points, reach)
            yield from budget.run(units)
        if units.blockers:
            snapshot.ignore(frozenset(units.blockers))
        if units.cells is not None:
            grid = attrs.evolve(self._grid, cells=units.cells)
            view = self.pin(snapshot.cost_summary, options.profile, grid)
            view.stamp = snapshot.ground.stamp
            snapshot = attrs.evolve(snapshot, ground=view)
            near = (widened((center, center), reach) for center in units.opened)
            find_anchor = functools.partial(self.anchor, fork=grid)
            yield from self.attach_again(snapshot, options.profile, near, find_anchor)
        layer = yield from self.layer_of(snapshot, backwards=backwards)
        for center in units.opened:
            bounds = widened((center, center), reach)
            while (left := make_own_tiles(layer, bounds, budget.left)) < 0:
                budget.left = STEP_WORK
                yield None
            if budget.spend(budget.left - left + CALL_WORK):
                yield None
        return snapshot, layer

    def _new_layer(self, snapshot: GridSnapshot, direction: int) -> Steps[CostLayer]:
        view, summary = snapshot.ground, snapshot.cost_summary
        lowest = view.filter.lowest_cost
        rate = summary.lowest_rate(lowest)
        layer = CostLayer(view.filter, snapshot.zone_costs, rate, math.inf, direction)
        self._tiles.share_with(layer, view.pricing, view.stamp)
        if summary.lowest_multiplier < 1 and len(self.world.handles) <= MAX_HANDLES_LISTED:
            layer.list_cheap_areas(summary.lowest_plain_rate(lowest))
        if (edges := (yield from self.link_edges(snapshot))) is not None:
            if edges not in self._link_tiles:
                if len(self._link_tiles) >= MAX_KEPT_LINK_TILES:
                    del self._link_tiles[next(iter(self._link_tiles))]
                self._link_tiles[edges] = LinkTiles(view.filter.cells, edges)
            layer.add_links((yield from WorkBudget().run(self._link_tiles[edges])))
        return layer


def _query_for(view: GridView, layer: CostLayer, scratch: OpenList, options: Options) -> GridQuery:
    kernel, view.spare = view.spare, None
    if kernel is None:
        return GridQuery(layer, scratch, view.landmarks, options, False)
    kernel.prepare(scratch, view.landmarks, options)
    return kernel


def _code_at(grid_filter: GridFilter, point: Spot) -> int | PathReason:
    cell = grid_filter.cells.cell_at(point)
    if cell is None:
        return PathReason.GOAL_OFF_GRAPH
    return grid_filter.cells.code_of(cell) if grid_filter.admits(cell) else PathReason.GOAL_BLOCKED


def _body_of(profile: AgentProfile) -> Body:
    return Body(profile.radius or 0, profile.footprint)


def _nearest_in(layer: CostLayer, cells: Cells, point: Spot, most: float) -> Steps[Anchor | None]:
    picker = NearestCells(layer, None)
    picker.begin(cells.located(point), most)
    cell = (yield from WorkBudget().run(picker)).cell
    return None if cell is None else _anchor_at(cells, cell)


def _anchor_at(cells: Cells, cell: Cell) -> Anchor:
    return Anchor(cells.code_of(cell), cells.center_at(cell))
