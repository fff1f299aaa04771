from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from zeronav_async._grid.cells cimport MARGIN_BYTES, Layout
from zeronav_async._grid.plane cimport Plane, line_of

cdef struct Area:  # Its last cells included.
    int low_x
    int low_z
    int high_x
    int high_z

cdef struct Stretch:  # Of one row.
    int start
    int stop


cdef class Seams:
    cdef Layout layout
    cdef Plane rows
    cdef Plane columns
    cdef vector[Area] cheap_ground
    cdef Py_ssize_t work

    cdef int mark(self, int x, int z, bint is_seam) except -1


cdef inline const uint8_t* seam_bits(Plane plane, int line) noexcept nogil:
    return line_of(plane, line + 1) + MARGIN_BYTES
