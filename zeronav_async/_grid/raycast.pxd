cimport cython

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.cells cimport Cell, CellLayout
from zeronav_async._grid.grid_filter cimport GridFilter
from zeronav_async._world.zone_costs cimport ZoneCosts


@cython.final
cdef class GridRaycast:
    cdef GridFilter filter
    cdef ZoneCosts zone_costs
    cdef CellLayout* layout
    cdef bint may_graze
    cdef double berth  # It keeps so far from the corners of walls. That is under half a cell.
    cdef Point a
    cdef Point b
    cdef Point a_in_cells, b_in_cells
    cdef Cell cell  # The last piece lay in this.
    cdef double[3] start  # Along each of these axes, faces lie half-way between whole numbers.
    cdef double[3] span
    cdef double[3] next_face
    cdef double t
    cdef double length
    cdef double max_cost
    cdef double zones_known_to  # Up to this `t`, `is_in_zones` holds.
    cdef bint is_in_zones
    cdef Py_ssize_t work
    cdef readonly double cost

    cdef int restart(self, Point a, Point b, double max_cost) except -1 nogil
    cdef bint advance(self) except -1 nogil
    cdef double t_at_next_face(self) noexcept nogil
    cdef bint is_clear_at(self, double t) noexcept nogil
    cdef double piece_cost(self, double end) except -1 nogil
