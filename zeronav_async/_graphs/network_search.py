"""A* on a waypoint graph."""

import cython
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.zeronav_async._geometry.shapes import Bounds, distance, merged
from cython.cimports.zeronav_async._graphs.edges import cost_among
from cython.cimports.zeronav_async._graphs.network import Network, node_position
from cython.cimports.zeronav_async._search.best_first import BestFirst, offer
from cython.cimports.zeronav_async._search.frontier import CLOSED, PAGE_BITS, improves, node_at
from cython.cimports.zeronav_async._search.shortcuts import find_shortcuts, with_shortcuts


@cython.final
@cython.cclass
class NetworkSearch(BestFirst):
    def begin(
        self, network: Network, start: uint32_t, goal: uint32_t, can_end_there, rate: cython.double
    ):
        """`rate` is the least that a metre can cost."""
        if max(start, goal) >= network.positions.shape[0]:
            raise IndexError("no such node")
        self.network, self.goal, self.rate = network, node_position(network, goal), rate
        if can_end_there:
            self.goal_code = goal
        if self.hops is not None:
            find_shortcuts(cython.address(self.shortcuts), self.hops, self.goal, rate, 1, False)
        self.start_at(start, (network.positions.shape[0] >> PAGE_BITS) + 1)

    def expand(self, code, node):
        here = node_position(self.network, code)
        if self.pricer is not None:
            self.gather_effects(code)
        for edge in range(self.network.first_edges[code], self.network.first_edges[code + 1]):
            target: uint32_t = self.network.targets[edge]
            neighbour = node_at(self.frontier, target)
            self.work -= 2
            if neighbour.mark & CLOSED:
                continue
            step = self.network.costs[edge]
            if not self.effects.empty():
                there = node_position(self.network, target)
                step = cost_among(self.pricer, self.effects, here, there, step)
                self.work -= self.effects.size() // 2
            cost = node.cost + step
            if improves(neighbour, cost):
                offer(self, neighbour, target, target, code, cost, self.bound_from(target))
        return 0

    def gather_effects(self, code):
        point = node_position(self.network, code)
        bounds = Bounds(point, point)
        for edge in range(self.network.first_edges[code], self.network.first_edges[code + 1]):
            point = node_position(self.network, self.network.targets[edge])
            bounds = merged(bounds, Bounds(point, point))
        self.work += self.pricer.work_done
        self.pricer.gather(bounds, self.effects)
        self.work -= self.pricer.work_done
        return 0

    def locate(self, code, point):
        point[0] = node_position(self.network, code)
        return 0

    def bound_from(self, code):
        point = node_position(self.network, code)
        walking = self.rate * distance(point, self.goal)
        if not self.shortcuts.count:
            return walking
        return with_shortcuts(cython.address(self.shortcuts), point, walking)
