# The points of a lattice: the centres of a grid's cells, or any even pattern on a navmesh.

from libc.math cimport floor, round

from zeronav_async._agents.agent_data cimport Lattice
from zeronav_async._agents.vectors cimport VectorXZ, cross, offset_xz
from zeronav_async._geometry.planar cimport distance_xz
from zeronav_async._geometry.shapes cimport Point, distance
from zeronav_async._search.walkable_surface cimport SurfacePoint, WalkableSurface

cdef struct LatticeIndex:
    long long i, j


cdef inline Point lattice_point(const Lattice* lattice, LatticeIndex index, double y) noexcept nogil:
    return Point(
        lattice.origin.x + index.i * lattice.u.x + index.j * lattice.v.x,
        y,
        lattice.origin.z + index.i * lattice.u.z + index.j * lattice.v.z,
    )


cdef inline LatticeIndex nearest_index(const Lattice* lattice, Point at) noexcept nogil:
    cdef VectorXZ offset = offset_xz(lattice.origin, at)
    cdef double area = cross(lattice.u, lattice.v), least = 0, metres
    cdef double i = min(max(floor(cross(offset, lattice.v) / area), -1e15), 1e15)
    cdef double j = min(max(floor(cross(lattice.u, offset) / area), -1e15), 1e15)
    cdef LatticeIndex best = LatticeIndex(0, 0), index
    cdef int corner
    for corner in range(4):
        index = LatticeIndex(<long long>i + (corner & 1), <long long>j + (corner >> 1))
        metres = distance_xz(lattice_point(lattice, index, 0), at)
        if not corner or metres <= least:
            best, least = index, metres
    return best


cdef inline double layer_at(const Lattice* lattice, double y) noexcept nogil:
    return round((y - lattice.origin.y) / lattice.pitch)


cdef inline Point center_near(const Lattice* lattice, Point at) noexcept nogil:
    cdef double y = lattice.origin.y + layer_at(lattice, at.y) * lattice.pitch
    return lattice_point(lattice, nearest_index(lattice, at), y)


cdef inline LatticeIndex step_of(const Lattice* lattice, int number) noexcept nogil:
    """The first four are along the axes. The next two are also those of a hexagon."""
    if number < 4:
        return LatticeIndex((number == 0) - (number == 1), (number == 2) - (number == 3))
    cdef int i = 1 if number & 1 else -1
    return LatticeIndex(i, -i if number < 6 else i)


cdef inline bint can_step(
    WalkableSurface surface, const Lattice* lattice, SurfacePoint start, Point end
) except -1:
    """Whether the graph has a step between two centres."""
    cdef SurfacePoint probe = start
    cdef double metres = distance(start.at, end) / lattice.pitch
    cdef int axis
    if metres > (1.75 if lattice.neighbours == 8 else 1.01) or not surface.walk(&probe, end):
        return False
    if lattice.neighbours != 8 or lattice.cuts_corners or distance_xz(start.at, end) < 1.1 * lattice.pitch:
        return True
    # As in a search, the cells beside a diagonal must be open, but may lie in a zone.
    zone_costs, surface.zone_costs = surface.zone_costs, None
    cdef bint is_open = True
    for axis in range(2):
        probe = start
        is_open &= surface.walk(
            &probe, Point(end.x if axis else start.at.x, start.at.y, start.at.z if axis else end.z)
        ) and surface.walk(&probe, Point(end.x, start.at.y, end.z))
    surface.zone_costs = zone_costs
    return is_open
