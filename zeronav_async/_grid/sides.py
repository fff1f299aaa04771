"""Reads and writes single sides of a grid's cells. `sides.pxd` says how they are kept."""

import cython
import numpy as np
from cython.cimports.libc.stdint import uint8_t, uint32_t
from cython.cimports.libc.stdlib import abs
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._grid.cells import Cell, Cells, cell_of, line_index, make_plane
from cython.cimports.zeronav_async._grid.moves import MOVES, OFFSETS
from cython.cimports.zeronav_async._grid.sides import (
    AXES,
    Side,
    cells_with_step,
    side_crossed,
    side_row,
    stopped_from,
)


def share_a_side(cells: Cells, a: tuple, b: tuple) -> bool:
    first, second = cell_of(cells, a), cell_of(cells, b)
    to = Cell(second.x - first.x, second.y - first.y, second.z - first.z)
    if cells.layout.stagger and abs(to.x) == abs(to.z) == 1:
        return bool(cells_with_step(cython.address(cells.layout), first, to) & 1)
    return abs(to.x) + abs(to.y) + abs(to.z) == 1


def is_stopped(cells: Cells, a: tuple, b: tuple) -> bool:
    """Whether the side that two cells share stops the step from the first."""
    return cells.sides is not None and bool(stopped_from(cells, side_between(cells, a, b)) & 1)


def stopped_steps(cells: Cells):
    """Return the `(N, 2, 3)` cells from and to which a side stops a step."""
    layout, steps = cython.address(cells.layout), []
    for line in range(0 if cells.sides is None else layout.size.y * layout.size.z):
        y: cython.int = line // layout.size.z
        z: cython.int = line % layout.size.z
        for move in range(MOVES):
            to = OFFSETS[move]
            axes: cython.int = abs(to.x) + abs(to.y) + abs(to.z)
            if not (0 < axes < 3 and not to.y if layout.stagger else axes == 1):
                continue
            for x in range(0, layout.size.x, 32):
                first = Cell(x, y, z)
                left: uint32_t = stopped_from(cells, side_crossed(layout, first, to))
                left &= cells_with_step(layout, first, to)
                while left:
                    a = x + trailing_zeros(left)
                    steps.append((a, y, z, a + to.x, y + to.y, z + to.z))
                    left &= left - 1
    return np.array(steps, np.int32).reshape(-1, 2, 3)


@cython.cfunc
def side_between(cells: Cells, a: tuple, b: tuple) -> Side:
    first, second = cell_of(cells, a), cell_of(cells, b)
    to = Cell(second.x - first.x, second.y - first.y, second.z - first.z)
    return side_crossed(cython.address(cells.layout), first, to)


def write_side(cells: Cells, a: tuple, b: tuple, stops: cython.bint, both_ways: cython.bint):
    """Return whether that has changed anything."""
    side = side_between(cells, a, b)
    if cells.sides is None and not stops:
        return False
    if cells.sides is None:
        cells.sides = make_plane(cells.layout.lines, bytes(2 * AXES * cells.rows.line_bytes))
    cell, layout = side.owner, cython.address(cells.layout)
    line = cells.sides.writable_line(line_index(layout, cell.y, cell.z)) + (cell.x >> 3)
    own = line + side_row(cells, side.axis, side.is_backward)
    back = line + side_row(cells, side.axis, not side.is_backward)
    mask: uint8_t = 1 << (cell.x & 7)
    before: cython.int = (own[0] & mask != 0) + (back[0] & mask != 0)
    own[0] = own[0] | mask if stops else own[0] & ~mask
    if both_ways:
        back[0] = back[0] | mask if stops else back[0] & ~mask
    after: cython.int = (own[0] & mask != 0) + (back[0] & mask != 0)
    cells.closed_sides += (after == 2) - (before == 2)
    cells.one_way_sides += (after == 1) - (before == 1)
    return after != before
