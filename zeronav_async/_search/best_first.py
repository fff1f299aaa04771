"""The resumable loop of A* (Hart, Nilsson and Raphael, 1968), for graphs of listed nodes.

A graph's kernel derives from `BestFirst`, names its nodes by 32-bit codes, and supplies `expand`
and `heuristic`. This adds the limits, the off-mesh links, and ending short of the goal. All state
lies in the open list and the counters, so a search can stop between any two expansions.

With an admissible heuristic, a goal leaves the open list only by a cheapest path. Goals are marked
nodes, and the nodes within reach of a `Target`. A node further from a target is only a stand-in: it
wins if the search shows that no nearer one can be reached. With no goal this is Dijkstra's search.
"""

import cython
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, NAN
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.zeronav_async._geometry.rng import random_below
from cython.cimports.zeronav_async._geometry.shapes import Point, point_of
from cython.cimports.zeronav_async._search import aims
from cython.cimports.zeronav_async._search.best_first import IS_GOAL, relax
from cython.cimports.zeronav_async._search.heuristics import (
    heuristic_with_links,
    prepare_link_heuristic,
)
from cython.cimports.zeronav_async._search.link_edges import LinkEdges, bucket_of, link_edge_at
from cython.cimports.zeronav_async._search.open_list import (
    BY_LINK,
    CLOSED,
    PAGE_BITS,
    OpenList,
    improves,
    node_at,
    pop,
    reach,
)
from cython.cimports.zeronav_async._world.zone_costs import ZoneCosts, forbids

TIE = cython.declare(cython.double, 1e-12)
POP_WORK = cython.declare(cython.int, 6)
LINK_EDGE_WORK = cython.declare(cython.int, 40)
PAGE_WORK = cython.declare(cython.int, 60)  # A page may be new to the process, and fault.


