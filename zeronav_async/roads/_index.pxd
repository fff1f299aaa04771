cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async.roads._shape.pavement cimport Pavement
from zeronav_async.roads._table cimport Table, item_in

cdef struct Entry:
    void* pavement  # A counted reference, or NULL.
    int patch
    int leaf  # In a free entry, the next free one.


@cython.final
cdef class Index:
    cdef BoxTree tree
    cdef Blocks entries
    cdef int entries_made, first_free


cdef inline Entry* entry_at(Index index, int number) noexcept nogil:
    return <Entry*>item_at(index.entries, number, sizeof(Entry))


cdef inline bint belongs(const Entry* entry, Table parts) noexcept nogil:
    return item_in(parts, (<Pavement>entry.pavement).slot) == entry.pavement
