"""A raycast along the navmesh: it follows a straight line from face to face, and sums its cost.

Faces are convex, so the line leaves each by one edge. At a vertex or along an edge it tries the
whole fan of faces there, so it stops only where none leads on. `place` is how far it has come.
If it stops at a wall well between that wall's ends, `exit` is that edge, and else NONE.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, dot_xz, nearest_t
from cython.cimports.zeronav_async._geometry.shapes import lerp, point_of
from cython.cimports.zeronav_async._navmesh.mesh import EPSILON, NONE, SEAM, height_on, next_round
from cython.cimports.zeronav_async._navmesh.search.fan import Fan
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    KernelState,
    MeshKernel,
    QueryMesh,
    edge_end,
    edge_start,
    given_place,
    has_face,
    rate_beside,
)

AT_A_WALL = cython.declare(cython.double, -3)
AT_A_MISSING_TILE = cython.declare(cython.double, -4)


@cython.final
@cython.cclass
class MeshRaycast(MeshKernel):
    def __init__(self, query_mesh: QueryMesh):
        self.query_mesh, self.fan = query_mesh, Fan(query_mesh)

    def begin(self, place, target):
        self.aim(self.query_mesh.place_of(place), point_of(target))

    @property
    def reached(self):
        return given_place(self.place)

    @property
    def cost_so_far(self) -> float:
        return self.cost

    def aim(self, place, target):
        self.place, self.target, self.cost, self.exit = place, target, 0, NONE
        self.has_arrived = False
        return 0

    def advance(self):
        self.crossings.clear()
        while self.work > 0:
            t = -1 if self.exit == NONE else self.cross_exit()
            if t == AT_A_WALL:
                return KernelState.IS_OVER
            if t == AT_A_MISSING_TILE:  # It keeps its exit, so waiting changes no rounding.
                return KernelState.IS_WAITING
            if t < 0:
                t = self.choose_face()
            if t < 0:
                return KernelState.IS_OVER if self.fan.is_whole else KernelState.IS_WAITING
            tile = self.query_mesh.tiles[self.place.tile]
            point = self.target if t == 1 else lerp(self.place.at, self.target, t)
            point.y = height_on(tile.faces + self.place.face, point)
            self.cost += tile.rates[self.place.face] * distance_xz(self.place.at, point)
            self.place.at = point
            self.crossings.push_back(self.place)
            if t == 1:
                self.has_arrived = True
                return KernelState.IS_OVER
        return KernelState.IS_PAUSED

    def cross_exit(self):
        """Handle the common case of `choose_face`, where one face lies beyond the edge reached."""
        place, edge = self.place, self.exit
        tile = self.query_mesh.tiles[place.tile]
        a, b = edge_start(tile, edge), edge_end(tile, edge)
        # Near a vertex there are more, and of edges in one line this may be the wrong one.
        if dot_xz(place.at, a, b) > -1e-4 * dot_xz(a, b, b):
            return -1
        twin = tile.edges[edge].twin
        if twin <= SEAM:
            if not self.query_mesh.look_beyond(place.tile, edge):
                return AT_A_MISSING_TILE
            along = nearest_t(a, b, place.at)
            for index in range(self.query_mesh.portions.size()):
                portion = self.query_mesh.portions[index]
                if portion.first + 1e-4 < along < portion.last - 1e-4:
                    place.tile, twin = portion.tile, portion.edge
            tile = self.query_mesh.tiles[place.tile]
        if twin < 0 or rate_beside(tile, twin) == INFINITY:
            return -1 if twin <= SEAM else AT_A_WALL
        place.face = tile.edges[twin].face
        t = self.reach_across(tile, twin)
        if t < 0:
            t = self.reach_in(place)
        if t < 1 and t * t * dot_xz(place.at, self.target, self.target) <= 1e-12:
            return -1
        self.place = place
        self.work -= 4
        return t

    def choose_face(self):
        """Of all the faces that touch the point reached, move to the cheapest that leads on.

        Return the fraction of the remaining line that lies in it, or -1 if there is none.
        """
        self.fan.begin(self.place)
        remaining = distance_xz(self.place.at, self.target)
        best_t, best_rate, best_exit = -1.0, 0.0, NONE
        index: cython.size_t = 0
        while index < self.fan.faces.size():
            place = self.fan.faces[index]
            t, rate = self.reach_in(place), self.query_mesh.tiles[place.tile].rates[place.face]
            if (t == 1 or t * remaining > EPSILON) and (best_t < 0 or rate < best_rate):
                best_t, best_rate, best_exit, self.place = t, rate, self.exit, place
                if not self.query_mesh.tiles[place.tile].is_uneven:
                    break
            self.fan.spread(place)
            self.work -= 12
            index += 1
        self.work -= 6
        self.exit = best_exit
        return best_t

    def reach_across(self, tile, entry):
        """Do as `reach_in` does, for the face just entered. Return -1 near a vertex."""
        at, edge = self.place.at, tile.edges[entry].next
        margin = 1e-4 * (fabs(self.target.x - at.x) + fabs(self.target.z - at.z))
        a = edge_start(tile, edge)
        if cross_xz(at, self.target, a) >= -margin:
            return -1
        while edge != entry:
            b = edge_end(tile, edge)
            side = cross_xz(at, self.target, b)
            if side >= -margin:
                here, there = cross_xz(a, b, at), cross_xz(a, b, self.target)
                is_near: cython.bint = there < 0 and there * there <= 1e-14 * dot_xz(a, b, b)
                if side <= margin or here <= 0 or is_near:
                    return -1
                self.exit = edge if there < 0 else NONE
                return here / (here - there) if there < 0 else 1
            a, edge = b, tile.edges[edge].next
        return -1

    def reach_in(self, place):
        tile = self.query_mesh.tiles[place.tile]
        first = edge = tile.faces[place.face].edge
        t, self.exit = 1.0, NONE
        b = edge_start(tile, edge)
        while edge != NONE:
            a, b = b, edge_end(tile, edge)
            there = cross_xz(a, b, self.target)
            if there < 0 and there * there > EPSILON * EPSILON * dot_xz(a, b, b):
                here = max(cross_xz(a, b, place.at), 0)
                if here / (here - there) < t:
                    t, self.exit = here / (here - there), edge
            edge = next_round(tile.edges, edge, first)
        return t

    def touches(self, place):
        """Whether the point reached lies in or on that place's face."""
        if self.place.tile == place.tile and self.place.face == place.face:
            return True
        self.fan.survey(self.place)
        return has_face(self.fan.faces, place.tile, place.face)
