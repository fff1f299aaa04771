"""Labels the connected regions of one tile, and lists where each leads out of it.

It is union-find over the runs of joined cells in each row. Of several steps side by side that join
the same two regions only the first is followed, and a diagonal is left out where straight steps
imply it. A step that cannot be taken back joins nothing, and is an exit one way. So one cell leads
to another exactly if a chain of regions and exits does.
"""

import cython
from cython.cimports.libc.stdint import UINT32_MAX, uint32_t
from cython.cimports.zeronav_async._geometry.bits import count_ones, trailing_zeros
from cython.cimports.zeronav_async._grid.cells import Cell
from cython.cimports.zeronav_async._grid.moves import (
    BACKWARDS,
    BOTH_WAYS,
    EAST,
    FIRST_FLAT,
    FORWARDS,
    LENGTHS,
    MOVES,
    OFFSETS,
    STILL,
    bit,
)
from cython.cimports.zeronav_async._grid.sides import cells_with_step
from cython.cimports.zeronav_async._grid.tiles import LAST, NO_EXIT, RegionExit, run_at


@cython.final
@cython.cclass
class RegionFinder:
    def begin(self, window, layout, climbs):
        """Return how many moves there are to `follow`."""
        self.window, self.layout = window, layout
        self.first_move = 0 if climbs else FIRST_FLAT
        self.exits.clear()
        runs = 0
        for z in range(window.depth):
            row = cython.address(window.marks[z])
            row.run_starts = window.open[1][z + 1] >> 1 & ~(self.cells_joined_by(EAST, z) << 1)
            row.first_run = runs
            runs += count_ones(row.run_starts)
        self.parents.resize(runs)
        for run in range(runs):
            self.parents[run] = run
        return (MOVES if climbs else FIRST_FLAT) if runs else 0

    def cells_with(self, move, z):
        """Return the cells of a row that allow a move, unless straight moves imply it."""
        window, to = self.window, OFFSETS[move]
        priced = window.marks[z].priced
        cells: uint32_t = window.priced_moves[move][z] if priced else 0
        if self.layout.cut_corners or LENGTHS[move] == 1:
            ends = window.open[1 + to.y][z + 1 + to.z] >> (1 + to.x)
            ends &= cells_with_step(self.layout, Cell(0, 0, z), to)
            cells |= window.open[1][z + 1] >> 1 & ends & ~priced
        return cells

    def cells_joined_by(self, move, z):
        """Do as `cells_with` does, for the cells to which the move back is allowed too."""
        cells = self.cells_with(move, z)
        if self.window.fenced[z]:
            cells &= ~(self.window.stopped[0][move][z] | self.window.stopped[1][move][z])
        return cells

    def add_ledges(self, move, z):
        """Return the work done."""
        out, back = self.window.stopped[0][move][z], self.window.stopped[1][move][z]
        left: uint32_t = self.cells_with(move, z) & (out ^ back)
        to, work = OFFSETS[move], 1 + 2 * count_ones(left)
        while left:
            x = trailing_zeros(left)
            left &= left - 1
            ways: cython.int = BACKWARDS if out >> x & 1 else FORWARDS
            run = run_at(self.window.marks + z, x)
            self.exits.push_back(RegionExit(x + to.x, to.y, z + to.z, ways, run))
        return work

    def follow(self, index):
        move: cython.int = self.first_move + index
        to, work = OFFSETS[move], 8
        rim: uint32_t = bit(0) if to.x < 0 else bit(LAST) if to.x > 0 else 0
        leaving_before: uint32_t = 0
        for z in range(0 if move == STILL else self.window.depth):
            cells = self.cells_joined_by(move, z)
            plain: uint32_t = ~(self.window.marks[z].priced | self.window.fenced[z])
            work += self.add_ledges(move, z) if self.window.fenced[z] else 0
            leaving: uint32_t = cells & (UINT32_MAX if to.y or not 0 <= z + to.z <= LAST else rim)
            joining: uint32_t = cells & ~leaving if to.z > 0 else 0
            joining &= ~((joining & plain) << 1 & plain)
            exits: uint32_t = leaving & ~(((leaving & plain) << 1 | leaving_before) & plain)
            leaving_before = leaving & plain
            left: uint32_t = joining | exits
            while left:
                x = trailing_zeros(left)
                left &= left - 1
                run = run_at(self.window.marks + z, x)
                if exits >> x & 1:
                    self.exits.push_back(RegionExit(x + to.x, to.y, z + to.z, BOTH_WAYS, run))
                else:
                    self.unite(run, run_at(self.window.marks + z + 1, x + to.x))
                work += 2
        return work

    def unite(self, a, b):
        while self.parents[a] != a:
            self.parents[a] = self.parents[self.parents[a]]
            a = self.parents[a]
        while self.parents[b] != b:
            b = self.parents[b]
        self.parents[max(a, b)] = min(a, b)

    def finish(self):
        self.first_exits.clear()
        for run in range(self.parents.size()):
            # A run's parent comes before it, and so already holds its region.
            if self.parents[run] == run:
                self.parents[run] = self.first_exits.size()
                self.first_exits.push_back(NO_EXIT)
            else:
                self.parents[run] = self.parents[self.parents[run]]
        for index in range(self.exits.size()):
            region = self.parents[self.exits[index].next]
            self.exits[index].next = self.first_exits[region]
            self.first_exits[region] = index
        return 0
