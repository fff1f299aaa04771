"""One request on a grid, from its points to its path, as a kernel that can stop anywhere.

It places the start and the goals on cells, checks that one can be reached, searches, traces and
smooths. Every option is a test in one of those stages, and a batch restarts the same kernel for
each pair. Where no goal can be had, the nearest cells that can become the goals of the same search.
Only if `max_cost` rules those out too is that search made again without jumps, to see every cell.
"""

import cython
import numpy as np
from cython.cimports.cpython.buffer import (
    Py_buffer,
    PyBUF_SIMPLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, NAN, isnan
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import abs
from cython.cimports.zeronav_async._geometry.containers import copy_into
from cython.cimports.zeronav_async._geometry.heap import (
    ROOT,
    HeapEntry,
    entry_at,
    heap_pop,
    heap_push,
)
from cython.cimports.zeronav_async._geometry.shapes import Point, distance, squared_distance
from cython.cimports.zeronav_async._grid.astar import AStar, GoalCell
from cython.cimports.zeronav_async._grid.cell_path import CellPath
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    cell_nearest,
    center_of,
    find_cell,
    in_cells,
    is_inside,
    key_of_cell,
    moved,
    packed,
)
from cython.cimports.zeronav_async._grid.grid_filter import can_stand
from cython.cimports.zeronav_async._grid.landmark_table import (
    LEAST_UNITS,
    LandmarkHeuristic,
    landmark_costs,
)
from cython.cimports.zeronav_async._grid.layer import CostLayer, slot_at
from cython.cimports.zeronav_async._grid.moves import MOVES, OFFSETS
from cython.cimports.zeronav_async._grid.picking import CellsWithin, NearestCells
from cython.cimports.zeronav_async._grid.query import (
    APPROACHING,
    BLOCKED,
    CHECKING_GOALS,
    FLOODING,
    HAS_ANSWER,
    HAS_NO_PATH,
    HAS_PATH,
    NEEDS_ZONES,
    OFF_GRID,
    PLACED,
    PLACING_GOAL,
    PLACING_START,
    POSTPONED,
    SEARCHING,
    SMOOTHING,
    SNAPPING_GOAL,
    SNAPPING_START,
    SURROUNDING_GOAL,
    TRACING,
)
from cython.cimports.zeronav_async._grid.raycast import GridRaycast
from cython.cimports.zeronav_async._grid.reachability import REACHABLE, UNDECIDED, Reachability
from cython.cimports.zeronav_async._grid.smoothing import Smoother
from cython.cimports.zeronav_async._grid.tiles import LAST, is_open_in
from cython.cimports.zeronav_async._search.aims import add_target, clear_targets
from cython.cimports.zeronav_async._search.batching import (
    GOAL_BLOCKED,
    GOAL_OFF_GRAPH,
    NO_CONNECTION,
    NO_SHORTFALL,
    SEARCH_LIMIT,
    START_BLOCKED,
    START_OFF_GRAPH,
    TIMED_OUT,
    TOO_COSTLY,
)
from cython.cimports.zeronav_async._search.link_edges import link_edge_at
from cython.cimports.zeronav_async._search.open_list import OpenList
from cython.cimports.zeronav_async._world.zone_costs import forbids

from .._search.batching import result_of
from .._search.query import Goals, SearchResult
from .._search.results import REASONS, LinkCrossing, PathResult, PathStatus

FEW_EXPANSIONS = cython.declare(cython.int, 32)
TIE = cython.declare(cython.double, 1e-12)
GOAL_WORK = cython.declare(cython.int, 10)
GOALS_FREED_AT_ONCE = cython.declare(cython.size_t, 4096)
FEW_ITEMS = cython.declare(cython.size_t, 1024)
STAGE_WORK = cython.declare(cython.int, 4)
WORK_BETWEEN_SIGNALS = cython.declare(cython.int, 1_000_000)
SUCCESS = cython.declare(object, PathStatus.SUCCESS)
empty = cython.declare(object, np.empty)


