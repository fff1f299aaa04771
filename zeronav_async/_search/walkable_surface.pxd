from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._geometry.solids cimport Shape, Wall
from zeronav_async._world.zone_costs cimport Effects, ZoneCosts

cdef struct SurfacePoint:  # Its tile and face hold while its stamp is the surface's.
    Point at
    int tile, face
    int stamp

cdef struct SurfaceHit:
    Point at  # It lies right on the wall.
    Point normal  # It points away from the wall, and is zero where there is no ground at all.


cdef class WalkableSurface:
    cdef ZoneCosts zone_costs
    cdef Effects effects
    cdef int stamp
    cdef double skin  # A move ends this far short of a wall, since a wall's face is part of it.
    cdef double extent  # No line on the ground is longer.
    cdef double floor_gap  # Points of the ground that are further above one another are two floors.
    cdef double clearance  # A body keeps at most this far from walls that have no margin.
    cdef double headroom  # Bodies further apart in height are on other floors.
    cdef bint has_cells  # If so, a path ends at a cell's centre, not at its goal.
    cdef bint climbs  # Heights are the walker's to choose, as among voxels.
    cdef public bint is_uneven  # Some ground costs more, so a clear short cut may be a bad one.
    cdef SurfaceHit hit  # This stopped the last walk.
    cdef vector[Wall] walls
    cdef vector[double] cuts
    cdef Py_ssize_t work_done

    cdef bint walk(self, SurfacePoint* stand, Point target) except -1
    cdef int slide(self, SurfacePoint* stand, Point target) except -1
    cdef int find_walls(self, SurfacePoint* stand, double reach) except -1
    cdef bint gather_zones(self, Bounds bounds) except -1
    cdef bint meets_zone(self, SurfacePoint* stand, Point start, Point end) except -1
    cdef double t_on_leaving(self, const Shape* shape, Point start, Point end) except -1

    # What a graph supplies.
    cdef bint snap(self, SurfacePoint* stand) except -1
    cdef bint raycast(self, SurfacePoint* stand, Point target, bint is_exact) except -1
    cdef double height_at(self, const SurfacePoint* stand, Point target) noexcept
    cdef int list_walls(self, SurfacePoint* stand, double reach) except -1
    cdef double nearest_wall(self, const SurfacePoint* stand, double reach) except -1
