"""A* over every cell: for any connectivity, any number of layers and any costs."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.zeronav_async._geometry.bits import bits_from
from cython.cimports.zeronav_async._grid.astar import Move
from cython.cimports.zeronav_async._grid.best_first import BestFirst, bound_between
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    cell_cost,
    key_of_x,
    key_of_y,
    key_of_z,
    packed,
    row_bits,
)
from cython.cimports.zeronav_async._search.frontier import CLOSED, Node, improves, node_at, reach


@cython.final
@cython.cclass
class AStar(BestFirst):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        climb = 1 if self.layout.size.y > 1 else 0
        for y in range(-climb, climb + 1):
            for z in range(-1, 2):
                for x in range(-1, 2):
                    self.add_move(Cell(x, y, z))

    def add_move(self, offset: Cell) -> cython.int:
        axes = abs(offset.x) + abs(offset.y) + abs(offset.z)
        if axes == 0 or (axes > 1 and not self.layout.diagonals):
            return 0
        needs = bit_of(offset)
        if not self.layout.cut_corners:
            for corner in range(8):
                x, y, z = corner & 1, corner >> 1 & 1, corner >> 2
                needs |= bit_of(Cell(offset.x * x, offset.y * y, offset.z * z))
        self.moves[self.move_count] = Move(offset, needs, sqrt(axes) * self.layout.cell_size)
        self.move_count += 1
        return 0

    def expand(self, cell: Cell, code: uint32_t, node: cython.pointer[Node]) -> cython.int:
        layout = self.layout
        around = self.open_around(cell)
        own_cost = cell_cost(self.cells, cell)
        keys = cython.declare(Cell[3])
        for side in range(3):
            keys[side].x = key_of_x(layout, cell.x + side - 1)
            keys[side].y = key_of_y(layout, cell.y + side - 1)
            keys[side].z = key_of_z(layout, cell.z + side - 1)
        for index in range(self.move_count):
            move = cython.address(self.moves[index])
            if around & move.needs != move.needs:
                continue
            offset = move.offset
            key: uint32_t = keys[offset.x + 1].x
            key += keys[offset.y + 1].y
            key += keys[offset.z + 1].z
            neighbour = node_at(self.frontier, key)
            if neighbour.mark & CLOSED:
                continue
            there = Cell(cell.x + offset.x, cell.y + offset.y, cell.z + offset.z)
            cost = node.cost + move.length * 0.5 * (own_cost + cell_cost(self.cells, there))
            if improves(neighbour, cost):
                remaining = bound_between(self, there, self.goal)
                reach(self.frontier, neighbour, key, packed(layout, there), code, cost, remaining)
        self.work -= self.move_count
        return 0

    def open_around(self, cell: Cell) -> uint32_t:
        around: uint32_t = 0
        climb = 1 if self.layout.size.y > 1 else 0
        for y in range(-climb, climb + 1):
            for z in range(-1, 2):
                three = bits_from(row_bits(self.cells, cell.y + y, cell.z + z), cell.x - 1) & 7
                around |= three << (9 * (y + 1) + 3 * (z + 1))
        return around


@cython.cfunc
@cython.nogil
def bit_of(offset: Cell) -> uint32_t:
    return 1 << (9 * (offset.y + 1) + 3 * (offset.z + 1) + offset.x + 1)
