cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._grid.cells cimport CellLayout
from zeronav_async._grid.moves cimport MOVES
from zeronav_async._grid.tiles cimport TILE_SIDE, WINDOW, CellMarks, RegionExit

cdef struct Window:  # It says which steps the cells of a tile allow.
    uint64_t open[3][WINDOW]
    int depth
    CellMarks marks[TILE_SIDE]
    uint32_t priced_moves[MOVES][TILE_SIDE]  # They make no allowance for sides.
    uint32_t fenced[TILE_SIDE]  # A side stops some step among these cells' neighbours.
    uint32_t stopped[2][MOVES][TILE_SIDE]  # It stops a move from these, or the move back to them.


@cython.final
cdef class RegionFinder:
    cdef Window* window
    cdef const CellLayout* layout
    cdef int first_move
    cdef vector[uint16_t] parents  # It is indexed by run, and at last holds each one's region.
    cdef vector[uint16_t] first_exits
    cdef vector[RegionExit] exits  # Until the end, `next` is the run that each one leaves.

    cdef Py_ssize_t begin(self, Window* window, const CellLayout* layout, bint climbs) except -1 nogil
    cdef Py_ssize_t follow(self, Py_ssize_t index) except -1 nogil
    cdef int finish(self) except -1 nogil
    cdef uint32_t cells_with(self, int move, int z) noexcept nogil
    cdef uint32_t cells_joined_by(self, int move, int z) noexcept nogil
    cdef int add_ledges(self, int move, int z) except -1 nogil
    cdef void unite(self, int a, int b) noexcept nogil
