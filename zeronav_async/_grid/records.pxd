# What a search on a grid keeps for each cell, in the pages of an open list.

from libc.math cimport INFINITY
from libc.stdint cimport uint32_t

from zeronav_async._geometry.blocks cimport item_at
from zeronav_async._search.open_list cimport PAGE_BITS, PAGE_NODES, Node, OpenList, Page

cdef enum:
    # The low bits of a record's mark hold the move by which the cell was reached, or this.
    BY_LINK = 27
    ARRIVAL = 31
    IS_CLOSED = 32
    IS_GOAL = 64
    IS_LISTED = 128


cdef inline Node* place_of(OpenList open_list, uint32_t key) except NULL nogil:
    """What lies there may be an older search's record."""
    cdef Page* page = open_list.directory + (key >> PAGE_BITS)
    if page.generation != open_list.generation:
        open_list.add_page(page)
    return <Node*>item_at(open_list.nodes, page.slot, PAGE_NODES * sizeof(Node)) + key % PAGE_NODES


cdef inline uint32_t improves(const Node* node, double cost, uint32_t generation) noexcept nogil:
    return (node.mark < generation) | (cost < node.cost)


cdef inline Node* record_of(OpenList open_list, uint32_t key) except NULL nogil:
    """A cell that the search has not reached costs infinity."""
    cdef Node* node = place_of(open_list, key)
    if node.mark < open_list.generation:
        node.cost, node.mark = INFINITY, open_list.generation
    return node


cdef inline const Node* reached_record(OpenList open_list, uint32_t key) noexcept nogil:
    """Return NULL if the search has not reached the cell. Unlike `record_of`, this makes no page."""
    cdef Page page = open_list.directory[key >> PAGE_BITS]
    if page.generation != open_list.generation:
        return NULL
    cdef Node* node = <Node*>item_at(open_list.nodes, page.slot, PAGE_NODES * sizeof(Node))
    node += key % PAGE_NODES
    return node if node.mark >= open_list.generation and node.cost < INFINITY else NULL


cdef inline double with_margin(double cost) noexcept nogil:
    """It keeps equally cheap paths, summed in another order, from being queued again."""
    return cost * (1 + 1e-13)
