cimport cython
from libc.stdint cimport uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from zeronav_async._agents.agent_data cimport NOBODY, AgentData, MoveEvent, Quarry
from zeronav_async._agents.local_search cimport LocalSearch
from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.containers cimport deque
from zeronav_async._geometry.prefetch cimport prefetch
from zeronav_async._geometry.shapes cimport Point

cdef enum:
    CACHE_LINE = 64

cdef struct SectorCell:  # It is kept apart from the agent, since few agents have one.
    double size  # It is 0 if the agent has none.
    double column, row

cdef struct CellClaim:
    int agents[2]  # These are the holder and the leaver, each as its index plus one.


@cython.final
cdef class AgentPool:
    cdef Blocks blocks
    cdef vector[int] order
    cdef vector[SectorCell] sector_cells  # It ends with the last index that has had one.
    cdef vector[Quarry] quarries
    cdef unordered_map[uint64_t, CellClaim] claims
    cdef LocalSearch search
    cdef int first_free  # It is -1 if no slot is free.
    cdef deque[int] with_events
    cdef list surfaces, paths  # They keep alive what the agents point to.
    cdef long long serials
    cdef double time
    cdef double last_dt, frame_dt  # They differ where a long frame was divided.
    cdef bint has_driven
    cdef bint is_mixed  # Some agent has had a priority, layers or a mask of its own.
    cdef readonly int active

    cdef AgentData* agent(self, Py_ssize_t index) except NULL
    cdef int report(self, AgentData* agent, MoveEvent event) except -1
    cdef bint place(self, AgentData* agent, Point at) except -1
    cdef int take_free_cell(self, AgentData* agent) except -1
    cdef void halt(self, AgentData* agent) noexcept
    cdef void set_off(self, AgentData* agent, bint is_new) noexcept


cdef inline AgentData* agent_at(AgentPool pool, int index) noexcept nogil:
    return <AgentData*>item_at(pool.blocks, index, sizeof(AgentData))


cdef inline double dt_of(AgentPool pool, const AgentData* agent) noexcept nogil:
    """Return how long its next move is likely to last."""
    return pool.frame_dt if agent.is_driven else pool.last_dt


cdef inline bint is_chasing(AgentPool pool, const AgentData* agent, const AgentData* other) noexcept nogil:
    return agent.goal.quarry != NOBODY and pool.quarries[agent.goal.quarry].agent == other.index


cdef inline AgentData* prefetched(AgentPool pool, vector[int]* indices, size_t at) noexcept nogil:
    """Return one agent and prefetch the next few, since thousands do not fit in the cache."""
    cdef AgentData* coming
    cdef char* line
    if at + 4 < indices.size():
        coming = agent_at(pool, indices[0][at + 4])
        line = <char*>coming
        while line < <char*>&coming.jam.insisted_at + CACHE_LINE - 1:
            prefetch(line)
            line += CACHE_LINE
        coming = agent_at(pool, indices[0][at + 2])
        prefetch(coming.path.points + coming.path.next)
    return agent_at(pool, indices[0][at])
