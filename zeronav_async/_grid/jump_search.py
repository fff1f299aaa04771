"""Jump point search, for one layer of even ground (Harabor and Grastien, 2011 and 2014).

Of all equally short ways it follows only those that sweep first and scan last. A scan runs along a
row or column, 55 cells to a machine word, and stops only where a wall beside it opens a new way.
A sweep moves diagonally, or along Z where there are no diagonals, and scans from every cell.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.zeronav_async._geometry.bits import (
    bits_from,
    bits_up_to,
    leading_zeros,
    trailing_zeros,
)
from cython.cimports.zeronav_async._grid.cell_search import CellSearch, bound_between
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    column_bits,
    is_open,
    key_of_cell,
    packed,
    row_bits,
    unpacked,
)
from cython.cimports.zeronav_async._grid.jump_search import (
    QUEUE_WORK,
    SCAN_CELLS,
    SWEEP_WORK,
    Lines,
)
from cython.cimports.zeronav_async._search.best_first import offer
from cython.cimports.zeronav_async._search.frontier import CLOSED, improves, node_at


@cython.final
@cython.cclass
class JumpSearch(CellSearch):
    def expand(self, code, node):
        cell = unpacked(self.layout, code)
        self.origin, self.origin_code, self.origin_cost = cell, code, node.cost
        # A sweep that leads away from the goal waits its turn, or open ground is swept to its edge.
        remaining = bound_between(self, cell, self.goal)
        self.sweep_limit = remaining + remaining / 4 + 2 * self.step_bounds[0]
        parent = unpacked(self.layout, node.parent)
        across, along = cell.x - parent.x, cell.z - parent.z
        if node.parent == code:
            return self.leave_start()
        if not self.layout.diagonals:
            return self.go_on_without_diagonals(sign(across), sign(along))
        dx = sign(across) if abs(across) >= abs(along) else 0
        dz = sign(along) if abs(along) >= abs(across) else 0
        if dx and dz:
            return self.go_on_diagonally(dx, dz)
        return self.go_on_straight(dx, dz)

    def steps_between(self, code, parent):
        a, b = unpacked(self.layout, code), unpacked(self.layout, parent)
        across, along = abs(a.x - b.x), abs(a.z - b.z)
        return max(across, along) if self.layout.diagonals else across + along

    def step_towards(self, code, parent):
        cell, origin = unpacked(self.layout, code), unpacked(self.layout, parent)
        across, along = origin.x - cell.x, origin.z - cell.z
        # A jump sweeps first and scans last, so going back the straight part comes first.
        if across and not self.layout.diagonals:
            along = 0
        cell.x += sign(across) if abs(across) >= abs(along) else 0
        cell.z += sign(along) if abs(along) >= abs(across) else 0
        return packed(self.layout, cell)

    def leave_start(self) -> cython.int:
        for side in range(-1, 2, 2):
            self.scan(self.origin, side, 0)
            if self.layout.diagonals:
                self.scan(self.origin, 0, side)
                self.sweep(side, -1)
                self.sweep(side, 1)
            else:
                self.sweep(0, side)
        return 0

    def go_on_without_diagonals(self, dx: cython.int, dz: cython.int) -> cython.int:
        if dx:
            self.scan(self.origin, dx, 0)
            for side in range(-1, 2, 2):
                if not self.open_at(self.origin, -dx, side):
                    self.sweep(0, side)
        else:
            self.scan(self.origin, -1, 0)
            self.scan(self.origin, 1, 0)
            self.sweep(0, dz)
        return 0

    def go_on_diagonally(self, dx: cython.int, dz: cython.int) -> cython.int:
        self.scan(self.origin, dx, 0)
        self.scan(self.origin, 0, dz)
        self.sweep(dx, dz)
        if self.layout.cut_corners:
            if not self.open_at(self.origin, -dx, 0):
                self.sweep(-dx, dz)
            if not self.open_at(self.origin, 0, -dz):
                self.sweep(dx, -dz)
        return 0

    def go_on_straight(self, dx: cython.int, dz: cython.int) -> cython.int:
        self.scan(self.origin, dx, dz)
        for side in range(-1, 2, 2):
            side_x, side_z = side * dz, side * dx
            if self.layout.cut_corners:
                if not self.open_at(self.origin, side_x, side_z):
                    self.sweep(dx + side_x, dz + side_z)
            elif not self.open_at(self.origin, side_x - dx, side_z - dz):
                self.scan(self.origin, side_x, side_z)
                self.sweep(dx + side_x, dz + side_z)
        return 0

    def sweep(self, dx: cython.int, dz: cython.int) -> cython.int:
        cell = self.origin
        last_work = self.work - SWEEP_WORK
        while self.can_move(cell, dx, dz):
            cell.x += dx
            cell.z += dz
            self.work -= 1
            estimate = bound_between(self, self.origin, cell) + bound_between(self, cell, self.goal)
            if (
                estimate > self.sweep_limit
                or self.work < last_work
                or (cell.x == self.goal.x and cell.z == self.goal.z)
                or (self.layout.cut_corners and self.passes_corner(cell, dx, dz))
            ):
                return self.queue(cell)
            if dx:
                self.scan(cell, dx, 0)
                self.scan(cell, 0, dz)
            else:
                self.scan(cell, -1, 0)
                self.scan(cell, 1, 0)
        return 0

    def scan(self, cell: Cell, dx: cython.int, dz: cython.int) -> cython.int:
        """Queue the goal or the first jump point in a straight line, if one comes before a wall."""
        if dx:
            lines = Lines(
                row_bits(self.cells, 0, cell.z),
                row_bits(self.cells, 0, cell.z - 1),
                row_bits(self.cells, 0, cell.z + 1),
            )
            start, goal = cell.x, self.goal.x if cell.z == self.goal.z else cell.x
        else:
            lines = Lines(
                column_bits(self.cells, cell.x),
                column_bits(self.cells, cell.x - 1),
                column_bits(self.cells, cell.x + 1),
            )
            start, goal = cell.z, self.goal.z if cell.x == self.goal.x else cell.z
        early = 1 if self.layout.cut_corners else 0
        ahead = dx + dz
        stop = scan_up(lines, start, early) if ahead > 0 else scan_down(lines, start, early)
        distance = abs(stop)
        self.work -= 1 + (distance >> 8)
        if 0 < (goal - start) * ahead < distance:
            distance = abs(goal - start)
        elif stop < 0:
            return 0
        return self.queue(Cell(cell.x + dx * distance, 0, cell.z + dz * distance))

    def queue(self, cell: Cell) -> cython.int:
        key = key_of_cell(self.layout, cell)
        node = node_at(self.frontier, key)
        cost = self.origin_cost + bound_between(self, self.origin, cell)
        self.work -= QUEUE_WORK
        if not node.mark & CLOSED and improves(node, cost):
            code, remaining = packed(self.layout, cell), bound_between(self, cell, self.goal)
            offer(self, node, key, code, self.origin_code, cost, remaining)
        return 0

    def open_at(self, cell: Cell, dx: cython.int, dz: cython.int) -> cython.bint:
        return is_open(self.cells, Cell(cell.x + dx, 0, cell.z + dz))

    def can_move(self, cell: Cell, dx: cython.int, dz: cython.int) -> cython.bint:
        return self.open_at(cell, dx, dz) and (
            self.layout.cut_corners or (self.open_at(cell, dx, 0) and self.open_at(cell, 0, dz))
        )

    def passes_corner(self, cell: Cell, dx: cython.int, dz: cython.int) -> cython.bint:
        return (not self.open_at(cell, -dx, 0) and self.open_at(cell, -dx, dz)) or (
            not self.open_at(cell, 0, -dz) and self.open_at(cell, dx, -dz)
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scan_up(lines: Lines, start: cython.int, early: cython.int) -> cython.int:
    """The distance to the first jump point, or minus that to a wall which comes first.

    A jump point lies beside the first open cell after a wall, or one `early` if corners are cut.
    """
    position = start
    while True:
        own = bits_from(lines.own, position)
        left, right = bits_from(lines.left, position), bits_from(lines.right, position)
        stops: uint64_t = ((left & ~(left << 1)) | (right & ~(right << 1))) >> early | ~own
        stops = stops >> 1 << (64 - SCAN_CELLS)
        if stops:
            offset = trailing_zeros(stops) - (63 - SCAN_CELLS)
            distance = position + offset - start
            return distance if own >> offset & 1 else -distance
        position += SCAN_CELLS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scan_down(lines: Lines, start: cython.int, early: cython.int) -> cython.int:
    """The mirror image of `scan_up`."""
    position = start
    while True:
        own = bits_up_to(lines.own, position)
        left, right = bits_up_to(lines.left, position), bits_up_to(lines.right, position)
        stops: uint64_t = ((left & ~(left >> 1)) | (right & ~(right >> 1))) << early | ~own
        stops = stops << 1 >> (64 - SCAN_CELLS)
        if stops:
            offset = leading_zeros(stops) - (63 - SCAN_CELLS)
            distance = start - position + offset
            return distance if own << offset >> 63 else -distance
        position -= SCAN_CELLS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def sign(value: cython.int) -> cython.int:
    return (value > 0) - (value < 0)
