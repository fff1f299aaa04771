"""Marks the seams between cells of different cost or material, and lists the cheap ground."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcmp
from cython.cimports.zeronav_async._geometry.bits import bits_from
from cython.cimports.zeronav_async._geometry.containers import copy_into
from cython.cimports.zeronav_async._grid.cells import Cell, cell_cost, make_bit_plane
from cython.cimports.zeronav_async._grid.footing import Footing, ground_cost
from cython.cimports.zeronav_async._grid.plane import Plane, is_blank, line_of
from cython.cimports.zeronav_async._grid.seams import Area, Seams, Stretch, seam_bits

MAX_CHEAP_AREAS = cython.declare(cython.size_t, 12)
AREA_GAP = cython.declare(cython.int, 8)  # Cheap cells this near to an area become part of it.
STRETCH_CELLS = cython.declare(cython.int, 32)


@cython.final
@cython.cclass
class GroundSeams(Seams):
    def __init__(self, footing: Footing, older: Seams | None):
        """Rows that no edit has touched come from `older`: complete, and of the same prices."""
        self.layout = footing.cells.layout
        self.revision = footing.cells.revision
        copy_into(self.multipliers, footing.multipliers)
        size = self.layout.size
        self.z = size.z if footing.is_even else 0
        if older is None or footing.is_even:
            self.rows = make_bit_plane(size.z + 2, size.x)
            self.columns = make_bit_plane(size.x + 2, size.z)
        else:
            self.older = cython.cast(GroundSeams, older, typecheck=True)
            self.rows, self.columns = older.rows.fork(), older.columns.fork()

    @property
    def is_complete(self) -> bool:
        return self.z == self.layout.size.z

    def share_prices_with(self, footing: Footing) -> bool:
        return self.multipliers == footing.multipliers

    def are_for(self, footing: Footing) -> bool:
        return self.revision == footing.cells.revision and self.multipliers == footing.multipliers

    def step(
        self,
        footing: Footing,
        row_revisions: cython.const[cython.Py_ssize_t][::1],
        work: cython.Py_ssize_t,
    ) -> int:
        """Returns the work left over once they are complete, else -1.

        Any footing that they are for will do. Holding one would have every edit fork the cells.
        """
        self.work = work
        size = self.layout.size
        while self.z < size.z and self.work > 0:
            self.work -= 1
            above, below = max(self.z - 1, 0), min(self.z + 1, size.z - 1)
            if self.x == 0 and self.older is not None:
                edited = max(row_revisions[above], row_revisions[self.z], row_revisions[below])
                if edited <= min(self.revision, self.older.revision):
                    copy_cheap_runs(self)
                    self.x = size.x
            elif self.x == 0 and all_usual(footing, above, self.z, below):
                self.x = size.x
            if self.x < size.x:
                stop = min(self.x + STRETCH_CELLS, size.x)
                compare_stretch(self, footing, Stretch(self.x, stop), above, below)
                self.x = stop
            if self.x == size.x:
                end_row(self)
        if self.z < size.z:
            return -1
        self.older = None
        return max(self.work, 0)


@cython.cfunc
@cython.exceptval(check=False)
def all_usual(footing: Footing, above: cython.int, z: cython.int, below: cython.int) -> cython.bint:
    return is_usual(footing, above) and is_usual(footing, z) and is_usual(footing, below)


@cython.cfunc
@cython.exceptval(check=False)
def is_usual(footing: Footing, z: cython.int) -> cython.bint:
    return is_blank(footing.cells.costs, z + 1) and (
        footing.multipliers.empty() or is_blank(footing.cells.materials, z + 1)
    )


@cython.cfunc
def compare_stretch(
    seams: GroundSeams, footing: Footing, stretch: Stretch, above: cython.int, below: cython.int
) -> cython.int:
    cells, z = footing.cells, seams.z
    wide = Stretch(max(stretch.start - 1, 0), min(stretch.stop + 1, seams.layout.size.x))
    seams.work -= 8
    if (
        bits_from(seam_bits(seams.rows, z), stretch.start) << (64 - STRETCH_CELLS)
        or not is_all_alike(cells.costs, above, z, below, wide, cython.sizeof(cython.double))
        or not (
            footing.multipliers.empty() or is_all_alike(cells.materials, above, z, below, wide, 1)
        )
    ):
        for x in range(stretch.start, stretch.stop):
            compare_cell(seams, footing, x)
    elif ground_cost(footing, Cell(stretch.start, 0, z)) < cells.usual_cost:
        note_cheap(seams, stretch)
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def is_all_alike(
    plane: Plane | None,
    above: cython.int,
    z: cython.int,
    below: cython.int,
    stretch: Stretch,
    cell_bytes: cython.size_t,
) -> cython.bint:
    if plane is None:
        return True
    first, count = stretch.start * cell_bytes, (stretch.stop - stretch.start) * cell_bytes
    own = line_of(plane, z + 1) + first
    return not (
        memcmp(own, own + cell_bytes, count - cell_bytes)
        or memcmp(own, line_of(plane, above + 1) + first, count)
        or memcmp(own, line_of(plane, below + 1) + first, count)
    )


@cython.cfunc
def compare_cell(seams: GroundSeams, footing: Footing, x: cython.int) -> cython.int:
    z, size = seams.z, seams.layout.size
    seams.work -= 3
    if cell_cost(footing.cells, Cell(x, 0, z)) == INFINITY:
        return seams.mark(x, z, False)
    cost = ground_cost(footing, Cell(x, 0, z))
    if cost < footing.cells.usual_cost:
        note_cheap(seams, Stretch(x, x + 1))
    for other_z in range(max(z - 1, 0), min(z + 2, size.z)):
        for other_x in range(max(x - 1, 0), min(x + 2, size.x)):
            other = Cell(other_x, 0, other_z)
            if ground_cost(footing, other) != cost and cell_cost(footing.cells, other) != INFINITY:
                return seams.mark(x, z, True)
    return seams.mark(x, z, False)


@cython.cfunc
def note_cheap(seams: GroundSeams, stretch: Stretch) -> cython.int:
    """Have one of the row's runs hold both ends of every step from these cells."""
    count = seams.cheap_runs.size()
    if count > seams.row_run:
        last = cython.address(seams.cheap_runs[count - 1])
        if stretch.start - 1 - last.high_x <= AREA_GAP or count - seams.row_run == MAX_CHEAP_AREAS:
            last.high_x = stretch.stop
            return 0
    seams.cheap_runs.push_back(Area(stretch.start - 1, seams.z - 1, stretch.stop, seams.z + 1))
    return 0


