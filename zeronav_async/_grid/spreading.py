"""The searches on a grid that seek more than one path: floods, and tables of costs.

Each is a `GridQuery`'s own placing and A*, so it follows every rule that a path does.
"""

import cython
from cython.cimports.libc.math import INFINITY, isnan
from cython.cimports.zeronav_async._geometry.shapes import Point, bounds_of, xyz
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    Cells,
    cell_cost,
    cell_material,
    cell_nearest,
    center_of,
    find_cell,
    flip_cell,
    in_cells,
    is_inside,
    is_open,
    key_of_cell,
    page_count,
    unpacked,
    write_cost,
    write_material,
)
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter
from cython.cimports.zeronav_async._grid.layer import CostLayer, cells_near, slot_at
from cython.cimports.zeronav_async._grid.moves import BACKWARDS
from cython.cimports.zeronav_async._grid.query import (
    HAS_ANSWER,
    OFF_GRID,
    PLACED,
    POSTPONED,
    GridQuery,
)
from cython.cimports.zeronav_async._grid.records import ARRIVAL, BY_LINK, reached_record, record_of
from cython.cimports.zeronav_async._grid.tiles import LAST, TILE_SIDE
from cython.cimports.zeronav_async._search.batching import point_in
from cython.cimports.zeronav_async._search.open_list import OpenList
from cython.cimports.zeronav_async._search.range_table import RangeTable
from cython.cimports.zeronav_async._world.zone_costs import ZoneCosts

from .._search.own_blockers import own_blockers

SOURCE_WORK = cython.declare(cython.int, 20)
BLOCKED_WORK = cython.declare(cython.int, 150)
GOAL_WORK = cython.declare(cython.int, 2)


@cython.final
@cython.cclass
class Occupancy:
    """Finds what units at some points do to block their own cells: walls, and small blockers.

    `cells` is None if there is no such wall, and else a fork in which they are ground again.
    """

    def __init__(self, grid_filter: GridFilter, zone_costs: ZoneCosts | None, points, reach):
        """A blocker that comes no further than `reach` from a unit's place is its own."""
        self.filter, self.zone_costs, self.points, self.reach = (
            grid_filter,
            zone_costs,
            points,
            reach,
        )
        self.blockers, self.opened = [], []

    def step(self, work: cython.Py_ssize_t) -> int:
        cells, cell = self.filter.cells, cython.declare(Cell)
        layout = cython.address(cells.layout)
        while self.done < self.points.shape[0]:
            if work <= 0:
                return -1
            point, self.done = point_in(self.points, self.done), self.done + 1
            work -= SOURCE_WORK
            if not find_cell(cells.rows, layout, point, cython.address(cell)):
                continue
            center = center_of(layout, cell)
            point.y = center.y if isnan(point.y) else point.y
            if self.zone_costs is not None and self.zone_costs.forbidder(point, center) >= 0:
                self.blockers += own_blockers(self.zone_costs, xyz(center), xyz(point), self.reach)
                work -= BLOCKED_WORK
            if self.open_under(cell):
                self.opened.append(xyz(center))
                work -= BLOCKED_WORK
        return max(work, 0)

    def open_under(self, place):
        """Open the cells of a footprint, and return whether any was closed."""
        source, was_closed = self.filter.source, False
        for z in range(place.z + self.filter.low, place.z + self.filter.high + 1):
            for x in range(place.x + self.filter.low, place.x + self.filter.high + 1):
                cell = Cell(x, place.y, z)
                if not is_inside(cython.address(source.layout), cell):
                    continue
                multiplier = 1.0
                if not self.filter.multipliers.empty():
                    multiplier = self.filter.multipliers[cell_material(source, cell)]
                if is_open(source, cell) and multiplier < INFINITY:
                    continue
                self.cells, was_closed = source.fork() if self.cells is None else self.cells, True
                if multiplier == INFINITY:
                    write_material(self.cells, cell, 0)
                if cell_cost(self.cells, cell) == INFINITY:
                    write_cost(self.cells, cell, source.usual_cost)
                if not is_open(self.cells, cell):
                    flip_cell(self.cells, cell)
        return was_closed


def make_own_tiles(layer: CostLayer, bounds: tuple, work: cython.Py_ssize_t) -> int:
    """Make the tiles near a box from the layer's own cells, which are not those of its caches.

    Nothing else may have used the layer. Call it again for as long as it returns -1.
    """
    near, cache, bare_cache = (
        cells_near(layer.layout, bounds_of(bounds)),
        layer.cache,
        layer.bare_cache,
    )
    layer.cache = layer.bare_cache = None
    try:
        for y in range(near.low.y, near.high.y + 1):
            for z in range(near.low.z & ~LAST, near.high.z + 1, TILE_SIDE):
                for x in range(near.low.x & ~LAST, near.high.x + 1, TILE_SIDE):
                    if not slot_at(layer, Cell(x, y, z), cython.address(work)).tile:
                        return -1
    finally:
        layer.cache, layer.bare_cache = cache, bare_cache
    return max(work, 0)


