from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks
from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._geometry.vectors cimport cross, subtract
from zeronav_async._navmesh.bake.input cimport TriangleCursor, BakeConfig, BakeInput

cdef enum:
    PIECE_CORNERS = 5  # A triangle's part in one row has so many, of which some may coincide.
    BUCKET_BITS = 3  # A square of eight by eight cells shares one list of triangles.

cdef struct MinMax:
    double low
    double high

cdef struct IntRange:
    int64_t first
    uint64_t count

cdef struct SortedTriangle:  # The corners are in the order of Z. Slopes are for one cell of Z.
    Point first
    Point middle
    Point last
    Point long_slope
    Point short_slopes[2]

cdef struct Span:  # It is a solid stretch of a column.
    double bottom
    double top
    double walkable_top  # This is its highest surface that is not too steep.
    float rise  # That surface climbs by so much from one cell to the next.
    float corner_tops[4]  # These are the highest such surfaces over each corner of the cell.
    int material
    Span* above

cdef struct ListedTriangle:  # It is in the list of each square that its bounds reach.
    ListedTriangle* rest
    int batch, index
    short x, far_x, z, far_z  # These are the columns that it may cover.
    float low, high  # These are rounded outwards.

cdef struct Survey:  # It sums up the triangles, so that a bake which finds no floor can say why.
    Point forwards, backwards  # These areas, doubled, face along each axis and against it.
    bint has_walkable
    Bounds bounds

cdef struct Crossing:  # A face of a closed solid passes through the centre of a column.
    double y
    double solid
    int facing  # It is 1 for up, and -1 for down.
    Crossing* rest  # The list is in the order of the solids' labels.


cdef inline int64_t floor_int(double value) noexcept nogil:
    """This replaces `floor`, which is a library call on baseline x86-64."""
    cdef int64_t whole = <int64_t>value
    return whole - (value < whole)


cdef inline Point slope_between(Point a, Point b) noexcept nogil:
    cdef double scale = <double>(b.z - a.z > 1e-12) / max(b.z - a.z, 1e-12)
    return Point((b.x - a.x) * scale, (b.y - a.y) * scale, 1)


cdef inline SortedTriangle sorted_by_z(Point* corners) noexcept nogil:
    cdef bint ab = corners[0].z > corners[1].z
    cdef bint ac = corners[0].z > corners[2].z
    cdef bint bc = corners[1].z > corners[2].z
    cdef Point ranked[3]
    ranked[ab + ac], ranked[1 - ab + bc], ranked[2 - ac - bc] = corners[0], corners[1], corners[2]
    cdef SortedTriangle triangle
    triangle.first, triangle.middle, triangle.last = ranked[0], ranked[1], ranked[2]
    triangle.long_slope = slope_between(triangle.first, triangle.last)
    triangle.short_slopes[0] = slope_between(triangle.first, triangle.middle)
    triangle.short_slopes[1] = slope_between(triangle.middle, triangle.last)
    return triangle


cdef inline Point moved_to(Point start, const Point* slope, double z) noexcept nogil:
    return Point(start.x + slope.x * (z - start.z), start.y + slope.y * (z - start.z), z)


cdef inline Point on_short_edges(const SortedTriangle* triangle, double z) noexcept nogil:
    return moved_to(triangle.middle, &triangle.short_slopes[z > triangle.middle.z], z)


cdef inline bint holds(IntRange covered, int64_t value) noexcept nogil:
    return <uint64_t>(value - covered.first) < covered.count


cdef inline void widen(MinMax* extent, double low, double high) noexcept nogil:
    extent.low, extent.high = min(extent.low, low), max(extent.high, high)


cdef class Heightfield(PhasedKernel):
    cdef BakeInput bake_input
    cdef BakeConfig config
    cdef Blocks blocks  # They hold all three kinds of record.
    cdef size_t bytes_left  # The last block has so many.
    cdef size_t spans_made
    cdef vector[Span*] lowest_spans
    cdef Span* free_span
    cdef vector[ListedTriangle*] squares
    cdef vector[Crossing*] crossings  # It is empty until a solid comes.
    cdef vector[MinMax] heights  # They serve one row, with a spare column at each end.
    cdef TriangleCursor cursor
    cdef Survey survey
    # The rest describe the triangle that is being rasterized. Its X and Z are in cells.
    cdef SortedTriangle by_z
    cdef SortedTriangle by_x  # This copy has X and Z swapped.
    cdef Point normal
    cdef bint is_walkable
    cdef double rise
    cdef double rise_across  # Its plane climbs by so much from one row to the next.
    cdef int64_t first_row, first_column  # The field starts here, in the triangle's axes.
    cdef int row_stride, column_stride
    cdef int64_t next_row
    cdef int64_t stop_row

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int add_block(self) except -1 nogil
    cdef int begin_triangle(self) except -1 nogil
    cdef int add_to_survey(self) noexcept nogil
    cdef int list_triangle(self, const int64_t* columns, const int64_t* rows) except -1 nogil
    cdef int rasterize_row(self, int64_t row) except -1 nogil
    cdef int measure_columns(self, Point* piece, int64_t row, int64_t* columns) noexcept nogil
    cdef Span* add_span(self, int column, double bottom, double top) except NULL nogil
    cdef int merge_upwards(self, Span* span) noexcept nogil
    cdef int add_crossings(self, int64_t row) except -1 nogil


cdef inline void* allocate(Heightfield field, size_t size) except NULL nogil:
    if field.bytes_left < size:
        field.add_block()
    field.bytes_left -= size
    return field.blocks.back() + field.bytes_left


cdef inline ListedTriangle** triangles_near(Heightfield field, int x, int z) noexcept nogil:
    """Return the head of a list that has every triangle in the column, among others."""
    cdef int across = (field.config.side >> BUCKET_BITS) + 1
    return &field.squares[(z >> BUCKET_BITS) * across + (x >> BUCKET_BITS)]


cdef inline Point normal_of(const Point* corners) noexcept nogil:
    return cross(subtract(corners[1], corners[0]), subtract(corners[2], corners[0]))


cdef inline bint is_walkable(Point normal, const BakeConfig* config) noexcept nogil:
    cdef double most_tilt = normal.y * config.max_rise * (1 + 1e-6)
    return normal.y > 0 and normal.x * normal.x + normal.z * normal.z <= most_tilt * most_tilt


cdef inline bint is_in_a_solid(const Crossing* crossing, double y) noexcept nogil:
    """The smallest shell round a point decides, so a room in a hill and a rock in a room are right.

    A shell is round the point if its faces above do not cancel out. One that the column enters
    more or less often than it leaves is not closed after all.
    """
    cdef int above = 0, total = 0
    while crossing:
        above, total = above + crossing.facing * (crossing.y > y), total + crossing.facing
        if not crossing.rest or crossing.rest.solid != crossing.solid:
            if above and not total:
                return above > 0
            above = total = 0
        crossing = crossing.rest
    return False
