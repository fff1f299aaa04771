"""A* (Hart, Nilsson and Raphael, 1968) over a cost layer. It is the one search on grids.

How a cell is expanded depends only on the ground round it. Where that is even, needless moves are
pruned, and the rest jump. Elsewhere it steps to each neighbour. The heuristic is the larger of the
octile distance and the landmarks' bound, both lowered where a link may help, so it is admissible.

The open list is only nearly in order, and the heuristic only nearly consistent. So a cell that is
reached more cheaply is opened again, and the search ends only when the goal's bucket is empty. No
cheaper path can then be left. With no goal it is Dijkstra's search, and visits every cell.

The heuristic is admissible for each of several goals. So the first to be closed is the cheapest,
and a search that `seeks_every_goal` goes on in just the same way until it has closed the last.
"""

import cython
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.prefetch import prefetch
from cython.cimports.zeronav_async._geometry.rng import random_below
from cython.cimports.zeronav_async._grid.astar import BUNDLE, GOAL_LINES, paid_place, relax
from cython.cimports.zeronav_async._grid.bucket_queue import (
    QueueEntry,
    clear_queue,
    new_entry,
    push,
    refill_front,
    take_front,
)
from cython.cimports.zeronav_async._grid.cells import (
    center_of,
    key_of_cell,
    moved,
    packed,
    page_count,
    unpacked,
)
from cython.cimports.zeronav_async._grid.heuristic import (
    allow_for_goal,
    begin_heuristic,
    by_distance,
    by_landmarks,
    finish_heuristic,
    heuristic_at,
)
from cython.cimports.zeronav_async._grid.jumps import (
    Jump,
    is_scan,
    jump_on,
    longest_scan,
    straightest_arrival,
)
from cython.cimports.zeronav_async._grid.kept_jumps import (
    jump_and_keep,
    keep_successors,
    keeps_jumps,
    repeat_known_jumps,
)
from cython.cimports.zeronav_async._grid.landmark_table import (
    LEAST_UNITS,
    add_landmark_aim,
    empty_box,
    enclose,
    landmark_costs,
)
from cython.cimports.zeronav_async._grid.layer import (
    CellRange,
    CostLayer,
    slot_at,
    tile_index,
)
from cython.cimports.zeronav_async._grid.moves import (
    ALL_OPEN,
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
    IS_LISTED,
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
from cython.cimports.zeronav_async._search.aims import Aim, add_aim, nearest_target
from cython.cimports.zeronav_async._search.heuristics import LandmarkBox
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

GOAL_WORK = cython.declare(cython.int, 8)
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

    def begin(self):
        """Seek the cheapest path from any of `starts`, which must be open, to any of `goals`."""
        self.open_list.begin(page_count(self.layer.layout))
        self.expanded, self.bound, self.nearest = 0, INFINITY, INFINITY
        self.found = self.was_too_costly = self.hit_limit = self.is_expanding = False
        self.has_jumped, self.is_aiming, self.goals_taken, self.goals_left = False, True, 0, 0
        self.entry.estimate, self.start_heuristic, self.successor_count = -1, 0, 0
        heuristic, layout = cython.address(self.heuristic), self.layer.layout
        heuristic.sheets = cython.NULL
        heuristic.uses_distance, heuristic.aims.count = False, 0
        self.jump_from, self.are_goals_known = INFINITY, self.landmarks is not None
        refill(self.goal_lines, 2 * GOAL_LINES if self.goals.size() > 1 else 0, -1)
        if not self.starts.empty():
            self.end = packed(layout, self.starts[0])
        if self.goals.empty():
            return self.set_out()
        begin_heuristic(heuristic, self.layer, self.starts[0], self.step_lengths)
        if self.are_goals_known:
            key = key_of_cell(layout, self.starts[0])
            costs = landmark_costs(self.landmarks.table.sheets.data(), key)
            heuristic.landmark_aims.start = LandmarkBox(costs[0], costs[0])
            heuristic.landmark_aims.count, heuristic.landmark_aims.beyond = 0, 1 << 30
        return 0

    def take_in_goals(self):
        """Return False if the work ran out first."""
        while self.goals_taken < self.goals.size():
            if self.work <= 0:
                return False
            if self.goals[self.goals_taken].number >= 0:
                self.take_in(self.goals_taken)
            self.goals_taken, self.work = self.goals_taken + 1, self.work - GOAL_WORK
        self.end_aim()
        heuristic = cython.address(self.heuristic)
        finish_heuristic(heuristic, self.layer)
        self.work -= 0 if self.layer.links is None else self.layer.links.edges.count
        self.aim_cell = CellRange(heuristic.aim, heuristic.aim)
        if not self.visits_every_cell:
            self.jump_from = STEPS_BEFORE_JUMPS * heuristic.steps[0]
        if self.are_goals_known:
            aims = cython.address(heuristic.landmark_aims)
            self.landmarks.rank_for(aims, heuristic.landmark_shortcuts)
            heuristic.sheets = self.landmarks.table.sheets.data()
            heuristic.unit = self.landmarks.unit
            heuristic.landmark_shortcut_count = self.landmarks.shortcuts.size()
        self.set_out()
        return True

    def take_in(self, index):
        goal, layout = cython.address(self.goals[index]), self.layer.layout
        key = key_of_cell(layout, goal.cell)
        if not self.goals_left or (goal.aim != self.aim.code and not self.seeks_every_goal):
            if self.goals_left:
                self.end_aim()
            self.aim = Aim(center_of(layout, unpacked(layout, goal.aim)), 0, 0, 0, goal.aim)
            empty_box(cython.address(self.aim_box))
        if packed(layout, goal.cell) != self.aim.code:
            heuristic = cython.address(self.heuristic)
            allow_for_goal(heuristic, layout, cython.address(self.aim), goal.cell)
        if self.are_goals_known:
            costs = landmark_costs(self.landmarks.table.sheets.data(), key)
            enclose(cython.address(self.aim_box), costs)
            self.are_goals_known = costs.units[0] >= LEAST_UNITS
        if index:  # The first is part of the fixed cost of a search.
            paid_place(self, key)
        node = record_of(self.open_list, key)
        self.goals_left += not node.mark & IS_GOAL
        node.mark |= IS_GOAL
        for side in range(0 if self.goal_lines.empty() else 2):
            line = side * GOAL_LINES + (goal.cell.x if side else goal.cell.z) % GOAL_LINES
            goal.next[side], self.goal_lines[line] = self.goal_lines[line], index
        return 0

    def end_aim(self):
        aim = cython.address(self.aim)
        add_aim(cython.address(self.heuristic.aims), aim.center, aim.radius, aim.spread, aim.code)
        if self.are_goals_known:
            box = cython.address(self.aim_box)
            self.landmarks.widen(box)
            add_landmark_aim(cython.address(self.heuristic.landmark_aims), box)

    def set_out(self):
        heuristic, layout = cython.address(self.heuristic), self.layer.layout
        if heuristic.aims.count:
            key = key_of_cell(layout, self.starts[0])
            if heuristic.sheets:
                by_octile = by_distance(heuristic, layout, self.end, 0)
                heuristic.uses_distance = by_landmarks(heuristic, key) <= FAR_BETTER * by_octile
            self.start_heuristic = min(heuristic_at(heuristic, layout, key, self.end), DBL_MAX)
            if self.seeks_every_goal and self.start_heuristic < self.jump_from:
                # The goals lie all round, so the heuristic would cost more than it saves.
                heuristic.sheets = cython.NULL
                heuristic.uses_distance, self.start_heuristic = False, 0
        self.least_heuristic, self.is_aiming = self.start_heuristic, False
        # A random end is fair only if no cell is opened twice, so no step may stay in its bucket.
        rate = self.layer.lowest_rate
        if not self.rng:
            rate = min(max(rate, self.layer.filter.cells.usual_cost / 4), WIDEST_BUCKETS * rate)
        buckets = BUCKETS_IN_A_GUIDED_STEP if heuristic.sheets else BUCKETS_IN_A_STEP
        self.queue.per_cost = buckets / max(rate * layout.cell_size, 1e-200)
        clear_queue(cython.address(self.queue), self.open_list, self.start_heuristic)
        for start in self.starts:
            self.add_start(start)
        return 0

    def number_at_end(self):
        """Return the number of the goal that it has reached, or else has come nearest to."""
        if not self.found:
            return self.nearest_number
        if self.goal_lines.empty():
            return self.goals[0].number
        layout, number = self.layer.layout, 0
        index = self.goal_lines[unpacked(layout, self.end).z % GOAL_LINES]
        while index >= 0:  # The first of the goals comes last in its list.
            goal = cython.address(self.goals[index])
            number = goal.number if packed(layout, goal.cell) == self.end else number
            index = goal.next[0]
        return number

    def add_start(self, cell):
        relax(self, cell, 0, STILL, packed(self.layer.layout, cell))
        return self.queue_successors()

    def advance(self):
        if self.is_aiming and not self.take_in_goals():
            return False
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
            self.consider_as_end(node, self.entry.code)
        if node.mark & IS_GOAL and self.seeks_every_goal:
            node.mark, self.goals_left = node.mark & ~IS_GOAL, self.goals_left - 1
            self.found = not self.goals_left
        if node.mark & IS_GOAL:
            self.found, self.end = True, self.entry.code
            self.bound = node.cost * (1 - 1e-13)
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
            self.consider_as_end(bundle[index].node, bundle[index].code)
            self.expanded += 1
        self.expanded = expanded
        self.work -= count * (ROUGH_WORK + self.miss_work)
        step_bundle(self, bundle, count, on_page, off_page)
        self.queue_successors()
        return True

    def queue_successors(self):
        """Record the cheaper paths among them, and queue those cells."""
        if self.is_keeping:
            return keep_successors(self)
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

    def consider_as_end(self, node, code):
        """In a range every cell is one, and is listed."""
        if self.lists_cells:
            if not node.mark & IS_LISTED:
                self.closed.push_back(code)
            node.mark |= IS_LISTED
        elif self.rng:
            if random_below(cython.address(self.rng), self.expanded + 1) == 0:
                self.end = code
        elif not self.found:
            layout, most = self.layer.layout, self.nearest * (1 + 1e-12)
            number: cython.int = 0
            point, targets = center_of(layout, unpacked(layout, code)), cython.address(self.targets)
            gap = nearest_target(
                targets, point, most, cython.address(number), cython.address(self.work)
            )
            if gap > most:
                return 0
            other = reached_record(self.open_list, key_of_cell(layout, unpacked(layout, self.end)))
            if gap < self.nearest * (1 - 1e-12) or with_margin(node.cost) < other.cost:
                self.nearest, self.end, self.nearest_number = gap, code, number
        return 0

    def expand(self):
        """Return False if it must pause. To begin it again then does no harm."""
        if self.kept is not None:
            horizon = HORIZON * self.layer.lowest_rate * self.layout.cell_size / 2
            if self.entry.node.cost <= horizon and repeat_known_jumps(self):
                return True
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
        if keeps_jumps(self):
            square = open_square(slot.tile, x, z)
            moves = flat_successors(self.rule, arrival, square)
            has_links: cython.bint = slot.links.lines[0][z] >> x & 1
            return jump_and_keep(self, cython.address(jump), moves, 0 if has_links else square)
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
