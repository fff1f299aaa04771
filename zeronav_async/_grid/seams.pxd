cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Shape
from zeronav_async._grid.cells cimport MARGIN_BYTES, Layout
from zeronav_async._grid.footing cimport Footing
from zeronav_async._grid.lures cimport Area
from zeronav_async._grid.plane cimport Plane, line_of
from zeronav_async._search.hops cimport Hops
from zeronav_async._world.pricer cimport Effects, Pricer

cdef enum:
    BAND_BITS = 3

cdef struct Run:
    int start
    int stop


@cython.final
cdef class Zones:
    cdef Pricer pricer
    cdef Effects effects
    cdef readonly bint are_in_scale


cdef class Seams:
    cdef Layout layout
    cdef Plane rows
    cdef Plane columns
    cdef vector[Area] cheap_ground
    cdef Py_ssize_t work
    # For each band of columns, then of rows: `words` words, with a bit for each zone that meets it.
    cdef vector[uint64_t] bands
    cdef int words


@cython.final
cdef class GroundSeams(Seams):
    cdef Py_ssize_t revision
    cdef vector[double] multipliers
    cdef vector[Area] cheap_runs  # Row by row.
    cdef size_t row_run  # The first of the row in hand.
    cdef GroundSeams older  # Until these are complete.
    cdef size_t older_run
    cdef int x
    cdef int z


@cython.final
cdef class WorldSeams(Seams):
    cdef GroundSeams ground
    cdef vector[Shape] shapes
    cdef Hops hops
    cdef int hops_done
    cdef size_t shapes_begun
    cdef Shape outer
    cdef Shape inner
    cdef Area area
    cdef int z
    cdef Run runs[2]


cdef Area area_round(const Layout* layout, const Shape* shape, double cells) noexcept nogil


cdef inline const uint8_t* seam_bits(Plane plane, int line) noexcept nogil:
    return line_of(plane, line + 1) + MARGIN_BYTES


cdef inline uint64_t* column_band(Seams seams, int x) noexcept nogil:
    return seams.bands.data() + (x >> BAND_BITS) * seams.words


cdef inline uint64_t* row_band(Seams seams, int z) noexcept nogil:
    return column_band(seams, z) + ((seams.layout.size.x >> BAND_BITS) + 1) * seams.words
