"""A random point of the ground that can be walked to without leaving a circle.

A flood crosses every edge that enters the circle. A face and a disc are both convex, so what they
share is in one piece, and the flood finds just what is connected within the disc. Its faces are
clipped to the square round the circle, and points are drawn evenly by area until one lies inside.
"""

import cython
from cython.cimports.libc.math import NAN, fabs, isnan, sqrt
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.algorithm import lower_bound
from cython.cimports.zeronav_async._geometry.planar import (
    cross_xz,
    distance_to_segment,
    distance_xz,
)
from cython.cimports.zeronav_async._geometry.rng import random_unit
from cython.cimports.zeronav_async._geometry.shapes import Point, distance, lerp, xyz
from cython.cimports.zeronav_async._navmesh.mesh import NONE, next_round
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    FacePoint,
    KernelState,
    MeshKernel,
    QueryMesh,
    edge_end,
    edge_start,
    face_beyond,
)
from cython.cimports.zeronav_async._navmesh.splitting import HalfPlane, beyond

MOST_DRAWS = cython.declare(cython.int, 10_000)


@cython.final
@cython.cclass
class DiscSampler(MeshKernel):
    def __init__(self, query_mesh: QueryMesh, start, center: tuple, radius: cython.double):
        """With a height, the centre is that of a ball."""
        self.query_mesh, self.radius = query_mesh, radius
        self.center = Point(center[0], NAN, center[2])
        if center[1] is not None:
            self.center.y = center[1]
        place = query_mesh.place_of(start)
        self.reach(place.tile, place.face)
        self.faces[0].at = place.at

    def point(self, seed: uint64_t):
        """Draw one, once the flood is over. Where there is next to no area, it is the start."""
        rng, areas = cython.address(seed), cython.address(self.summed_areas)
        for _ in range(0 if areas.empty() else MOST_DRAWS):
            area = random_unit(rng) * areas.back()
            index: cython.size_t = lower_bound(areas.begin(), areas.end(), area) - areas.begin()
            a, b, c = (
                self.corners[3 * index],
                self.corners[3 * index + 1],
                self.corners[3 * index + 2],
            )
            along = random_unit(rng)
            across = random_unit(rng)
            point = lerp(a, lerp(b, c, across), sqrt(along))
            if self.is_near(point):
                return xyz(point)
        return xyz(self.faces[0].at) if self.is_near(self.faces[0].at) else None

    def advance(self):
        while self.done < self.faces.size():
            if self.work <= 0:
                return KernelState.IS_PAUSED
            self.work -= 30
            place = self.faces[self.done]
            tile = self.query_mesh.tiles[place.tile]
            first = edge = tile.faces[place.face].edge
            while edge != NONE:
                a, b = edge_start(tile, edge), edge_end(tile, edge)
                if distance_to_segment(a, b, self.center) < self.radius:
                    if not self.query_mesh.look_beyond(place.tile, edge):
                        return KernelState.IS_WAITING
                    for index in range(self.query_mesh.portions.size()):
                        portion = self.query_mesh.portions[index]
                        start, end = lerp(a, b, portion.first), lerp(a, b, portion.last)
                        if distance_to_segment(start, end, self.center) < self.radius:
                            self.reach(portion.tile, face_beyond(self.query_mesh, portion))
                edge = next_round(tile.edges, edge, first)
            self.add_triangles(place)
            self.done += 1
        return KernelState.IS_OVER

    def reach(self, tile, face):
        if self.seen.insert(cython.cast(int64_t, tile) << 32 | face).second:
            self.faces.push_back(FacePoint(tile, face, self.center))
        return 0

    def add_triangles(self, place):
        tile = self.query_mesh.tiles[place.tile]
        self.ring.clear()
        first = edge = tile.faces[place.face].edge
        while edge != NONE:
            self.ring.push_back(edge_start(tile, edge))
            edge = next_round(tile.edges, edge, first)
        self.clip_ring(HalfPlane(1, 0, self.radius + self.center.x))
        self.clip_ring(HalfPlane(-1, 0, self.radius - self.center.x))
        self.clip_ring(HalfPlane(0, 1, self.radius + self.center.z))
        self.clip_ring(HalfPlane(0, -1, self.radius - self.center.z))
        for index in range(2, self.ring.size()):
            a, b, c = self.ring[0], self.ring[index - 1], self.ring[index]
            total = 0 if self.summed_areas.empty() else self.summed_areas.back()
            self.corners.push_back(a)
            self.corners.push_back(b)
            self.corners.push_back(c)
            self.summed_areas.push_back(total + fabs(cross_xz(a, b, c)))
        return 0

    def clip_ring(self, line):
        self.spare.clear()
        for index in range(self.ring.size()):
            a, b = self.ring[index], self.ring[(index + 1) % self.ring.size()]
            here, there = beyond(line, a), beyond(line, b)
            if here <= 0:
                self.spare.push_back(a)
            if (here <= 0) != (there <= 0):
                self.spare.push_back(lerp(a, b, here / (here - there)))
        self.ring.swap(self.spare)
        return 0

    def is_near(self, point):
        if isnan(self.center.y):
            return distance_xz(self.center, point) <= self.radius
        return distance(self.center, point) <= self.radius
