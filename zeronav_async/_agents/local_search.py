"""A* (Hart, Nilsson and Raphael, 1968) over a small lattice on an agent's walkable surface.

Its caller pops nodes, prices their successors and decides where to stop, so one search finds a
place to step aside to, a way round somebody, a free cell and the places of a group. Every edge is a
move on the surface, so what it finds can be walked. On a loose lattice each move slides along
walls, which takes it through gaps that no fixed pattern would fit.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libcpp.algorithm import pop_heap, push_heap
from cython.cimports.zeronav_async._agents.agent_data import surface_of
from cython.cimports.zeronav_async._agents.clearance import list_own_walls, nearest_listed, push_out
from cython.cimports.zeronav_async._agents.lattices import (
    LatticeIndex,
    can_step,
    lattice_point,
    nearest_index,
    step_of,
)
from cython.cimports.zeronav_async._agents.local_search import OpenNode, SearchNode
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Point


@cython.final
@cython.cclass
class LocalSearch:
    def begin(self, agent, lattice, start, most):
        """It makes no more than `most` nodes."""
        self.agent, self.lattice, self.most = agent, lattice, most
        size: cython.size_t = 64
        while size < 2 * most:
            size *= 2
        refill(self.table, size, -1)
        self.nodes.clear()
        self.heap.clear()
        index = nearest_index(cython.address(self.lattice), start.at)
        self.successors[0] = SearchNode(start, index, 0, 0, -1, False)
        return self.relax(0, 0, 0)

    def pop(self):
        """Close the best open node and return its number, or -1."""
        while not self.heap.empty():
            number: cython.int = self.heap.front().second
            pop_heap(self.heap.begin(), self.heap.end())
            self.heap.pop_back()
            if not self.nodes[number].is_closed:
                self.nodes[number].is_closed = True
                return number
        return -1

    def expand(self, number):
        """Fill `successors`, and return how many there are."""
        agent, lattice, node = self.agent, cython.address(self.lattice), self.nodes[number]
        surface, at = surface_of(agent), node.stand.at
        count: cython.int = 0
        for move in range(lattice.neighbours):
            step, stand = step_of(lattice, move), node.stand
            index = LatticeIndex(node.index.i + step.i, node.index.j + step.j)
            target = lattice_point(lattice, index, at.y)
            known: cython.int = self.slot_of(index)[0]
            surface.work_done += 4
            if known >= 0 and self.nodes[known].is_closed:
                continue
            if lattice.is_loose:
                surface.slide(cython.address(stand), target)
                if agent.body.is_wide and not push_out(
                    surface, cython.address(stand), agent.body.clearance
                ):
                    continue
                index = nearest_index(lattice, stand.at)
            elif agent.is_cell_locked:
                if not can_step(surface, lattice, stand, target):
                    continue
                stand.at = target
            elif not surface.walk(cython.address(stand), target) or cuts_corner(self, at, stand.at):
                continue
            metres = distance_xz(at, stand.at)
            self.successors[count] = SearchNode(
                stand, index, node.cost + metres, node.metres + metres, number, False
            )
            count += 1
        return count

    def relax(self, successor, penalty, heuristic):
        node = self.successors[successor]
        node.cost += penalty
        slot = self.slot_of(node.index)
        if slot[0] < 0 and self.nodes.size() < self.most and node.cost < INFINITY:
            self.nodes.push_back(node)
            slot[0] = self.nodes.size() - 1
        elif slot[0] < 0 or self.nodes[slot[0]].is_closed or self.nodes[slot[0]].cost <= node.cost:
            return 0
        self.nodes[slot[0]] = node
        self.heap.push_back(OpenNode(-node.cost - heuristic, slot[0]))
        push_heap(self.heap.begin(), self.heap.end())
        return 0

    def slot_of(self, index):
        i, j = cython.cast(cython.size_t, index.i), cython.cast(cython.size_t, index.j)
        place: cython.size_t = i * 7919 + j * 104729
        while True:
            slot = self.table.data() + (place & (self.table.size() - 1))
            if slot[0] < 0:
                return slot
            known = self.nodes[slot[0]].index
            if known.i == index.i and known.j == index.j:
                return slot
            place += 1


@cython.cfunc
def cuts_corner(search: LocalSearch, start: Point, end: Point) -> cython.bint:
    """Whether a body would brush a wall on a move between two points of a fixed lattice."""
    agent, surface = search.agent, surface_of(search.agent)
    probe = agent.stand
    probe.at, probe.stamp = end, -1
    if not agent.body.is_wide:
        if distance_xz(start, end) < 1.1 * search.lattice.pitch:
            return False
        probe.at = Point((start.x + end.x) / 2, end.y, (start.z + end.z) / 2)
    least = agent.body.clearance if agent.body.is_wide else agent.body.berth / 2
    list_own_walls(surface, cython.address(probe), least)
    return probe.stamp != surface.stamp or nearest_listed(surface).gap < least