@cython.final
@cython.cclass
class GridFlood:
    """Dijkstra's search from all of some points that can be placed, up to the query's `max_cost`.

    Backwards, it makes each cell's parent the next on its path, and a goal its own.
    """

    def __init__(self, query: GridQuery, points, is_backwards: cython.bint):
        self.query, self.search, self.points = query, query.search, points
        if is_backwards:
            self.search.direction = BACKWARDS
        else:
            self.search.keeps_nearest = self.search.lists_cells = True
        self.search.begin()

    def step(self, work: cython.Py_ssize_t) -> int:
        query = self.query
        query.work = work
        while self.done < self.points.shape[0]:
            point = point_in(self.points, self.done)
            placement = (
                POSTPONED if query.work <= 0 else query.place(cython.address(point), query.cells)
            )
            if placement == POSTPONED:
                return -1
            self.done, self.is_off_grid = self.done + 1, placement == OFF_GRID
            self.search.work = query.work - SOURCE_WORK
            if placement == PLACED:
                self.search.add_start(query.cells[0])
            query.work = self.search.work
        self.search.work = query.work
        return max(self.search.work, 0) if self.search.advance() else -1

    @property
    def expanded(self) -> int:
        return self.search.expanded

    @property
    def was_too_costly(self) -> bool:
        return self.search.was_too_costly


@cython.final
@cython.cclass
class GridRangeTable(RangeTable):
    def __init__(self, flood: GridFlood):
        self.search, links = flood.search, flood.search.layer.links
        self.make_room(self.search.closed.size(), None if links is None else links.edges)

    def node_of(self, code):
        layout = self.search.layer.layout
        return record_of(self.search.open_list, key_of_cell(layout, unpacked(layout, code)))

    def describe(self, index, code, point):
        layout, code[0] = self.search.layer.layout, self.search.closed[index]
        point[0] = center_of(layout, unpacked(layout, code[0]))
        return self.node_of(code[0]).mark & ARRIVAL == BY_LINK

    def let_go(self):
        self.search = None


@cython.final
@cython.cclass
class GridCosts:
    """Fills in a table. One search from each start seeks the goals of `width` columns at a time."""

    def __init__(self, query: GridQuery, starts, goals, costs, width: cython.Py_ssize_t):
        self.query, self.starts, self.goals, self.costs = query, starts, goals, costs
        if (self.starts.shape[0], self.goals.shape[0]) != costs.shape or width < 1:
            raise ValueError("costs must have a row for each start and a column for each goal")
        self.width, self.goals_read = width, -1
        query.search.seeks_every_goal = True

    def keep_jumps_in(self, open_list: OpenList):
        """Every start must have the same cells for goals, but for those that it cannot reach."""
        open_list.begin(page_count(self.query.layer.layout))
        self.query.search.kept = open_list

    def step(self, work: cython.Py_ssize_t) -> int:
        query = self.query
        query.work = work
        while self.row < self.costs.shape[0]:
            count = min(self.width, self.costs.shape[1] - self.column)
            costs = cython.address(self.costs[self.row, self.column])
            if self.goals_read < 0:
                goals = cython.address(self.goals[self.column, 0])
                start = point_in(self.starts, self.row)
                query.restart_among(start, cython.cast(cython.pointer[Point], goals), count)
                for index in range(count):
                    costs[index] = INFINITY
                self.goals_read, query.work = 0, query.work - count // 8
            if not (query.advance() and self.read_goals(costs)):
                return -1
            self.expanded += query.expanded_so_far()
            self.column, self.goals_read = (self.column + count) % self.costs.shape[1], -1
            self.row += not self.column
        return max(query.work, 0)

    def read_goals(self, costs):
        """Return False if the work ran out first."""
        search = self.query.search
        while self.query.stage == HAS_ANSWER and self.goals_read < search.goals.size():
            if self.query.work <= 0:
                return False
            goal = cython.address(search.goals[self.goals_read])
            node = reached_record(search.open_list, key_of_cell(search.layer.layout, goal.cell))
            if node and goal.number >= 0:
                costs[goal.number] = min(costs[goal.number], node.cost)
            self.goals_read, self.query.work = self.goals_read + 1, self.query.work - GOAL_WORK
        return True


@cython.final
@cython.no_gc
@cython.cclass
class CellIndexer:
    """Gives the indices of the cells at some centres. It keeps no grid alive."""

    def __init__(self, cells: Cells, axes: cython.int):
        self.layout, self.axes = cells.layout, axes

    def __call__(self, points):
        rows: cython.const[cython.double][:, :] = points
        indices, cell = [], cython.declare(Cell)
        for index in range(rows.shape[0]):
            point = Point(rows[index, 0], rows[index, 1], rows[index, 2])
            cell = cell_nearest(
                cython.address(self.layout), in_cells(cython.address(self.layout), point)
            )
            if self.axes == 3:
                indices.append((cell.y, cell.z, cell.x))
            else:
                indices.append((cell.z, cell.x))
        return indices
