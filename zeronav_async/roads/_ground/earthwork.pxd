from libcpp.vector cimport vector

from zeronav_async._geometry.box_tree cimport MAX_DEPTH
from zeronav_async._geometry.loops cimport Loops
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async.roads._ground.half_cells cimport Texel
from zeronav_async.roads._ground.heightfield cimport Heightfield, Sheet, Tile
from zeronav_async.roads._index cimport Entry, Index
from zeronav_async.roads._shape.pavement cimport Corners
from zeronav_async.roads._table cimport Table

cdef enum:
    SIDE = 18  # A tile, and the ring of texels that share a cell with it.
    TEXELS = 324
    KEPT_CORNERS = 8

cdef enum Phase:
    GATHERING
    REACHING
    BLENDING
    CLEARING

cdef struct Corner:  # A vertex of the bed. The triangles round it follow each other, and share it.
    Point at  # In cells.
    int vertex
    int column, row
    bint is_lower  # The half of that cell.
    int half_cell  # A number for those three. -1 on a border of theirs, or off the tile.

cdef struct Window:  # Of texels, both ends included.
    int left, right, top, bottom


cdef class Earthwork(Loops):
    cdef Heightfield field
    cdef Sheet* sheet
    cdef Index roads
    cdef Table parts
    cdef int left, top  # The first texel of the ring.
    cdef Window extent
    cdef Bounds wanted
    cdef int depth
    cdef int stack[MAX_DEPTH]
    cdef vector[Entry] found
    cdef int done_in_patch
    cdef double diagonal
    cdef Texel texels[TEXELS]
    cdef Corner corners[KEPT_CORNERS]
    cdef readonly Tile tile

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int gather(self) except -1 nogil
    cdef int work_on_patch(self, const Entry* entry) noexcept nogil
    cdef int first_that_counts(self, const Entry* entry, int triangles, int count) noexcept nogil
    cdef Point bed_in_cells(self, void* pavement, int vertex) noexcept nogil
    cdef Point bed_under(self, void* pavement, int vertex) noexcept nogil
    cdef Point rise_at(self, void* pavement, int vertex) noexcept nogil
    cdef Window window_round(self, Bounds bounds, double margin) noexcept nogil
    cdef int cover(self, const Point* corners) noexcept nogil
    cdef int reach_from(self, void* pavement, int first, int last) noexcept nogil
    cdef int blend(self, int row) noexcept nogil
    cdef int place_corner(self, Corner* corner, void* pavement, int vertex) noexcept nogil
    cdef Corner* corner_at(self, void* pavement, int vertex) noexcept nogil
    cdef int clear_triangle(self, void* pavement, Corners triangle) noexcept nogil
    cdef int clear_under(self, const Point* corners) noexcept nogil
    cdef int clear_half_cell(self, const Point* corners, int column, int row, bint is_lower) noexcept nogil
