"""A grid's cells as one profile finds them: where its body fits, and what materials cost it.

The body is a list of rows of cells, each tested against the grid's bits a word at a time. No
clearance is stored, so an edit outdates nothing here. A footprint of several cells is named by its
middle one, or the first of its middle four, and pays for the dearest ground under it.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import uint8_t, uint64_t
from cython.cimports.zeronav_async._geometry.bits import bits_from, trailing_zeros
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._grid.body import CELLS, Body, list_body
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    Cells,
    cell_of,
    moved,
    row_bits,
)
from cython.cimports.zeronav_async._grid.grid_filter import (
    can_stand,
    has_one_cost,
    has_sides,
    own_cost,
)
from cython.cimports.zeronav_async._grid.sides import (
    AXES,
    Side,
    cells_of_parity,
    closed_from,
    side_crossed,
    stopped_from,
)

WORD_CELLS = cython.declare(cython.int, 57)  # One read of a row gives this many.


@cython.final
@cython.no_gc
@cython.cclass
class GridFilter:
    """While it lives it counts among the cells' `readers`, so edits go to a fork of them."""

    def __cinit__(
        self, cells: Cells, multipliers: dict, radius: cython.double, footprint: cython.int
    ):
        self.source, self.cells = cells, cells if footprint % 2 else cells.at_corners()
        cells.readers += 1
        self.lowest_cost, self.highest_cost = cells.lowest_cost, cells.highest_cost
        if multipliers:
            refill(self.multipliers, 256, 1.0)
            highest = 1.0
            for material, multiplier in multipliers.items():
                self.multipliers[cython.cast(uint8_t, material)] = multiplier
                if multiplier != INFINITY:
                    highest = max(highest, multiplier)
            self.highest_cost *= highest
            self.lowest_cost *= min(1.0, min(multipliers.values()))
        self.low, self.high = -((footprint - 1) // 2), footprint // 2
        if radius > 0.5 * cells.layout.cell_size or footprint > 1:
            shape_body(self, radius / cells.layout.cell_size)
        self.forbids = INFINITY in multipliers.values()
        self.is_selective = self.forbids or not self.body.empty()
        self.fit_work = self.body.size() // 2 + footprint * footprint // 4

    def __dealloc__(self):
        if self.source is not None:
            self.source.readers -= 1

    @property
    def is_even(self) -> bool:
        """Whether every open cell is as good as any other."""
        return has_one_cost(self) and not self.is_selective

    @property
    def fit(self) -> tuple:
        """The footprint, and how many cells the body overlaps, or 0 if it fits in one."""
        cells = sum([part.last - part.first + 1 for part in self.body if part.axis == CELLS])
        return self.high - self.low + 1, cells

    def admits(self, cell: tuple) -> bool:
        """Whether the walker may stand there, zones apart."""
        return can_stand(self, cell_of(self.cells, cell))

    def fits(self, cell):
        return self.fitting_from(cell, 1, True)

    def meets_walls(self, low, high):
        """Whether a wall is near enough to a box of cells that the body might not fit somewhere."""
        if self.body.empty():
            return False
        if self.cells.closed_sides:
            return True
        size, reach = self.cells.layout.size, self.extent
        for y in range(max(low.y - reach, 0), min(high.y + reach + 1, size.y)):
            for z in range(max(low.z - reach, 0), min(high.z + reach + 1, size.z)):
                for word in range((high.x - low.x + 2 * reach) // WORD_CELLS + 1):
                    if walls_from(self.cells, Cell(low.x - reach + word * WORD_CELLS, y, z)):
                        return True
        return False

    def meets_sides(self, low, high):
        """Whether a side may stop some step of the footprint within a box of cells."""
        words: cython.int = (high.x + self.high - low.x - self.low) // WORD_CELLS + 1
        for y in range(low.y, high.y + 1 if has_sides(self) else low.y):
            for z in range(low.z + self.low, high.z + self.high + 1):
                for index in range(2 * AXES * words):
                    first = Cell(low.x + self.low + index // (2 * AXES) * WORD_CELLS, y, z)
                    if stopped_from(self.cells, Side(first, index // 2 % AXES, index % 2)):
                        return True
        return False

    def stopped_by_sides(self, first, to):
        """Return a bit for each of 34 cells along X from which a side stops a step.

        A diagonal among squares is stopped by every side within the box that it spans.
        """
        if self.cells.layout.stagger:
            return stopped_under(self, first, to) if to.x or to.z else 0
        stopped: uint64_t = 0
        for corner in range(7):
            x, y, z = corner & 1, corner >> 1 & 1, corner >> 2
            if (x and not to.x) or (y and not to.y) or (z and not to.z):
                continue
            cell = moved(first, Cell(x * to.x, y * to.y, z * to.z))
            stopped |= stopped_under(self, cell, Cell(to.x, 0, 0)) if to.x and not x else 0
            stopped |= stopped_under(self, cell, Cell(0, to.y, 0)) if to.y and not y else 0
            stopped |= stopped_under(self, cell, Cell(0, 0, to.z)) if to.z and not z else 0
        return stopped

    def dearest_under(self, cell):
        size, dearest = self.cells.layout.size, 0.0
        for z in range(max(cell.z + self.low, 0), min(cell.z + self.high + 1, size.z)):
            for x in range(max(cell.x + self.low, 0), min(cell.x + self.high + 1, size.x)):
                dearest = max(dearest, own_cost(self, Cell(x, cell.y, z)))
        return dearest

    def fitting_from(self, first, count, meets_walls):
        """Return a bit for each of up to 34 cells along X. The first may be one off the grid."""
        layout = cython.address(self.cells.layout)
        fitting: uint64_t = bits_from(row_bits(self.cells, first.y, first.z), first.x) & low_bits(
            count
        )
        if self.high:  # A radius may jut over the rim, but a footprint may not.
            fitting &= low_bits(layout.size.x - self.high - first.x) & ~low_bits(
                -self.low - first.x
            )
            fitting *= -self.low <= first.z < layout.size.z - self.high
        for index in range(self.body.size() if fitting and meets_walls else 0):
            part = self.body[index]
            cell = moved(first, Cell(part.first, part.y, part.z))
            if not (0 <= cell.y < layout.size.y and 0 <= cell.z < layout.size.z):
                continue
            own = cells_of_parity(layout, first, part.parity) if layout.stagger else fitting
            while cell.x <= first.x + part.last:
                if part.axis == CELLS:
                    walls = walls_from(self.cells, cell)
                else:
                    walls = closed_from(self.cells, cell, part.axis)
                shifts = min(first.x + part.last + 1 - cell.x, WORD_CELLS + 1 - count)
                fitting &= ~(smeared(walls, shifts) & own)
                cell.x += shifts
        if self.forbids and fitting:
            fitting &= ~forbidden_under(self, first, fitting)
        return fitting


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def forbidden_under(grid_filter: GridFilter, first: Cell, places: uint64_t) -> uint64_t:
    """Say at which of some places along X the footprint covers a forbidden cell. All have room."""
    width: cython.int = grid_filter.high - grid_filter.low + 1
    columns: uint64_t = smeared(places << (width - 1), width)
    forbidden: uint64_t = 0
    while columns:
        x: cython.int = trailing_zeros(columns)
        for z in range(grid_filter.low, grid_filter.high + 1):
            if own_cost(grid_filter, moved(first, Cell(grid_filter.low + x, 0, z))) == INFINITY:
                forbidden |= columns & -columns
        columns &= columns - 1
    return smeared(forbidden, width)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def stopped_under(grid_filter: GridFilter, first: Cell, to: Cell) -> uint64_t:
    """Do as `stopped_by_sides` does, for a step across one side by each cell of the footprint."""
    side = side_crossed(cython.address(grid_filter.cells.layout), first, to)
    side.owner = moved(side.owner, Cell(grid_filter.low, 0, grid_filter.low))
    width: cython.int = grid_filter.high - grid_filter.low + 1
    stopped: uint64_t = 0
    for _ in range(width):
        stopped |= stopped_from(grid_filter.cells, side)
        side.owner.z += 1
    return smeared(stopped, width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def low_bits(count: cython.int) -> uint64_t:
    return (cython.cast(uint64_t, 1) << min(max(count, 0), WORD_CELLS)) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def walls_from(cells: Cells, first: Cell) -> uint64_t:
    """Return a bit for each closed cell along X. What lies off the grid is no wall."""
    on_grid = low_bits(cells.layout.size.x - first.x) & ~low_bits(-first.x)
    return ~bits_from(row_bits(cells, first.y, first.z), first.x) & on_grid if on_grid else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def smeared(bits: uint64_t, count: cython.int) -> uint64_t:
    """Set each bit if any of the `count` from it upwards is set."""
    done = 1
    while done < count:
        bits |= bits >> min(done, count - done)
        done *= 2
    return bits


@cython.cfunc
def shape_body(grid_filter: GridFilter, radius: cython.double) -> cython.int:
    """`radius` is in cells. Sides are listed only if any is closed, as an edit ends a filter."""
    layout = cython.address(grid_filter.cells.layout)
    body = Body(radius, grid_filter.low, grid_filter.high)
    reach = (radius + 0.6) / min(layout.pitch_x, layout.pitch_z) + 0.5
    grid_filter.extent = max(cython.cast(cython.int, reach), body.high)
    for parity in range(2 if layout.stagger else 1):
        for axis in range(CELLS, AXES if grid_filter.cells.closed_sides else 0):
            list_body(layout, body, grid_filter.extent, axis, parity, grid_filter.body)
    return 0
