cimport cython
from libc.stdint cimport uint32_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from zeronav_async.roads._table cimport Table
from zeronav_async.roads._traffic.legs cimport Place

cdef enum:
    FIRST_STOP = 2  # After a search's start and goal.

cdef struct Stop:
    int edge, lane
    double row


@cython.final
cdef class Stops:
    cdef vector[Stop] stops
    cdef unordered_map[int, vector[int]] by_edge
    cdef dict codes

    cdef Place place_of(self, uint32_t code, Table parts) noexcept nogil
