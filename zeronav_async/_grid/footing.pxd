cimport cython
from libcpp.vector cimport vector

from zeronav_async._grid.cells cimport Cell, Cells, cell_cost, cell_material, is_open

cdef struct Slice:  # The cells of one row that a body overlaps, relative to its own.
    int y
    int z
    int reach


@cython.final
@cython.no_gc
cdef class Footing:
    cdef readonly Cells cells
    cdef vector[double] multipliers  # By material. Empty if they are all 1.
    cdef vector[Slice] body  # Empty if it fits in one cell.
    cdef readonly bint is_picky
    cdef readonly double lowest_cost
    cdef readonly double highest_cost  # Of those that are finite.
    cdef int fit_work

    cdef bint fits(self, Cell cell) noexcept nogil


cdef inline double ground_cost(Footing footing, Cell cell) noexcept nogil:
    if footing.multipliers.empty():
        return cell_cost(footing.cells, cell)
    return cell_cost(footing.cells, cell) * footing.multipliers[cell_material(footing.cells, cell)]


cdef inline bint can_stand(Footing footing, Cell cell) noexcept nogil:
    return is_open(footing.cells, cell) and (not footing.is_picky or footing.fits(cell))
