"""Marks the cells of a flat grid at which jumps must stop.

A seam is a cell that a link leaves from, or one whose three by three block holds steps of different
price. Marks do not depend on walls, and once they are complete they never change.
"""

import cython
from cython.cimports.libc.math import INFINITY, ceil, fabs, floor
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcmp
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    Shape,
    grown,
    span_inside,
)
from cython.cimports.zeronav_async._grid.cells import (
    MARGIN_BYTES,
    Cell,
    Layout,
    cell_cost,
    center_of,
    in_cells,
    make_bit_plane,
    nearest_index,
    unpacked,
)
from cython.cimports.zeronav_async._grid.footing import Footing, ground_cost
from cython.cimports.zeronav_async._grid.lures import Area, walk_between
from cython.cimports.zeronav_async._grid.plane import Plane, is_blank, line_of
from cython.cimports.zeronav_async._grid.seams import BAND_BITS, Run, column_band, row_band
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

    def __init__(self, footing: Footing):
        self.layout = footing.cells.layout
        self.revision, self.multipliers = footing.cells.revision, footing.multipliers
        size = self.layout.size
        self.rows = make_bit_plane(size.z + 2, size.x)
        self.columns = make_bit_plane(size.x + 2, size.z)
        self.z = size.z if footing.is_even else 0

    def are_for(self, footing: Footing) -> bool:
        return self.revision == footing.cells.revision and self.multipliers == footing.multipliers

    def step(self, footing: Footing, work: cython.Py_ssize_t) -> bool:
        """Returns whether they are complete. Any footing that they are for will do."""
        self.work = work
        size = self.layout.size
        while self.z < size.z and self.work > 0:
            self.work -= 1
            if self.x == size.x or (is_usual(footing, self.z) and is_usual(footing, self.z + 1)):
                self.x, self.z = 0, self.z + 1
            else:
                stop = min(self.x + STRETCH, size.x)
                compare_stretch(self, footing, Run(self.x, stop))
                self.x = stop
        return self.z == size.z


@cython.final
@cython.cclass
class WorldSeams(Seams):
    """Those of the ground, which must be complete, and those of zones and links."""

    def __init__(self, ground: GroundSeams, zones: Zones, hops: Hops | None):
        self.ground, self.hops = ground, hops
        self.layout, self.cheap_ground = ground.layout, ground.cheap_ground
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
                mark(self, run.start, self.z)
                run.start += 1
            elif self.z < self.area.high_z:
                self.z += 1
                find_runs(self)
            elif self.shapes_begun < self.shapes.size():
                begin_shape(self)
            elif self.hops is not None and self.hops_done < self.hops.count:
                code = hop_at(self.hops, self.hops_done).codes[0]
                cell = unpacked(cython.address(self.layout), code)
                mark(self, cell.x, cell.z)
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
def mark(seams: Seams, x: cython.int, z: cython.int) -> cython.int:
    seams.work -= set_bit(seams.rows, z + 1, x) + set_bit(seams.columns, x + 1, z)
    return 0


@cython.cfunc
def set_bit(plane: Plane, line: cython.size_t, position: cython.int) -> cython.Py_ssize_t:
    """Returns the work done."""
    was_owned = plane.owned[line >> plane.shift]
    plane.writable_line(line)[MARGIN_BYTES + (position >> 3)] |= 1 << (position & 7)
    return 1 if was_owned else COPY_WORK + (plane.line_bytes << plane.shift) // 32


@cython.cfunc
@cython.exceptval(check=False)
def is_usual(footing: Footing, z: cython.int) -> cython.bint:
    return is_blank(footing.cells.costs, z + 1) and (
        footing.multipliers.empty() or is_blank(footing.cells.materials, z + 1)
    )


@cython.cfunc
def compare_stretch(seams: GroundSeams, footing: Footing, run: Run) -> cython.int:
    size, cells = seams.layout.size, footing.cells
    wide = Run(max(run.start - 1, 0), min(run.stop + 1, size.x))
    line, next_line = seams.z + 1, min(seams.z + 1, size.z - 1) + 1
    seams.work -= 5
    if not is_all_alike(cells.costs, line, next_line, wide, cython.sizeof(cython.double)) or not (
        footing.multipliers.empty() or is_all_alike(cells.materials, line, next_line, wide, 1)
    ):
        for x in range(run.start, run.stop):
            compare_cell(seams, footing, x)
    elif ground_cost(footing, Cell(run.start, 0, seams.z)) < cells.usual_cost:
        note_cheap(seams, run)
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def is_all_alike(
    plane: Plane | None,
    line: cython.size_t,
    other_line: cython.size_t,
    run: Run,
    cell_bytes: cython.size_t,
) -> cython.bint:
    if plane is None:
        return True
    first, count = run.start * cell_bytes, (run.stop - run.start) * cell_bytes
    a, b = line_of(plane, line) + first, line_of(plane, other_line) + first
    return not (memcmp(a, b, count) or memcmp(a, a + cell_bytes, count - cell_bytes))


@cython.cfunc
def compare_cell(seams: GroundSeams, footing: Footing, x: cython.int) -> cython.int:
    """With the neighbours that come after it."""
    z = seams.z
    seams.work -= 2
    if cell_cost(footing.cells, Cell(x, 0, z)) == INFINITY:
        return 0
    cost = ground_cost(footing, Cell(x, 0, z))
    if cost < footing.cells.usual_cost:
        note_cheap(seams, Run(x, x + 1))
    for index in range(5, 9):
        other = Cell(x + index % 3 - 1, 0, z + index // 3 - 1)
        if (
            0 <= other.x < seams.layout.size.x
            and other.z < seams.layout.size.z
            and ground_cost(footing, other) != cost
            and cell_cost(footing.cells, other) != INFINITY
        ):
            mark(seams, x, z)
            mark(seams, other.x, other.z)
    return 0


@cython.cfunc
def note_cheap(seams: GroundSeams, run: Run) -> cython.int:
    """Have an area hold both ends of every step from these cells."""
    new = Area(run.start - 1, seams.z - 1, run.stop, seams.z + 1)
    seams.work -= 1
    for index in range(seams.cheap_ground.size()):
        area = cython.address(seams.cheap_ground[index])
        if walk_between(area, cython.address(new), 0) <= AREA_GAP or index + 1 == MAX_CHEAP_AREAS:
            area.low_x, area.high_x = min(area.low_x, new.low_x), max(area.high_x, new.high_x)
            area.high_z = new.high_z
            return 0
    seams.cheap_ground.push_back(new)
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
