"""The kernels of a waypoint graph: A*, the nearest node, and the connected components.

The search is A* (Hart, Nilsson and Raphael, 1968) over edges in compressed sparse rows. Its
heuristic is the straight line at the lowest cost a metre of any edge, lowered where an off-mesh
link may help, or the landmarks' bound if that is higher. Both are consistent, so a closed node is
final, unless the landmarks are lost on the way. The nearest node is found by branch and bound
in a box tree, and the components by union-find.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isnan
from cython.cimports.libc.stdint import int64_t, uint32_t
from cython.cimports.zeronav_async._geometry.box_tree import MAX_DEPTH, BoxTree, branch_at
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    distance,
    merged,
    nearest_in,
    squared_distance,
)
from cython.cimports.zeronav_async._graphs.waypoint_search import node_position
from cython.cimports.zeronav_async._search.aims import add_aim
from cython.cimports.zeronav_async._search.best_first import BestFirst, relax
from cython.cimports.zeronav_async._search.heuristics import heuristic_with_links
from cython.cimports.zeronav_async._search.landmarks import LandmarkTable, is_sound, landmark_bound
from cython.cimports.zeronav_async._search.link_edges import LinkEdges, link_edge_at
from cython.cimports.zeronav_async._search.open_list import (
    CLOSED,
    PAGE_BITS,
    Node,
    OpenList,
    improves,
    node_at,
)
from cython.cimports.zeronav_async._world.zone_costs import (
    ZoneCosts,
    edge_cost,
    forbids,
    no_effects,
)


@cython.final
@cython.cclass
class Adjacency:
    """The edges from node `i` are those from `first_edges[i]` up to `first_edges[i + 1]`."""

    def __init__(self, positions, first_edges, targets, costs, order):
        """The nodes are indexed in `order`, which should be shuffled."""
        self.positions, self.first_edges = positions, first_edges
        self.targets, self.costs = targets, costs
        self.tree = BoxTree()
        node: uint32_t
        for node in order:
            point = node_position(self, node)
            self.tree.insert(Bounds(point, point), node)

    def feed(self, table: LandmarkTable, first: cython.Py_ssize_t, work: cython.Py_ssize_t) -> int:
        """Give a table the edges of some nodes from `first` on, and return the next node."""
        while 0 <= first < self.positions.shape[0] and work > 0:
            for edge in range(self.first_edges[first], self.first_edges[first + 1]):
                table.add(first, self.targets[edge], self.costs[edge])
                work -= 6
            first, work = first + 1, work - 1
        return first


def feed_links(link_edges: LinkEdges, table: LandmarkTable, first: cython.uint, stop: cython.int):
    for index in range(first, min(stop, link_edges.count)):
        link_edge = link_edge_at(link_edges, index)
        table.lower(link_edge.codes[0], link_edge.codes[1], link_edge.cost)


@cython.final
@cython.cclass
class NearestNode:
    """For a point without a height it measures from above, and prefers the highest."""

    adjacency: Adjacency
    zone_costs: ZoneCosts
    target: Point
    is_flat: cython.bint
    least: cython.double
    components: cython.const[int64_t][::1]
    component: int64_t
    depth: cython.int
    stack: cython.int[MAX_DEPTH]
    node = cython.declare(cython.int, visibility="readonly")  # It is -1 if there is none.

    def __init__(
        self, adjacency: Adjacency, zone_costs: ZoneCosts | None, spot, reach: cython.double
    ):
        self.adjacency, self.zone_costs = adjacency, zone_costs
        self.is_flat = spot[1] is None
        self.target = Point(spot[0], spot[1] or 0, spot[2])
        self.least = (reach + 1e-9) * (reach + 1e-9)
        self.node = self.component = -1
        self.stack[0] = adjacency.tree.root
        self.depth = adjacency.tree.root >= 0

    def keep_to(self, components, component):
        """Pass over the nodes that have another label."""
        self.components, self.component = components, component

    def step(self, work: cython.Py_ssize_t) -> int:
        tree = self.adjacency.tree
        while self.depth and work > 0:
            self.depth -= 1
            work -= 2
            branch = branch_at(tree, self.stack[self.depth])
            gap = gap_to(self, cython.address(branch.bounds))
            if gap > self.least:
                continue
            if branch.height:
                gaps = cython.declare(cython.double[2])
                for side in range(2):
                    child = branch_at(tree, branch.children[side])
                    gaps[side] = gap_to(self, cython.address(child.bounds))
                self.stack[self.depth] = branch.children[gaps[0] < gaps[1]]
                self.stack[self.depth + 1] = branch.children[gaps[0] >= gaps[1]]
                self.depth += 2
            elif gap < self.least or wins_tie(self, branch.children[0]):
                work -= 12
                node = branch.children[0]
                serves: cython.bint = self.component < 0 or self.components[node] == self.component
                if serves and not forbids(self.zone_costs, branch.bounds.low):
                    self.least, self.node = gap, node
        return -1 if self.depth else max(work, 0)


@cython.cfunc
def gap_to(search: NearestNode, bounds: cython.pointer[Bounds]) -> cython.double:
    nearest = nearest_in(bounds, search.target)
    if search.is_flat:
        nearest.y = search.target.y
    return squared_distance(nearest, search.target)


@cython.cfunc
def wins_tie(search: NearestNode, node: cython.int) -> cython.bint:
    if search.node < 0:
        return True
    rise = node_position(search.adjacency, node).y - node_position(search.adjacency, search.node).y
    return rise > 0 or (rise == 0 and node < search.node)


@cython.final
@cython.cclass
class WaypointSearch(BestFirst):
    def begin(self, adjacency: Adjacency, start: uint32_t, is_flat, rate: cython.double):
        """`rate` is the least that a metre can cost. If it `is_flat`, aims have no height."""
        if start >= adjacency.positions.shape[0]:
            raise IndexError("no such node")
        self.adjacency, pages = adjacency, (adjacency.positions.shape[0] >> PAGE_BITS) + 1
        self.clear(pages, node_position(adjacency, start), is_flat, rate)

    def add_goals(self, codes):
        code: uint32_t
        for code in codes:
            if code >= self.adjacency.positions.shape[0]:
                raise IndexError("no such node")
            if not self.seeks_every_goal:
                add_aim(cython.address(self.aims), node_position(self.adjacency, code), 0, 0, 0)
            if self.guide is not None:
                self.guide.aim_at(code, 0)
        BestFirst.add_goals(self, codes)

    def expand(self, code, node):
        here = node_position(self.adjacency, code)
        if self.zone_costs is not None:
            self.gather_effects(code)
        for edge in range(self.adjacency.first_edges[code], self.adjacency.first_edges[code + 1]):
            target: uint32_t = self.adjacency.targets[edge]
            neighbour = node_at(self.open_list, target)
            self.work -= 2
            if neighbour.mark & CLOSED and (self.guide is None or is_sound(self.guide)):
                continue
            step = self.adjacency.costs[edge]
            if not self.effects.empty():
                there = node_position(self.adjacency, target)
                length = distance(here, there)
                step = edge_cost(
                    self.zone_costs, self.effects, no_effects(), here, there, length, step
                )
                self.work -= self.effects.size() // 2
            cost = node.cost + step
            if improves(neighbour, cost):
                remaining = self.heuristic(target)
                if remaining < INFINITY:
                    relax(self, neighbour, target, code, cost, remaining)
        return 0

    def gather_effects(self, code):
        point = node_position(self.adjacency, code)
        bounds = Bounds(point, point)
        for edge in range(self.adjacency.first_edges[code], self.adjacency.first_edges[code + 1]):
            point = node_position(self.adjacency, self.adjacency.targets[edge])
            bounds = merged(bounds, Bounds(point, point))
        self.work += self.zone_costs.work_done
        self.zone_costs.gather(bounds, self.effects)
        self.work -= self.zone_costs.work_done
        return 0

    def locate(self, code, point):
        point[0] = node_position(self.adjacency, code)
        return 0

    def heuristic(self, code):
        point = node_position(self.adjacency, code)
        least = heuristic_with_links(cython.address(self.link_heuristic), point)
        if self.guide is None:
            return least
        self.work -= 3
        return max(least, landmark_bound(self.guide, code))


def read_flow(
    adjacency: Adjacency, open_list: OpenList, nodes: cython.const[int64_t][::1], gives_directions
):
    """Return what a backward search has left for some nodes. -1 stands for none."""
    result = np.zeros((nodes.shape[0], 3 if gives_directions else 1))
    rows: cython.double[:, ::1] = result
    for index in range(nodes.shape[0]):
        code, node = nodes[index], cython.cast(cython.pointer[Node], cython.NULL)
        is_listed: cython.bint = 0 <= code < adjacency.positions.shape[0]
        # Any thread may read a field, so no page is made.
        if is_listed and open_list.directory[code >> PAGE_BITS].generation == open_list.generation:
            node = node_at(open_list, code)
        if rows.shape[1] == 1:
            rows[index, 0] = node.cost if node and node.mark & CLOSED else INFINITY
        elif node and node.mark & CLOSED:
            here, there = node_position(adjacency, code), node_position(adjacency, node.parent)
            length = distance(here, there) or 1
            rows[index, 0], rows[index, 1] = (
                (there.x - here.x) / length,
                (there.y - here.y) / length,
            )
            rows[index, 2] = (there.z - here.z) / length
    return result if gives_directions else result[:, 0]


@cython.final
@cython.cclass
class NearestNodes:
    """Lists in `nodes` the node for each row, or None. A NaN height stands for none."""

    adjacency: Adjacency
    points: cython.const[cython.double][:, ::1]
    reach: cython.double
    picker: NearestNode
    nodes = cython.declare(list, visibility="readonly")

    def __init__(self, adjacency: Adjacency, points, reach):
        self.adjacency, self.points, self.reach, self.nodes = adjacency, points, reach, []

    def step(self, work: cython.Py_ssize_t) -> int:
        for row in range(len(self.nodes), self.points.shape[0]):
            if work <= 0:
                return -1
            if self.picker is None:
                x, y, z = self.points[row, 0], self.points[row, 1], self.points[row, 2]
                spot = (x, None if isnan(y) else y, z)
                self.picker = NearestNode(self.adjacency, None, spot, self.reach)
                work -= 40
            work = self.picker.step(max(work, 0))
            if work < 0:
                return -1
            self.nodes.append(None if self.picker.node < 0 else self.picker.node)
            self.picker = None
        return work


def label_components(nodes: cython.Py_ssize_t, edges: cython.const[int64_t][:, ::1]):
    """Return a label for each node, which connected nodes share. Every edge counts as two-way."""
    components = np.arange(nodes, dtype=np.int64)
    parents: int64_t[::1] = components
    for edge in range(edges.shape[0]):
        if not (0 <= edges[edge, 0] < nodes and 0 <= edges[edge, 1] < nodes):
            raise IndexError("no such node")
        first, second = root_of(parents, edges[edge, 0]), root_of(parents, edges[edge, 1])
        parents[max(first, second)] = min(first, second)
    for node in range(nodes):
        parents[node] = parents[parents[node]]
    return components


@cython.cfunc
def root_of(parents: int64_t[::1], node: int64_t) -> int64_t:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
