from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.loops cimport Loops
from zeronav_async._geometry.shapes cimport Point

cdef enum:
    CHUNK_TRIANGLES = 32

cdef struct Frame:  # The columns of a sector and its border. Heights are metres, the rest cells.
    int64_t x  # Of the first column, counted from the world's origin.
    int64_t z
    int side
    int border
    int radius
    double cell_size
    double cell_height
    double agent_height
    double max_step
    double max_rise  # A metre.
    double height_error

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
    int above


cdef inline int64_t whole_below(double value) noexcept nogil:
    """`floor`, which is a library call on baseline x86-64."""
    cdef int64_t whole = <int64_t>value
    return whole - (value < whole)


cdef class Solid(Loops):
    cdef Frame frame
    cdef vector[Span] spans
    cdef vector[int] lowest_spans
    cdef int free_span
    cdef vector[double] bottoms
    cdef vector[double] tops
    cdef const double[:, ::1] vertices
    cdef const int[:, ::1] triangles
    cdef const double[:, ::1] chunk_bounds
    cdef int material
    cdef double rise
    cdef int64_t next_row
    cdef bint is_within_triangle

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef bint misses_chunk(self, Py_ssize_t chunk) noexcept nogil
    cdef Py_ssize_t draw_triangle(self, Point* corners) except -1 nogil
    cdef int draw_row(self, Point* corners, int64_t row, Point normal, bint is_walkable) except -1 nogil
    cdef int measure_columns(self, Point* piece, int count, int64_t first, int64_t last) noexcept nogil
    cdef int trace_edge(self, Point a, Point b, int64_t first, int64_t last) noexcept nogil
    cdef int add_span(self, int column, Span span) except -1 nogil
