from libc.stdint cimport uint32_t
from libc.stdlib cimport abs

from zeronav_async._grid.cells cimport Cell, Cells, Layout
from zeronav_async._search.frontier cimport Frontier, Node


cdef class BestFirst:
    cdef Cells cells
    cdef Layout* layout
    cdef Frontier frontier
    cdef Cell start
    cdef Cell goal
    cdef uint32_t goal_code
    cdef double[3] step_bounds
    cdef double whole_bound
    cdef double least_bound
    cdef Py_ssize_t work
    cdef readonly Py_ssize_t expanded
    cdef readonly bint found
    cdef readonly double cost

    cdef bint advance(self) except -1 nogil
    cdef int expand(self, Cell cell, uint32_t code, Node* node) except -1 nogil


cdef inline double bound_between(BestFirst search, Cell a, Cell b) noexcept nogil:
    """The least that a walk between two cells can cost."""
    cdef int dx = abs(a.x - b.x), dy = abs(a.y - b.y), dz = abs(a.z - b.z)
    cdef int longest = max(dx, dy, dz), shortest = min(dx, dy, dz)
    cdef int middle = dx + dy + dz - longest - shortest
    return (
        (longest - middle) * search.step_bounds[0]
        + (middle - shortest) * search.step_bounds[1]
        + shortest * search.step_bounds[2]
    )
