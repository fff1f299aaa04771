cimport cython
from libcpp.vector cimport vector

from zeronav_async.roads._table cimport SlotTable, item_in

cdef enum:
    FORBIDDEN = -1
    ENTERED = 1  # This bit of a state says that the route came from an open edge to this one.


@cython.final
@cython.no_gc
cdef class Rules:
    cdef readonly bint is_closed, is_for_destinations
    cdef readonly int states
    cdef vector[int] table
    cdef int arms


cdef inline bint is_closed(SlotTable rules, int edge) noexcept nogil:
    cdef void* own = item_in(rules, edge)
    return own != NULL and (<Rules>own).is_closed


cdef inline bint is_for_destinations(SlotTable rules, int edge) noexcept nogil:
    cdef void* own = item_in(rules, edge)
    return own != NULL and (<Rules>own).is_for_destinations


cdef inline int state_after(SlotTable rules, int node, int arms, int arm, int other, int state) noexcept nogil:
    """Return the state after a turn from one of a node's arms into another, or FORBIDDEN."""
    cdef void* own = item_in(rules, node)
    if own == NULL:
        return FORBIDDEN if arm == other and arms > 1 else 0
    cdef int* table = (<Rules>own).table.data()
    cdef int place = table[arm] + state * arms + other
    return table[place] if place < table[arm + 1] else FORBIDDEN
