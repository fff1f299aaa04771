"""Polyanya: any-angle A* over convex faces (Cui, Harabor and Grastien, 2017).

A node of the open list is a root and an interval: the part of an edge that the root can see.
Intervals are projected from face to face, and each corner that one sees becomes a root in turn,
unless it has been reached as cheaply. A shortest path bends only at corners and the heuristic is
admissible, so on even ground that is exact. An off-mesh link leads from one root to another.

Where ground differs in cost, a cheapest path also bends at borders by Snell's law, and may run
along their cheaper side between two critical angles (Mitchell and Papadimitriou, 1991). An interval
that crosses a border is split into beams, each so narrow that its rays seem to come from one
virtual root to within `TOLERANCE` of their cost. Each edge keeps the wavefronts that have reached
it, and an interval goes on only where none of those is sure to be cheaper.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.zeronav_async._geometry import planar
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks, item_made_at
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.heap import HeapEntry, heap_pop, heap_push, priority_of
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, nearest_t
from cython.cimports.zeronav_async._geometry.prefetch import prefetch
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Interval,
    Point,
    bounds_round,
    distance,
    grown,
    lerp,
)
from cython.cimports.zeronav_async._navmesh.mesh import EPSILON, NONE, ROUND_WALL, SEAM, height_on
from cython.cimports.zeronav_async._navmesh.search import refraction, visibility
from cython.cimports.zeronav_async._navmesh.search.fan import Fan
from cython.cimports.zeronav_async._navmesh.search.polyanya import (
    BAKED_LINK,
    CORNER,
    CRITICAL,
    GOAL,
    IGNORED,
    LINK,
    POINT,
    VIRTUAL,
    WITHIN_MAX_COST,
    PolyanyaNode,
    Root,
    front_at,
    node_at,
    root_at,
)
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    CLOSED,
    DEAD_END,
    OPEN,
    CornerWalls,
    EdgePortion,
    FacePoint,
    KernelState,
    MeshKernel,
    QueryMesh,
    edge_end,
    edge_start,
    face_beyond,
    is_cheaper,
    may_bend_at,
    rate_beside,
    span_within,
    tie_break_at,
)
from cython.cimports.zeronav_async._navmesh.search.refraction import Incidence
from cython.cimports.zeronav_async._navmesh.search.visibility import cast_shadow, right_of, sees
from cython.cimports.zeronav_async._navmesh.search.within import nearest_within
from cython.cimports.zeronav_async._search import aims
from cython.cimports.zeronav_async._search.heuristics import (
    aim_heuristic,
    link_end_box,
    plane_heuristic,
)
from cython.cimports.zeronav_async._search.link_edges import link_edge_at

TOLERANCE = cython.declare(cython.double, 0.001)
MAX_SPLITS = cython.declare(cython.int, 8)
# Rays that would leave a border at a greater sine are left to the root at the critical angle.
MAX_SINE = cython.declare(cython.double, 0.9999)


@cython.final
@cython.cclass
class Polyanya(MeshKernel):
    def __init__(self, query_mesh: QueryMesh):
        self.query_mesh, self.fan = query_mesh, Fan(query_mesh)

    def __dealloc__(self):
        drop_blocks(self.heap, self.heap.size())
        drop_blocks(self.nodes, self.nodes.size())
        drop_blocks(self.roots, self.roots.size())
        drop_blocks(self.fronts, self.fronts.size())

    def aim(self, start):
        """Forget the last search, and prepare the heuristic for `goals`. Return the work done."""
        plane, targets = cython.address(self.plane), cython.address(self.targets)
        aims.clear_aims(cython.address(plane.aims), start.at, True)
        for index in range(self.goals.size()):
            target = cython.address(
                targets.listed[self.numbers[index] if self.numbers.size() else 0]
            )
            if not aims.gap_to(target, self.goals[index].at) <= target.reach:
                aims.add_aim(cython.address(plane.aims), self.goals[index].at, 0, 0, 0)
        for index in range(targets.listed.size() if targets.widest >= 0 else 0):
            target = cython.address(targets.listed[index])
            if target.reach >= 0:
                aims.add_aim(cython.address(plane.aims), target.point, target.reach, 0, 0)
        work: cython.Py_ssize_t = aim_heuristic(plane) + self.goals.size()
        self.end_number = self.numbers[0] if self.numbers.size() else 0
        self.heap_size = self.node_count = self.root_count = self.front_count = 0
        self.was_too_costly = self.hit_limit = False
        self.free_node, self.end, self.goal_cost = NONE, NONE, INFINITY
        self.nearest = Root(start, POINT, NONE, NONE, 0, 0, cython.NULL, 0, 0)
        number = cython.address(self.nearest_number)
        self.least_gap = aims.nearest_target(
            targets, start.at, INFINITY, number, cython.address(work)
        )
        self.start_heuristic = plane_heuristic(plane, Bounds(start.at, start.at), 0)
        self.least_heuristic, self.horizon = self.start_heuristic, -INFINITY
        for index in range(self.tiles_met.size()):
            self.scratch[self.tiles_met[index]].best_costs.clear()
        self.tiles_met.clear()
        self.stack.clear()
        return work

    def set_out(self):
        self.scratch_of(self.nearest.place.tile).has_end = True
        for index in range(self.goals.size()):
            self.scratch_of(self.goals[index].tile).has_end = True
        return self.relax(self.nearest)

    def drop_spare_block(self):
        """Return whether there was one. A few blocks of each kind stay, for the next search."""
        return (
            drop_blocks(self.roots, self.roots.size() > 8)
            or drop_blocks(self.nodes, self.nodes.size() > 4)
            or drop_blocks(self.fronts, self.fronts.size() > 8)
            or drop_blocks(self.heap, self.heap.size() > 2)
        )

    def advance(self):
        while self.end == NONE and (self.heap_size or not self.stack.empty()):
            if self.work <= 0:
                return KernelState.IS_PAUSED
            if self.stack.empty():
                entry = heap_pop(self.heap, cython.address(self.heap_size))
                slot = node_at(self, entry.key)
                self.stack.push_back(slot[0])
                slot.root, self.free_node = self.free_node, entry.key
                self.estimate = self.stack.back().estimate
                # Intervals may be taken in any order. The further the estimate has risen, the
                # smaller is the share of the search that a little haste can waste.
                if self.stack.back().tile != NONE and not self.may_vary:
                    self.horizon = self.estimate + (self.estimate - self.start_heuristic) / 16
                self.work -= 4 + min(self.root_count >> 13, 20)  # Large ones outgrow the cache.
            node = self.stack.back()
            if self.expanded >= self.max_expanded and root_at(self, node.root).kind != GOAL:
                self.hit_limit = True
                break
            self.stack.pop_back()
            if not self.take(node):
                self.stack.push_back(node)
                return KernelState.IS_WAITING
        return KernelState.IS_OVER

    def take(self, node):
        """Return False if something is missing."""
        root, self.work = root_at(self, node.root), self.work - 4
        if root.best_cost != cython.NULL and root.best_cost[0] < root.cost:
            return True
        if node.tile != NONE:
            ground = self.query_mesh.tiles[node.tile]
            twin, rate = ground.edges[node.edge].twin, rate_beside(ground, node.edge)
            if self.may_vary and not self.is_ahead(cython.address(node), rate):
                return True
            if twin >= 0:
                self.cross(node, EdgePortion(node.tile, twin, 0, 1))
            elif twin <= SEAM and is_past(self.query_mesh, node.tile, SEAM - twin, root.place.at):
                return True  # Rounding has turned a tiny seam, and the ray could circle for ever.
            elif not self.query_mesh.look_beyond(node.tile, node.edge):
                return False
            for index in range(0 if twin >= 0 else self.query_mesh.portions.size()):
                self.cross(node, self.query_mesh.portions[index])
        elif root.kind == GOAL:
            self.end, self.end_number = node.root, root.edge
        elif root.kind == LINK:
            cost = root.cost + link_edge_at(self.link_edges, root.edge).cost
            far = Root(root.place, POINT, node.root, NONE, cost, 0, cython.NULL, cost, 0)
            if not self.query_mesh.find_link_end(2 * root.edge + 1, cython.address(far.place)):
                return False
            if far.place.tile != NONE:
                self.relax(far)
        elif root.kind == BAKED_LINK:
            if not self.land(node.root):
                return False
        elif not (self.turn_round(node.root) or self.look_round(node.root)):
            return False
        self.expanded += 1
        return True

    def land(self, root):
        """Take a link that the bake has made. Return False if the sector beyond it is missing."""
        source, place = root_at(self, root), cython.declare(FacePoint)
        link = cython.address(self.query_mesh.tiles[source.place.tile].links[source.edge])
        if not self.query_mesh.find_landing(source.place.tile, link, cython.address(place)):
            return False
        if place.tile != NONE:
            if link.end_face == NONE:  # That tile did not know of it, so it may be in a dead end.
                self.scratch_of(place.tile).has_end = True
                self.work -= self.query_mesh.tiles[place.tile].rates.size() // 2
            cost = source.cost + link.rate * distance(link.start, place.at)
            self.relax(Root(place, POINT, root, NONE, cost, link.rate, cython.NULL, cost, 0))
        return True

    def push(self, node, estimate, remaining):
        spent = estimate - remaining if self.nearest_rule == WITHIN_MAX_COST else estimate
        # Costs are a little too high here, so the path itself is held to the limit afterwards.
        if not spent < self.max_cost * (1 + 4 * TOLERANCE * self.may_vary) + 1e-3:
            self.was_too_costly |= spent < INFINITY
        elif node.tile != NONE and estimate <= min(self.horizon, self.goal_cost):
            self.stack.push_back(node)
        elif estimate <= self.goal_cost:
            index = self.node_count if self.free_node == NONE else self.free_node
            item_made_at(self.nodes, index, cython.sizeof(PolyanyaNode))
            if self.free_node == NONE:
                self.node_count += 1
            else:
                self.free_node = node_at(self, index).root
            node.estimate = min(estimate, 1e30)
            node_at(self, index)[0] = node
            # Ranks are rounded, and the goal must not precede a path that wins by a tie-break.
            rank = priority_of(max(estimate, 0) * (1 if remaining else 1 + 2e-10), remaining)
            heap_push(self.heap, cython.address(self.heap_size), HeapEntry(rank, index, 0))
            self.work -= 4 + self.plane.work
        return 0

    def add_root(self, root):
        item_made_at(self.roots, self.root_count, cython.sizeof(Root))
        root_at(self, self.root_count)[0] = root
        self.root_count += 1
        return self.root_count - 1

    def relax(self, root):
        place, remaining = Bounds(root.place.at, root.place.at), 0.0
        if root.kind == LINK:
            link_edge = link_edge_at(self.link_edges, root.edge)
            place, remaining = link_end_box(link_edge, 1), link_edge.cost
        elif root.kind == BAKED_LINK:
            link = cython.address(self.query_mesh.tiles[root.place.tile].links[root.edge])
            slack = self.query_mesh.landing.sideways if link.end_face == NONE else 0
            place = grown(Bounds(link.end, link.end), slack)
            length = distance_xz(link.start, link.end) if slack else distance(link.start, link.end)
            remaining = link.rate * max(length - slack, 0)
        if root.kind != GOAL:
            remaining += plane_heuristic(cython.address(self.plane), place, 0)
        self.least_heuristic = min(self.least_heuristic, remaining)
        node = PolyanyaNode(self.add_root(root), NONE, NONE, NONE, 0, Interval(0, 0))
        return self.push(node, root.cost + remaining, remaining)

    def scratch_of(self, tile):
        if self.scratch.size() <= cython.cast(cython.size_t, tile):
            self.scratch.resize(self.query_mesh.tiles.size())
        scratch = cython.address(self.scratch[tile])
        if scratch.best_costs.empty():
            ground, scratch.has_end = self.query_mesh.tiles[tile], False
            self.tiles_met.push_back(tile)
            if scratch.serial != self.query_mesh.slots[tile].serial:
                scratch.may_bend.resize(ground.vertex_count)
                for vertex in range(ground.vertex_count):
                    scratch.may_bend[vertex] = may_bend_at(ground, vertex)
                scratch.serial = self.query_mesh.slots[tile].serial
            refill(scratch.fronts, ground.edge_count if self.may_vary else 0, NONE)
            ends = ground.link_ends.size() + ground.links.size()
            refill(scratch.best_costs, ground.vertex_count + ends, INFINITY)
            for index in range(0, ground.edge_count, 3):  # Most of a tile that is met will be read.
                prefetch(ground.edges + index)
                prefetch(ground.vertices + min(index // 2, ground.vertex_count))
            self.work -= 10 + ground.edge_count // 8
        return scratch

    def least_passage(self, tile):
        """A dead end may hold an end or cheaper ground, and a wall may be nearest to the goal."""
        least = DEAD_END if self.may_vary or self.scratch[tile].has_end else OPEN
        return CLOSED if self.nearest_rule == WITHIN_MAX_COST else least

    def walls_at(self, tile, vertex):
        ground = self.query_mesh.tiles[tile]
        if self.least_passage(tile) == OPEN:
            return ground.core_walls[vertex]
        return CornerWalls(ground.vertices[vertex].wall_before, ground.vertices[vertex].wall_after)

    def turn_round(self, root):
        """Look into the shadow of a plain corner of a wall. Return False for any other root."""
        source = root_at(self, root)
        tile, edge, at = source.place.tile, source.edge, source.place.at
        ground, wedge = self.query_mesh.tiles[tile], visibility.all_round(at)
        if source.kind != CORNER or ground.vertices[ground.edges[edge].origin].bend != ROUND_WALL:
            return False
        walls = self.walls_at(tile, ground.edges[edge].origin)
        before, after = ground.vertices[walls.before].at, ground.vertices[walls.after].at
        viewer = root_at(self, source.parent).place.at
        shadow = cast_shadow(cython.address(wedge), viewer, before, after)
        if shadow in (visibility.NO_SHADOW, visibility.ALL_ROUND):
            return shadow == visibility.NO_SHADOW
        turns_right: cython.bint = shadow == visibility.ON_THE_RIGHT
        while True:
            last = edge
            while ground.edges[last].next != edge:
                last = ground.edges[last].next
            if turns_right and right_of(at, wedge.left, edge_start(ground, last)) >= -EPSILON:
                self.project(root, tile, edge, wedge, False)
            if not turns_right and right_of(at, wedge.right, edge_end(ground, edge)) <= EPSILON:
                self.project(root, tile, edge, wedge, False)
            edge = last if turns_right else edge
            if ground.passages[edge] < max(self.least_passage(tile), DEAD_END):
                return True
            edge = ground.edges[edge].twin
            edge = edge if turns_right else ground.edges[edge].next

    def look_round(self, root):
        """Look into the faces that touch a root. Return False if a sector is missing."""
        source = root_at(self, root)
        at, viewer, wedge = source.place.at, source.place.at, visibility.all_round(source.place.at)
        if not self.fan.survey(source.place):
            return False
        self.work -= 12 * self.fan.spokes.size()
        is_useful: cython.bint = True
        if source.kind == CORNER and not self.fan.is_irregular:
            viewer, walls = root_at(self, source.parent).place.at, self.fan.walls
            before, after = self.fan.before, self.fan.after
            if self.fan.borders:
                # Beams pass a point on a straight border, unless they are too thin there to tell.
                is_useful = walls or self.fan.is_border_bent or distance_xz(viewer, at) < 1e-3
            elif not visibility.may_turn(walls, before, at, after):
                vertex = self.query_mesh.tiles[source.place.tile].edges[source.edge].origin
                self.scratch[source.place.tile].may_bend[vertex] = False
                self.expanded, is_useful = self.expanded - 1, False  # Later searches pass it by.
            elif walls == 2 and not cast_shadow(cython.address(wedge), viewer, before, after):
                return True
        for index in range(self.fan.faces.size()):
            place = self.fan.faces[index]
            tile = self.query_mesh.tiles[place.tile]
            if not is_useful:
                self.see_ends(root, place.tile, place.face, cython.address(wedge))
            elif source.kind != CRITICAL or tile.rates[place.face] < source.rate:
                self.project(root, place.tile, tile.faces[place.face].edge, wedge, False)
        for index in range(self.fan.spokes.size()):
            spoke = self.fan.spokes[index]
            tile = self.query_mesh.tiles[spoke.tile]
            is_copy: cython.bint = source.kind == CORNER and spoke.tile != source.place.tile
            if is_copy and distance_xz(edge_start(tile, spoke.edge), at) <= EPSILON:
                best = self.scratch_of(spoke.tile).best_costs.data() + tile.edges[spoke.edge].origin
                best[0] = min(best[0], source.cost * (1 - 1e-11))  # One root serves both tiles.
            aside = cross_xz(edge_start(tile, spoke.edge), edge_end(tile, spoke.edge), viewer)
            if tile.is_uneven and (is_useful or self.fan.borders or fabs(aside) < 1e-6):
                self.graze(root, spoke.tile, spoke.edge)
        return True

    def project(self, root, tile, entry, wedge, is_entered):
        """Look across the face of an edge, from beyond that edge or else from in or on the face."""
        ground = self.query_mesh.tiles[tile]
        has_ends: cython.bint = self.scratch_of(tile).has_end or not ground.link_ends.empty()
        has_ends |= not ground.links.empty()
        edges, passages = ground.edges, ground.passages.data()
        may_bend, least = self.scratch[tile].may_bend.data(), self.least_passage(tile)
        while True:
            rate = rate_beside(ground, entry) if self.may_vary else 1  # It spares a cache miss.
            if has_ends:
                self.see_ends(root, tile, edges[entry].face, cython.address(wedge))
            self.successors.clear()
            edge = edges[entry].next if is_entered else entry
            b, is_new = edge_start(ground, edge), not is_entered
            while True:
                a, b = b, edge_end(ground, edge)
                is_corner: cython.bint = is_new and may_bend[edges[edge].origin] > (least == OPEN)
                if is_corner and sees(cython.address(wedge), a):
                    self.see_vertex(root, rate, tile, edge)
                if passages[edge] >= least:
                    span = visibility.span_seen(cython.address(wedge), a, b)
                    if visibility.has_width(span, a, b):
                        self.successors.push_back(PolyanyaNode(root, tile, edge, NONE, 0, span))
                edge, is_new, self.work = edges[edge].next, True, self.work - 2
                if edge == entry or (is_entered and right_of(wedge.apex, wedge.right, b) > EPSILON):
                    break
            if self.successors.size() != 1 or self.may_vary or least == CLOSED:
                break
            edge, span = self.successors[0].edge, self.successors[0].interval
            if edges[edge].twin < 0 or self.work < 0:
                break
            # An only successor needs no place in the open list. This is intermediate pruning.
            if span.enter == 0:
                wedge.left = visibility.heading(wedge.apex, edge_start(ground, edge))
            if span.leave == 1:
                wedge.right = visibility.heading(wedge.apex, edge_end(ground, edge))
            entry, is_entered = edges[edge].twin, True
            self.work -= 2
        for index in range(self.successors.size()):
            self.push_interval(self.successors[index])
        return 0

    def see_vertex(self, root, rate, tile, edge):
        ground, viewer = self.query_mesh.tiles[tile], root_at(self, root).place.at
        vertex, at = ground.edges[edge].origin, edge_start(ground, edge)
        corner = self.reached(root, FacePoint(tile, ground.edges[edge].face, at), CORNER, rate)
        corner.edge, corner.best_cost = edge, self.scratch_of(tile).best_costs.data() + vertex
        corner.cost += 0 if self.may_vary else tie_break_at(at)
        length, self.work = distance_xz(viewer, at), self.work - 3
        if length <= EPSILON or not is_cheaper(corner.cost, corner.best_cost[0]):
            return 0
        corner.best_cost[0] = corner.cost
        if ground.vertices[vertex].bend == ROUND_WALL:
            walls = self.walls_at(tile, vertex)
            before = cross_xz(viewer, at, ground.vertices[walls.before].at)
            after = cross_xz(viewer, at, ground.vertices[walls.after].at)
            if min(max(before, after), -min(before, after)) > 10 * EPSILON * length:
                return 0  # Its walls lie on both sides, so it hides nothing.
        return self.relax(corner)

    def see_ends(self, root, tile, face, wedge):
        """Relax the goals and the links that lie in a face."""
        ground = self.query_mesh.tiles[tile]
        for index in range(self.goals.size()):
            goal = self.goals[index]
            if goal.tile == tile and goal.face == face and sees(wedge, goal.at):
                self.see_goal(root, goal, self.numbers[index] if self.numbers.size() else 0)
        self.work -= (self.goals.size() + self.targets.listed.size()) // 8
        for index in range(self.targets.listed.size() if self.targets.widest >= 0 else 0):
            target, goal = (
                cython.address(self.targets.listed[index]),
                FacePoint(tile, face, wedge.apex),
            )
            if nearest_within(ground, face, wedge, target, cython.address(goal.at)):
                self.see_goal(root, goal, target.number)
                self.work -= 30
        self.work -= ground.link_ends.size() // 8
        for index in range(ground.link_ends.size()):
            link = ground.link_ends[index]
            if link.face == face and link.number % 2 == 0 and sees(wedge, link.at):
                end = self.reached(root, FacePoint(tile, face, link.at), LINK, ground.rates[face])
                best_cost = self.scratch_of(tile).best_costs.data() + ground.vertex_count + index
                if is_cheaper(end.cost, best_cost[0]):
                    end.edge, end.best_cost, best_cost[0] = link.number // 2, best_cost, end.cost
                    self.relax(end)
        number: cython.int = NONE if ground.links.empty() else ground.first_links[face]
        while number != NONE:
            baked, self.work = cython.address(ground.links[number]), self.work - 1
            if sees(wedge, baked.start):
                start = FacePoint(tile, face, baked.start)
                end = self.reached(root, start, BAKED_LINK, ground.rates[face])
                best_cost = self.scratch_of(tile).best_costs.data() + ground.vertex_count
                best_cost += ground.link_ends.size() + number
                if is_cheaper(end.cost, best_cost[0]):
                    end.edge, end.best_cost, best_cost[0] = number, best_cost, end.cost
                    self.relax(end)
            number = baked.rest
        return 0

    def see_goal(self, root, goal, number):
        self.note_nearest(root, goal.tile, goal.face, goal.at, number)
        end = self.reached(root, goal, GOAL, self.query_mesh.tiles[goal.tile].rates[goal.face])
        if self.nearest_rule != WITHIN_MAX_COST and end.cost < self.goal_cost:
            self.goal_cost, end.edge = end.cost, number
            self.relax(end)
        return 0

    def shortest_to_aims(self, at, left, right, a, b):
        """Bound the length of a path from a root through an interval of an edge to any goal."""
        near = cython.address(self.plane.aims.nearest[0])
        least = visibility.shortest_through(at, left, right, near.center, a, b) - near.radius
        if self.plane.aims.count == 1 and not near.radius:
            return least
        travelled = distance_xz(at, self.plane.aims.start)
        least = min(least, self.plane.aims.beyond - travelled)
        for index in range(1, self.plane.aims.count):
            if near[index].from_start - travelled >= least:
                break
            through = visibility.shortest_through(at, left, right, near[index].center, a, b)
            least, self.work = min(least, through - near[index].radius), self.work - 2
        return max(least, planar.distance_to_segment(left, right, at))

    def push_interval(self, node):
        ground, source = self.query_mesh.tiles[node.tile], root_at(self, node.root)
        a, b = edge_start(ground, node.edge), edge_end(ground, node.edge)
        at, rate = source.place.at, rate_beside(ground, node.edge)
        if self.may_vary:
            left, right = lerp(a, b, node.interval.enter), lerp(a, b, node.interval.leave)
            if self.is_behind(node.root, left) or self.is_behind(node.root, right):
                return 0
            if not self.is_ahead(cython.address(node), rate):
                return 0
        left, right = lerp(a, b, node.interval.enter), lerp(a, b, node.interval.leave)
        if self.nearest_rule != IGNORED:
            gap = aims.box_to_aims(cython.address(self.targets.aims), bounds_round(left, right))
            for index in range(self.targets.listed.size() if gap < self.least_gap + 1e-9 else 0):
                nearest = lerp(
                    left, right, nearest_t(left, right, self.targets.listed[index].point)
                )
                face, self.work = ground.edges[node.edge].face, self.work - 2 * (index > 0)
                self.note_nearest(node.root, node.tile, face, nearest, index)
            if ground.passages[node.edge] == CLOSED:
                return 0
        through, self.work = self.shortest_to_aims(at, left, right, a, b), self.work - 4
        if not (self.may_vary or self.plane.work or self.nearest_rule == WITHIN_MAX_COST):
            return self.push(node, source.cost + through, through)
        near, place = planar.distance_to_segment(left, right, at), bounds_round(left, right)
        length = through - near if rate >= self.plane.steady_rate else 0
        remaining = plane_heuristic(cython.address(self.plane), place, length)
        return self.push(node, source.cost + rate * near + remaining, remaining)

    def note_nearest(self, root, tile, face, point, number):
        ground, source = self.query_mesh.tiles[tile], root_at(self, root)
        point.y = height_on(ground.faces + face, point)
        end = self.reached(root, FacePoint(tile, face, point), GOAL, ground.rates[face])
        if source.onset > self.max_cost or end.cost == INFINITY:
            return 0
        if end.cost > self.max_cost:  # The path will be cut off where its cost runs out.
            t = (self.max_cost - source.cost) / (end.cost - source.cost)
            point = lerp(Point(source.place.at.x, point.y, source.place.at.z), point, t)
        gap = aims.gap_to(cython.address(self.targets.listed[number]), point)
        if gap < self.least_gap + (1e-9 if end.cost < self.nearest.cost else -1e-9):
            self.least_gap, self.nearest, self.nearest_number = gap, end, number
        return 0

    def cross(self, node, portion):
        ours, theirs = self.query_mesh.tiles[node.tile], self.query_mesh.tiles[portion.tile]
        a, b = edge_start(ours, node.edge), edge_end(ours, node.edge)
        span, rate = span_within(node.interval, portion), rate_beside(ours, node.edge)
        if not visibility.has_width(span, a, b):
            return 0
        left, right, edge = lerp(a, b, span.enter), lerp(a, b, span.leave), portion.edge
        wedge = visibility.wedge_through(root_at(self, node.root).place.at, left, right)
        for _ in range(0 if ours == theirs else 2):  # Each side of a seam has its own vertices.
            may_bend = self.scratch_of(portion.tile).may_bend[theirs.edges[edge].origin]
            if may_bend and sees(cython.address(wedge), edge_start(theirs, edge)):
                self.see_vertex(node.root, rate, portion.tile, edge)
            edge = theirs.edges[edge].next
        if rate != rate_beside(theirs, portion.edge):
            return self.refract(node.root, rate, portion, left, right, False)
        return self.project(node.root, portion.tile, portion.edge, wedge, True)

    def is_ahead(self, node, rate):
        """Trim an interval to where no other front is cheaper. Return whether any of it is left."""
        ground, source = self.query_mesh.tiles[node.tile], root_at(self, node.root)
        edge, span = node.edge, node.interval
        is_reversed: cython.bint = 0 <= ground.edges[edge].twin < edge  # Twins share one list.
        edge = ground.edges[edge].twin if is_reversed else edge
        a, b = edge_start(ground, edge), edge_end(ground, edge)
        front = refraction.wavefront_on(a, b, source.place.at, source.cost, rate)
        front.span = Interval(1 - span.leave, 1 - span.enter) if is_reversed else span
        first = self.scratch_of(node.tile).fronts.data() + edge
        margin = source.error + 1e-12 * (fabs(source.cost) + self.estimate + front.slope)
        if source.kind == CRITICAL and rate != rate_beside(ground, node.edge):
            margin = -1000 * margin  # Unless it loses ties along its border, it can recur for ever.
        index, has_moved, rounding = first[0], False, refraction.rounding_on(a, b)
        while index != node.front:
            other = front_at(self, index)
            has_moved |= refraction.trim(cython.address(front), other, margin, rounding)
            if front.span.leave <= front.span.enter:
                return False
            index = front_at(self, index).rest
            if index == node.front and has_moved:
                index, has_moved = first[0], False
            self.work -= 1
        span = front.span
        node.interval = Interval(1 - span.leave, 1 - span.enter) if is_reversed else span
        if node.front == NONE:
            item_made_at(self.fronts, self.front_count, cython.sizeof(front))
            front.rest, node.front, first[0] = first[0], self.front_count, self.front_count
            front_at(self, node.front)[0], self.front_count = front, node.front + 1
        self.work -= 6
        return True

    def graze(self, root, tile, edge):
        """Run along a border or a seam, and leave it wherever the far side costs more."""
        ours, at = self.query_mesh.tiles[tile], root_at(self, root).place.at
        start, end, rate = edge_start(ours, edge), edge_end(ours, edge), rate_beside(ours, edge)
        self.query_mesh.look_beyond(tile, edge)
        for index in range(self.query_mesh.portions.size()):
            portion = self.query_mesh.portions[index]
            theirs = self.query_mesh.tiles[portion.tile]
            is_dearer: cython.bint = rate_beside(theirs, portion.edge) > rate
            a, b = edge_start(theirs, portion.edge), edge_end(theirs, portion.edge)
            first = nearest_t(a, b, lerp(start, end, portion.last))
            last = nearest_t(a, b, lerp(start, end, portion.first))
            foot = clamp(nearest_t(a, b, at), first, last)
            for side in range(2 if is_dearer or theirs != ours else 0):
                if (1 - last if side else first) < refraction.rounding_on(a, b):
                    far = theirs.edges[portion.edge].next if side else portion.edge
                    self.see_vertex(root, rate, portion.tile, far)
                span = Interval(foot, last) if side else Interval(first, foot)
                node = PolyanyaNode(root, portion.tile, portion.edge, NONE, 0, span)
                is_wide: cython.bint = (span.leave - span.enter) * distance_xz(a, b) > 4 * EPSILON
                if is_dearer and is_wide and self.is_ahead(cython.address(node), rate):
                    left, right = lerp(a, b, node.interval.leave), lerp(a, b, node.interval.enter)
                    self.refract(root, rate, portion, left, right, True)
        for side in range(2 if ours.edges[edge].twin <= SEAM else 0):
            self.see_vertex(root, rate, tile, ours.edges[edge].next if side else edge)
        return 0

    def refract(self, root, rate, portion, left, right, grazes):
        ground, source = self.query_mesh.tiles[portion.tile], root_at(self, root)
        at, rate_out = source.place.at, rate_beside(ground, portion.edge)
        along = visibility.heading(edge_end(ground, portion.edge), edge_start(ground, portion.edge))
        first: cython.double = along.x * (left.x - at.x) + along.z * (left.z - at.z)
        last: cython.double = first + distance_xz(left, right)
        depth = fabs(right_of(left, along, at))
        foot = Point(left.x - first * along.x, 0, left.z - first * along.z)
        rays = Incidence(foot, along, depth, source.cost, rate, rate_out)
        if grazes and first + last > 0:  # All of it lies on one side of the root.
            rays.depth, first = 0, max(first, 1e-30)
        elif grazes:
            rays.depth, last = 0, min(last, -1e-30)
        place = FacePoint(portion.tile, face_beyond(self.query_mesh, portion), left)
        onward = Root(place, VIRTUAL, root, portion.edge, 0, rate, cython.NULL, 0, 0)
        reach = INFINITY
        if rate_out < rate:  # Rays beyond the critical angle do not cross.
            reach = depth * MAX_SINE * rate_out / sqrt(rate * rate - (MAX_SINE * rate_out) ** 2)
        low, high = max(first, -reach), min(last, reach)
        if low + 1e-9 < high:
            self.emit(onward, cython.address(rays), low, high, MAX_SPLITS)
        for side in range(-1, 2, 2):
            crossing = clamp(side * reach, first, last)
            most = 1.001 * rate_out * refraction.run_to(cython.address(rays), crossing) + 1e-9
            if side * crossing >= reach - 1e-9 and rate * fabs(crossing) <= most:
                place.at = refraction.point_on(cython.address(rays), crossing, 0)
                place.at.y = height_on(ground.faces + place.face, place.at)
                self.relax(self.reached(root, place, CRITICAL, rate))
        return 0

    def emit(self, root, rays, first, last, splits):
        """Send the rays between two places on a border across it, as one beam or as several."""
        beam, source = refraction.beam_through(rays, first, last), root_at(self, root.parent)
        onset = rays.cost + rays.rate_in * refraction.run_to(rays, clamp(0, first, last))
        root.onset = max(onset, source.onset)
        # Each beam may err by a share of what has been spent since the last, so errors add up to
        # that share of the path. The other terms allow for a thin strip, and for parallel rays.
        allowed = TOLERANCE * (root.onset - source.onset + self.estimate / 20)
        self.work -= 15
        if splits and beam.error > allowed + 2e-5 * rays.rate_out * (last - first):
            near, far = refraction.run_to(rays, first), refraction.run_to(rays, last)
            middle = first + (last - first) * (near / (near + far) if rays.depth else 0.5)
            self.emit(root, rays, first, middle, splits - 1)
            return self.emit(root, rays, middle, last, splits - 1)
        root.place.at, root.cost = beam.wedge.apex, beam.cost
        root.error = source.error + min(beam.error, root.onset)
        return self.project(self.add_root(root), root.place.tile, root.edge, beam.wedge, True)

    def reached(self, root, place, kind, rate):
        """Rounding at a distant apex must not make a path cheaper than its own first part."""
        source = root_at(self, root)
        cost = max(source.cost + rate * distance_xz(source.place.at, place.at), source.onset)
        if source.kind == VIRTUAL and self.is_behind(root, place.at):
            cost = INFINITY
        return Root(place, kind, root, NONE, cost, rate, cython.NULL, cost, 0)

    def is_behind(self, root, point):
        """A beam that grazes an edge can seem to reach points between its apex and its border."""
        source = root_at(self, root)
        if source.kind != VIRTUAL:
            return False
        ground = self.query_mesh.tiles[source.place.tile]
        a, b = edge_start(ground, source.edge), edge_end(ground, source.edge)
        return cross_xz(a, b, point) < -4 * EPSILON * (fabs(b.x - a.x) + fabs(b.z - a.z))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_past(query_mesh: QueryMesh, tile: cython.int, side: cython.int, at: Point) -> cython.bint:
    """Check whether a point lies on or beyond the line of one side of a sector."""
    slot = cython.address(query_mesh.slots[tile])
    border = ((slot.x if side < 2 else slot.z) + (side & 1)) * query_mesh.sector_size
    offset = (at.x if side < 2 else at.z) - border
    return offset >= 0 if side & 1 else offset <= 0