@cython.cfunc
def copy_cheap_runs(seams: GroundSeams) -> cython.int:
    while seams.older_run < seams.older.cheap_runs.size():
        run = seams.older.cheap_runs[seams.older_run]
        if run.low_z >= seams.z:
            break
        if run.low_z == seams.z - 1:
            seams.cheap_runs.push_back(run)
        seams.older_run += 1
    return 0


@cython.cfunc
def end_row(seams: GroundSeams) -> cython.int:
    while seams.row_run < seams.cheap_runs.size():
        join_area(seams, seams.cheap_runs[seams.row_run])
        seams.row_run += 1
    seams.x, seams.z = 0, seams.z + 1
    return 0


@cython.cfunc
def join_area(seams: GroundSeams, run: Area) -> cython.int:
    seams.work -= 4
    for index in range(seams.cheap_ground.size()):
        area = cython.address(seams.cheap_ground[index])
        gap = max(area.low_x - run.high_x, run.low_x - area.high_x, run.low_z - area.high_z)
        if gap <= AREA_GAP or index + 1 == MAX_CHEAP_AREAS:
            area.low_x, area.high_x = min(area.low_x, run.low_x), max(area.high_x, run.high_x)
            area.high_z = run.high_z
            return 0
    seams.cheap_ground.push_back(run)
    return 0
