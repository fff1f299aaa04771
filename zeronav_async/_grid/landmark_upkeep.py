"""The two kernels that fill a landmark table: a flood from one landmark, and a repair after edits.

Each landmark is the cell farthest from those before it (Goldberg and Harrelson, 2005). A repair
gives costs to the cells that have opened, from their neighbours. It then compares each step near an
edit with the same step in the table's baseline, and sums up what the cheaper ones may save.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int16_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._geometry.containers import copy_into, refill
from cython.cimports.zeronav_async._grid.astar import AStar
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    cell_of_key,
    key_of_cell,
    moved,
    packed,
    page_count,
    unpacked,
)
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter, can_stand, ground_cost
from cython.cimports.zeronav_async._grid.landmark_table import (
    LEAST_UNITS,
    MOST_UNITS,
    SEEN,
    Damage,
    LandmarkTable,
    empty_box,
    enclose,
    landmark_costs,
    note_savings,
)
from cython.cimports.zeronav_async._grid.layer import CostLayer, known_slot, slot_of, tile_index
from cython.cimports.zeronav_async._grid.moves import BOTH_WAYS, OFFSETS, bit, step_rule
from cython.cimports.zeronav_async._grid.picking import try_random_cell
from cython.cimports.zeronav_async._grid.records import reached_record
from cython.cimports.zeronav_async._grid.tiles import (
    LAST,
    TILE_SIDE,
    Tile,
    half_at,
    is_open_in,
    moves_from,
    step_cost,
)
from cython.cimports.zeronav_async._search.heuristics import LANDMARKS, LandmarkCosts
from cython.cimports.zeronav_async._search.open_list import PAGE_NODES, OpenList

LANDMARK_COUNT = LANDMARKS
SAMPLES = cython.declare(cython.int, 512)
SHEET_WORK = cython.declare(cython.int, 150)
CELL_WORK = cython.declare(cython.int, 20)

# New cells get their costs in a pass forwards and one backwards. Those left over are only marked.
REVERSE_PASS = cython.declare(cython.int, 1)
MARKING = cython.declare(cython.int, 2)
CHECKING = cython.declare(cython.int, 3)


def typical_rate(grid_filter: GridFilter) -> float:
    """Return the median of what a metre costs, in a sample of the open cells."""
    rates = []
    cell = cython.declare(Cell)
    rng: uint64_t = 0
    for _ in range(SAMPLES):
        if try_random_cell(grid_filter, None, cython.address(rng), cython.address(cell)):
            rates.append(ground_cost(grid_filter, cell))
    return sorted(rates)[len(rates) // 2] if rates else grid_filter.cells.usual_cost


def sheets_for(grid_filter: GridFilter) -> int:
    """Return how many a table of the whole grid would have."""
    return page_count(cython.address(grid_filter.cells.layout))


@cython.final
@cython.cclass
class LandmarkFlood:
    """It leaves in `farthest` the code of the cell that would make the best next landmark."""

    table: LandmarkTable
    search: AStar
    landmark: cython.int
    is_flooding: cython.bint
    pages_done: cython.size_t
    farthest = cython.declare(uint32_t, visibility="readonly")
    farthest_cost = cython.declare(cython.double, visibility="readonly")

    def __init__(self, table: LandmarkTable, open_list: OpenList):
        self.table, self.search = table, AStar(table.baseline, open_list)
        self.search.direction = BOTH_WAYS

    def begin(self, code: uint32_t, landmark: cython.int) -> bool:
        """Landmark -1 only marks what it reaches. Return False if the cell is closed."""
        refill(self.search.starts, 1, unpacked(self.search.layer.layout, code))
        self.search.begin()
        self.landmark, self.is_flooding, self.pages_done = landmark, True, 0
        self.farthest, self.farthest_cost = code, 0
        return can_stand(self.search.layer.filter, self.search.starts[0])

    def step(self, work: cython.Py_ssize_t) -> int:
        if self.is_flooding:
            self.search.work = work
            self.is_flooding = not self.search.advance()
            work = self.search.work
        open_list: OpenList = self.search.open_list
        while work > 0 and self.pages_done < self.table.sheets.size():
            if open_list.directory[self.pages_done].generation == open_list.generation:
                copy_page(self, self.pages_done * PAGE_NODES)
                work -= SHEET_WORK
            self.pages_done += 1
            work -= 1
        return max(work, 0) if self.pages_done == self.table.sheets.size() else -1


@cython.cfunc
@cython.nogil
def copy_page(flood: LandmarkFlood, first_key: uint32_t) -> cython.int:
    sheet = flood.table.writable(first_key)
    per_cost = 0 if flood.landmark < 0 else 1 / flood.table.unit
    for place in range(PAGE_NODES):
        node = reached_record(flood.search.open_list, first_key + place)
        if not node:
            continue
        units = sheet[place].units
        own = cython.cast(int16_t, min(LEAST_UNITS + node.cost * per_cost, MOST_UNITS))
        units[max(flood.landmark, 0)] = own
        cost = node.cost
        for other in range(flood.landmark if cost > flood.farthest_cost else 0):
            cost = min(cost, (units[other] - LEAST_UNITS) * flood.table.unit)
        if cost > flood.farthest_cost:
            cell = cell_of_key(flood.search.layer.layout, first_key + place)
            tile = known_slot(flood.search.layer, tile_index(flood.search.layer.tiles, cell)).tile
            # Ground as expensive as a wall is far from everything, and guides nothing.
            if half_at(tile, cell.x & LAST, cell.z & LAST)[0] < flood.search.layer.builder.max_half:
                flood.farthest, flood.farthest_cost = packed(flood.search.layer.layout, cell), cost
    return 0


@cython.final
@cython.cclass
class LandmarkRepair:
    """`layer` is relaxed as the baseline is. If this is given up, the next one does it again."""

    table: LandmarkTable
    layer: CostLayer
    tiles: vector[cython.size_t]
    rows_done: cython.size_t

    def __init__(self, table: LandmarkTable, layer: CostLayer):
        self.table, self.layer = table, layer
        copy_into(self.tiles, table.queue)
        for index in self.tiles:
            damage = cython.address(table.damages[index])
            for z in range(TILE_SIDE):
                damage.suspects[z] |= damage.edited[z]
                damage.edited[z] = 0
            damage.is_queued = False

    def step(self, work: cython.Py_ssize_t) -> int:
        rows = self.tiles.size() * TILE_SIDE
        while work > 0 and self.rows_done < (CHECKING + 1) * rows:
            stage: cython.int = self.rows_done // rows
            row = (
                rows - 1 - self.rows_done % rows if stage == REVERSE_PASS else self.rows_done % rows
            )
            index = self.tiles[row // TILE_SIDE]
            tile = slot_of(self.layer, index, cython.address(work)).tile
            if tile:
                work -= repair_row(self, stage, index, tile, row % TILE_SIDE)
                self.rows_done += 1
        if self.rows_done < (CHECKING + 1) * rows:
            return -1
        queue = cython.address(self.table.queue)
        queue.erase(queue.begin(), queue.begin() + self.tiles.size())
        for index in self.tiles:
            forget_if_harmless(self.table, index)
        self.tiles.clear()
        return max(work, 0)


@cython.cfunc
@cython.exceptval(check=False)
def forget_if_harmless(table: LandmarkTable, index: cython.size_t) -> cython.void:
    if table.damages.count(index) and not table.damages[index].is_queued:
        box = cython.address(table.damages[index].box)
        if box.low.units[0] > box.high.units[0]:
            table.damages.erase(index)


@cython.cfunc
def repair_row(
    repair: LandmarkRepair,
    stage: cython.int,
    index: cython.size_t,
    tile: cython.pointer[Tile],
    z: cython.int,
) -> cython.Py_ssize_t:
    """Return the work done."""
    damage, work = cython.address(repair.table.damages[index]), 1
    if stage == CHECKING and z == 0:
        memset(damage.savings, 0, cython.sizeof(damage.savings))
        empty_box(cython.address(damage.box))
    damage.suspects[z] &= tile.rows[z + 1].open >> 1 if z < tile.depth else 0
    for column in range(TILE_SIDE if damage.suspects[z] else 0):
        x: cython.int = LAST - column if stage == REVERSE_PASS else column
        if damage.suspects[z] >> x & 1:
            cell = moved(repair.layer.corner_of(index), Cell(x, 0, z))
            if stage == CHECKING:
                check_steps(repair.table, damage, tile, cell)
                work += CELL_WORK
            elif not can_stand(repair.table.baseline.filter, cell):
                work += give_costs(repair.table, tile, cell, stage == MARKING)
    return work


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def costs_of(table: LandmarkTable, cell: Cell) -> cython.pointer[LandmarkCosts]:
    return landmark_costs(table.sheets.data(), key_of_cell(table.baseline.layout, cell))


@cython.cfunc
def give_costs(
    table: LandmarkTable, tile: cython.pointer[Tile], cell: Cell, is_last_try: cython.bint
) -> cython.int:
    """Return the work done. A search may be reading a cell that was seen, so that never changes."""
    if costs_of(table, cell).units[0]:
        return 1
    x, z, is_reached = cell.x & LAST, cell.z & LAST, False
    least = cython.declare(LandmarkCosts)
    moves = moves_from(tile, x, z, step_rule(table.baseline.layout))
    while moves:
        move = trailing_zeros(moves)
        moves &= moves - 1
        beside = costs_of(table, moved(cell, OFFSETS[move]))
        if beside.units[0] >= LEAST_UNITS:
            # With one unit less, the step that gives the cost saves nothing.
            step = cython.cast(
                cython.int, min(step_cost(tile, x, z, move) / table.unit, MOST_UNITS)
            )
            for landmark in range(LANDMARKS):
                units = min(beside.units[landmark] + max(step - 1, 0), MOST_UNITS)
                least.units[landmark] = min(least.units[landmark], units) if is_reached else units
            is_reached = True
    for landmark in range(0 if is_reached else LANDMARKS):
        least.units[landmark] = SEEN
    if is_reached or is_last_try:
        table.writable(key_of_cell(table.baseline.layout, cell))[0] = least
    return CELL_WORK


@cython.cfunc
def check_steps(
    table: LandmarkTable, damage: cython.pointer[Damage], tile: cython.pointer[Tile], cell: Cell
) -> cython.int:
    """A cell stays a suspect only while some step from it saves anything."""
    x, z, rule = cell.x & LAST, cell.z & LAST, step_rule(table.baseline.layout)
    old = known_slot(table.baseline, tile_index(table.baseline.tiles, cell)).tile
    old_moves = moves_from(old, x, z, rule) if old and is_open_in(old, x, z) else 0
    own, moves = costs_of(table, cell), moves_from(tile, x, z, rule)
    savings = cython.declare(cython.int[16], [0] * 16)
    damage.suspects[z] &= ~bit(x)
    while moves:
        move = trailing_zeros(moves)
        moves &= moves - 1
        cost = step_cost(tile, x, z, move)
        before = step_cost(old, x, z, move) if old_moves >> move & 1 else INFINITY
        beside = costs_of(table, moved(cell, OFFSETS[move]))
        if cost < before * (1 - 1e-14) and note_savings(savings, own, beside, cost / table.unit):
            enclose(cython.address(damage.box), own)
            enclose(cython.address(damage.box), beside)
            damage.suspects[z] |= bit(x)
    for landmark in range(LANDMARKS):
        damage.savings[landmark] += savings[landmark]
    return 0
