"""A* (Hart, Nilsson and Raphael, 1968) over a cost layer. It is the one search on grids.

How a cell is expanded depends only on the ground round it. Where that is even, needless moves are
pruned, and the rest jump. Elsewhere it steps to each neighbour. The heuristic is the larger of the
octile distance and the landmarks' bound, both lowered where a link may help, so it is admissible.

The open list is only nearly in order, and the heuristic only nearly consistent. So a cell that is
reached more cheaply is opened again, and the search ends only when the goal's bucket is empty. No
cheaper path can then be left. With no goal it is Dijkstra's search, and visits every cell.
"""

import cython
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._geometry.prefetch import prefetch
from cython.cimports.zeronav_async._geometry.rng import random_below
from cython.cimports.zeronav_async._geometry.shapes import squared_distance
from cython.cimports.zeronav_async._grid.astar import BUNDLE, relax
from cython.cimports.zeronav_async._grid.bucket_queue import (
    QueueEntry,
    clear_queue,
    new_entry,
    push,
    refill_front,
    take_front,
)
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    center_of,
    key_of_cell,
    moved,
    packed,
    page_count,
    unpacked,
)
from cython.cimports.zeronav_async._grid.heuristic import (
    allow_for_goal,
    by_distance,
    by_landmarks,
    heuristic_at,
    prepare_heuristic,
)
from cython.cimports.zeronav_async._grid.jumps import (
    Jump,
    is_scan,
    jump_on,
    longest_scan,
    straightest_arrival,
)
from cython.cimports.zeronav_async._grid.layer import (
    CellRange,
    CostLayer,
    slot_at,
    tile_index,
)
from cython.cimports.zeronav_async._grid.moves import (
    ALL_OPEN,
    BACKWARDS,
    FIRST_FLAT,
    FORWARDS,
    OFFSETS,
    STILL,
    as_steps,
    flat_successors,
    lengths_of,
    payer_of,
    step_rule,
    successors,
)
from cython.cimports.zeronav_async._grid.records import (
    ARRIVAL,
    BY_LINK,
    IS_CLOSED,
    IS_GOAL,
    improves,
    reached_record,
    record_of,
    with_margin,
)
from cython.cimports.zeronav_async._grid.steps import (
    RoughCell,
    prefetch_front,
    rough_steps_of,
    step_bundle,
)
from cython.cimports.zeronav_async._grid.tiles import (
    LAST,
    WINDOW,
    half_at,
    is_open_in,
    moves_from,
    open_around,
    open_square,
    step_cost,
)
from cython.cimports.zeronav_async._search.link_edges import bucket_of, link_edge_at
from cython.cimports.zeronav_async._search.open_list import PAGE_NODES, OpenList

# Landmarks make the estimates of far more cells alike, so the buckets must then be narrower.
BUCKETS_IN_A_STEP = cython.declare(cython.double, 4)
BUCKETS_IN_A_GUIDED_STEP = cython.declare(cython.double, 16)
# One cheap cell must not make the buckets so narrow that all else falls beyond the ring.
WIDEST_BUCKETS = cython.declare(cython.double, 4096)
# A search this short is over before jumps would pay. It is counted in the cheapest steps.
STEPS_BEFORE_JUMPS = cython.declare(cython.double, 12)
# After this many steps, rounding may hide which of two paths is shorter, so nothing is pruned.
HORIZON = cython.declare(cython.double, 1e9)
# Where landmarks promise this many times as much as the distance, that is not worked out.
FAR_BETTER = cython.declare(cython.double, 1.25)

EXPANSION_WORK = cython.declare(cython.int, 4)
ROUGH_WORK = cython.declare(cython.int, 4)
PUSH_WORK = cython.declare(cython.int, 2)
ENTRIES_FOR_A_UNIT = cython.declare(cython.size_t, 2048)
MOST_MISS_WORK = cython.declare(cython.size_t, 24)
PREFETCH_FROM = cython.declare(cython.int, 3)
LINK_EDGE_WORK = cython.declare(cython.int, 20)


