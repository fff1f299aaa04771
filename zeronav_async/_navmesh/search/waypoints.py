"""Turns the bends of a path into waypoints that follow the floor.

It raycasts along each line, and adds a point wherever the floor would stray from the line by more
than `height_error`. The bends are the roots of a Polyanya search, or else a guess, which the same
raycasts then test and price.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.zeronav_async._geometry.planar import (
    cross_xz,
    distance_to_segment,
    distance_xz,
)
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import distance, lerp
from cython.cimports.zeronav_async._navmesh.mesh import EPSILON, LEAST_RATE, NONE
from cython.cimports.zeronav_async._navmesh.search.polyanya import (
    BAKED_LINK,
    LINK,
    VIRTUAL,
    Polyanya,
    root_at,
)
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    IS_OVER,
    IS_PAUSED,
    IS_WAITING,
    MeshKernel,
    edge_end,
    edge_start,
    run_within,
)
from cython.cimports.zeronav_async._navmesh.search.raycast import MeshRaycast
from cython.cimports.zeronav_async._navmesh.search.waypoints import PathVertex, baked_link_edge
from cython.cimports.zeronav_async._search.batching import TakenLink
from cython.cimports.zeronav_async._search.link_edges import link_edge_at


@cython.final
@cython.cclass
class WaypointBuilder(MeshKernel):
    def __init__(self, search: Polyanya, height_error: cython.double):
        self.search, self.query_mesh = search, search.query_mesh
        self.ray, self.height_error = MeshRaycast(search.query_mesh), height_error

    def restart(self, root, max_cost):
        """Trace the path to a root, as far as `max_cost` pays. With NONE, fill `stops` next."""
        self.root, self.is_guess, self.max_cost = root, root == NONE, max_cost
        self.cost = self.length = self.run = self.faces_crossed = self.is_in_mid_line = 0
        self.stops.clear()
        self.draped.clear()
        self.taken_links.clear()
        self.tiles_crossed.clear()
        return 0

    def advance(self):
        """A guess that is blocked ends with an infinite cost."""
        while self.root != NONE and self.work > 0:
            self.collect()
        while not self.stops.empty():
            if self.work <= 0:
                return IS_PAUSED
            if not self.draped.empty() and self.stops.back().link_edge == NONE:
                if not self.is_in_mid_line:
                    self.set_out()
                state = run_within(self.ray, self.work, cython.address(self.work))
                for index in range(self.ray.crossings.size()):
                    self.pass_over(self.ray.crossings[index])
                if state == IS_PAUSED or (state == IS_WAITING and self.is_guess):
                    return state
                if self.is_guess and not self.ray.has_arrived:
                    self.cost = INFINITY
                    break
            self.arrive()
        return IS_OVER if self.root == NONE else IS_PAUSED

    def collect(self):
        root = root_at(self.search, self.root)
        stop = PathVertex(root.place, root.rate if root.rate > LEAST_RATE else 0, NONE)
        if root.kind == VIRTUAL:  # The path bends where the line from it crosses its border.
            tile, onward = self.query_mesh.tiles[root.place.tile], self.stops.back().place.at
            a, b = edge_start(tile, root.edge), edge_end(tile, root.edge)
            here, there = cross_xz(onward, root.place.at, a), cross_xz(onward, root.place.at, b)
            stop.place.at = lerp(a, b, clamp(here / (here - there), 0, 1) if here != there else 0)
        elif root.kind == LINK:
            self.stops.back().link_edge = root.edge
        elif root.kind == BAKED_LINK:
            kind = self.query_mesh.tiles[root.place.tile].links[root.edge].kind
            self.stops.back().link_edge = baked_link_edge(kind)
        self.stops.push_back(stop)
        self.root, self.work = root.parent, self.work - 3
        return 0

    def set_out(self):
        stop = cython.address(self.stops.back())
        cost = stop.rate * distance_xz(self.place.at, stop.place.at)
        if self.cost + cost > self.max_cost:
            t = max(self.max_cost / (1 + 1e-11) - self.cost, 0) / cost
            stop.place.at, stop.place.tile = lerp(self.place.at, stop.place.at, t), NONE
        self.is_in_mid_line = True
        return self.ray.aim(self.place, stop.place.at)

    def arrive(self):
        stop, was_walked = self.stops.back(), self.is_in_mid_line
        self.stops.pop_back()
        self.is_in_mid_line, self.work = False, self.work - 3
        if stop.link_edge != NONE:
            cost = stop.rate * distance(self.place.at, stop.place.at)
            if stop.link_edge >= 0:
                cost = link_edge_at(self.search.link_edges, stop.link_edge).cost
            if self.cost + cost > self.max_cost:
                self.stops.clear()
                return 0
            self.taken_links.push_back(TakenLink(self.draped.size(), stop.link_edge))
            self.cost += cost
        elif was_walked:
            run = distance_xz(self.place.at, stop.place.at)
            self.cost += self.ray.cost if self.is_guess else stop.rate * run
            self.run += run
            if stop.place.tile == NONE:  # The cost has run out.
                stop.place = self.ray.place
                self.stops.clear()
            elif self.ray.has_arrived:  # This face does not depend on how the path was found.
                stop.place.tile, stop.place.face = self.ray.place.tile, self.ray.place.face
        self.place = stop.place
        if not was_walked:
            self.tiles_crossed.push_back(stop.place.tile)
            return self.keep(stop.place.at)
        is_bend: cython.bint = self.stops.empty() or self.stops.back().link_edge != NONE
        if not is_bend:
            onward = self.stops.back().place.at
            is_bend = distance_to_segment(self.draped.back(), onward, stop.place.at) > EPSILON / 10
        if is_bend and distance_xz(self.draped.back(), stop.place.at) > EPSILON:
            self.keep(stop.place.at)
        return 0

    def pass_over(self, place):
        """Keep the point before this one if a straight line to this would stray from the floor."""
        self.faces_crossed += 1
        if self.tiles_crossed.back() != place.tile:
            self.tiles_crossed.push_back(place.tile)
        for _ in range(2):
            run = distance_xz(self.draped.back(), place.at)
            if run < 1e-3:
                return 0
            rise = place.at.y - self.draped.back().y
            if self.least_slope <= rise / run <= self.most_slope:
                self.least_slope = max(self.least_slope, (rise - self.height_error) / run)
                self.most_slope = min(self.most_slope, (rise + self.height_error) / run)
                break
            self.keep(self.last)
        self.last = place.at
        return 0

    def keep(self, point):
        if not self.draped.empty():
            self.length += distance(self.draped.back(), point)
        self.draped.push_back(point)
        self.least_slope, self.most_slope = -INFINITY, INFINITY
        return 0
