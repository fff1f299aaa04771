"""A grid's costs from 16 landmarks, and the ALT heuristic that they give in an edited world.

The table is made on a relaxed layer, with no door, so it is admissible wherever costs
have only risen. It is never rewritten. A step that has become cheaper since may undercut it, and a
path takes each step at most once. So small savings are summed, and taken off the bound as slack. A
large one, such as a hole in a long wall or a new link, counts as a shortcut.
"""

import cython
from cython.cimports.libc.stdint import UINT32_MAX, uint32_t
from cython.cimports.zeronav_async._geometry.blocks import BLOCK_BYTES, drop_blocks, item_made_at
from cython.cimports.zeronav_async._geometry.containers import add_key, refill
from cython.cimports.zeronav_async._geometry.releasing import release_blocks
from cython.cimports.zeronav_async._geometry.shapes import bounds_of
from cython.cimports.zeronav_async._grid.cells import Cell, key_of_cell, page_count, unpacked
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter, can_stand
from cython.cimports.zeronav_async._grid.landmark_table import (
    LEAST_UNITS,
    MAX_SHORTCUTS,
    MOST_SLACK,
    MOST_UNITS,
    LandmarkShortcut,
    enclose,
    landmark_costs,
    note_savings,
    units_to_aims,
)
from cython.cimports.zeronav_async._grid.layer import CostLayer, cells_near, tile_index
from cython.cimports.zeronav_async._grid.tiles import LAST, TILE_BITS, TILE_SIDE
from cython.cimports.zeronav_async._search.heuristics import (
    LANDMARKS,
    LandmarkBox,
    LandmarkCosts,
    landmark_gap,
)
from cython.cimports.zeronav_async._search.open_list import PAGE_BITS, PAGE_NODES

MAX_DAMAGED_TILES = cython.declare(cython.size_t, 2048)
MAX_MARKED_TILES = cython.declare(cython.int, 256)
SMALL_SAVING = cython.declare(cython.double, 3)  # It is counted in typical steps.

BLANK_SHEET = cython.declare(LandmarkCosts[256])


@cython.final
@cython.cclass
class LandmarkTable:
    def __init__(self, baseline: CostLayer, typical_rate: cython.double):
        self.baseline, self.typical_step = baseline, typical_rate * baseline.layout.cell_size
        refill(self.sheets, page_count(baseline.layout), cython.address(BLANK_SHEET[0]))

    def __dealloc__(self):
        drop_blocks(self.blocks, self.blocks.size())

    @property
    def nbytes(self) -> int:
        return self.blocks.size() * BLOCK_BYTES

    @property
    def needs_repair(self) -> bool:
        return not self.queue.empty()

    def span(self, cost: cython.double):
        """Choose the unit, so that costs up to this one can be told apart."""
        self.unit = max(cost / (MOST_UNITS - LEAST_UNITS), 1e-200)

    def knows(self, code: uint32_t) -> bool:
        key = key_of_cell(self.baseline.layout, unpacked(self.baseline.layout, code))
        return landmark_costs(self.sheets.data(), key).units[0] >= LEAST_UNITS

    def mark(self, bounds: tuple) -> bool:
        """Note that steps near a box may have become cheaper. Return False if that is too many."""
        cells = cells_near(self.baseline.layout, bounds_of(bounds))
        low, high = cells.low, cells.high
        columns = (high.x >> TILE_BITS) - (low.x >> TILE_BITS) + 1
        rows = (high.z >> TILE_BITS) - (low.z >> TILE_BITS) + 1
        if columns * rows * (high.y - low.y + 1) > MAX_MARKED_TILES:
            return False
        for y in range(low.y, high.y + 1):
            for z in range(low.z, high.z + 1):
                for column in range(columns if low.x <= high.x else 0):
                    x = (low.x & ~LAST) + column * TILE_SIDE
                    index = tile_index(self.baseline.tiles, Cell(x, y, z))
                    add_key(self.damages, index)
                    damage = cython.address(self.damages[index])
                    if not damage.is_queued:
                        self.queue.push_back(index)
                    damage.is_queued, all_bits = True, cython.cast(uint32_t, UINT32_MAX)
                    first, beyond = max(low.x - x, 0), max(x + LAST - high.x, 0)
                    damage.edited[z & LAST] |= all_bits << first & all_bits >> beyond
        return self.damages.size() <= MAX_DAMAGED_TILES

    def shrink(self, blocks: cython.size_t) -> bool:
        """Once nothing reads it, free some of its memory. Return whether any is left."""
        self.sheets.clear()
        return release_blocks(self.blocks, blocks) > 0 or self.baseline.shrink(blocks)

    def writable(self, key):
        sheet = cython.address(self.sheets[key >> PAGE_BITS])
        if sheet[0] == BLANK_SHEET:
            room = item_made_at(self.blocks, self.sheet_count, cython.sizeof(BLANK_SHEET))
            sheet[0] = cython.cast(cython.pointer[LandmarkCosts], room)
            self.sheet_count += 1
        return sheet[0] + key % PAGE_NODES


