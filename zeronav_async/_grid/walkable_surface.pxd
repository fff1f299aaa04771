from libc.stdint cimport uint64_t

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.cells cimport Cell, CellLayout
from zeronav_async._grid.grid_filter cimport GridFilter
from zeronav_async._search.walkable_surface cimport SurfacePoint, WalkableSurface


cdef class GridSurface(WalkableSurface):
    cdef GridFilter filter
    cdef CellLayout* layout

    cdef bint is_free(self, Cell cell) noexcept
    cdef bint can_enter(self, Cell cell, Cell step) noexcept
    cdef bint snap(self, SurfacePoint* stand) except -1
    cdef bint raycast(self, SurfacePoint* stand, Point target, bint is_exact) except -1
    cdef bint traverse(self, SurfacePoint* stand, Point target, bint is_exact) noexcept
    cdef bint traverse_hexagons(self, SurfacePoint* stand, Point target) noexcept
    cdef bint touches_wall(self, Cell own, Point at) noexcept
    cdef double height_at(self, const SurfacePoint* stand, Point target) noexcept
    cdef int list_walls(self, SurfacePoint* stand, double reach) except -1
    cdef double nearest_wall(self, const SurfacePoint* stand, double reach) except -1
    cdef double scan_sides(self, Point point, double reach, bint is_listing) except -1
    cdef uint64_t free_from(self, Cell first) noexcept
