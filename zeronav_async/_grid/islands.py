"""Labels the connected parts of a grid, so that a goal on another part is refused at once."""

import cython
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.zeronav_async._geometry.bits import load_word, trailing_zeros
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks, item_made_at
from cython.cimports.zeronav_async._grid.cells import Cells, cell_of, row_bits
from cython.cimports.zeronav_async._grid.islands import Run, first_run, island_of, run_at


@cython.final
@cython.cclass
class Islands:
    """Union-find over the runs of open cells in each row, built a row at a time.

    The cells must not change until it is complete. After that it no longer reads them.
    """

    def __init__(self, cells: Cells):
        self.cells = cells
        self.size = cells.layout.size
        self.reach = 1 if cells.layout.cut_corners else 0
        item_made_at(self.first_runs, 0, cython.sizeof(uint32_t))

    def __dealloc__(self):
        drop_blocks(self.runs, self.runs.size())
        drop_blocks(self.first_runs, self.first_runs.size())

    def step(self, work: cython.Py_ssize_t) -> int:
        """Returns the work left over once it is complete, else -1."""
        rows: uint32_t = self.size.y * self.size.z
        while work > 0 and self.rows_done < rows:
            work -= add_row(self)
        while work > 0 and self.runs_flattened < self.run_count:
            # A run's parent comes before it, so one pass points every run at its root.
            run = run_at(self, self.runs_flattened)
            run.parent = run_at(self, run.parent).parent
            self.runs_flattened += 1
            work -= 1
        if self.rows_done == rows and self.runs_flattened == self.run_count:
            self.complete = True
            self.cells = None
        return max(work, 0) if self.complete else -1

    def island_at(self, cells: Cells, cell: tuple) -> int:
        """A number that connected cells share, or -1 for a cell that was closed."""
        if not self.complete:
            raise RuntimeError("the islands are not labelled yet")
        return island_of(self, cell_of(cells, cell))


@cython.cfunc
@cython.nogil
def add_row(islands: Islands) -> cython.Py_ssize_t:
    """Returns the work done."""
    row = islands.rows_done
    y: cython.int = row // islands.size.z
    z: cython.int = row % islands.size.z
    islands.run_count = first_run(islands, row)  # In case memory ran out half way through it.
    find_runs(islands, y, z)
    next_row = item_made_at(islands.first_runs, row + 1, cython.sizeof(uint32_t))
    cython.cast(cython.pointer[uint32_t], next_row)[0] = islands.run_count
    joins = 0
    if z > 0:
        joins += join_rows(islands, row, row - 1)
    if y > 0:
        for below in range(max(z - islands.reach, 0), min(z + islands.reach + 1, islands.size.z)):
            joins += join_rows(islands, row, (y - 1) * islands.size.z + below)
    islands.rows_done += 1
    return 2 + islands.size.x // 256 + joins


@cython.cfunc
@cython.nogil
def find_runs(islands: Islands, y: cython.int, z: cython.int) -> cython.int:
    bits = row_bits(islands.cells, y, z)
    carry: uint64_t = 0
    start: cython.int = 0
    for index in range(islands.size.x // 64 + 1):
        word = load_word(bits + 8 * index)
        edges = word ^ (word << 1 | carry)
        carry = word >> 63
        while edges:
            bit = trailing_zeros(edges)
            edges &= edges - 1
            if word >> bit & 1:
                start = 64 * index + bit
            else:
                made = item_made_at(islands.runs, islands.run_count, cython.sizeof(Run))
                cython.cast(cython.pointer[Run], made)[0] = Run(
                    start, 64 * index + bit, islands.run_count
                )
                islands.run_count += 1
    return 0


@cython.cfunc
@cython.nogil
def join_rows(islands: Islands, row: uint32_t, earlier: uint32_t) -> cython.Py_ssize_t:
    """Unite the runs that touch. Returns how many pairs were looked at."""
    ours, our_end = first_run(islands, row), first_run(islands, row + 1)
    theirs, their_end = first_run(islands, earlier), first_run(islands, earlier + 1)
    pairs = 0
    while ours < our_end and theirs < their_end:
        a, b = run_at(islands, ours), run_at(islands, theirs)
        if a.start < b.end + islands.reach and b.start < a.end + islands.reach:
            our_root, their_root = root_of(islands, ours), root_of(islands, theirs)
            run_at(islands, max(our_root, their_root)).parent = min(our_root, their_root)
        if a.end < b.end:
            ours += 1
        else:
            theirs += 1
        pairs += 1
    return pairs + (our_end - ours)


@cython.cfunc
@cython.nogil
def root_of(islands: Islands, index: uint32_t) -> uint32_t:
    run = run_at(islands, index)
    while run.parent != index:
        index = run.parent = run_at(islands, run.parent).parent
        run = run_at(islands, index)
    return index