@cython.final
@cython.cclass
class GridQuery:
    def __init__(
        self,
        layer: CostLayer,
        open_list: OpenList,
        landmarks: LandmarkHeuristic | None,
        options,
        is_on_worker: cython.bint,
    ):
        """On a worker the layer must be complete, and nothing is smoothed among zones."""
        self.layer, self.is_on_worker = layer, is_on_worker
        self.reachability = Reachability(layer, open_list, not is_on_worker)
        self.picker = NearestCells(layer, self.reachability)
        self.search, self.path = AStar(layer, open_list), CellPath.__new__(CellPath)
        self.prepare(open_list, landmarks, options)

    def prepare(self, open_list: OpenList, landmarks: LandmarkHeuristic | None, options):
        """Ready it for another request. Making a new one takes longer than a short search."""
        layer, self.smoother = self.layer, None
        self.search.open_list = self.reachability.open_list = open_list
        self.search.landmarks, self.search.rng, self.path.lists_every_cell = landmarks, 0, False
        self.search.max_cost = min(
            cython.cast(cython.double, options.max_cost) * (1 + 1e-12), DBL_MAX
        )
        self.max_expanded = options.max_expanded or -1
        self.search.keeps_nearest = self.is_partial = options.partial
        self.snap = -1 if options.snap is None else options.snap
        self.within, self.needs_path = options.within, True
        if self.within:
            self.surroundings = CellsWithin(layer)
        if options.smooth:
            raycast = GridRaycast(layer.filter, layer.zone_costs, False, options.berth)
            self.smoother = Smoother(self.path, raycast)
            self.path.lists_every_cell = True

    def spare(self):
        """Let go of its result. Return it, if it holds little enough to be kept for `prepare`."""
        self.points = self.goal_array = None
        self.search.landmarks = None
        return self if self.path.corners.size() + self.goal_count < FEW_ITEMS else None

    def begin(self, start, goal):
        if type(goal) is not Goals:
            self.restart(point_or_ground(start), point_or_ground(goal))
            return
        self.goal_array = goal.places.array
        goals = points_in(self.goal_array)
        self.restart_among(point_or_ground(start), goals, len(self.goal_array))

    def end_anywhere(self, seed: uint64_t):
        """Have it ignore the goal, and end at any cell that it can reach, each as likely."""
        self.search.rng = seed | 1

    def step(self, work: cython.Py_ssize_t) -> int:
        """It ends with the points written."""
        self.work = work
        if not self.advance():
            return -1
        while self.search.goals.size() > GOALS_FREED_AT_ONCE:
            if self.work <= 0:
                return -1
            self.search.goals.resize(self.search.goals.size() - GOALS_FREED_AT_ONCE)
            self.work -= GOALS_FREED_AT_ONCE // 2
        if self.stage == HAS_PATH:
            if self.points is None:
                self.points = empty((self.path.point_count, 3))
            first = points_in(self.points)
            self.work -= self.path.write(first + self.path.points_written, max(self.work, 256))
            if self.path.points_written < self.path.point_count:
                return -1
        return max(self.work, 0)

    def run(self, start, goal, nodes):
        """Make the whole search, and return its `PathResult`."""
        self.begin(start, goal)
        while self.step(WORK_BETWEEN_SIGNALS) < 0:
            PyErr_CheckSignals()
        reason, expanded = REASONS[self.shortfall], self.expanded_so_far()
        if self.stage != HAS_PATH:
            return PathResult(PathStatus.NO_PATH, reason, expanded=expanded)
        self.points.setflags(False)
        status = PathStatus.PARTIAL if self.shortfall else SUCCESS
        cost, length, crossings = self.cost(), self.path.length, crossings_of(self)
        index = self.end_number if self.is_for_any else None
        nodes = nodes if self.smoother is None else None
        return result_of(
            (status, reason, cost, length, self.points, 0, expanded, crossings, None, index, nodes)
        )

    def can_reach(self, start, goal) -> bool:
        self.needs_path = False
        self.begin(start, goal)
        while self.step(WORK_BETWEEN_SIGNALS) < 0:
            PyErr_CheckSignals()
        return self.stage == HAS_ANSWER

    def time_out(self):
        """Have it end with what it has. A partial path that has not set out yet gets one step."""
        if self.stage >= TRACING:
            return
        if not self.is_partial or self.stage < PLACING_GOAL:
            self.stage, self.shortfall = HAS_NO_PATH, TIMED_OUT
        elif self.stage >= SEARCHING:
            self.shortfall = TIMED_OUT
            self.begin_trace()
        else:
            layout, targets = self.layer.layout, cython.address(self.search.targets)
            if targets.listed.empty():
                add_target(targets, self.goals[0], 0, -1, -1)
            is_exact: cython.bint = self.stage == CHECKING_GOALS and (
                self.can_reach_a_goal or self.search.open_list.heap_size > 0
            )
            self.shortfall = NO_SHORTFALL if is_exact else TIMED_OUT
            if not is_exact:
                self.search.goals.clear()
                cell = cell_nearest(layout, in_cells(layout, targets.listed[0].point))
                self.goal_number = 0
                self.add_goal(cell, cell, True)
            self.begin_search(SEARCHING)

    def result(self, nodes):
        reason = REASONS[self.shortfall]
        if self.stage != HAS_PATH:
            return SearchResult(reason)
        found = SearchResult(reason, self.cost(), self.path.length, self.points, crossings_of(self))
        found.goal_index, found.nodes = self.end_number, nodes
        return found

    @property
    def expanded(self) -> int:
        return self.expanded_so_far()

    @property
    def progress(self) -> float:
        first = self.search.start_heuristic
        return max(1 - self.search.least_heuristic / first, 0.0) if first > 0 else 0.0

    @property
    def was_long(self) -> bool:
        """Whether landmarks could have saved the last search much."""
        return self.is_long()

    @property
    def unguided_goal(self) -> int:
        """The code of the last search's goal if no landmark knew it, and else -1."""
        is_guided = self.search.heuristic.sheets != cython.NULL
        return -1 if is_guided else packed(self.layer.layout, self.search.heuristic.aim)

    def is_long(self):
        return self.search.expanded > FEW_EXPANSIONS and not self.search.goals.empty()

    def cost(self):
        return self.path.corners.back().cost_left

    def expanded_so_far(self):
        return self.expanded_before + self.search.expanded

    def restart(self, start, goal):
        """A height may be NaN, for the ground there."""
        self.only_goal = goal
        self.restart_among(start, cython.address(self.only_goal), 1)
        self.is_for_any = False

    def restart_among(self, start, goals, count):
        """The goals must stay where they are until it has ended."""
        self.start, self.goals, self.goal_count, self.is_for_any = start, goals, count, True
        self.stage, self.shortfall, self.goal_number = PLACING_START, NO_SHORTFALL, 0
        self.expanded_before = self.search.expanded = self.search.nearest_number = 0
        self.can_reach_a_goal = False
        self.search.goals.clear()

    def advance(self):
        while self.stage < HAS_PATH:
            if self.work <= 0:
                return False
            self.go_on()
            self.work -= STAGE_WORK
        return True

    def go_on(self):
        work = cython.address(self.work)
        if self.stage <= SNAPPING_START:
            self.place_start()
        elif self.stage == PLACING_GOAL:
            self.place_goal()
        elif self.stage == SURROUNDING_GOAL:
            self.surround_goal()
        elif self.stage == SNAPPING_GOAL:
            self.snap_goal()
        elif self.stage == CHECKING_GOALS:
            self.check_goals()
        elif self.stage == APPROACHING:
            self.approach()
        elif self.stage <= FLOODING:
            self.search.work = self.work
            is_over = self.search.advance()
            self.work = self.search.work
            if is_over:
                self.end_search()
        elif self.stage == TRACING:
            if self.path.trace(self.search, work):
                self.stage = HAS_PATH if self.smoother is None else SMOOTHING
            if self.stage == SMOOTHING:
                self.smoother.begin()
        elif self.smoother.advance(work):
            self.stage = HAS_PATH
        return 0

    def place(self, point, cells):
        """Give a point its height, put its cell in `cells`, and return a `Placement`."""
        layout = self.layer.layout
        cell = cython.declare(Cell)
        is_on_grid = find_cell(self.layer.filter.cells.rows, layout, point[0], cython.address(cell))
        center = center_of(layout, cell)
        if isnan(point.y):
            point.y = center.y if is_on_grid else layout.origin[1]
        cells.clear()
        if not is_on_grid:
            return OFF_GRID
        tile = slot_at(self.layer, cell, cython.address(self.work)).tile
        if not tile:
            return POSTPONED
        if tile.has_forbidders and squared_distance(point[0], center) > 0:
            if self.is_on_worker:
                self.stage = NEEDS_ZONES
                return POSTPONED
            if not step_aside(self.layer, point[0], cython.address(cell)):
                return BLOCKED
            tile = slot_at(self.layer, cell, cython.address(self.work)).tile
            if not tile:
                return POSTPONED
        if not is_open_in(tile, cell.x & LAST, cell.z & LAST):
            return BLOCKED
        cells.push_back(cell)
        return PLACED

    def place_start(self):
        if self.stage == PLACING_START:
            placement = self.place(cython.address(self.start), self.search.starts)
            if placement == POSTPONED:
                return 0
            self.shortfall = START_OFF_GRAPH if placement == OFF_GRID else START_BLOCKED
            if placement != PLACED and self.snap >= 0:
                self.picker.restart(self.start, self.snap, False)
                self.stage = SNAPPING_START
                return 0
        elif self.picker.advance(cython.address(self.work)):
            copy_into(self.search.starts, self.picker.cells)
        else:
            return 0
        if self.search.starts.empty():
            self.stage = HAS_NO_PATH
            return 0
        self.stage, self.shortfall = PLACING_GOAL, NO_SHORTFALL
        if self.search.rng:
            return self.begin_search(FLOODING)
        origin = center_of(self.layer.layout, self.search.starts[0])
        clear_targets(cython.address(self.search.targets), origin)
        return self.reachability.begin(self.search.starts)

    def place_goal(self):
        given = self.goal = self.goals[self.goal_number]
        placement = self.place(cython.address(self.goal), self.cells)
        if placement == POSTPONED:
            return 0
        if self.is_partial:
            add_target(cython.address(self.search.targets), self.goal, self.goal_number, -1, -1)
        if placement == PLACED:
            self.add_goal(self.cells[0], self.cells[0], False)
        else:
            self.shortfall = max(
                self.shortfall, GOAL_OFF_GRAPH if placement == OFF_GRID else GOAL_BLOCKED
            )
        self.may_snap_goal = placement != PLACED and self.snap >= self.within
        if not self.within:
            return self.next_goal()
        self.surroundings.restart(given, self.within)
        for start in self.search.starts:
            if self.surroundings.holds(start):
                self.add_goal(start, start, True)
                self.may_snap_goal = False
                return self.next_goal()
        self.stage = SURROUNDING_GOAL
        return 0

    def surround_goal(self):
        cell, aim = cython.declare(Cell), self.surroundings.middle
        while self.surroundings.find_next(cython.address(cell), cython.address(self.work)):
            self.add_goal(cell, Cell(aim.x, cell.y, aim.z), False)
        return self.next_goal() if self.surroundings.is_done else 0

    def snap_goal(self):
        if not self.picker.advance(cython.address(self.work)):
            return 0
        for cell in self.picker.cells:
            self.add_goal(cell, cell, True)
        if self.picker.has_seen_any:
            self.shortfall = NO_CONNECTION
        return self.next_goal()

    def next_goal(self):
        if self.may_snap_goal:
            self.picker.restart(self.goal, self.snap, True)
            self.stage, self.may_snap_goal = SNAPPING_GOAL, False
        else:
            self.goal_number += 1
            self.stage = PLACING_GOAL if self.goal_number < self.goal_count else CHECKING_GOALS
        return 0

    def add_goal(self, cell, aim, is_reachable):
        """Those that may be cut off are queued to be checked, the nearest first.

        One that the landmarks do not know would deprive all of them, so it is always checked.
        """
        index, layout, start = self.search.goals.size(), self.layer.layout, self.search.starts[0]
        goal = cython.declare(GoalCell)
        goal.cell, goal.number, goal.aim = cell, self.goal_number, packed(layout, aim)
        self.search.goals.push_back(goal)
        self.can_reach_a_goal |= is_reachable
        self.work -= GOAL_WORK
        if is_reachable:
            return 0
        rank: uint64_t = 1 + abs(cell.x - start.x) + abs(cell.y - start.y) + abs(cell.z - start.z)
        if self.search.seeks_every_goal or (
            is_known(self.search, start) > is_known(self.search, cell)
        ):
            rank = 0
        size = cython.address(self.search.open_list.heap_size)
        return heap_push(self.search.open_list.heap, size, HeapEntry(rank, index, 0))

    def check_goals(self):
        """One that can be reached is enough to keep the search from flooding the grid."""
        size = cython.address(self.search.open_list.heap_size)
        while size[0]:
            entry = entry_at(self.search.open_list.heap, ROOT)
            if entry.rank and self.can_reach_a_goal:
                break
            goal = cython.address(self.search.goals[entry.key])
            verdict = self.reachability.ask(goal.cell, cython.address(self.work))
            if verdict == UNDECIDED:
                return 0
            heap_pop(self.search.open_list.heap, size)
            self.can_reach_a_goal |= verdict == REACHABLE
            if verdict != REACHABLE:
                goal.number, self.shortfall = -1, NO_CONNECTION
            self.work -= STAGE_WORK
            if self.work <= 0:
                return 0
        if self.can_reach_a_goal:
            self.stage, self.shortfall = HAS_ANSWER, NO_SHORTFALL
            return self.begin_search(SEARCHING) if self.needs_path else 0
        self.stage = APPROACHING if self.is_partial else HAS_NO_PATH
        if self.is_partial:
            self.search.goals.clear()
            self.goal_number, self.least_gap = 0, INFINITY
            self.picker.restart(self.search.targets.listed[0].point, INFINITY, True)
        return 0

    def approach(self):
        if not self.picker.advance(cython.address(self.work)):
            return 0
        targets = cython.address(self.search.targets.listed)
        if not self.picker.cells.empty():
            nearest = center_of(self.layer.layout, self.picker.cells[0])
            gap = distance(nearest, targets[0][self.goal_number].point)
            if gap < self.least_gap * (1 - TIE):
                self.search.goals.clear()
            self.least_gap = min(self.least_gap, gap)
        for cell in self.picker.cells:
            self.add_goal(cell, cell, True)
        self.goal_number += 1
        if self.goal_number == self.goal_count:
            return self.begin_search(SEARCHING)
        self.picker.restart(targets[0][self.goal_number].point, self.least_gap, True)
        return 0

    def begin_search(self, stage):
        self.expanded_before += self.search.expanded
        self.search.max_expanded = self.max_expanded - self.expanded_before
        self.search.visits_every_cell = stage == FLOODING
        self.stage, self.search.work = stage, self.work
        self.search.begin()
        self.work = self.search.work
        return 0

    def end_search(self):
        if self.search.seeks_every_goal:
            self.stage = HAS_ANSWER
            return 0
        if self.search.hit_limit:
            self.shortfall = SEARCH_LIMIT
        elif not self.search.found:
            is_limited: cython.bint = self.search.was_too_costly and self.search.max_cost < DBL_MAX
            self.shortfall = self.shortfall or (TOO_COSTLY if is_limited else NO_CONNECTION)
            if self.is_partial and self.search.has_jumped:
                return self.begin_search(FLOODING)
        if self.search.found or self.is_partial:
            return self.begin_trace()
        self.stage = HAS_NO_PATH
        return 0

    def begin_trace(self):
        self.stage, self.end_number = TRACING, self.search.number_at_end()
        self.path.begin(self.search)
        return 0


