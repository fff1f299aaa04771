cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.map cimport map

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.solids cimport Shape

cdef enum:
    # Blockers have these in place of a modifier's label number.
    BLOCK = -1
    AVOID = -2

cdef struct Zone:
    Shape shape
    int64_t serial  # It is its handle's. Lower ones were added earlier.
    int64_t label
    uint64_t scope  # It applies to this one graph, or with 0 to all.
    uint64_t born
    uint64_t died
    int leaf
    int next  # It links the dead or the free, so that a removal takes no memory.


@cython.final
cdef class ZoneIndex:
    cdef BoxTree tree
    cdef Blocks zones
    cdef dict polygons  # They keep the rings of their zones alive, by slot.
    cdef int zones_made
    cdef int first_free, first_dead, last_dead
    cdef map[uint64_t, int] readers
    cdef uint64_t version

    cdef uint64_t pin(self) except? 0
    cdef void unpin(self, uint64_t version) noexcept


cdef Shape shape_of(object box) except *


cdef inline Zone* zone_at(ZoneIndex index, int slot) noexcept nogil:
    return <Zone*>item_at(index.zones, slot, sizeof(Zone))
