"""Marks the cells of a flat grid at which jumps must stop.

A seam is a cell that a link leaves from, or one whose three by three block holds steps of different
price. Marks do not depend on walls, and once they are complete they never change.
"""

import cython
from cython.cimports.libc.math import INFINITY, ceil, fabs, floor
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcmp
from cython.cimports.zeronav_async._geometry.bits import bit_at, bits_from
from cython.cimports.zeronav_async._geometry.containers import copy_into
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    Shape,
    grown,
    span_inside,
)
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    Layout,
    cell_cost,
    center_of,
    flip_cell,
    in_cells,
    make_bit_plane,
    nearest_index,
    unpacked,
)
from cython.cimports.zeronav_async._grid.footing import Footing, ground_cost
from cython.cimports.zeronav_async._grid.lures import Area, walk_between
from cython.cimports.zeronav_async._grid.plane import Plane, is_blank, line_of
from cython.cimports.zeronav_async._grid.seams import (
    BAND_BITS,
    Run,
    column_band,
    row_band,
    seam_bits,
)
from cython.cimports.zeronav_async._search.hops import Hops, hop_at
from cython.cimports.zeronav_async._world.pricer import Pricer

MAX_CHEAP_AREAS = cython.declare(cython.size_t, 12)
AREA_GAP = cython.declare(cython.int, 8)  # Cheap cells this near to an area become part of it.
STRETCH = cython.declare(cython.int, 32)
ROUNDING = cython.declare(cython.double, 1e-13)
ROW_WORK = cython.declare(cython.int, 6)
COPY_WORK = cython.declare(cython.int, 400)  # The copy may be new to the process, and fault.


@cython.final
@cython.cclass
class Zones:
    """Those that one search can meet. Far enough out of scale, rounding hides their edges."""

    def __init__(self, footing: Footing, pricer: Pricer | None):
        self.pricer, self.are_in_scale = pricer, True
        if pricer is None:
            return
        layout = cython.address(footing.cells.layout)
        last = Cell(layout.size.x - 1, 0, layout.size.z - 1)
        bounds = Bounds(center_of(layout, Cell(0, 0, 0)), center_of(layout, last))
        wide = grown(bounds, layout.cell_size)
        wide.low.y = wide.high.y = bounds.low.y
        pricer.gather(wide, self.effects)
        for index in range(self.effects.size()):
            self.are_in_scale &= doubt(layout, self.effects[index].shape) < layout.cell_size / 100

    def __len__(self) -> int:
        return self.effects.size()


@cython.cclass
class Seams:
    pass


@cython.final
@cython.cclass
class GroundSeams(Seams):
    """Where cells differ in cost or material."""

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
    ) -> bool:
        """Returns whether they are complete. Any footing that they are for will do."""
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
                stop = min(self.x + STRETCH, size.x)
                compare_stretch(self, footing, Run(self.x, stop), above, below)
                self.x = stop
            if self.x == size.x:
                end_row(self)
        if self.z == size.z:
            self.older = None
        return self.z == size.z


@cython.final
@cython.cclass
class WorldSeams(Seams):
    """Those of the ground, which must be complete, and those of zones and links."""

    def __init__(self, ground: GroundSeams, zones: Zones, hops: Hops | None):
        self.ground, self.hops = ground, hops
        self.layout = ground.layout
        copy_into(self.cheap_ground, ground.cheap_ground)
        self.rows, self.columns = ground.rows.fork(), ground.columns.fork()
        for index in range(zones.effects.size()):
            self.shapes.push_back(zones.effects[index].shape[0])
        self.words = (self.shapes.size() + 63) // 64
        size = self.layout.size
        self.bands.resize(((size.x >> BAND_BITS) + (size.z >> BAND_BITS) + 2) * self.words)

    def are_for(self, ground: GroundSeams, zones: Zones, hops: Hops | None) -> bool:
        if ground is not self.ground or hops is not self.hops:
            return False
        if zones.effects.size() != self.shapes.size():
            return False
        for index in range(self.shapes.size()):
            if not are_alike(cython.address(self.shapes[index]), zones.effects[index].shape):
                return False
        return True

    def step(self, work: cython.Py_ssize_t) -> bool:
        """Returns whether they are complete."""
        self.work = work
        while self.work > 0:
            run = cython.address(self.runs[0 if self.runs[0].start < self.runs[0].stop else 1])
            if run.start < run.stop:
                mark(self, run.start, self.z, True)
                run.start += 1
            elif self.z < self.area.high_z:
                self.z += 1
                find_runs(self)
            elif self.shapes_begun < self.shapes.size():
                begin_shape(self)
            elif self.hops is not None and self.hops_done < self.hops.count:
                code = hop_at(self.hops, self.hops_done).codes[0]
                cell = unpacked(cython.address(self.layout), code)
                mark(self, cell.x, cell.z, True)
                self.hops_done += 1
            else:
                return True
        return False


