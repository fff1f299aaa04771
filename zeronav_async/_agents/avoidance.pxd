cimport cython
from libcpp.vector cimport vector

from zeronav_async._agents.agent_data cimport AgentData
from zeronav_async._agents.agent_pool cimport AgentPool
from zeronav_async._agents.proximity_grid cimport ProximityGrid
from zeronav_async._agents.orca cimport MAX_LINES, OrcaLine
from zeronav_async._agents.traffic cimport Traffic
from zeronav_async._agents.vectors cimport VectorXZ

cdef enum:
    URGENCIES = 64


@cython.final
cdef class LocalAvoidance:
    cdef AgentPool pool
    cdef ProximityGrid grid
    cdef Traffic traffic
    cdef vector[vector[int]] queues  # There is one for each urgency.
    cdef int urgency
    cdef size_t done
    cdef OrcaLine lines[MAX_LINES]
    cdef int line_count
    cdef readonly Py_ssize_t refreshed

    cdef int refresh(self, AgentData* agent) except -1
    cdef int clear_way(self, AgentData* agent) except -1
    cdef int part(self, AgentData* agent) noexcept
    cdef int steer(self, AgentData* agent) except -1
    cdef bint join_gathering(self, AgentData* agent, VectorXZ* preferred) noexcept
    cdef int note_neighbours(self, AgentData* agent) noexcept
    cdef int introduce(self, AgentData* agent, AgentData* other, double gap) noexcept
    cdef bint add_agent_lines(self, AgentData* agent, double remaining) noexcept
    cdef int add_wall_lines(self, AgentData* agent, double speed) except -1
