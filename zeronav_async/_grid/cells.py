"""A grid's cells as kernels read them. A cell is open if it is walkable and its cost is finite.

Open cells are bits, so that a row is read a word at a time. Costs, materials and thin walls get a
plane only once a cell differs.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, sqrt
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libc.string import memcpy
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.shapes import Point, xyz
from cython.cimports.zeronav_async._grid.cells import (
    COLUMNS,
    MARGIN_BYTES,
    ROWS,
    SQUARES,
    Cell,
    CellLayout,
    cell_material,
    cell_of,
    center_of,
    find_cell,
    is_open,
    is_symmetric,
    line_index,
    line_of,
    packed,
)
from cython.cimports.zeronav_async._search.open_list import PAGE_BITS

from .._geometry.points import Vec3

MAX_CHUNKS = cython.declare(cython.size_t, 2048)
MIN_CHUNK_BYTES = cython.declare(cython.size_t, 4096)


@cython.final
@cython.cclass
class CellPlane:
    """One value for each cell, as chunks of lines that are copied only when they are written.

    A fork shares every chunk, and so do all the lines that are still blank.
    """

    def writable_line(self, line: cython.size_t) -> cython.pointer[uint8_t]:
        chunk: cython.Py_ssize_t = line >> self.shift
        if not self.owned[chunk]:
            copy = bytearray(self.chunks[chunk])
            self.chunks[chunk] = copy
            self.starts[chunk] = copy
            self.owned[chunk] = True
        return self.starts[chunk] + (line - (chunk << self.shift)) * self.line_bytes

    def fork(self):
        twin: CellPlane = CellPlane.__new__(CellPlane)
        twin.chunks = self.chunks.copy()
        twin.starts.assign(self.starts.begin(), self.starts.end())
        refill(twin.owned, self.owned.size(), False)
        twin.blank = self.blank
        twin.line_bytes = self.line_bytes
        twin.shift = self.shift
        refill(self.owned, self.owned.size(), False)
        return twin


def make_plane(lines: cython.size_t, blank_line: bytes) -> CellPlane:
    plane: CellPlane = CellPlane.__new__(CellPlane)
    plane.line_bytes = len(blank_line)
    while lines >> plane.shift > MAX_CHUNKS or plane.line_bytes << plane.shift < MIN_CHUNK_BYTES:
        plane.shift += 1
    blank = bytearray(blank_line * (1 << plane.shift))
    start: cython.pointer[uint8_t] = blank
    count: cython.Py_ssize_t = (lines >> plane.shift) + 1
    plane.blank = blank
    plane.chunks = [blank] * count
    refill(plane.starts, count, start)
    refill(plane.owned, count, False)
    return plane


COSTS_SAMPLED = cython.declare(cython.int, 1000)
FEW_FLOORS = cython.declare(cython.int, 8)


@cython.final
@cython.cclass
class Cells:
    def __init__(self, is_open_cell, costs, tiling):
        """Both arrays are `[y, z, x]`. `costs` may be None."""
        self.layout = make_layout(is_open_cell.shape)
        apply_tiling(cython.address(self.layout), tiling)
        self.usual_cost = self.lowest_cost = self.highest_cost = 1.0
        load_bits(self, is_open_cell)
        if costs is not None:
            self.usual_cost = self.lowest_cost = self.highest_cost = median_cost(costs)
            load_costs(self, costs)

    def fork(self):
        """Return a copy to edit, while searches go on reading this one."""
        twin = self.twin()
        twin.rows = self.rows.fork()
        twin.costs = None if self.costs is None else self.costs.fork()
        twin.materials = None if self.materials is None else self.materials.fork()
        twin.sides = None if self.sides is None else self.sides.fork()
        return twin

    def at_corners(self):
        """Return a view in which each cell stands for its far corner. It must never be edited."""
        twin = self.twin()
        twin.layout.corner_offset = self.layout.cell_size / 2
        twin.layout.origin[0] += twin.layout.corner_offset
        twin.layout.origin[2] += twin.layout.corner_offset
        return twin

    def twin(self):
        twin: Cells = Cells.__new__(Cells)
        twin.layout, twin.rows, twin.costs = self.layout, self.rows, self.costs
        twin.materials, twin.sides = self.materials, self.sides
        twin.closed_sides, twin.one_way_sides = self.closed_sides, self.one_way_sides
        twin.material_counts = self.material_counts
        twin.usual_cost = self.usual_cost
        twin.lowest_cost = self.lowest_cost
        twin.highest_cost = self.highest_cost
        twin.unusual_costs = self.unusual_costs
        twin.costs_of_walls = self.costs_of_walls
        twin.open_count, twin.stacked_count = self.open_count, self.stacked_count
        return twin

    def code_of(self, cell: tuple) -> int:
        return packed(cython.address(self.layout), cell_of(self, cell))

    def is_open_at(self, cell: tuple) -> bool:
        return is_open(self, cell_of(self, cell))

    def materials_in_use(self) -> list:
        """Return their numbers, without 0, which stands for none."""
        if self.materials is None:
            return []
        return [number for number in range(1, 256) if self.material_counts[number]]

    @property
    def is_volume(self) -> bool:
        """Whether some open cell has another right above it. If not, its layers are floors."""
        return self.stacked_count > 0

    @property
    def has_symmetric_steps(self) -> bool:
        return is_symmetric(self)

    def cell_at(self, spot):
        """Return the cell that holds a point, or None. For `(x, z)` it is the highest open one."""
        cell = cython.declare(Cell)
        point = Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])
        is_there = find_cell(self.rows, cython.address(self.layout), point, cython.address(cell))
        return (cell.x, cell.y, cell.z) if is_there else None

    def center_at(self, cell: tuple):
        return Vec3(*xyz(center_of(cython.address(self.layout), cell_of(self, cell))))

    def located(self, spot):
        """Return the point, at the height of the ground if it has none of its own."""
        x, y, z = spot
        if y is None:
            cell = self.cell_at(spot)
            y = self.layout.origin[1] if cell is None else self.center_at(cell).y
        return Vec3(x, y, z)

    def material_at(self, cell: tuple) -> int:
        return cell_material(self, cell_of(self, cell))

    def all_costs(self):
        return _read(self.costs, self, np.float64, self.usual_cost)

    def all_materials(self):
        return _read(self.materials, self, np.uint8, 0)


@cython.cfunc
def _read(plane: CellPlane | None, cells: Cells, dtype, blank):
    """Return a plane as a new `[y, z, x]` array."""
    layout = cython.address(cells.layout)
    array = np.full((layout.size.y, layout.size.z, layout.size.x), blank, dtype)
    lines: uint8_t[:, :, ::1] = array.view(np.uint8)
    for y in range(0 if plane is None else layout.size.y):
        for z in range(layout.size.z):
            source = line_of(plane, line_index(layout, y, z))
            memcpy(cython.address(lines[y, z, 0]), source, lines.shape[2])
    return array


@cython.cfunc
def apply_tiling(layout: cython.pointer[CellLayout], tiling) -> cython.int:
    layout.origin, layout.cell_size = tiling.origin, tiling.cell_size
    layout.diagonals, layout.cut_corners = tiling.diagonals, tiling.diagonals and tiling.cut_corners
    layout.prices_entry = tiling.step_cost == "enter"
    layout.stagger, layout.shift, layout.corner_offset = SQUARES, 0, 0
    if tiling.hex_layout is not None:
        layout.stagger = ROWS if tiling.hex_layout.endswith("r") else COLUMNS
        layout.shift = 0.5 if tiling.hex_layout.startswith("odd") else -0.5
    layout.pitch_x = sqrt(0.75) if layout.stagger == COLUMNS else 1
    layout.pitch_z = sqrt(0.75) if layout.stagger == ROWS else 1
    return 0


@cython.cfunc
def make_layout(shape: tuple) -> CellLayout:
    layout = cython.declare(CellLayout)
    size = Cell(shape[2], shape[0], shape[1])
    layout.size = size
    bits = [(side - 1).bit_length() for side in (shape[2], shape[0], shape[1])]
    layout.bits = Cell(bits[0], bits[1], bits[2])
    # A page is as near to a cube as the grid's own sides allow, but flat on a few floors.
    page_bits = [0, 0, 0]
    for axis in (0, 2) * PAGE_BITS * (size.y <= FEW_FLOORS) + (0, 2, 1) * PAGE_BITS:
        if sum(page_bits) < PAGE_BITS and page_bits[axis] < bits[axis]:
            page_bits[axis] += 1
    page = Cell(page_bits[0], page_bits[1], page_bits[2])
    layout.page_bits = page
    layout.pages = Cell(
        ((size.x - 1) >> page.x) + 1, ((size.y - 1) >> page.y) + 1, ((size.z - 1) >> page.z) + 1
    )
    border_layers = 1 if size.y > 1 else 0
    layout.layer_lines = size.z + 2
    layout.first_line = border_layers * layout.layer_lines + 1
    layout.lines = (size.y + 2 * border_layers) * layout.layer_lines
    return layout


@cython.cfunc
def load_bits(cells: Cells, flags) -> cython.int:
    layout = cython.address(cells.layout)
    blank_line = bytes((layout.size.x + 63) // 64 * 8 + 2 * MARGIN_BYTES)
    cells.rows = make_plane(layout.lines, blank_line)
    bits = np.ascontiguousarray(np.packbits(flags, axis=2, bitorder="little"))
    cells.open_count = np.bitwise_count(bits).sum()
    cells.stacked_count = np.bitwise_count(bits[1:] & bits[:-1]).sum()
    rows: uint8_t[:, :, ::1] = bits
    for y in range(layout.size.y):
        for z in range(layout.size.z):
            target = cells.rows.writable_line(line_index(layout, y, z)) + MARGIN_BYTES
            memcpy(target, cython.address(rows[y, z, 0]), rows.shape[2])
    return 0


@cython.cfunc
def median_cost(costs) -> cython.double:
    sample = costs.flat[np.linspace(0, costs.size - 1, COSTS_SAMPLED).astype(np.intp)]
    finite = np.sort(sample[sample != INFINITY])
    return finite[len(finite) // 2] if len(finite) else 1.0


@cython.cfunc
def load_costs(cells: Cells, costs: cython.const[cython.double][:, :, :]) -> cython.int:
    for y in range(costs.shape[0]):
        for z in range(costs.shape[1]):
            for x in range(costs.shape[2]):
                if costs[y, z, x] != cells.usual_cost:
                    write_cost(cells, Cell(x, y, z), costs[y, z, x])
    return 0


def flip_cell(cells: Cells, cell: Cell) -> cython.int:
    row = cells.rows.writable_line(line_index(cython.address(cells.layout), cell.y, cell.z))
    row[MARGIN_BYTES + (cell.x >> 3)] ^= 1 << (cell.x & 7)
    change = 1 if is_open(cells, cell) else -1
    cells.open_count += change
    for side in range(-1, 2 if cells.layout.size.y > 1 else -1, 2):
        cells.stacked_count += change * is_open(cells, Cell(cell.x, cell.y + side, cell.z))
    return 0


def write_cost(cells: Cells, cell: Cell, cost: cython.double) -> cython.int:
    layout = cython.address(cells.layout)
    if cells.costs is None:
        cells.costs = make_plane(layout.lines, np.full(layout.size.x, cells.usual_cost).tobytes())
    line = cells.costs.writable_line(line_index(layout, cell.y, cell.z))
    value = cython.cast(cython.p_double, line) + cell.x
    cells.unusual_costs += (cost != cells.usual_cost) - (value[0] != cells.usual_cost)
    cells.costs_of_walls += (cost == INFINITY) - (value[0] == INFINITY)
    value[0] = cost
    if cells.unusual_costs == cells.costs_of_walls:
        cells.lowest_cost = cells.highest_cost = cells.usual_cost
    elif cost != INFINITY:
        cells.lowest_cost = min(cells.lowest_cost, cost)
        cells.highest_cost = max(cells.highest_cost, cost)
    return 0


def write_material(cells: Cells, cell: Cell, material: uint8_t) -> cython.int:
    layout = cython.address(cells.layout)
    if cells.materials is None:
        cells.materials = make_plane(layout.lines, bytes(layout.size.x))
    value = cells.materials.writable_line(line_index(layout, cell.y, cell.z)) + cell.x
    cells.material_counts[value[0]] -= 1
    cells.material_counts[material] += 1
    value[0] = material
    return 0
