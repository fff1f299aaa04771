# Where a root first comes within reach of a target, in one face.
#
# The part of the face that the root sees is convex, and so is the target's ball. The nearest point
# of both lies straight towards the target, or else on an edge of the face or a side of the wedge.

from libc.math cimport INFINITY

from zeronav_async._geometry.planar cimport cross_xz, distance_xz, nearest_t
from zeronav_async._geometry.scalars cimport clamp
from zeronav_async._geometry.shapes cimport Interval, Point, lerp, nearest_in
from zeronav_async._navmesh.mesh cimport EPSILON, NONE, height_on, next_round
from zeronav_async._navmesh.search.query_mesh cimport QueryTile, edge_end, edge_start
from zeronav_async._navmesh.search.visibility cimport Wedge, heading, right_of, sees
from zeronav_async._search.aims cimport Target, span_within


cdef inline void keep_positive(Interval* span, double first, double last) noexcept nogil:
    """Narrow a span to where a value that runs from `first` to `last` is not negative."""
    if first < 0 and last < 0:
        span.enter = INFINITY
    elif first < 0:
        span.enter = max(span.enter, first / (first - last))
    elif last < 0:
        span.leave = min(span.leave, first / (first - last))


cdef inline Point ray_within(QueryTile* tile, int face, Point apex, Point ray, const Target* target) noexcept nogil:
    """Return where a ray is first in both the face and the ball. Its X is infinite if nowhere."""
    cdef double length = distance_xz(apex, target.point) + target.reach
    cdef Point end = Point(apex.x + length * ray.x, 0, apex.z + length * ray.z), a, b
    apex.y, end.y = height_on(tile.faces + face, apex), height_on(tile.faces + face, end)
    cdef Interval span = span_within(target, apex, end)
    cdef int first = tile.faces[face].edge, edge = first
    cdef double slack
    while edge != NONE:
        a, b = edge_start(tile, edge), edge_end(tile, edge)
        slack = 1e-3 * EPSILON * distance_xz(a, b)
        keep_positive(&span, cross_xz(a, b, apex) + slack, cross_xz(a, b, end) + slack)
        edge = next_round(tile.edges, edge, first)
    return lerp(apex, end, span.enter) if span.enter <= span.leave else Point(INFINITY, 0, 0)


cdef inline bint nearest_within(QueryTile* tile, int face, const Wedge* wedge, const Target* target, Point* nearest) noexcept nogil:
    """Return whether there is any such point."""
    cdef Point apex = wedge.apex, center = Point(target.point.x, 0, target.point.z), a, b, point
    if distance_xz(nearest_in(&tile.faces[face].bounds, center), center) > target.reach:
        return False
    cdef Point[3] rays = [heading(apex, center) if distance_xz(apex, center) else Point(1, 0, 0), wedge.left, wedge.right]
    cdef int index, first = tile.faces[face].edge, edge = first
    cdef double least = INFINITY
    cdef Interval span
    for index in range(3 if wedge.left.x or wedge.left.z else 1):
        point = ray_within(tile, face, apex, rays[index], target)
        if distance_xz(apex, point) < least and sees(wedge, point):
            nearest[0], least = point, distance_xz(apex, point)
    while edge != NONE:
        a, b = edge_start(tile, edge), edge_end(tile, edge)
        span = span_within(target, a, b)
        keep_positive(&span, right_of(apex, wedge.left, a), right_of(apex, wedge.left, b))
        keep_positive(&span, -right_of(apex, wedge.right, a), -right_of(apex, wedge.right, b))
        point = lerp(a, b, clamp(nearest_t(a, b, apex), min(span.enter, 1), span.leave))
        if span.enter <= span.leave and distance_xz(apex, point) < least:
            nearest[0], least = point, distance_xz(apex, point)
        edge = next_round(tile.edges, edge, first)
    return least < INFINITY
