cimport cython
from libc.math cimport fabs, floor, isnan
from libc.stdint cimport uint32_t, uint8_t
from libcpp.vector cimport vector

from zeronav_async._geometry.bits cimport bit_at
from zeronav_async._geometry.shapes cimport Bounds, Point

@cython.final
cdef class CellPlane:
    cdef list chunks
    cdef vector[uint8_t*] starts
    cdef vector[char] owned
    cdef bytearray blank
    cdef size_t line_bytes
    cdef int shift

    cdef uint8_t* writable_line(self, size_t line) except NULL
    cdef CellPlane fork(self)


cdef CellPlane make_plane(size_t lines, bytes blank_line)


cdef inline const uint8_t* line_of(CellPlane plane, size_t line) noexcept nogil:
    cdef size_t chunk = line >> plane.shift
    return plane.starts[chunk] + (line - (chunk << plane.shift)) * plane.line_bytes


cdef enum:
    # Lines of bits have this many closed cells before and after them, so that scans need no bounds.
    MARGIN_BYTES = 8

cdef struct Cell:
    int x
    int y
    int z

cdef enum Stagger:  # Hexagons are stored as squares are, and every other one of these lines is shifted.
    SQUARES
    ROWS
    COLUMNS

cdef struct CellLayout:
    Cell size
    Cell bits  # Each coordinate takes this many in a packed cell.
    Cell page_bits  # They give the shape of a page of the open list.
    Cell pages
    size_t first_line
    size_t layer_lines
    size_t lines
    double origin[3]
    double cell_size
    bint diagonals
    bint cut_corners
    bint prices_entry  # A step costs what the cell that it enters does, and else the mean of its two.
    Stagger stagger
    double shift  # The odd lines lie this many cells further on.
    double pitch_x, pitch_z  # Columns and rows are this many cells apart.
    double corner_offset  # The origin has been moved this far along X and Z, for an even footprint.


@cython.final
cdef class Cells:
    cdef CellLayout layout
    cdef CellPlane rows
    cdef CellPlane costs
    cdef CellPlane materials
    cdef CellPlane sides  # It is None until there is a thin wall. See `sides.pxd`.
    cdef Py_ssize_t closed_sides, one_way_sides
    cdef Py_ssize_t[256] material_counts
    cdef readonly Py_ssize_t readers
    cdef double usual_cost
    cdef double lowest_cost
    cdef double highest_cost
    cdef Py_ssize_t unusual_costs
    cdef Py_ssize_t costs_of_walls  # This many of the unusual costs are infinite.
    cdef readonly Py_ssize_t open_count
    cdef Py_ssize_t stacked_count  # This many open cells have another right above them.

    cdef Cells twin(self)


cdef int flip_cell(Cells cells, Cell cell) except -1
cdef int write_cost(Cells cells, Cell cell, double cost) except -1
cdef int write_material(Cells cells, Cell cell, uint8_t material) except -1


cdef inline size_t line_index(const CellLayout* layout, int y, int z) noexcept nogil:
    """It is valid for one line beyond each edge too; in Y only if there are several layers."""
    return layout.first_line + y * layout.layer_lines + z


cdef inline const uint8_t* row_bits(Cells cells, int y, int z) noexcept nogil:
    return line_of(cells.rows, line_index(&cells.layout, y, z)) + MARGIN_BYTES


cdef inline bint is_open(Cells cells, Cell cell) noexcept nogil:
    return bit_at(row_bits(cells, cell.y, cell.z), cell.x)


cdef inline bint can_climb(Cells cells) noexcept nogil:
    """Whether any step may lead from one layer to another. If not, they are separate floors."""
    return cells.layout.size.y > 1 and (cells.stacked_count or cells.layout.cut_corners)


cdef inline bint is_symmetric(Cells cells) noexcept nogil:
    """Whether every step can be taken back at the same cost."""
    return not (cells.one_way_sides or cells.layout.prices_entry)


cdef inline bint is_inside(const CellLayout* layout, Cell cell) noexcept nogil:
    return (
        0 <= cell.x < layout.size.x and 0 <= cell.y < layout.size.y and 0 <= cell.z < layout.size.z
    )


