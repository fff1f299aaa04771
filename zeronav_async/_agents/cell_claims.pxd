# Who holds which cell. A cell-locked agent takes the cells of its next step before it moves, and
# hands on those that it leaves. Whoever follows it there stays behind it in its own step, so it
# crosses into a cell only after the other has crossed out. So no two are ever in one.

from cython.operator cimport dereference
from libc.stdint cimport uint64_t
from libcpp.unordered_map cimport unordered_map

from zeronav_async._agents.agent_data cimport NOBODY, AgentData, Lattice
from zeronav_async._agents.agent_pool cimport AgentPool, CellClaim, agent_at
from zeronav_async._agents.lattices cimport LatticeIndex, layer_at, nearest_index
from zeronav_async._geometry.containers cimport add_key
from zeronav_async._geometry.planar cimport dot_xz
from zeronav_async._geometry.shapes cimport Point, distance

cdef enum Role:
    HOLDER
    LEAVER


cdef inline uint64_t mixed(uint64_t key, uint64_t part) noexcept nogil:
    key = (key ^ part) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 31


cdef inline uint64_t cell_key(const Lattice* lattice, Point center, int number) noexcept nogil:
    """Name one of the cells under a body. Where its footprint is even, `center` is a corner."""
    cdef LatticeIndex index = nearest_index(lattice, center)
    cdef int side = lattice.footprint, back = (side - 1) // 2
    cdef uint64_t key = mixed(mixed(lattice.scope, 1), <long long>layer_at(lattice, center.y))
    return mixed(mixed(key, index.i - back + number % side), index.j - back + number // side)


cdef inline int claimant(AgentPool pool, uint64_t key, Role role) noexcept:
    cdef unordered_map[uint64_t, CellClaim].iterator found = pool.claims.find(key)
    return NOBODY if found == pool.claims.end() else dereference(found).second.agents[<int>role] - 1


cdef inline int other_at(AgentPool pool, const AgentData* agent, Point center, Role role) noexcept:
    """Return who else holds, or is leaving, a cell that its body would cover."""
    cdef int number, other
    for number in range(agent.lattice.footprint * agent.lattice.footprint):
        other = claimant(pool, cell_key(&agent.lattice, center, number), role)
        if other != NOBODY and other != agent.index:
            return other
    return NOBODY


cdef inline int make_claims(AgentPool pool, const AgentData* agent, Point center) except -1:
    """This is the part of taking cells that needs memory."""
    cdef int number
    for number in range(agent.lattice.footprint * agent.lattice.footprint):
        add_key(pool.claims, cell_key(&agent.lattice, center, number))
    return 0


cdef inline void sign(
    AgentPool pool, const AgentData* agent, Point center, Role role, bint takes
) noexcept:
    """Take cells that have claims, or give up those of them that are its own."""
    cdef unordered_map[uint64_t, CellClaim].iterator found
    cdef CellClaim* claim
    cdef int number
    for number in range(agent.lattice.footprint * agent.lattice.footprint):
        found = pool.claims.find(cell_key(&agent.lattice, center, number))
        if found == pool.claims.end():
            continue
        claim = &dereference(found).second
        if takes or claim.agents[<int>role] == agent.index + 1:
            claim.agents[<int>role] = agent.index + 1 if takes else 0
        if not (claim.agents[0] or claim.agents[1]):
            pool.claims.erase(found)


cdef inline void release_cells(AgentPool pool, AgentData* agent) noexcept:
    if agent.step.holds_cells:
        sign(pool, agent, agent.step.start, LEAVER, False)
        sign(pool, agent, agent.step.end, HOLDER, False)
    agent.step.holds_cells = agent.step.is_under_way = False


cdef inline int take_cells(AgentPool pool, AgentData* agent, Point center) except -1:
    """It must hold none."""
    agent.step.start = agent.step.end = center
    if agent.avoids and agent.mask:
        make_claims(pool, agent, center)
        sign(pool, agent, center, HOLDER, True)
        agent.step.holds_cells = True
    return 0


cdef inline int begin_step(AgentPool pool, AgentData* agent, Point end) except -1:
    cdef Point start = agent.step.end
    if agent.step.holds_cells:
        make_claims(pool, agent, end)
        sign(pool, agent, start, LEAVER, True)
        sign(pool, agent, start, HOLDER, False)
        sign(pool, agent, end, HOLDER, True)
        sign(pool, agent, end, LEAVER, False)
    agent.step.start, agent.step.end, agent.step.is_under_way = start, end, True
    return 0


cdef inline void end_step(AgentPool pool, AgentData* agent) noexcept:
    if agent.step.holds_cells:
        sign(pool, agent, agent.step.start, LEAVER, False)
    agent.step.start, agent.step.is_under_way = agent.step.end, False


cdef inline double step_fraction(const AgentData* agent) noexcept nogil:
    return 1 - distance(agent.stand.at, agent.step.end) / distance(agent.step.start, agent.step.end)


cdef inline double fraction_allowed(AgentPool pool, const AgentData* agent) noexcept:
    """Return how much of its step it may have made, behind those who are leaving its cells."""
    cdef double most = 1, lag
    cdef AgentData* leaver
    cdef int number, other
    for number in range(agent.step.holds_cells * agent.lattice.footprint * agent.lattice.footprint):
        other = claimant(pool, cell_key(&agent.lattice, agent.step.end, number), LEAVER)
        if other != NOBODY and other != agent.index:
            leaver = agent_at(pool, other)
            # One that leaves towards it would brush it, so it lets that one get well ahead.
            lag = 0.02 if dot_xz(agent.step.end, agent.step.start, leaver.step.end) <= 0 else 0.8
            most = min(most, step_fraction(leaver) - lag)
    return most


cdef inline int crossing_step(AgentPool pool, const AgentData* agent, Point end) noexcept:
    """Return who is on the diagonal that crosses its own."""
    cdef Point start = agent.step.end
    cdef int side, other
    if agent.lattice.neighbours != 8 or distance(start, end) < 1.1 * agent.lattice.pitch:
        return NOBODY
    cdef Point a = Point(start.x, start.y, end.z), b = Point(end.x, start.y, start.z)
    for side in range(2):
        other = other_at(pool, agent, a if side else b, LEAVER)
        if other != NOBODY and other == other_at(pool, agent, b if side else a, HOLDER):
            return other
    return NOBODY
