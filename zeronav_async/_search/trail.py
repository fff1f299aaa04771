"""Turns a finished search into the points of its way."""

import cython
import numpy as np
from cython.cimports.zeronav_async._geometry.shapes import Point, distance
from cython.cimports.zeronav_async._search.best_first import BestFirst
from cython.cimports.zeronav_async._search.frontier import BY_HOP, node_at
from cython.cimports.zeronav_async._search.hops import hop_at

NODE_WORK = cython.declare(cython.int, 2)


@cython.final
@cython.cclass
class Trail:
    """Walks back from the search's end twice: to count the points, then to write them.

    `hops` lists, last first, each link's far point, its attachment and whether it is reversed.
    A detailed trail also has each point's node in `codes`, and the cost up to it in `costs`.
    """

    def __init__(self, search: BestFirst, is_detailed, point_work):
        self.search, self.is_detailed, self.point_work = search, is_detailed, point_work
        self.code = search.end
        self.hops = []

    def step(self, work: cython.Py_ssize_t) -> bool:
        """Returns whether it is complete."""
        self.search.work = work
        if self.points is None:
            if not self.count_points():
                return False
            self.point_slots = self.points = np.empty((self.index + 1, 3))
            if self.is_detailed:
                self.cost_slots = self.costs = np.empty(self.index + 1)
                self.code_slots = self.codes = np.empty(self.index + 1, np.uint32)
            self.code = self.parent = self.search.end
        return self.write_points()

    def count_points(self):
        search = self.search
        while search.work > 0:
            node = node_at(search.frontier, search.key_of(self.code))
            if node.mark & BY_HOP:
                self.index += 1
                self.code = hop_at(search.hops, node.parent).codes[0]
            elif node.parent == self.code:
                return True
            else:
                self.index += search.steps_between(self.code, node.parent)
                self.code = node.parent
            search.work -= NODE_WORK
        return False

    def write_points(self):
        search = self.search
        while search.work > 0:
            is_node: cython.bint = self.code == self.parent
            is_hop: cython.bint = is_node and self.find_parent()
            points = cython.cast(cython.pointer[Point], cython.address(self.point_slots[0, 0]))
            search.locate(self.code, points + self.index)
            if self.index + 1 < self.point_slots.shape[0]:
                step = distance(points[self.index], points[self.index + 1])
                self.length += step
                if not is_node:
                    self.cost -= search.even_rate * step
            if self.is_detailed:
                self.cost_slots[self.index], self.code_slots[self.index] = self.cost, self.code
            if self.index == 0:
                return True
            self.index -= 1
            self.code = self.parent if is_hop else search.step_towards(self.code, self.parent)
            search.work -= self.point_work
        return False

    def find_parent(self):
        """Returns whether the way from it is a link."""
        search = self.search
        node = node_at(search.frontier, search.key_of(self.code))
        self.cost, self.parent = node.cost, node.parent
        search.work -= NODE_WORK
        if not node.mark & BY_HOP:
            return False
        hop = hop_at(search.hops, node.parent)
        self.parent = hop.codes[0]
        self.hops.append((self.index, search.hops.attachments[hop.attachment], hop.is_reversed))
        search.work -= 10 * NODE_WORK
        return True
