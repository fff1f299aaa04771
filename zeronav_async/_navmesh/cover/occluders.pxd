cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.shapes cimport Bounds, Shape
from zeronav_async._navmesh.cover.excerpt cimport Triangle
from zeronav_async._navmesh.cover.rays cimport Hit, Ray

cdef struct Level:  # Rows of least and most X and Z, each for a run of the level below.
    const double* rows
    Py_ssize_t count

cdef struct Leaf:  # Of the tree: a few triangles, or if `count` is 0 the box `first`.
    int first
    int count


@cython.final
cdef class Occluders:
    cdef vector[Bounds] region
    cdef Bounds whole_region
    cdef BoxTree tree
    cdef vector[Leaf] leaves
    cdef vector[Triangle] triangles
    cdef vector[Shape] boxes
    cdef int loose  # The last triangles, which are in no leaf yet.
    cdef Bounds loose_bounds
    cdef vector[Level] levels
    cdef vector[Py_ssize_t] chunks
    cdef vector[Hit] hits

    cdef bint is_in_region(self, Bounds bounds) noexcept nogil
    cdef int find_chunks(self, int level, Py_ssize_t first, Py_ssize_t stop) except -1 nogil
    cdef int add_triangle(self, Triangle triangle) except -1
    cdef int close_leaf(self) except -1
    cdef int cast(self, Ray ray, bint is_one_enough) except -1 nogil
    cdef int strike(self, const Ray* ray, Leaf leaf) except -1 nogil
    cdef bint is_repeated(self, size_t hit) noexcept nogil
