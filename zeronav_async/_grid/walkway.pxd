from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.cells cimport Cell, Layout
from zeronav_async._grid.footing cimport Footing
from zeronav_async._search.walkway cimport Stand, Walkway


cdef class GridWalkway(Walkway):
    cdef Footing footing
    cdef Layout* layout

    cdef bint is_free(self, Cell cell) noexcept
    cdef bint settle(self, Stand* stand) except -1
    cdef bint cast(self, Stand* stand, Point target) except -1
    cdef int list_walls(self, Stand* stand, double reach) except -1