@cython.cclass
class AStar:
    def __init__(self, layer: CostLayer, open_list: OpenList):
        self.layer, self.layout, self.open_list = layer, layer.layout[0], open_list
        self.rule, self.direction = step_rule(layer.layout), FORWARDS
        self.max_cost, self.max_expanded = DBL_MAX, -1
        self.payer = payer_of(layer.layout, layer.builder.direction)
        for axes in range(1, 4):
            length = sqrt(axes) if self.layout.diagonals else axes
            self.step_lengths[axes - 1] = 1 if self.layout.stagger else length
        width: uint32_t = 1 << self.layout.page_bits.x
        area: uint32_t = width << self.layout.page_bits.z
        self.code_x = (1 << self.layout.bits.x) - 1
        self.page_x, self.page_z = width - 1, area - width
        for move in range(FIRST_FLAT, 2 * FIRST_FLAT):
            self.natural_steps[move] = as_steps(flat_successors(self.rule, move, ALL_OPEN))
        for index in range(8):
            step = cython.address(self.flat_steps[index])
            step.move = FIRST_FLAT + index + index // 4
            to, step.length = OFFSETS[step.move], lengths_of(layer.layout)[step.move]
            step.code = to.z * (1 << self.layout.bits.x) + to.x
            step.half, step.key = to.z * WINDOW + to.x, to.z * cython.cast(cython.int, width) + to.x
            step.last_x, step.last_z = self.page_x * (to.x > 0), self.page_z * (to.z > 0)
            step.past_x = to.x * (PAGE_NODES - width)
            step.past_z = to.z * (self.layout.pages.x * PAGE_NODES - area)

    def begin_field(self):
        """Find each cell's cost to the nearest of those that `add_start` is given.

        Each cell's parent is then the next on its path, and a goal is its own.
        """
        nowhere = cython.declare(vector[Cell])
        self.direction = BACKWARDS
        self.begin(nowhere, nowhere)

    def step(self, work: cython.Py_ssize_t) -> int:
        self.work = work
        return max(self.work, 0) if self.advance() else -1

    def begin(self, starts, goals):
        """All must be open. It finds the cheapest path from any start to any goal."""
        self.open_list.begin(page_count(self.layer.layout))
        self.expanded, self.bound, self.nearest = 0, INFINITY, INFINITY
        self.found = self.was_too_costly = self.hit_limit = self.is_expanding = False
        self.has_jumped = False
        self.entry.estimate, self.start_heuristic, self.successor_count = -1, 0, 0
        self.aim_at(goals)
        heuristic, layout = cython.address(self.heuristic), self.layer.layout
        if not starts.empty():
            key, self.end = key_of_cell(layout, starts[0]), packed(layout, starts[0])
            if heuristic.sheets:
                by_octile = by_distance(heuristic, layout, self.end, 0)
                heuristic.uses_distance = by_landmarks(heuristic, key) <= FAR_BETTER * by_octile
            self.start_heuristic = min(heuristic_at(heuristic, layout, key, self.end), DBL_MAX)
        self.least_heuristic = self.start_heuristic
        # A random end is fair only if no cell is opened twice, so no step may stay in its bucket.
        rate = self.layer.lowest_rate
        if not self.rng:
            rate = min(max(rate, self.layer.filter.cells.usual_cost / 4), WIDEST_BUCKETS * rate)
        buckets = BUCKETS_IN_A_GUIDED_STEP if heuristic.sheets else BUCKETS_IN_A_STEP
        self.queue.per_cost = buckets / max(rate * layout.cell_size, 1e-200)
        clear_queue(cython.address(self.queue), self.open_list, self.start_heuristic)
        for start in starts:
            self.add_start(start)
        return 0

    def aim_at(self, goals):
        heuristic = cython.address(self.heuristic)
        heuristic.sheets = cython.NULL
        heuristic.uses_distance, self.jump_from = False, INFINITY
        if goals.empty():
            return 0
        prepare_heuristic(heuristic, self.layer, goals[0], self.step_lengths)
        self.work -= 0 if self.layer.links is None else self.layer.links.edges.count
        if not self.visits_every_cell:
            self.jump_from = STEPS_BEFORE_JUMPS * heuristic.steps[0]
        low = high = goals[0]
        for goal in goals:
            record_of(self.open_list, key_of_cell(self.layer.layout, goal)).mark |= IS_GOAL
            allow_for_goal(heuristic, self.layer.layout, goal)
            low = Cell(min(low.x, goal.x), min(low.y, goal.y), min(low.z, goal.z))
            high = Cell(max(high.x, goal.x), max(high.y, goal.y), max(high.z, goal.z))
        self.goals = CellRange(low, high)
        box = cython.address(heuristic.goal_box)
        if self.landmarks is not None and self.landmarks.rank_for(
            goals, box, heuristic.landmark_shortcuts
        ):
            heuristic.sheets = self.landmarks.table.sheets.data()
            heuristic.unit = self.landmarks.unit
            heuristic.landmark_shortcut_count = self.landmarks.shortcuts.size()
        return 0

    def add_start(self, cell):
        relax(self, cell, 0, STILL, packed(self.layer.layout, cell))
        return self.queue_successors()

    def advance(self):
        queue = cython.address(self.queue)
        self.miss_work = min(queue.entries_made // ENTRIES_FOR_A_UNIT, MOST_MISS_WORK)
        while self.work > 0:
            self.work -= 1
            if self.is_expanding:
                self.is_expanding = not self.expand()
                self.queue_successors()
            elif not queue.front:
                if not refill_front(queue, self.open_list, not self.found):
                    return True
            elif queue.front.node.mark & IS_CLOSED or queue.front.estimate >= self.bound:
                take_front(queue)
            elif not (self.is_on_rough_ground and self.expand_rough_cells()) and self.close_front():
                return True
        if self.expanded:
            left = self.entry.estimate - self.entry.node.cost
            self.least_heuristic = min(self.least_heuristic, left)
        return False

    def close_front(self):
        """Begin to expand the next cell, unless it is a goal. Return whether the limit is hit."""
        self.entry = take_front(cython.address(self.queue))[0]
        node = self.entry.node
        node.mark |= IS_CLOSED
        if self.keeps_nearest:
            self.consider_as_end(self.entry.code, node.cost)
        if node.mark & IS_GOAL:
            self.found, self.end = True, self.entry.code
            self.bound, self.nearest = node.cost * (1 - 1e-13), -1
        elif self.expanded == self.max_expanded:
            self.found, self.hit_limit = False, True
        else:
            self.expanded += 1
            self.work -= EXPANSION_WORK + self.miss_work
            self.is_expanding, self.link_side = True, -1
        return self.hit_limit

    def expand_rough_cells(self):
        """Do what `expand` would for the commonest cells at the front. Return whether any were."""
        bundle, queue = cython.declare(RoughCell[8]), cython.address(self.queue)
        on_page: uint64_t = 0
        off_page: uint64_t = 0
        count: cython.size_t = 0
        # A tie is followed by itself, or the bundle would take all the others along.
        left: cython.size_t = self.max_expanded - self.expanded
        left = min(left, 1 if self.has_tie or self.found else BUNDLE)
        width: cython.size_t = self.page_x + 1
        first: QueueEntry = queue.front[0]
        least_half = self.layer.lowest_rate * self.layout.cell_size / 2
        unpruned: uint32_t = 0xFF * (first.estimate > HORIZON * least_half)
        while left and queue.front:
            entry, rough = queue.front, bundle + count
            node = entry.node
            if not node.mark & IS_CLOSED:
                steps = rough_steps_of(self, entry.code, cython.address(rough.half))
                if not steps.on_page | steps.off_page or node.mark & IS_GOAL:
                    break
                rough.node, rough.cost, rough.key, rough.code = (
                    node,
                    node.cost,
                    entry.key,
                    entry.code,
                )
                node.mark |= IS_CLOSED
                prefetch(node - width)
                prefetch(node + width)
                kept: uint64_t = self.natural_steps[node.mark & ARRIVAL] | steps.unpruned | unpruned
                on_page |= (steps.on_page & kept) << 8 * count
                off_page |= (steps.off_page & kept) << 8 * count
                count += 1
            take_front(queue)
            left -= 1
        if not count:
            return False
        if self.miss_work >= PREFETCH_FROM:
            prefetch_front(self)
        self.entry, expanded = first, self.expanded + count
        for index in range(count if self.keeps_nearest else 0):
            self.consider_as_end(bundle[index].code, bundle[index].cost)
            self.expanded += 1
        self.expanded = expanded
        self.work -= count * (ROUGH_WORK + self.miss_work)
        step_bundle(self, bundle, count, on_page, off_page)
        self.queue_successors()
        return True

    def queue_successors(self):
        """Record the cheaper paths among them, and queue those cells."""
        queue, generation = cython.address(self.queue), self.open_list.generation
        tie, tolerance = self.entry.estimate, 1e-14 * self.entry.estimate
        best_tie: cython.pointer[QueueEntry] = cython.NULL
        for index in range(self.successor_count):
            to = cython.address(self.successors[index])
            node, cost = to.node, to.cost
            if not improves(node, with_margin(cost), generation):
                continue
            estimate = cost + heuristic_at(
                cython.address(self.heuristic), cython.address(self.layout), to.key, to.code
            )
            # A cell from which the goal is too far may still be the nearest to it.
            if estimate > self.max_cost and (
                cost > self.max_cost or not self.keeps_nearest or estimate == INFINITY
            ):
                self.was_too_costly = True
                continue
            node.cost, node.parent = cost, to.parent
            node.mark = max(node.mark, generation) & ~(ARRIVAL | IS_CLOSED) | to.arrival
            self.work -= PUSH_WORK
            if fabs(estimate - tie) > tolerance:
                push(queue, self.open_list, estimate, node, to.key, to.code)
                continue
            # Of paths that tie, the one that has come furthest goes on first, or all are followed.
            entry = new_entry(queue, self.open_list, estimate, node, to.key, to.code)
            if best_tie and cost <= best_tie.node.cost:
                entry.next, best_tie.next = best_tie.next, entry
            else:
                entry.next, queue.front, best_tie = queue.front, entry, entry
        self.successor_count, self.has_tie = 0, best_tie != cython.NULL
        return 0

    def consider_as_end(self, code, cost):
        layout = self.layer.layout
        if self.rng:
            if random_below(cython.address(self.rng), self.expanded + 1) == 0:
                self.end = code
            return
        gap = squared_distance(center_of(layout, unpacked(layout, code)), self.target)
        if gap < self.nearest * (1 - 1e-12):
            self.nearest, self.end = gap, code
        elif gap <= self.nearest * (1 + 1e-12):
            other = reached_record(self.open_list, key_of_cell(layout, unpacked(layout, self.end)))
            if with_margin(cost) < other.cost:
                self.end = code

    def expand(self):
        """Return False if it must pause. To begin it again then does no harm."""
        cell = unpacked(self.layer.layout, self.entry.code)
        slot = slot_at(self.layer, cell, cython.address(self.work))
        tile, x, z = slot.tile, cell.x & LAST, cell.z & LAST
        if not tile or (slot.links.lines[0][z] >> x & 1 and not self.relax_links()):
            return False
        arrival: cython.int = self.entry.node.mark & ARRIVAL
        self.is_on_rough_ground = tile.stride
        if tile.marks[z].uneven >> x & 1 or self.entry.node.cost > HORIZON * half_at(tile, x, z)[0]:
            return self.take_steps(slot, moves_from(tile, x, z, self.rule))
        arrival = STILL if arrival == BY_LINK else arrival
        if tile.marks[z].halts >> x & 1 or self.entry.estimate < self.jump_from:
            return self.take_steps(slot, successors(self.rule, arrival, open_around(tile, x, z)))
        return self.jump(slot, arrival)

    def jump(self, slot, arrival):
        cell, self.has_jumped = unpacked(self.layer.layout, self.entry.code), True
        x, z, index = cell.x & LAST, cell.z & LAST, tile_index(self.layer.tiles, cell)
        step = 2 * half_at(slot.tile, x, z)[0]
        jump = Jump(
            cell, index, slot, self.entry.node.cost, step, longest_scan(self, step), 0, 0, 0
        )
        if arrival != STILL and not is_scan(self, arrival):
            arrival = straightest_arrival(self, cython.address(jump), arrival)
        moves = flat_successors(self.rule, arrival, open_square(slot.tile, x, z))
        return not jump_on(self, cython.address(jump), moves)

    def take_steps(self, slot, moves):
        cell, cost = unpacked(self.layer.layout, self.entry.code), self.entry.node.cost
        while moves:
            move = trailing_zeros(moves)
            moves &= moves - 1
            step = step_cost(slot.tile, cell.x & LAST, cell.z & LAST, move)
            relax(self, moved(cell, OFFSETS[move]), cost + step, move, self.entry.code)
        return True

    def relax_links(self):
        """Return False if it must pause. It then goes on from the same link."""
        code, cost = self.entry.code, self.entry.node.cost
        while self.link_side < 2:
            if self.link_side < 0 or self.next_link < 0:
                self.link_side += 1
                self.next_link = -1
                if self.direction >> self.link_side & 1:
                    self.next_link = bucket_of(self.layer.links.edges, code, self.link_side)[0]
                continue
            index, side = self.next_link, self.link_side
            edge = link_edge_at(self.layer.links.edges, index)
            if edge.codes[side] == code:
                far = unpacked(self.layer.layout, edge.codes[1 - side])
                tile = slot_at(self.layer, far, cython.address(self.work)).tile
                if not tile:
                    return False
                if is_open_in(tile, far.x & LAST, far.z & LAST) and self.layer.is_link_open(index):
                    # A flow field outlives its link edges, so it stores the cell.
                    parent: uint32_t = index if self.direction == FORWARDS else code
                    relax(self, far, cost + edge.cost, BY_LINK, parent)
            self.next_link = edge.next[side]
            self.work -= LINK_EDGE_WORK
            if self.work <= 0:
                return False
        return True
