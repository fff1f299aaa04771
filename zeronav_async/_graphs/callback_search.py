"""A* (Hart, Nilsson and Raphael, 1968) on a graph that only the user's functions know.

A closed node is reopened when its cost improves, so the path is the cheapest if the user's
heuristic is admissible, even where it is not consistent.
"""

import cython
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.zeronav_async._geometry.shapes import Point, bounds_round, distance, point_of
from cython.cimports.zeronav_async._search.best_first import BestFirst, relax
from cython.cimports.zeronav_async._search.open_list import PAGE_BITS, improves, node_at
from cython.cimports.zeronav_async._world.zone_costs import edge_cost, no_effects

CALL_WORK = cython.declare(cython.int, 150)  # This is a guess, since the function is the user's.


@cython.final
@cython.cclass
class CallbackSearch(BestFirst):
    def begin(self, graph, start, max_nodes: uint32_t):
        """`graph` must give only codes below `max_nodes`. `start` is any point near the search."""
        self.graph = graph
        self.clear((max_nodes >> PAGE_BITS) + 1, point_of(start), False, 0)

    def expand(self, code, node):
        with cython.gil:
            return self.relax_neighbours(code, node)

    def relax_neighbours(self, code, node):
        here, there = cython.declare(Point), cython.declare(Point)
        if self.zone_costs is not None:
            self.locate(code, cython.address(here))
        target: uint32_t
        step: cython.double
        self.work -= CALL_WORK
        for target, step in self.graph.edges_from(code):
            self.work -= CALL_WORK
            if self.zone_costs is not None:
                self.locate(target, cython.address(there))
                self.zone_costs.gather(bounds_round(here, there), self.effects)
                length = distance(here, there)
                step = edge_cost(
                    self.zone_costs, self.effects, no_effects(), here, there, length, step
                )
            neighbour, cost = node_at(self.open_list, target), node.cost + step
            if improves(neighbour, cost):
                relax(self, neighbour, target, code, cost, self.heuristic(target))
        return 0

    def locate(self, code, point):
        with cython.gil:
            self.work -= CALL_WORK
            point[0] = point_of(self.graph.position(code))
            return 0

    def heuristic(self, code):
        with cython.gil:
            self.work -= CALL_WORK // 2 * max(self.graph.goal_count, 1)
            return self.graph.heuristic(code)
