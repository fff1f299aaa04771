"""Picks cells on which a walker may stand: the nearest to a point, those near it, or any.

`NearestCells` goes through levels, rows of tiles and tiles, outwards from the point, and takes the
nearest cell of each run. It passes over only what lies farther than its best so far.
"""

import cython
from cython.cimports.libc.math import INFINITY, ceil, floor, isnan
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.zeronav_async._geometry.bits import bits_from, load_word, trailing_zeros
from cython.cimports.zeronav_async._geometry.rng import random_below
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    grown,
    point_of,
    squared_distance,
)
from cython.cimports.zeronav_async._grid.cells import (
    COLUMNS,
    ROWS,
    SQUARES,
    Cell,
    cell_nearest,
    center_of,
    in_cells,
    offset_from,
    row_bits,
)
from cython.cimports.zeronav_async._grid.grid_filter import GridFilter, can_stand
from cython.cimports.zeronav_async._grid.layer import (
    CostLayer,
    cells_near,
    known_slot,
    slot_at,
    tile_index,
)
from cython.cimports.zeronav_async._grid.reachability import (
    REACHABLE,
    UNDECIDED,
    Reachability,
    is_all_known,
)
from cython.cimports.zeronav_async._grid.tiles import LAST, TILE_BITS, TILE_SIDE, is_open_in
from cython.cimports.zeronav_async._search.aims import Target, gap_to
from cython.cimports.zeronav_async._world.zone_costs import ZoneCosts, forbids

TILE_WORK = cython.declare(cython.int, 10)
RANDOM_TRIES = cython.declare(cython.int, 4096)
LONGEST_STEP = cython.declare(cython.double, 1.75)  # It is in cells.
TIE = cython.declare(cython.double, 1e-12)
MAX_TIES = cython.declare(cython.size_t, 1024)  # From very far away, rounding makes all cells tie.


@cython.final
@cython.cclass
class NearestCells:
    def __init__(self, layer: CostLayer, reachability: Reachability | None):
        self.layer, self.reachability = layer, reachability

    def begin(self, point, max_distance: cython.double):
        self.restart(point_of(point), max_distance, False)

    def step(self, work: cython.Py_ssize_t) -> int:
        return max(work, 0) if self.advance(cython.address(work)) else -1

    @property
    def cell(self):
        """It is None if there is none. Of several, it is the first on the way outwards."""
        middle = self.middle
        ranked = [
            (
                turn_of(cell.y - middle.y),
                turn_of(cell.z - middle.z),
                -cell.x,
                (cell.x, cell.y, cell.z),
            )
            for cell in self.cells
        ]
        return min(ranked)[3] if ranked else None

    def restart(self, point, max_distance, must_be_reachable):
        self.target = in_cells(self.layer.layout, point)
        self.middle = cell_nearest(self.layer.layout, self.target)
        reach = max_distance / self.layer.layout.cell_size + 1e-9
        self.least, self.must_be_reachable = reach * reach, must_be_reachable
        self.turns, self.rows_done, self.has_seen_any = Cell(0, 0, 0), 0, False
        self.cells.clear()

    def advance(self, work):
        tiles, turns, target = self.layer.tiles, cython.address(self.turns), self.target
        layout = self.layer.layout
        while work[0] > 0:
            work[0] -= 2
            y = self.middle.y + outwards(turns.y)
            row = (self.middle.z >> TILE_BITS) + outwards(turns.z)
            column = (self.middle.x >> TILE_BITS) + outwards(turns.x)
            most = self.least * (1 + TIE)
            gap = squared_gap(turns.y, self.middle.y, target.y, 1, 0, 1)
            if turns.y > 2 * tiles.y or gap > most:
                return True
            gap += squared_gap(
                turns.z,
                self.middle.z & ~LAST,
                target.z,
                TILE_SIDE,
                layout.stagger == COLUMNS,
                layout.pitch_z,
            )
            if not 0 <= y < tiles.y or turns.z > 2 * tiles.z or gap > most:
                turns.y, turns.z = turns.y + 1, 0
                continue
            gap += squared_gap(
                turns.x,
                self.middle.x & ~LAST,
                target.x,
                TILE_SIDE,
                layout.stagger == ROWS,
                layout.pitch_x,
            )
            if not 0 <= row < tiles.z or turns.x > 2 * tiles.x or gap > most:
                turns.z, turns.x = turns.z + 1, 0
                continue
            corner = Cell(column * TILE_SIDE, y, row * TILE_SIDE)
            if not 0 <= column < tiles.x or self.scan_tile(corner, work):
                turns.x, self.rows_done = turns.x + 1, 0
        return False

    def scan_tile(self, corner, work):
        """Return False if the work ran out first."""
        if not known_slot(self.layer, tile_index(self.layer.tiles, corner)).tile:
            work[0] -= TILE_WORK
            is_cut_off = self.must_be_reachable and is_all_known(self.reachability)
            if (is_cut_off and self.has_seen_any) or not is_worth_making(self, corner):
                return True
        tile = slot_at(self.layer, corner, work).tile
        while tile and self.rows_done < tile.depth:
            z = self.rows_done
            cells: uint32_t = tile.rows[z + 1].open >> 1
            starts = tile.marks[z].run_starts if is_in_range(self, corner, z) else 0
            while starts:
                first = trailing_zeros(starts)
                starts &= starts - 1
                last = first + trailing_zeros(~cython.cast(uint64_t, cells & ~starts) >> first) - 1
                x = clamp(self.target.x - corner.x, first, last)
                spare: cython.int = self.layer.layout.stagger != SQUARES
                low = max(cython.cast(cython.int, floor(x)) - spare, first)
                for column in range(low, min(cython.cast(cython.int, ceil(x)) + spare, last) + 1):
                    if not self.consider(Cell(corner.x + column, corner.y, corner.z + z), work):
                        return False
            self.rows_done += 1
        work[0] -= TILE_WORK
        return tile != cython.NULL

    def consider(self, cell, work):
        """Return False if the work ran out first."""
        work[0] -= 1
        gap = squared_distance(offset_from(self.layer.layout, cell, self.target), Point(0, 0, 0))
        if gap > self.least * (1 + TIE):
            return True
        self.has_seen_any = True
        verdict = self.reachability.ask(cell, work) if self.must_be_reachable else REACHABLE
        if verdict != REACHABLE:
            return verdict != UNDECIDED
        if gap < self.least * (1 - TIE):
            self.least = gap
            self.cells.clear()
        if self.cells.size() < MAX_TIES:
            self.cells.push_back(cell)
        return True