@cython.cclass
class BestFirst:
    def __init__(
        self, open_list: OpenList, zone_costs: ZoneCosts | None, link_edges: LinkEdges | None
    ):
        self.open_list, self.zone_costs = open_list, zone_costs
        self.link_edges = link_edges if link_edges is not None and link_edges.count else None
        self.max_cost = DBL_MAX
        self.max_expanded = -1

    def limit(self, max_cost: cython.double, max_expanded: cython.Py_ssize_t):
        self.max_cost = min(max_cost * (1 + 1e-12), DBL_MAX)
        self.max_expanded = max_expanded

    def keep_any(self, seed: uint64_t):
        """Keep in `end` a uniformly random one of the nodes that it reaches."""
        self.keeps_nearest, self.rng = True, seed | 1

    def add_goals(self, codes):
        for code in codes:
            node = node_at(self.open_list, checked_code(self, code))
            self.goals_left += not node.mark & IS_GOAL
            node.mark |= IS_GOAL

    def add_target(self, spot, number: cython.int, reach: cython.double, most: cython.double):
        """If it `keeps_nearest`, it falls back on the node nearest to any, and the cheapest."""
        point = Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])
        aims.add_target(cython.address(self.targets), point, number, reach, most)
        self.goals_left += most >= 0
        self.looks_everywhere |= most > reach

    def add_aim(self, center, radius: cython.double):
        """If there are any, each node at which it may end must lie in one."""
        aims.add_aim(cython.address(self.aims), point_of(center), radius, 0, 0)

    def add_start(self, code: uint32_t):
        """The goals must all have been given."""
        heuristic = cython.address(self.link_heuristic)
        if self.link_edges is not None and self.aims.count:
            prepare_link_heuristic(heuristic, self.link_edges, heuristic.aims, heuristic.rate)
        self.looks_everywhere |= self.keeps_nearest
        node, self.end = node_at(self.open_list, checked_code(self, code)), code
        self.start_heuristic = self.least_heuristic = self.heuristic(code)
        reach(self.open_list, node, code, code, 0, self.start_heuristic)

    def write_costs(
        self,
        codes: cython.const[uint32_t][::1],
        numbers: cython.const[uint32_t][::1],
        costs: cython.double[::1],
    ):
        """After seeking every goal, lower `costs` to those of some nodes."""
        for index in range(min(codes.shape[0], numbers.shape[0])):
            node = node_at(self.open_list, checked_code(self, codes[index]))
            if node.mark & CLOSED and numbers[index] < costs.shape[0]:
                costs[numbers[index]] = min(costs[numbers[index]], node.cost)

    def write_target_costs(self, costs: cython.double[::1]):
        for target in self.targets.listed:
            serves: cython.bint = target.gap <= (target.reach if self.is_cut_short() else DBL_MAX)
            if serves and target.number < costs.shape[0]:
                cost = node_at(self.open_list, target.end).cost
                costs[target.number] = min(costs[target.number], cost)

    @property
    def progress(self) -> float:
        return (
            1 - self.least_heuristic / self.start_heuristic
            if 0 < self.start_heuristic < INFINITY
            else 0.0
        )

    @property
    def cost(self) -> float:
        """What the path to `end` costs."""
        return node_at(self.open_list, self.end).cost

    def step(self, work: cython.Py_ssize_t) -> int:
        self.work = work
        return max(self.work, 0) if self.advance() else -1

    def clear(self, pages, start, is_flat, rate):
        """`rate` is the least that a metre can cost."""
        self.open_list.begin(pages)
        aims.clear_aims(cython.address(self.aims), start, is_flat)
        aims.clear_targets(cython.address(self.targets), start)
        self.link_heuristic.aims, self.link_heuristic.rate = cython.address(self.aims), rate
        self.nearest, self.first_goal, self.end_number = INFINITY, -1, -1
        return 0

    def advance(self):
        while self.open_list.heap_size and not self.found:
            if self.work <= 0:
                return False
            # A large heap no longer fits in the cache.
            self.work -= POP_WORK + min(
                cython.cast(cython.int, self.open_list.heap_size >> 12), 150
            )
            code = pop(self.open_list)
            node = node_at(self.open_list, code)
            if node.mark & CLOSED:
                continue
            node.mark |= CLOSED
            if self.lists_nodes:
                self.closed.push_back(code)
            has_arrived: cython.bint = node.mark & IS_GOAL
            if has_arrived:
                node.mark, self.goals_left = node.mark & ~IS_GOAL, self.goals_left - 1
                self.first_goal = code if self.first_goal < 0 else self.first_goal
            if self.keeps_nearest or self.targets.widest >= 0:
                has_arrived |= self.consider_as_end(code)
            if has_arrived and (
                not self.goals_left if self.seeks_every_goal else self.choose_end(True, False)
            ):
                self.found = True
                break
            if self.expanded == self.max_expanded:
                self.hit_limit = True
                break
            self.expanded += 1
            pages_before = self.open_list.pages_used
            self.expand(code, node)
            if self.link_edges is not None:
                self.relax_links(code, node)
            self.work -= PAGE_WORK * (self.open_list.pages_used - pages_before)
        self.open_list.heap_size = 0
        self.found = self.found or self.choose_end(not self.is_cut_short(), True)
        return True

    def is_cut_short(self):
        return self.hit_limit or (self.was_too_costly and self.max_cost < DBL_MAX)

    def choose_end(self, takes_stand_ins, is_last_chance):
        """End at the cheapest so far, unless that is a stand-in which a nearer node may replace."""
        code: cython.longlong = self.first_goal
        is_sure: cython.bint = True
        number: cython.int = -1
        least = INFINITY if code < 0 else node_at(self.open_list, code).cost
        for index in range(self.targets.listed.size()):
            target = cython.address(self.targets.listed[index])
            if target.gap <= (DBL_MAX if takes_stand_ins else target.reach):
                cost = node_at(self.open_list, target.end).cost
                if cost < least:
                    code, number, least = target.end, target.number, cost
                    is_sure = target.gap <= target.reach
        if code < 0 or not (is_sure or is_last_chance):
            return False
        self.end, self.end_number = code, number
        return True

    def consider_as_end(self, code):
        """Return whether it is the best node so far for some target."""
        if self.rng:
            if random_below(cython.address(self.rng), self.expanded + 1) == 0:
                self.end = code
            return False
        point, cost = cython.declare(Point), node_at(self.open_list, code).cost
        self.locate(code, cython.address(point))
        most = max(self.targets.widest, self.nearest * (1 + TIE) if self.keeps_nearest else 0)
        if aims.distance_to_aims(cython.address(self.targets.aims), point) > most:
            return False
        has_improved: cython.bint = False
        self.work -= self.targets.listed.size() // 4
        for index in range(self.targets.listed.size()):
            target = cython.address(self.targets.listed[index])
            gap = aims.gap_to(target, point)
            if self.keeps_nearest and is_better(self, gap, cost, self.nearest, self.end):
                self.nearest, self.end, self.end_number = gap, code, target.number
            if gap <= target.most:
                gap = max(gap, target.reach)
                if is_better(self, gap, cost, target.gap, target.end):
                    self.goals_left -= gap == target.reach < target.gap
                    target.gap, target.end, has_improved = gap, code, True
        return has_improved

    def relax_links(self, code, node):
        near: cython.int = self.is_backwards
        index = bucket_of(self.link_edges, code, near)[0]
        while index >= 0:
            link_edge = link_edge_at(self.link_edges, index)
            if link_edge.codes[near] == code:
                self.work -= LINK_EDGE_WORK
                far, cost = link_edge.codes[1 - near], node.cost + link_edge.cost
                far_node = node_at(self.open_list, far)
                # A flow field outlives its link edges, so it stores the node.
                parent: uint32_t = code if self.is_backwards else index
                if (
                    improves(far_node, cost)
                    and self.admits(far)
                    and not forbids(self.zone_costs, link_edge.nodes[1 - near])
                    and not forbids(self.zone_costs, link_edge.ends[0])
                    and not forbids(self.zone_costs, link_edge.ends[1])
                    and relax(self, far_node, far, parent, cost, self.heuristic(far))
                ):
                    far_node.mark |= BY_LINK
            index = link_edge.next[near]
        return 0

    def expand(self, code, node):
        """Relax the edges that leave a node, and take the effort from `work`."""
        with cython.gil:
            raise NotImplementedError

    def locate(self, code, point):
        with cython.gil:
            raise NotImplementedError

    def heuristic(self, code):
        """Return an admissible estimate: at most what the rest of the path costs."""
        point = cython.declare(Point)
        self.locate(code, cython.address(point))
        return heuristic_with_links(cython.address(self.link_heuristic), point)

    def admits(self, code):
        """Whether the graph itself lets the walker stand at a node that a link leads to."""
        return True


@cython.cfunc
def checked_code(search: BestFirst, code: uint32_t) -> cython.longlong:
    if code >> PAGE_BITS >= search.open_list.directory_size:
        raise IndexError("no such node")
    return code


@cython.cfunc
@cython.nogil
def is_better(
    search: BestFirst, gap: cython.double, cost: cython.double, least: cython.double, end: uint32_t
) -> cython.bint:
    """Whether a node is nearer than `end`, whose gap is `least`, or as near and cheaper."""
    return gap < least * (1 - TIE) or (
        gap <= least * (1 + TIE) and improves(node_at(search.open_list, end), cost)
    )
