cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from zeronav_async._grid.body cimport BodyRow
from zeronav_async._grid.cells cimport Cell, Cells, cell_cost, cell_material, is_open


@cython.final
@cython.no_gc
cdef class GridFilter:
    cdef readonly Cells cells  # For an even footprint they are seen `at_corners`.
    cdef Cells source
    cdef vector[double] multipliers  # It is indexed by material, and empty if they are all 1.
    cdef vector[BodyRow] body  # It is empty if the body fits in one cell.
    cdef int extent  # The body reaches no further, in cells.
    cdef int low, high  # The footprint spans these along X and Z, counted from its own cell.
    cdef bint forbids  # Some material does.
    cdef bint is_selective  # Being open is not enough for a cell.
    cdef readonly double lowest_cost
    cdef readonly double highest_cost  # Infinite costs do not count.
    cdef int fit_work

    cdef bint fits(self, Cell cell) noexcept nogil
    cdef uint64_t fitting_from(self, Cell first, int count, bint meets_walls) noexcept nogil
    cdef bint meets_walls(self, Cell low, Cell high) noexcept nogil
    cdef bint meets_sides(self, Cell low, Cell high) noexcept nogil
    cdef uint64_t stopped_by_sides(self, Cell first, Cell to) noexcept nogil
    cdef double dearest_under(self, Cell cell) noexcept nogil


cdef inline double own_cost(GridFilter grid_filter, Cell cell) noexcept nogil:
    if grid_filter.multipliers.empty():
        return cell_cost(grid_filter.cells, cell)
    return cell_cost(grid_filter.cells, cell) * grid_filter.multipliers[cell_material(grid_filter.cells, cell)]


cdef inline double ground_cost(GridFilter grid_filter, Cell cell) noexcept nogil:
    return grid_filter.dearest_under(cell) if grid_filter.high else own_cost(grid_filter, cell)


cdef inline bint has_sides(GridFilter grid_filter) noexcept nogil:
    return grid_filter.cells.closed_sides or grid_filter.cells.one_way_sides


cdef inline bint can_pass(GridFilter grid_filter, Cell cell, Cell to) noexcept nogil:
    """Whether no thin wall or ledge stops a step."""
    return not (has_sides(grid_filter) and grid_filter.stopped_by_sides(cell, to) & 1)


cdef inline bint has_one_cost(GridFilter grid_filter) noexcept nogil:
    return grid_filter.multipliers.empty() and grid_filter.cells.unusual_costs == grid_filter.cells.costs_of_walls


cdef inline bint can_stand(GridFilter grid_filter, Cell cell) noexcept nogil:
    return is_open(grid_filter.cells, cell) and (not grid_filter.is_selective or grid_filter.fits(cell))