def area_round(layout, shape, cells):
    """At least the cells whose centres are within `cells` of a zone's bounds."""
    low, high = in_cells(layout, shape.bounds.low), in_cells(layout, shape.bounds.high)
    cells += 0.02
    return Area(
        nearest_index(ceil(low.x - cells), layout.size.x),
        nearest_index(ceil(low.z - cells), layout.size.z),
        nearest_index(floor(high.x + cells), layout.size.x),
        nearest_index(floor(high.z + cells), layout.size.z),
    )


@cython.cfunc
def doubt(
    layout: cython.pointer[Layout], shape: cython.pointer[cython.const[Shape]]
) -> cython.double:
    """How far rounding may move a zone's edge among the cells."""
    scale = fabs(layout.origin[0]) + fabs(layout.origin[2])
    scale += (max(layout.size.x, layout.size.z) + 2) * layout.cell_size
    if shape.is_turned:
        scale += fabs(shape.center_x) + fabs(shape.center_z) + shape.half_x + shape.half_z
    return ROUNDING * scale


@cython.cfunc
def are_alike(a: cython.pointer[Shape], b: cython.pointer[cython.const[Shape]]) -> cython.bint:
    """Seen from above."""
    return (
        (a.bounds.low.x == b.bounds.low.x and a.bounds.high.x == b.bounds.high.x)
        and (a.bounds.low.z == b.bounds.low.z and a.bounds.high.z == b.bounds.high.z)
        and (a.half_x == b.half_x and a.half_z == b.half_z and a.cos == b.cos and a.sin == b.sin)
    )


@cython.cfunc
def mark(seams: Seams, x: cython.int, z: cython.int, is_seam: cython.bint) -> cython.int:
    seams.work -= 1
    if bit_at(seam_bits(seams.rows, z), x) != is_seam:
        seams.work -= work_to_write(seams.rows, z + 1) + work_to_write(seams.columns, x + 1)
        flip_cell(seams.rows, seams.columns, z + 1, x, z)
    return 0


@cython.cfunc
def work_to_write(plane: Plane, line: cython.size_t) -> cython.Py_ssize_t:
    is_owned = plane.owned[line >> plane.shift]
    return 1 if is_owned else COPY_WORK + (plane.line_bytes << plane.shift) // 32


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
    seams: GroundSeams, footing: Footing, run: Run, above: cython.int, below: cython.int
) -> cython.int:
    cells, z = footing.cells, seams.z
    wide = Run(max(run.start - 1, 0), min(run.stop + 1, seams.layout.size.x))
    seams.work -= 8
    if (
        bits_from(seam_bits(seams.rows, z), run.start) << (64 - STRETCH)
        or not is_all_alike(cells.costs, above, z, below, wide, cython.sizeof(cython.double))
        or not (
            footing.multipliers.empty() or is_all_alike(cells.materials, above, z, below, wide, 1)
        )
    ):
        for x in range(run.start, run.stop):
            compare_cell(seams, footing, x)
    elif ground_cost(footing, Cell(run.start, 0, z)) < cells.usual_cost:
        note_cheap(seams, run)
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def is_all_alike(
    plane: Plane | None,
    above: cython.int,
    z: cython.int,
    below: cython.int,
    run: Run,
    cell_bytes: cython.size_t,
) -> cython.bint:
    if plane is None:
        return True
    first, count = run.start * cell_bytes, (run.stop - run.start) * cell_bytes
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
        return mark(seams, x, z, False)
    cost = ground_cost(footing, Cell(x, 0, z))
    if cost < footing.cells.usual_cost:
        note_cheap(seams, Run(x, x + 1))
    for other_z in range(max(z - 1, 0), min(z + 2, size.z)):
        for other_x in range(max(x - 1, 0), min(x + 2, size.x)):
            other = Cell(other_x, 0, other_z)
            if ground_cost(footing, other) != cost and cell_cost(footing.cells, other) != INFINITY:
                return mark(seams, x, z, True)
    return mark(seams, x, z, False)


