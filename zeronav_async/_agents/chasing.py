"""Keeps the paths of chasers pointed at their quarries, by `path_mending.pxd`.

A frame's round goes on from where the last one stopped. A chaser mends its path once its quarry has
moved by a small part of the way that is left, so those far off cost next to nothing. Its controller
hears of it only when mending will not do.
"""

import cython
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._agents.agent_data import (
    NOBODY,
    NOTHING,
    RESTING,
    RESUMED,
    STRAYED,
    AgentData,
    Quarry,
    is_afoot,
    is_travelling,
    own_path,
    surface_of,
)
from cython.cimports.zeronav_async._agents.agent_pool import AgentPool, agent_at
from cython.cimports.zeronav_async._agents.path_following import remaining_on
from cython.cimports.zeronav_async._agents.path_mending import (
    DEFERRED,
    DRIFTED,
    MENDED,
    mend_path,
)
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Point, distance

NEGLIGIBLE = cython.declare(cython.double, 0.03)  # It is a part of the way that is left.
SEARCH_PERIOD = cython.declare(cython.double, 0.4)  # It asks for no more than one in this time.


@cython.final
@cython.cclass
class ChaseKernel:
    pool: AgentPool
    seen: vector[Point]  # Each agent last acted on its quarry's being here.
    place: cython.size_t
    left: cython.size_t

    def __init__(self, pool: AgentPool):
        self.pool = pool

    def set_quarry(self, slot: cython.size_t, spot, agent: cython.int):
        """An agent of the pool is read from there. Its index is otherwise -1."""
        if slot >= self.pool.quarries.size():
            self.pool.quarries.resize(slot + 1)
        quarry = cython.address(self.pool.quarries[slot])
        quarry.agent = agent
        note_position(
            self.pool, quarry, Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])
        )

    def chase(self, index: cython.size_t, slot: cython.int):
        """A slot of -1 ends the chase."""
        agent = self.pool.agent(index)
        if slot != NOBODY:
            if index >= self.seen.size():
                self.seen.resize(index + 1)
            self.seen[index] = self.pool.quarries[slot].at
        agent.goal.quarry, agent.goal.report_at = slot, 0

    def has_searched_for(self, index: cython.size_t, spot):
        seen = cython.address(self.seen.at(index))
        seen.x, seen.z = spot[0], spot[2]

    def await_quarry(self, index):
        """Have one that is at rest set off again when its quarry moves."""
        self.pool.agent(index).goal.is_heeded = True

    def spot_of(self, slot: cython.size_t) -> tuple:
        at = self.pool.quarries.at(slot).at
        return at.x, None if isnan(at.y) else at.y, at.z

    def begin(self):
        pool = self.pool
        self.left = pool.order.size()
        for slot in range(pool.quarries.size()):
            quarry = cython.address(pool.quarries[slot])
            if quarry.agent != NOBODY:
                agent = agent_at(pool, quarry.agent)
                note_position(
                    pool, quarry, agent.host_position if agent.is_driven else agent.stand.at
                )

    def step(self, work: cython.Py_ssize_t) -> int:
        pool = self.pool
        while self.left and pool.order.size():
            if work <= 0:
                return -1
            self.place, self.left = (self.place + 1) % pool.order.size(), self.left - 1
            agent, work = agent_at(pool, pool.order[self.place]), work - 2
            is_due: cython.bint = agent.goal.quarry != NOBODY and agent.goal.is_heeded
            if is_due and is_afoot(agent) and agent.event == NOTHING:
                surface = surface_of(agent)
                work += surface.work_done
                work -= keep_after(pool, agent, cython.address(self.seen[agent.index]))
                work -= surface.work_done
        return max(work, 0)


@cython.cfunc
@cython.exceptval(check=False)
def note_position(pool: AgentPool, quarry: cython.pointer[Quarry], at: Point) -> cython.void:
    if distance_xz(at, quarry.at) > 0:
        quarry.moved_at = pool.time
    quarry.at = at


@cython.cfunc
def keep_after(
    pool: AgentPool, agent: cython.pointer[AgentData], seen: cython.pointer[Point]
) -> cython.int:
    """Return the work done."""
    goal, path = cython.address(agent.goal), own_path(agent)
    at, unit = pool.quarries[goal.quarry].at, agent.body.unit
    moved = distance_xz(at, seen[0])
    if abs(at.y - seen.y) > agent.headroom:  # It has gone straight to another floor.
        moved = distance(at, seen[0])
    if is_travelling(agent):
        if moved <= NEGLIGIBLE * max(remaining_on(agent, path), 0):
            return 2
        outcome = mend_path(agent, at)
    else:
        reach = max(goal.within, agent.stop_distance)
        is_in_reach: cython.bint = (
            moved < unit and distance_xz(at, agent.stand.at) < reach + unit / 4
        )
        if moved < unit / 4 or is_in_reach or agent.mode != RESTING:
            return 2
        outcome = DEFERRED
        if path.count and path.ends_journey and not path.ends_at_cut:
            path.points[0], path.count, path.next, path.has_detour = agent.stand.at, 1, 0, False
            path.length_after, path.trusted = 0, 0
            outcome = mend_path(agent, at)
        if outcome in (MENDED, DRIFTED):
            pool.set_off(agent, True)
            pool.report(agent, RESUMED)
            seen[0] = at
            return 40
    if outcome == MENDED:
        seen[0] = at
    elif (outcome != DEFERRED or not is_travelling(agent)) and pool.time >= goal.report_at:
        pool.report(agent, STRAYED)
        goal.report_at, seen[0] = pool.time + SEARCH_PERIOD, at
    return 30