@cython.final
@cython.cclass
class CellsWithin:
    """Gives the open cells at which a path from outside can first come within reach of a point.

    Those are the rim of the ball and the ends of links, so the time follows the rim and the links.
    """

    def __init__(self, layer: CostLayer):
        self.layer = layer

    def restart(self, point, reach):
        """A point whose height is NaN is measured from above."""
        layout = self.layer.layout
        reach += 1e-6 * layout.cell_size
        self.target, bounds = (
            Target(point, 0, reach, reach, 0, 0),
            grown(Bounds(point, point), reach),
        )
        if isnan(point.y):
            bounds.low.y, bounds.high.y, point.y = -INFINITY, INFINITY, layout.origin[1]
        self.middle = cell_nearest(layout, in_cells(layout, point))
        self.cells = cells_near(layout, bounds)
        low, high = self.cells.low, self.cells.high
        self.next, self.is_done = low, low.x > high.x or low.y > high.y or low.z > high.z

    def holds(self, cell):
        center = center_of(self.layer.layout, cell)
        return gap_to(cython.address(self.target), center) <= self.target.reach

    def find_next(self, cell, work):
        """Return False if it `is_done`, or the work ran out first."""
        layout, low, high = self.layer.layout, self.cells.low, self.cells.high
        while not self.is_done and work[0] > 0:
            cell[0], work[0] = self.next, work[0] - 1
            gap = gap_to(cython.address(self.target), center_of(layout, self.next))
            depth = (self.target.reach - gap) / layout.cell_size
            serves: cython.bint = depth >= 0 and (
                depth <= LONGEST_STEP or self.layer.links is not None
            )
            # A step along X changes the depth by at most a cell, so this passes over no other.
            clear = 0 if serves else max(-depth, depth - LONGEST_STEP)
            if serves:
                slot, x, z = slot_at(self.layer, self.next, work), cell.x & LAST, cell.z & LAST
                if not slot.tile:
                    return False
                serves = is_open_in(slot.tile, x, z)
                serves &= depth <= LONGEST_STEP or slot.links.lines[0][z] >> x & 1 != 0
            self.next.x += cython.cast(cython.int, clamp(clear, 1, high.x - self.next.x + 1))
            if self.next.x > high.x:
                self.next.x, self.next.z = low.x, self.next.z + 1
            if self.next.z > high.z:
                self.next.z, self.next.y = low.z, self.next.y + 1
                self.is_done = self.next.y > high.y
            if serves:
                return True
        return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_in_range(picker: NearestCells, corner: Cell, row: cython.int) -> cython.bint:
    layout, target = picker.layer.layout, picker.target
    gap = squared_gap(0, corner.y, target.y, 1, 0, 1)
    gap += squared_gap(0, corner.z + row, target.z, 1, layout.stagger == COLUMNS, layout.pitch_z)
    gap += squared_gap(0, corner.x, target.x, TILE_SIDE, layout.stagger == ROWS, layout.pitch_x)
    return gap <= picker.least * (1 + TIE)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_worth_making(picker: NearestCells, corner: Cell) -> cython.bint:
    """Whether a tile has any open cell in a row that is near enough."""
    for row in range(min(picker.layer.layout.size.z - corner.z, TILE_SIDE)):
        bits = bits_from(row_bits(picker.layer.filter.cells, corner.y, corner.z + row), corner.x)
        if cython.cast(uint32_t, bits) and is_in_range(picker, corner, row):
            return True
    return False


