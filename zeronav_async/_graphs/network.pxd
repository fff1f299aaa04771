cimport cython
from libc.stdint cimport int64_t, uint32_t

from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.shapes cimport Point


@cython.final
cdef class Network:
    cdef const double[:, ::1] positions
    cdef const int64_t[::1] first_edges
    cdef const uint32_t[::1] targets
    cdef const double[::1] costs
    cdef BoxTree tree


cdef inline Point node_position(Network network, uint32_t node) noexcept nogil:
    return (<const Point*>&network.positions[0, 0])[node]
