# Lowers the corners of each triangle of the ground that still rises above a road's bed.
#
# X and Z are in cells here. The functions that return a number return the work done.

from zeronav_async._geometry.shapes cimport Bounds, Point, grown
from zeronav_async._geometry.vectors cimport dot
from zeronav_async.roads._ground.half_cells cimport (
    LEAST_EXCESS, MOST_CORNERS, TOUCHING, clip_polygon, excess_over, find_corners, give_way,
    in_half_cell, is_under, lies_beside, margin_of, mark_as_bed, rise_of,
)
from zeronav_async.roads._ground.heightfield cimport Affine
from zeronav_async.roads._ground.plot cimport SIDE, Plot, Texel, bed_in_cells, bounds_of_three, floor_within
from zeronav_async.roads._shape.pavement cimport Corners, Normal, Pavement

cdef enum:
    KEPT_CORNERS = 8
    COARSE_DIAGONAL = 8  # Metres. Such a cell is wider than most roads.

cdef struct Corner:  # A vertex of the bed. The triangles round it follow each other, and share it.
    Point at
    int vertex
    int column, row
    bint is_lower  # The half of that cell.
    int half_cell  # A number for those three. -1 on a border of theirs, or off the tile.


cdef inline void forget_corners(Corner* kept) noexcept nogil:
    cdef int index
    for index in range(KEPT_CORNERS):
        kept[index].vertex = kept[index].half_cell = -1


cdef inline int clear_triangle(Plot* plot, Corner* kept, Pavement pavement, Corners triangle) noexcept nogil:
    """On coarse ground most lie within one half cell, which their corners have cleared."""
    cdef int first = corner_at(plot, kept, pavement, triangle.a).half_cell
    cdef int second = corner_at(plot, kept, pavement, triangle.b).half_cell
    cdef int third = corner_at(plot, kept, pavement, triangle.c).half_cell
    if first == second == third and first >= 0:
        return 4
    cdef Point corners[3]
    corners[0] = corner_at(plot, kept, pavement, triangle.a).at
    corners[1] = corner_at(plot, kept, pavement, triangle.b).at
    corners[2] = corner_at(plot, kept, pavement, triangle.c).at
    return 2 + clear_under(plot, corners)


cdef inline Corner* corner_at(Plot* plot, Corner* kept, Pavement pavement, int vertex) noexcept nogil:
    cdef Corner* corner = kept + (vertex & (KEPT_CORNERS - 1))
    if corner.vertex != vertex:
        corner.vertex, corner.at = vertex, bed_in_cells(plot, pavement, vertex)
        place_corner(plot, kept, pavement, corner)
    return corner


cdef inline void place_corner(Plot* plot, Corner* kept, Pavement pavement, Corner* corner) noexcept nogil:
    """The half cell that it lies in gives way to it, once for all the triangles round it."""
    cdef Corner* left
    cdef Corner* right
    cdef Point at = corner.at
    if pavement.is_ribbon and corner.vertex % 3 == 1:
        # The middle of a cross-section is clear once its two ends are.
        left = corner_at(plot, kept, pavement, corner.vertex - 1)
        right = corner_at(plot, kept, pavement, corner.vertex + 1)
        if 0 <= left.half_cell == right.half_cell:
            corner[0] = Corner(at, corner.vertex, left.column, left.row, left.is_lower, left.half_cell)
            return
    # Most lie where the last one in their place did, and a guess spares waiting for the floor.
    cdef Point bed = in_half_cell(at, corner.column, corner.row, corner.is_lower)
    if corner.half_cell < 0 or margin_of(bed) <= TOUCHING:
        corner.column = floor_within(at.x, plot.extent.left, plot.extent.right - 1)
        corner.row = floor_within(at.z, plot.extent.top, plot.extent.bottom - 1)
        corner.is_lower = at.z - corner.row > at.x - corner.column
        bed = in_half_cell(at, corner.column, corner.row, corner.is_lower)
        if margin_of(bed) <= TOUCHING:
            corner.half_cell = -1
            return
    cdef int cell = corner.row * SIDE + corner.column
    cdef Texel* texels[3]
    corner.half_cell = 2 * cell + corner.is_lower
    find_corners(plot.texels + cell, corner.is_lower, texels)
    mark_as_bed(texels)
    if excess_over(texels, bed) > LEAST_EXCESS:
        give_way(
            texels,
            bed,
            rise_in_half_cell(&plot.sheet.to_world, pavement.normals[corner.vertex], corner.is_lower),
            plot.diagonal > COARSE_DIAGONAL,
        )


cdef inline Point rise_in_half_cell(const Affine* axes, Normal normal, bint is_lower) noexcept nogil:
    """Of a surface, from the half cell's first corner to its second and to its third."""
    cdef Point up = Point(normal.x, normal.y, normal.z)
    cdef double scale = -1 / max(dot(up, axes.y), 1e-9)
    cdef double across = dot(up, axes.x) * scale, down = dot(up, axes.z) * scale
    return Point(down if is_lower else across, 0, across + down)


cdef inline int clear_under(Plot* plot, const Point* corners) noexcept nogil:
    """A cell that the triangle only touches is left alone."""
    cdef Point a = corners[0], b = corners[1], c = corners[2]
    cdef Bounds bounds = grown(bounds_of_three(a, b, c), -TOUCHING)
    cdef int left = floor_within(bounds.low.x, plot.extent.left, SIDE)
    cdef int right = floor_within(bounds.high.x, -1, plot.extent.right - 1)
    cdef int top = floor_within(bounds.low.z, plot.extent.top, SIDE)
    cdef int bottom = floor_within(bounds.high.z, -1, plot.extent.bottom - 1)
    # Which side of a cell's diagonal each corner lies on, but for the cell's own place.
    cdef double least = min(a.x - a.z, b.x - b.z, c.x - c.z), most = max(a.x - a.z, b.x - b.z, c.x - c.z)
    cdef int row, column, work = 2
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            if left < right and top < bottom and lies_beside(corners, column, row):
                work += 1
                continue
            if most >= column - row - TOUCHING:
                work += clear_half_cell(plot, corners, column, row, False)
            if least <= column - row + TOUCHING:
                work += clear_half_cell(plot, corners, column, row, True)
    return work


cdef inline int clear_half_cell(Plot* plot, const Point* corners, int column, int row, bint is_lower) noexcept nogil:
    """Where it overlaps a road's triangle, its corners above the bed give way."""
    cdef Texel* texels[3]
    cdef Point overlap[MOST_CORNERS]
    cdef int corner
    find_corners(plot.texels + row * SIDE + column, is_lower, texels)
    for corner in range(3):
        overlap[corner] = in_half_cell(corners[corner], column, row, is_lower)
    if texels[0].is_bed and texels[1].is_bed and texels[2].is_bed and is_under(texels, overlap):
        return 2
    cdef Point rise = rise_of(overlap)
    cdef int count = clip_polygon(overlap, 3, 1, 0, 0)
    count = clip_polygon(overlap, count, 0, 1, 0)
    count = clip_polygon(overlap, count, -1, -1, 1)
    if count:
        mark_as_bed(texels)
    for corner in range(count):
        give_way(texels, overlap[corner], rise, plot.diagonal > COARSE_DIAGONAL)
    return 3 + 2 * count