def try_random_cell(
    grid_filter: GridFilter,
    zone_costs: ZoneCosts,
    rng: cython.pointer[uint64_t],
    cell: cython.pointer[Cell],
) -> cython.bint:
    size = grid_filter.cells.layout.size
    cell.x, cell.y = random_below(rng, size.x), random_below(rng, size.y)
    cell.z = random_below(rng, size.z)
    return is_allowed(grid_filter, zone_costs, cell[0])


def random_cell(grid_filter: GridFilter, zone_costs: ZoneCosts | None, seed: uint64_t):
    """Return a uniformly random allowed cell, or None. Only a nearly closed grid is scanned."""
    size = grid_filter.cells.layout.size
    rng = cython.address(seed)
    cell = cython.declare(Cell)
    for _ in range(RANDOM_TRIES):
        if try_random_cell(grid_filter, zone_costs, rng, cython.address(cell)):
            return cell.x, cell.y, cell.z
    chosen = None
    count: uint64_t = 0
    for row in range(size.y * size.z):
        bits = row_bits(grid_filter.cells, row // size.z, row % size.z)
        for index in range((size.x + 63) // 64):
            word = load_word(bits + 8 * index)
            while word:
                cell = Cell(64 * index + trailing_zeros(word), row // size.z, row % size.z)
                word &= word - 1
                if is_allowed(grid_filter, zone_costs, cell):
                    count += 1
                    if random_below(rng, count) == 0:
                        chosen = (cell.x, cell.y, cell.z)
    return chosen


@cython.cfunc
@cython.nogil
def is_allowed(grid_filter: GridFilter, zone_costs: ZoneCosts | None, cell: Cell) -> cython.bint:
    center = center_of(cython.address(grid_filter.cells.layout), cell)
    return can_stand(grid_filter, cell) and not forbids(zone_costs, center)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def outwards(turn: cython.int) -> cython.int:
    """Count 0, 1, -1, 2, -2 and so on."""
    return (turn + 1) // 2 if turn % 2 else -(turn // 2)


@cython.cfunc
def turn_of(offset: cython.int) -> cython.long:
    return 2 * abs(offset) - (offset > 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def squared_gap(
    turn: cython.int,
    first: cython.int,
    target: cython.double,
    side: cython.int,
    is_staggered: cython.bint,
    pitch: cython.double,
) -> cython.double:
    """Bound the gap along one axis from the target to the strips of this and all later turns.

    Each is `side` cells wide, and the middle one begins at `first`.
    """
    offset = abs(target - first - (side - 1) / 2.0)
    steps = (turn + 1) // 2 * side
    # Beyond the edge, every strip lies on the far side of the middle one.
    gap = max((offset + steps if offset > side / 2.0 else steps - offset) - (side - 1) / 2.0, 0)
    gap = max(gap - is_staggered / 2.0, 0) * pitch
    return gap * gap * (1 - TIE)