cdef inline double cell_cost(Cells cells, Cell cell) noexcept nogil:
    if not cells.unusual_costs:
        return cells.usual_cost
    return (<const double*>line_of(cells.costs, line_index(&cells.layout, cell.y, cell.z)))[cell.x]


cdef inline uint8_t cell_material(Cells cells, Cell cell) noexcept nogil:
    if cells.materials is None:
        return 0
    return line_of(cells.materials, line_index(&cells.layout, cell.y, cell.z))[cell.x]


cdef inline Point in_sizes(const CellLayout* layout, Cell cell) noexcept nogil:
    """Return a cell's centre, counted from the origin in the distance between neighbours."""
    if layout.stagger == ROWS:
        return Point(cell.x + (cell.z & 1) * layout.shift, cell.y, cell.z * layout.pitch_z)
    if layout.stagger == COLUMNS:
        return Point(cell.x * layout.pitch_x, cell.y, cell.z + (cell.x & 1) * layout.shift)
    return Point(cell.x, cell.y, cell.z)


cdef inline Point center_of(const CellLayout* layout, Cell cell) noexcept nogil:
    cdef Point at = in_sizes(layout, cell)
    return Point(
        layout.origin[0] + at.x * layout.cell_size,
        layout.origin[1] + at.y * layout.cell_size,
        layout.origin[2] + at.z * layout.cell_size,
    )


cdef inline Bounds round_centers(const CellLayout* layout, Cell low, Cell high) noexcept nogil:
    """Enclose the centres of a range of cells."""
    cdef Bounds bounds = Bounds(center_of(layout, low), center_of(layout, high))
    cdef double x = layout.cell_size / 2 * (layout.stagger == ROWS), z = layout.cell_size / 2 * (layout.stagger == COLUMNS)
    return Bounds(
        Point(bounds.low.x - x, bounds.low.y, bounds.low.z - z),
        Point(bounds.high.x + x, bounds.high.y, bounds.high.z + z),
    )


cdef inline Point in_cells(const CellLayout* layout, Point point) noexcept nogil:
    """Count columns, layers and rows from the origin. The shift of odd lines is left in."""
    return Point(
        (point.x - layout.origin[0]) / (layout.cell_size * layout.pitch_x),
        (point.y - layout.origin[1]) / layout.cell_size,
        (point.z - layout.origin[2]) / (layout.cell_size * layout.pitch_z),
    )


cdef inline Point offset_from(const CellLayout* layout, Cell cell, Point in_cells) noexcept nogil:
    """Return the vector from a cell's centre to a point, as `in_sizes` counts."""
    cdef Point center = in_sizes(layout, cell)
    return Point(in_cells.x * layout.pitch_x - center.x, in_cells.y - center.y, in_cells.z * layout.pitch_z - center.z)


cdef inline double hexagon_reach(const CellLayout* layout, Point offset) noexcept nogil:
    """It is a half on the outline of the hexagon from whose centre the offset counts."""
    cdef double along = fabs(offset.x if layout.stagger == ROWS else offset.z)
    cdef double across = fabs(offset.z * layout.pitch_z if layout.stagger == ROWS else offset.x * layout.pitch_x)
    return max(along, along / 2 + across)


cdef inline int lean_of(const CellLayout* layout, int line) noexcept nogil:
    """The two diagonal steps of a hexagon both lead this way along its staggered line."""
    return 1 if (line & 1) == (layout.shift > 0) else -1


cdef inline int nearest_index(double coordinate, int count) noexcept nogil:
    return <int>min(coordinate + 0.5, count - 1) if coordinate > 0 else 0


cdef inline Cell nearest_hexagon(const CellLayout* layout, Point at) noexcept nogil:
    """It lies in one of the two staggered lines on either side of the point."""
    cdef Cell cell, best = Cell(0, 0, 0)
    cdef double reach, least = 0
    cdef int side
    for side in range(2):
        if layout.stagger == ROWS:
            cell.z = nearest_index(floor(at.z) + side, layout.size.z)
            cell.x = nearest_index(at.x - (cell.z & 1) * layout.shift, layout.size.x)
        else:
            cell.x = nearest_index(floor(at.x) + side, layout.size.x)
            cell.z = nearest_index(at.z - (cell.x & 1) * layout.shift, layout.size.z)
        cell.y = 0
        reach = hexagon_reach(layout, offset_from(layout, cell, at))
        if not side or reach <= least:
            best, least = cell, reach
    return best


