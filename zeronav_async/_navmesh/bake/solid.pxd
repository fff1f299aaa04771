from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks
from zeronav_async._geometry.loops cimport Loops
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.bake.stock cimport Cursor, Frame, Stock

cdef struct Extent:
    double low
    double high

cdef struct Span:  # A solid stretch of a column.
    double bottom
    double top
    double walkable_top  # The highest surface in it that is not too steep.
    float rise  # By how much that surface climbs from one cell to the next.
    float corner_tops[4]  # The highest such surface over each corner of the cell.
    int material
    Span* above


cdef inline int64_t whole_below(double value) noexcept nogil:
    """`floor`, which is a library call on baseline x86-64."""
    cdef int64_t whole = <int64_t>value
    return whole - (value < whole)


cdef class Solid(Loops):
    cdef Stock stock
    cdef Frame frame
    cdef Blocks blocks
    cdef size_t spans_made
    cdef vector[Span*] lowest_spans
    cdef Span* free_span
    cdef vector[double] bottoms
    cdef vector[double] tops
    cdef Cursor cursor
    # Of the triangle that is being drawn. Its corners' X and Z are in cells.
    cdef Point corners[3]
    cdef Point normal
    cdef bint is_walkable
    cdef double rise
    cdef int64_t next_row
    cdef int64_t stop_row

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int begin_triangle(self) noexcept nogil
    cdef int draw_row(self, int64_t row) except -1 nogil
    cdef int measure_columns(self, Point* piece, int count, int64_t first, int64_t last) noexcept nogil
    cdef int measure_covered(self, int64_t row, int64_t first, int64_t last) noexcept nogil
    cdef int trace_edge(self, Point a, Point b, int64_t first, int64_t last) noexcept nogil
    cdef int add_span(self, int column, const Span* span) except -1 nogil
    cdef int merge_upwards(self, Span* span) noexcept nogil
