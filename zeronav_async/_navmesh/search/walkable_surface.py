"""A navmesh as a walkable surface. A walker keeps its face, and a raycast moves it on from there.

It thus changes faces only across open edges, and never passes a wall or leaves its floor. The
nearest wall is found by crossing edges in the order of their distance, as Detour does. No wall lies
in the disc that this has covered, so the first that it meets is the nearest, and on the same floor.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs, isnan
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import pop_heap, push_heap
from cython.cimports.libcpp.unordered_set import unordered_set
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import (
    cross_xz,
    distance_to_segment,
    distance_xz,
    nearest_t,
)
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, grown, including, lerp
from cython.cimports.zeronav_async._geometry.solids import Wall
from cython.cimports.zeronav_async._navmesh.mesh import (
    EPSILON,
    NONE,
    SNAP_WEIGHT,
    MeshView,
    QueryExtents,
    height_on,
    nearest_among,
    next_round,
)
from cython.cimports.zeronav_async._navmesh.search.face_index import (
    faces_in,
    fill_index,
    strips_under,
)
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    IS_WAITING,
    FacePoint,
    QueryTile,
    edge_end,
    edge_start,
    face_beyond,
    has_face,
    sector_at,
)
from cython.cimports.zeronav_async._navmesh.search.raycast import MeshRaycast
from cython.cimports.zeronav_async._navmesh.search.walkable_surface import RankedEdge
from cython.cimports.zeronav_async._search.walkable_surface import (
    SurfaceHit,
    SurfacePoint,
    WalkableSurface,
)

from .. import config

TOUCHING = cython.declare(cython.double, 1e-5)
SKIN = cython.declare(cython.double, 5e-5)  # It is this part of the agent's height.
MOST_FACES = cython.declare(cython.size_t, 32)
MOST_BUCKETS = cython.declare(cython.size_t, 1024)  # Clearing a set takes time for each.
MOST_WORK = cython.declare(cython.int, 1 << 24)


@cython.final
@cython.cclass
class MeshSurface(WalkableSurface):
    def __init__(self, lattice):
        self.sector_size, self.headroom = lattice.sector_size, 0.9 * lattice.config.agent_height
        self.skin = max(SKIN * lattice.config.agent_height, 10 * EPSILON)
        self.floor_gap, self.extent = lattice.seam_tolerance, 8 * config.MAX_COORDINATE
        self.snap_reach = QueryExtents(lattice.snap.sideways, lattice.snap.upright, True)

    def stand_on(self, tiles):
        """Take the `SurfaceTiles` that are to supply sectors. Every walker must snap again."""
        if tiles is not self.tiles:
            self.indices.clear()
        self.tiles, self.query_mesh = tiles, tiles.query_mesh
        self.ray = MeshRaycast(self.query_mesh)
        self.stamp += 1

    def snap(self, stand):
        if not max(fabs(stand.at.x), fabs(stand.at.z)) <= self.extent:
            return False
        at, size = stand.at, self.sector_size
        least = self.find_floor(stand, cython.address(at))
        if least < self.headroom / 4:
            return True
        weight = sideways_weight(at)
        reach = min(self.snap_reach.sideways, least / weight)
        own_x, own_z = sector_at(at.x, size), sector_at(at.z, size)
        # Its own sector comes first, since that mostly rules out the others.
        least = self.find_beside(stand, at, self.tile_at(own_x, own_z), least)
        for z in range(sector_at(at.z - reach, size), sector_at(at.z + reach, size) + 1):
            for x in range(sector_at(at.x - reach, size), sector_at(at.x + reach, size) + 1):
                rim_x = clamp(at.x, x * size, (x + 1) * size)
                gap = distance_xz(at, Point(rim_x, 0, clamp(at.z, z * size, (z + 1) * size)))
                if (x != own_x or z != own_z) and gap <= reach and weight * gap < least:
                    least = self.find_beside(stand, at, self.tile_at(x, z), least)
        return least < INFINITY

    def tile_at(self, x, z):
        """Return one that has its index of faces, or NONE where there is no ground."""
        tile: cython.int = self.query_mesh.find_tile(x, z)
        if tile == NONE:
            if not self.tiles.has_ground((x, z)):
                return NONE
            tile = self.tiles.add((x, z))
        if cython.cast(cython.size_t, tile) >= self.indices.size():
            self.indices.resize(tile + 1)
        index, slot = (
            cython.address(self.indices[tile]),
            cython.address(self.query_mesh.slots[tile]),
        )
        if index.serial != slot.serial:
            fill_index(index, self.query_mesh.tiles[tile], slot, self.sector_size)
        return tile

    def find_floor(self, stand, at):
        """Stand on a face right under or over a point. Return how far that is, or infinity."""
        size, point = self.sector_size, at[0]
        tile: cython.int = self.tile_at(sector_at(point.x, size), sector_at(point.z, size))
        if tile == NONE:
            return INFINITY
        ground, index = self.query_mesh.tiles[tile], cython.address(self.indices[tile])
        strips, has_height = strips_under(index, Bounds(point, point)), not isnan(point.y)
        least: cython.double = self.snap_reach.upright if has_height else INFINITY
        best, height = cython.declare(cython.int, NONE), point.y
        self.work_done += 8 + index.words
        for word in range(index.words):
            left = faces_in(index, word, strips)
            while left:
                face: cython.int = 64 * word + trailing_zeros(left)
                left &= left - 1
                y = height_on(ground.faces + face, point)
                score = fabs(y - point.y) if has_height else -y
                if score < least and lies_in(ground, face, point):
                    least, best, height = score, face, y
                    if has_height and score < self.headroom / 4:
                        left = 0
        if best == NONE:
            return INFINITY
        if ground.rates[best] == INFINITY:
            at.y = height  # A lower floor is no stand-in for a forbidden one.
            return INFINITY
        stand[0] = SurfacePoint(Point(point.x, height, point.z), tile, best, self.stamp)
        return least if has_height else 0

    def find_beside(self, stand, at, tile, least):
        """Stand on a face of a tile if one scores less than `least`, and return the best score."""
        if tile == NONE:
            return least
        ground, index = self.query_mesh.tiles[tile], cython.address(self.indices[tile])
        reach, weight = self.snap_reach, sideways_weight(at)
        reach.sideways = min(reach.sideways, least / weight + 1e-9)
        strips = strips_under(index, grown(Bounds(at, at), reach.sideways))
        self.work_done += 30 + index.words
        for word in range(index.words):
            left = faces_in(index, word, strips)
            while left:
                face: cython.int = 64 * word + trailing_zeros(left)
                left &= left - 1
                bounds = cython.address(ground.faces[face].bounds)
                if max(bounds.low.y - at.y, at.y - bounds.high.y) > 1.25 * reach.upright:
                    continue
                one = MeshView(ground.vertices, ground.edges, ground.faces + face, 1)
                nearest = nearest_among(one, ground.rates.data() + face, at, reach)
                is_higher: cython.bint = isnan(at.y) and nearest.at.y > stand.at.y
                if nearest.score < least + (1e-9 if is_higher else -1e-9):
                    least = nearest.score
                    stand[0] = SurfacePoint(nearest.at, tile, face, self.stamp)
                    reach.sideways = min(reach.sideways, least / weight + 1e-9)
        return least

    def raycast(self, stand, target, is_exact):
        self.ray.work, state = MOST_WORK, cython.declare(cython.int, IS_WAITING)
        self.ray.aim(FacePoint(stand.tile, stand.face, stand.at), target)
        piece_start = stand.at
        while state == IS_WAITING:
            start = self.ray.place.at
            state = self.ray.advance()
            count: cython.size_t = self.ray.crossings.size()
            if count and self.zone_costs is not None and self.crosses_zone(stand, start):
                return False
            if count:
                piece_start = self.ray.crossings[count - 2].at if count > 1 else start
            if state == IS_WAITING:
                self.tiles.add(self.query_mesh.missing)
        self.work_done += MOST_WORK - self.ray.work
        place = self.ray.place
        stand.at, stand.tile, stand.face = place.at, place.tile, place.face
        if self.ray.has_arrived:
            return True
        if self.ray.exit == NONE:
            self.hit = SurfaceHit(place.at, self.normal_at_corner(stand, target))
        else:
            ground = self.query_mesh.tiles[place.tile]
            a, b = edge_start(ground, self.ray.exit), edge_end(ground, self.ray.exit)
            self.hit = SurfaceHit(place.at, normal_of(a, b))
        length = max(distance_xz(place.at, piece_start), self.skin)
        stand.at = lerp(place.at, piece_start, self.skin / length)
        return False

    def crosses_zone(self, stand, start):
        """Test the ray face by face, since a zone's heights are those of the floor under it."""
        crossings, bounds = cython.address(self.ray.crossings), Bounds(start, start)
        for index in range(crossings.size()):
            bounds = including(bounds, crossings[0][index].at)
        for index in range(crossings.size() if self.gather_zones(bounds) else 0):
            place = crossings[0][index]
            if self.meets_zone(stand, start, place.at):
                stand.tile, stand.face = place.tile, place.face
                return True
            start = place.at
        return False

    def normal_at_corner(self, stand, target):
        """Of the walls there that face a ray, take the one that is easiest to slide along."""
        self.walls.clear()
        self.list_walls(stand, TOUCHING)
        normal, least = Point(0, 0, 0), 0.0
        for index in range(self.walls.size()):
            wall = self.walls[index]
            against = wall.away_x * (target.x - stand.at.x) + wall.away_z * (target.z - stand.at.z)
            if against < 0 and (least == 0 or against > least):
                normal, least = Point(wall.away_x, 0, wall.away_z), against
        return normal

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
        self.look_beyond(tile, edge)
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
            normal = normal_of(a, b)
            self.walls.push_back(Wall(normal.x, normal.z, gap))
        return 0

    def look_beyond(self, tile, edge):
        while not self.query_mesh.look_beyond(tile, edge):
            self.tiles.add(self.query_mesh.missing)
        return 0

    def nearest_wall(self, stand, reach):
        at, least = stand.at, cython.declare(cython.double, INFINITY)
        self.edges.clear()
        self.seen.clear()
        if self.seen.bucket_count() > MOST_BUCKETS:
            fresh = cython.declare(unordered_set[int64_t])
            self.seen.swap(fresh)
        self.add_edges(stand.tile, stand.face, at, reach)
        while not self.edges.empty() and -self.edges.front().first < least:
            tile: cython.int = self.edges.front().second >> 32
            edge: cython.int = self.edges.front().second & 0x7FFFFFFF
            pop_heap(self.edges.begin(), self.edges.end())
            self.edges.pop_back()
            self.look_beyond(tile, edge)
            ground = self.query_mesh.tiles[tile]
            a, b = edge_start(ground, edge), edge_end(ground, edge)
            t = self.nearest_closed(a, b, at)
            gap: cython.double = distance_xz(lerp(a, b, t), at) if t >= 0 else INFINITY
            if gap <= reach and gap < least:
                foot, least, reach = lerp(a, b, t), gap, gap
                self.hit = SurfaceHit(foot, normal_of(a, b))
                if gap > TOUCHING:
                    self.hit.normal = Point((at.x - foot.x) / gap, 0, (at.z - foot.z) / gap)
            for index in range(self.query_mesh.portions.size()):
                portion = self.query_mesh.portions[index]
                first, last = lerp(a, b, portion.first), lerp(a, b, portion.last)
                if distance_to_segment(first, last, at) <= reach:
                    self.add_edges(portion.tile, face_beyond(self.query_mesh, portion), at, reach)
        return least

    def add_edges(self, tile, face, at, reach):
        """Queue those of a new face that are within reach."""
        ground, high_bits = self.query_mesh.tiles[tile], cython.cast(int64_t, tile) << 32
        if not self.seen.insert(high_bits | face).second:
            return 0
        first = edge = ground.faces[face].edge
        while edge != NONE:
            gap = distance_to_segment(edge_start(ground, edge), edge_end(ground, edge), at)
            if gap <= reach:
                self.edges.push_back(RankedEdge(-gap, high_bits | edge))
                push_heap(self.edges.begin(), self.edges.end())
            edge = next_round(ground.edges, edge, first)
        return 0

    def nearest_closed(self, a, b, at):
        """Return where the edge last looked beyond is a wall and nearest a point, or -1."""
        t, nudge = nearest_t(a, b, at), 4 * EPSILON / distance_xz(a, b)
        if self.query_mesh.portions.empty():
            return t
        if nudge > 0.5:
            return -1
        if not (
            self.is_open_at(max(t - nudge, nudge)) or self.is_open_at(min(t + nudge, 1 - nudge))
        ):
            return t
        best = -1.0
        for index in range(2 * self.query_mesh.portions.size()):
            portion = self.query_mesh.portions[index // 2]
            end = portion.last if index % 2 else portion.first
            beside = end + nudge if index % 2 else end - nudge
            is_nearer: cython.bint = best < 0 or fabs(end - t) < fabs(best - t)
            if is_nearer and 0 < beside < 1 and not self.is_open_at(beside):
                best = end
        return best

    def is_open_at(self, t):
        for index in range(self.query_mesh.portions.size()):
            if self.query_mesh.portions[index].first <= t <= self.query_mesh.portions[index].last:
                return True
        return False


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def sideways_weight(point: Point) -> cython.double:
    """It is what a metre sideways adds to the score of `nearest_among`."""
    return 1 if isnan(point.y) else SNAP_WEIGHT


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def lies_in(tile: cython.pointer[QueryTile], face: cython.int, point: Point) -> cython.bint:
    first = edge = tile.faces[face].edge
    b = edge_start(tile, edge)
    while edge != NONE:
        a, b = b, edge_end(tile, edge)
        if cross_xz(a, b, point) < 0:
            return False
        edge = next_round(tile.edges, edge, first)
    return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def normal_of(a: Point, b: Point) -> Point:
    """It points into the edge's own face."""
    length = max(distance_xz(a, b), 1e-12)
    return Point((a.z - b.z) / length, 0, (b.x - a.x) / length)