@cython.final
@cython.cclass
class LandmarkHeuristic:
    """A repaired table as it serves one moment. It holds `holder`, which keeps the table whole.

    No step costs less than `scale` times what it does in the relaxed world.
    """

    def __init__(self, table: LandmarkTable, holder, scale: cython.double):
        self.table, self.holder, self.unit = table, holder, table.unit * scale
        for item in table.damages:
            box = item.second.box
            self.allow_for(item.second.savings, LandmarkShortcut(box, box, 0, 0), False)

    @property
    def is_impaired(self) -> bool:
        """Whether a new table would guide searches much better."""
        return not self.shortcuts.empty() or most_of(self.slack) > 2 * small_saving(self.table)

    def add_link(self, walker: GridFilter, near: uint32_t, far: uint32_t, cost: cython.double):
        """Allow for a link between two cells, in both directions, that the floods did not know."""
        for code in (near, far):
            if not can_stand(walker, unpacked(self.table.baseline.layout, code)):
                return
        a, b = costs_at(self.table, near), costs_at(self.table, far)
        savings = cython.declare(cython.int[16], [0] * 16)
        note_savings(savings, a, b, cost / self.table.unit)
        note_savings(savings, b, a, cost / self.table.unit)
        ends = LandmarkShortcut(LandmarkBox(a[0], a[0]), LandmarkBox(b[0], b[0]), cost, 0)
        self.allow_for(savings, ends, True)

    def allow_for(self, savings, shortcut, is_two_way):
        most = most_of(savings)
        if most <= small_saving(self.table) and most + most_of(self.slack) < MOST_SLACK:
            for landmark in range(LANDMARKS):
                self.slack[landmark] += savings[landmark]
        elif self.shortcuts.size() < MAX_SHORTCUTS:
            self.shortcuts.push_back(shortcut)
            if is_two_way:
                shortcut.entrance, shortcut.exit = shortcut.exit, shortcut.entrance
                self.shortcuts.push_back(shortcut)
        else:
            last = cython.address(self.shortcuts.back())
            for box in (last.exit, shortcut.entrance, shortcut.exit):
                enclose(cython.address(last.entrance), cython.address(box.low))
                enclose(cython.address(last.entrance), cython.address(box.high))
            last.exit, last.cost = last.entrance, 0
        return 0

    def rank_for(self, aims, ranked):
        """Fill in the shortcuts, nearest first."""
        for index in range(self.shortcuts.size()):
            ranked[index] = self.shortcuts[index]
            self.widen(cython.address(ranked[index].entrance))
            far = cython.address(ranked[index].exit)
            units = units_to_aims(aims, cython.address(far.low), cython.address(far.high))
            ranked[index].cost_to_goal = ranked[index].cost + units * self.unit
        # This is Dijkstra's search from the goals, over the shortcuts alone.
        for done in range(self.shortcuts.size()):
            for index in range(done + 1, self.shortcuts.size()):
                if ranked[index].cost_to_goal < ranked[done].cost_to_goal:
                    ranked[index], ranked[done] = ranked[done], ranked[index]
            onward = cython.address(ranked[done])
            for index in range(done + 1, self.shortcuts.size()):
                other = cython.address(ranked[index])
                cost = cost_by(other, cython.address(onward.entrance), self.unit)
                other.cost_to_goal = min(other.cost_to_goal, cost + onward.cost_to_goal)

    def widen(self, box):
        """One unit is for rounding."""
        for landmark in range(LANDMARKS):
            box.low.units[landmark] -= self.slack[landmark] + 1
            box.high.units[landmark] += self.slack[landmark] + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def cost_by(
    shortcut: cython.pointer[LandmarkShortcut],
    box: cython.pointer[LandmarkBox],
    unit: cython.double,
) -> cython.double:
    gap = landmark_gap(cython.address(shortcut.exit.low), cython.address(shortcut.exit.high), box)
    return shortcut.cost + gap * unit


@cython.cfunc
@cython.exceptval(check=False)
def costs_at(table: LandmarkTable, code: uint32_t) -> cython.pointer[LandmarkCosts]:
    key = key_of_cell(table.baseline.layout, unpacked(table.baseline.layout, code))
    return landmark_costs(table.sheets.data(), key)


@cython.cfunc
@cython.exceptval(check=False)
def small_saving(table: LandmarkTable) -> cython.double:
    return SMALL_SAVING * max(table.typical_step / table.unit, 2)


@cython.cfunc
@cython.exceptval(check=False)
def most_of(units: cython.p_const_int) -> cython.int:
    most = 0
    for landmark in range(LANDMARKS):
        most = max(most, units[landmark])
    return most
