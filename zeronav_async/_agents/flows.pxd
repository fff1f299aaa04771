# Which way agents have lately meant to go through each narrow cell. A search that pays for going
# against that takes another lane, so lanes side by side sort themselves into one-way streets. This
# is the contraflow cost of Chen, Harabor, Li and Stuckey, "Traffic Flow Optimisation for Lifelong
# Multi-Agent Path Finding", 2024. It is a cache: a cell whose slot is taken over is forgotten.

from libc.math cimport exp, fabs
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from zeronav_async._agents.agent_data cimport AgentData, Lattice
from zeronav_async._agents.cell_claims cimport cell_key
from zeronav_async._agents.vectors cimport VectorXZ
from zeronav_async._geometry.shapes cimport Point

cdef enum:
    FLOW_SLOTS = 16384

cdef struct Flow:
    uint64_t key
    double noted_at
    void* surface  # It is that of the last agent whose course led here.
    float amounts[4]  # These are towards +X, -X, +Z and -Z.

ctypedef vector[Flow] Flows


cdef inline int quarter_of(VectorXZ heading) noexcept nogil:
    return (heading.x < 0) if fabs(heading.x) > fabs(heading.z) else 2 + (heading.z < 0)


cdef inline int note_flow(
    Flows& flows, const AgentData* agent, Point at, VectorXZ heading, double amount, double now
) except -1:
    """`now` counts in the times that it takes to fade. One with no heading is in everybody's way."""
    cdef uint64_t key = cell_key(&agent.lattice, at, 0)
    cdef int quarter
    flows.resize(FLOW_SLOTS)
    cdef Flow* flow = &flows[key % FLOW_SLOTS]
    cdef double kept = exp(flow.noted_at - now) if flow.key == key else 0
    for quarter in range(4):
        flow.amounts[quarter] *= kept
        if quarter == quarter_of(heading) or not (heading.x or heading.z):
            flow.amounts[quarter] += amount
    flow.key, flow.noted_at, flow.surface = key, now, agent.surface
    return 0


cdef inline double contraflow(
    Flows& flows, const Lattice* lattice, Point at, VectorXZ heading, double now
) noexcept:
    cdef uint64_t key = cell_key(lattice, at, 0)
    if flows.empty() or flows[key % FLOW_SLOTS].key != key:
        return 0
    cdef Flow* flow = &flows[key % FLOW_SLOTS]
    return flow.amounts[quarter_of(heading) ^ 1] * exp(flow.noted_at - now)


cdef inline bint is_trodden(Flows& flows, const AgentData* agent, Point at, double since) noexcept:
    """Whether the course of one like it has led through a cell."""
    cdef uint64_t key = cell_key(&agent.lattice, at, 0)
    if flows.empty():
        return False
    cdef Flow* flow = &flows[key % FLOW_SLOTS]
    return flow.key == key and flow.surface == agent.surface and flow.noted_at > since
