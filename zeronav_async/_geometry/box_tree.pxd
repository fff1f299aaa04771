cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.shapes cimport Bounds

cdef enum:
    NONE = -1
    MAX_DEPTH = 128  # Far more than a balanced tree reaches.

cdef struct Branch:
    Bounds bounds
    int parent
    int height  # 0 for a leaf, whose first child is its item.
    int children[2]

cdef struct Walk:  # How far a query has come.
    Bounds bounds
    int depth
    int stack[MAX_DEPTH]


@cython.final
cdef class BoxTree:
    cdef Blocks branches
    cdef int branches_made
    cdef int first_free
    cdef int root

    cdef int insert(self, Bounds bounds, int item) except -1
    cdef int collect(self, Bounds bounds, vector[int]& items) except -1 nogil


cdef inline Branch* branch_at(BoxTree tree, int index) noexcept nogil:
    return <Branch*>item_at(tree.branches, index, sizeof(Branch))