@cython.cfunc
def note_cheap(seams: GroundSeams, run: Run) -> cython.int:
    """Have one of the row's runs hold both ends of every step from these cells."""
    count = seams.cheap_runs.size()
    if count > seams.row_run:
        last = cython.address(seams.cheap_runs[count - 1])
        if run.start - 1 - last.high_x <= AREA_GAP or count - seams.row_run == MAX_CHEAP_AREAS:
            last.high_x = run.stop
            return 0
    seams.cheap_runs.push_back(Area(run.start - 1, seams.z - 1, run.stop, seams.z + 1))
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
        if walk_between(area, cython.address(run), 0) <= AREA_GAP or index + 1 == MAX_CHEAP_AREAS:
            area.low_x, area.high_x = min(area.low_x, run.low_x), max(area.high_x, run.high_x)
            area.high_z = run.high_z
            return 0
    seams.cheap_ground.push_back(run)
    return 0


@cython.cfunc
def begin_shape(seams: WorldSeams) -> cython.int:
    layout, number = cython.address(seams.layout), seams.shapes_begun
    shape = cython.address(seams.shapes[number])
    # A block of cells may straddle the edge if its middle is in the one shape and not in the other.
    reach = layout.cell_size * (fabs(shape.cos) + fabs(shape.sin)) + doubt(layout, shape)
    seams.outer, seams.inner = widened(shape, reach), widened(shape, -reach)
    seams.area = area = area_round(layout, shape, 1)
    seams.z = area.low_z - 1
    bit = cython.cast(uint64_t, 1) << (number % 64)
    for band in range(area.low_x >> BAND_BITS, (area.high_x >> BAND_BITS) + 1):
        column_band(seams, band << BAND_BITS)[number // 64] |= bit
    for band in range(area.low_z >> BAND_BITS, (area.high_z >> BAND_BITS) + 1):
        row_band(seams, band << BAND_BITS)[number // 64] |= bit
    seams.work -= ROW_WORK + (area.high_x - area.low_x + area.high_z - area.low_z) // 32
    seams.shapes_begun += 1
    return 0


@cython.cfunc
def widened(shape: cython.pointer[Shape], margin: cython.double) -> Shape:
    wide = shape[0]
    wide.half_x, wide.half_z = shape.half_x + margin, shape.half_z + margin
    wide.bounds = grown(shape.bounds, margin)
    wide.bounds.low.y, wide.bounds.high.y = -INFINITY, INFINITY
    return wide


@cython.cfunc
def find_runs(seams: WorldSeams) -> cython.int:
    outer = run_inside(seams, cython.address(seams.outer))
    inner = run_inside(seams, cython.address(seams.inner))
    if inner.start >= inner.stop:
        inner = Run(outer.stop, outer.stop)
    seams.runs[0], seams.runs[1] = Run(outer.start, inner.start), Run(inner.stop, outer.stop)
    seams.work -= ROW_WORK
    return 0


@cython.cfunc
def run_inside(seams: WorldSeams, shape: cython.pointer[Shape]) -> Run:
    layout = cython.address(seams.layout)
    width = layout.size.x
    a: Point = center_of(layout, Cell(0, 0, seams.z))
    span = span_inside(shape, a, center_of(layout, Cell(width, 0, seams.z)))
    low, high = shape.bounds.low, shape.bounds.high
    is_empty = min(shape.half_x, shape.half_z) < 0 or low.x > high.x or low.z > high.z
    if is_empty or not span.enter <= span.leave:
        return Run(0, 0)
    start = cython.cast(cython.int, ceil(span.enter * width))
    return Run(start, min(cython.cast(cython.int, floor(span.leave * width)) + 1, width))