@cython.cfunc
def crossings_of(query: GridQuery) -> dict:
    crossings = {}
    for taken in query.path.taken_links:
        edge = link_edge_at(query.layer.links.edges, taken.link_edge)
        attachment = query.layer.links.edges.attachments[edge.attachment]
        crossings[taken.far_point] = LinkCrossing(attachment, edge.is_reversed)
    return crossings


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_known(search: AStar, cell: Cell) -> cython.bint:
    """Whether there are landmarks that lead to a cell."""
    if search.landmarks is None:
        return False
    key = key_of_cell(search.layer.layout, cell)
    return landmark_costs(search.landmarks.table.sheets.data(), key).units[0] >= LEAST_UNITS


@cython.cfunc
def points_in(array) -> cython.pointer[Point]:
    buffer = cython.declare(Py_buffer)  # A memoryview is slow to make.
    PyObject_GetBuffer(array, cython.address(buffer), PyBUF_SIMPLE)
    first = cython.cast(cython.pointer[Point], buffer.buf)
    PyBuffer_Release(cython.address(buffer))
    return first


@cython.cfunc
def point_or_ground(spot) -> Point:
    return Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])


@cython.cfunc
@cython.nogil
def step_aside(layer: CostLayer, point: Point, cell: cython.pointer[Cell]) -> cython.bint:
    """Where a thin door runs through a cell, move to the nearest one on the point's side of it.

    Return False if there is none, or the point itself is forbidden.
    """
    if layer.zone_costs.forbidder(point, center_of(layer.layout, cell[0])) < 0:
        return True
    if forbids(layer.zone_costs, point) or not can_stand(layer.filter, cell[0]):
        return False
    with cython.gil:
        return move_in_sight(layer, point, cell)


@cython.cfunc
def move_in_sight(layer: CostLayer, point: Point, cell: cython.pointer[Cell]) -> cython.bint:
    raycast: GridRaycast = GridRaycast(layer.filter, layer.zone_costs, layer.layout.cut_corners)
    own, least = cell[0], INFINITY
    for move in range(MOVES):
        other = moved(own, OFFSETS[move])
        center = center_of(layer.layout, other)
        if is_inside(layer.layout, other) and squared_distance(center, point) < least:
            raycast.restart(point, center, INFINITY)
            raycast.step(1 << 30)
            if raycast.cost < INFINITY:
                cell[0], least = other, squared_distance(center, point)
    return least < INFINITY
