"""A navmesh under moving agents. Each keeps its face, and a raycast moves it on from there.

An agent thus changes faces only across open edges, and never passes a wall or leaves its floor.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import distance_xz, nearest_t
from cython.cimports.zeronav_async._geometry.shapes import lerp
from cython.cimports.zeronav_async._geometry.solids import Wall
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    QueryExtents,
    nearest_among,
    next_round,
)
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    IS_WAITING,
    FacePoint,
    edge_end,
    edge_start,
    face_beyond,
    has_face,
    polygons_of,
    sector_at,
)
from cython.cimports.zeronav_async._navmesh.search.raycast import MeshRaycast
from cython.cimports.zeronav_async._search.walkable_surface import WalkableSurface

TOUCHING = cython.declare(cython.double, 1e-5)
MOST_FACES = cython.declare(cython.size_t, 32)
MOST_WORK = cython.declare(cython.int, 1 << 24)


@cython.final
@cython.cclass
class MeshSurface(WalkableSurface):
    def __init__(self, lattice):
        self.sector_size, self.headroom = lattice.sector_size, 0.9 * lattice.config.agent_height
        self.snap_reach = QueryExtents(lattice.snap.sideways, lattice.snap.upright, True)

    def stand_on(self, tiles):
        """`tiles.index_of(key)` adds a sector to `tiles.query_mesh`, unless it is there."""
        self.tiles, self.query_mesh = tiles, tiles.query_mesh
        self.ray = MeshRaycast(self.query_mesh)
        self.stamp += 1

    def snap(self, stand):
        at, least = stand.at, INFINITY
        if max(fabs(at.x), fabs(at.z)) > 1e9 * self.sector_size:
            return False
        for corner in range(5):
            reach = self.snap_reach.sideways if corner else 0
            x = sector_at(at.x + (reach if corner & 1 else -reach), self.sector_size)
            z = sector_at(at.z + (reach if corner & 2 else -reach), self.sector_size)
            tile: cython.int = self.tiles.index_of((x, z))
            ground = self.query_mesh.tiles[tile]
            self.work_done += 30 + ground.rates.size() // 2
            nearest = nearest_among(polygons_of(ground), ground.rates.data(), at, self.snap_reach)
            if nearest.score < least:
                least, stand.at = nearest.score, nearest.at
                stand.tile, stand.face = tile, nearest.face
            if least < self.headroom / 4 and distance_xz(stand.at, at) == 0:
                break
        if least < INFINITY:
            stand.stamp = self.stamp
        return least < INFINITY

    def raycast(self, stand, target):
        ray, self.ray.work = self.ray, MOST_WORK
        ray.aim(FacePoint(stand.tile, stand.face, stand.at), target)
        while ray.advance() == IS_WAITING:
            self.tiles.index_of(self.query_mesh.missing)
        self.work_done += MOST_WORK - ray.work
        stand.at, stand.tile, stand.face = ray.place.at, ray.place.tile, ray.place.face
        if ray.has_arrived:
            return True
        self.walls.clear()
        self.list_walls(stand, TOUCHING)
        self.hit, least = Wall(0, 0, 0), 0.0
        for index in range(self.walls.size()):
            wall = self.walls[index]
            against = wall.away_x * (target.x - stand.at.x) + wall.away_z * (target.z - stand.at.z)
            if against < 0 and (least == 0 or against > least):  # A corner has an easier wall.
                self.hit, least = wall, against
        return False

    def list_walls(self, stand, reach):
        refill(self.faces, 1, FacePoint(stand.tile, stand.face, stand.at))
        index: cython.size_t = 0
        while index < self.faces.size():
            place = self.faces[index]
            tile = self.query_mesh.tiles[place.tile]
            first = edge = tile.faces[place.face].edge
            while edge != NONE:
                self.look_over(place.tile, edge, stand.at, reach)
                edge = next_round(tile.edges, edge, first)
            index += 1
        return 0

    def look_over(self, tile, edge, at, reach):
        """Note the faces beyond an edge, and a wall where its nearest point has none."""
        ground = self.query_mesh.tiles[tile]
        a, b = edge_start(ground, edge), edge_end(ground, edge)
        t = nearest_t(a, b, at)
        foot = lerp(a, b, t)
        gap = distance_xz(foot, at)
        self.work_done += 1
        if gap > reach:
            return 0
        while not self.query_mesh.look_beyond(tile, edge):
            self.tiles.index_of(self.query_mesh.missing)
        is_open: cython.bint = False
        for index in range(self.query_mesh.portions.size()):
            portion = self.query_mesh.portions[index]
            is_open |= portion.first - 1e-9 <= t <= portion.last + 1e-9
            face = face_beyond(self.query_mesh, portion)
            if self.faces.size() < MOST_FACES and not has_face(self.faces, portion.tile, face):
                self.faces.push_back(FacePoint(portion.tile, face, at))
        self.work_done += 3
        if not is_open and gap > TOUCHING:
            self.walls.push_back(Wall((at.x - foot.x) / gap, (at.z - foot.z) / gap, gap))
        elif not is_open:
            length = max(distance_xz(a, b), 1e-12)
            self.walls.push_back(Wall((a.z - b.z) / length, (b.x - a.x) / length, gap))
        return 0
