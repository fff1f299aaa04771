cimport cython
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from zeronav_async._agents.agent_data cimport AgentData, Lattice
from zeronav_async._agents.lattices cimport LatticeIndex
from zeronav_async._search.walkable_surface cimport SurfacePoint

cdef struct SearchNode:
    SurfacePoint stand
    LatticeIndex index
    double cost
    double metres  # It has walked so far. The cost has penalties too.
    int parent
    bint is_closed

ctypedef pair[double, int] OpenNode  # It is minus its estimate, and its number.


@cython.final
cdef class LocalSearch:
    cdef AgentData* agent
    cdef Lattice lattice
    cdef vector[SearchNode] nodes
    cdef vector[int] table  # It is an open hash table of the nodes' numbers.
    cdef vector[OpenNode] heap
    cdef size_t most
    cdef SearchNode successors[8]

    cdef int begin(self, AgentData* agent, Lattice lattice, SurfacePoint start, size_t most) except -1
    cdef int pop(self) noexcept
    cdef int expand(self, int number) except -1
    cdef int relax(self, int successor, double penalty, double heuristic) except -1
    cdef int* slot_of(self, LatticeIndex index) noexcept