cdef inline Cell cell_nearest(const CellLayout* layout, Point in_cells) noexcept nogil:
    if layout.stagger:
        return nearest_hexagon(layout, in_cells)
    return Cell(
        nearest_index(in_cells.x, layout.size.x),
        nearest_index(in_cells.y, layout.size.y),
        nearest_index(in_cells.z, layout.size.z),
    )


cdef inline int highest_open_in(CellPlane rows, const CellLayout* layout, int x, int z) noexcept nogil:
    """Return a layer, or 0 if the whole column is closed. On one layer `rows` is not read."""
    cdef int y = layout.size.y - 1
    while y > 0 and not bit_at(line_of(rows, line_index(layout, y, z)) + MARGIN_BYTES, x):
        y -= 1
    return y


cdef inline bint find_cell(CellPlane rows, const CellLayout* layout, Point point, Cell* cell) noexcept nogil:
    """Return whether the point is on the grid. A NaN height means the highest open cell."""
    cdef Point at = in_cells(layout, point)
    cell[0] = cell_nearest(layout, at)
    if isnan(point.y):
        cell.y = highest_open_in(rows, layout, cell.x, cell.z)
    elif not 0 <= at.y + 0.5 <= layout.size.y:
        return False
    if layout.stagger:
        return hexagon_reach(layout, offset_from(layout, cell[0], at)) <= 0.5 + 1e-9
    return 0 <= at.x + 0.5 <= layout.size.x and 0 <= at.z + 0.5 <= layout.size.z


cdef inline uint32_t packed(const CellLayout* layout, Cell cell) noexcept nogil:
    return (<uint32_t>cell.y << layout.bits.z | cell.z) << layout.bits.x | cell.x


cdef inline Cell unpacked(const CellLayout* layout, uint32_t code) noexcept nogil:
    cdef uint32_t line = code >> layout.bits.x
    return Cell(
        code & ((1 << layout.bits.x) - 1), line >> layout.bits.z, line & ((1 << layout.bits.z) - 1)
    )


cdef inline size_t page_count(const CellLayout* layout) noexcept nogil:
    return <size_t>layout.pages.x * layout.pages.y * layout.pages.z


cdef inline uint32_t key_of_cell(const CellLayout* layout, Cell cell) noexcept nogil:
    """Return where an open list keeps a cell's record. Cells that are near share a page."""
    cdef Cell bits = layout.page_bits
    cdef uint32_t row = <uint32_t>(cell.y >> bits.y) * layout.pages.z + (cell.z >> bits.z)
    cdef uint32_t line = (cell.y & ((1 << bits.y) - 1)) << bits.z | cell.z & ((1 << bits.z) - 1)
    return (row * layout.pages.x + (cell.x >> bits.x)) << 8 | line << bits.x | cell.x & ((1 << bits.x) - 1)


cdef inline Cell cell_of_key(const CellLayout* layout, uint32_t key) noexcept nogil:
    cdef Cell bits = layout.page_bits
    cdef int page = key >> 8, row = page // layout.pages.x, line = (key & 255) >> bits.x
    return Cell(
        page % layout.pages.x << bits.x | key & ((1 << bits.x) - 1),
        row // layout.pages.z << bits.y | line >> bits.z,
        row % layout.pages.z << bits.z | line & ((1 << bits.z) - 1),
    )


cdef inline Cell moved(Cell cell, Cell offset) noexcept nogil:
    return Cell(cell.x + offset.x, cell.y + offset.y, cell.z + offset.z)


cdef inline Cell cell_of(Cells cells, tuple coordinates) except *:
    cdef Cell cell = Cell(coordinates[0], coordinates[1], coordinates[2])
    if not is_inside(&cells.layout, cell):
        raise IndexError(f"the cell {coordinates} is outside the grid")
    return cell
