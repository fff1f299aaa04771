"""Finds what can be reached, and the ends of a path among that, whatever they cost.

Each tile knows its own connected components, its regions, with shut doors left out. This is a
greedy best-first search that joins regions across seams and links, and marks each once. So an edit
costs only its own tiles, and a room of a few sectors is known in microseconds to be shut.

Backwards from the goals, it stops at the start, and else has marked regions in which no end can
lie. Forwards from the start, it goes through all the regions in which one can.
"""

import cython
from cython.cimports.libc.math import INFINITY, NAN, sqrt
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks
from cython.cimports.zeronav_async._geometry.heap import HeapEntry, heap_pop, heap_push, priority_of
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz
from cython.cimports.zeronav_async._geometry.rng import random_unit
from cython.cimports.zeronav_async._geometry.shapes import Point, lerp, xyz
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    MeshView,
    QueryExtents,
    height_on,
    nearest_among,
    next_round,
)
from cython.cimports.zeronav_async._navmesh.search.flood import (
    BACK_ALONG_BAKED_LINKS,
    BY_BAKED_LINK,
    BY_LINK,
    MAX_ENDS,
)
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    FacePoint,
    KernelState,
    MeshKernel,
    QueryMesh,
    edge_end,
    edge_start,
    face_beyond,
    given_place,
)

EQUALLY_NEAR = cython.declare(cython.double, 1e-6)


@cython.final
@cython.cclass
class Flood(MeshKernel):
    def __init__(self, query_mesh: QueryMesh):
        self.query_mesh = query_mesh

    def __dealloc__(self):
        drop_blocks(self.heap, self.heap.size())

    def aim(self, target, reach):
        """Have `chosen` follow the points that are nearest to a target."""
        point = Point(target[0], NAN if target[1] is None else target[1], target[2])
        self.aim_at(point, QueryExtents(reach[0], reach[1], reach[2]), INFINITY)

    def nearest(self, tile: cython.int):
        """Choose among the regions of a tile that are not ruled out. Answer as `QueryMesh` does."""
        self.look_in(tile)
        if self.ends.empty():
            return None
        return self.score + 2 * EQUALLY_NEAR, self.ends[0].face, xyz(self.ends[0].at)

    def gather(self, tile: cython.int):
        """Choose the nearest point of every region of a tile that is within reach at all."""
        ground = self.query_mesh.tiles[tile]
        scores, ends = {}, {}
        for face in range(ground.regions.size()):
            region = ground.regions[face]
            polygon = MeshView(ground.vertices, ground.edges, ground.faces + face, 1)
            nearest = nearest_among(polygon, cython.NULL, self.target, self.reach)
            if region == NONE or nearest.face == NONE or nearest.score > self.reach.sideways:
                continue
            if nearest.score < scores.get(region, INFINITY):
                if region not in ends:
                    ends[region] = self.ends.size()
                    self.ends.resize(self.ends.size() + 1)
                scores[region] = nearest.score
                self.ends[ends[region]] = FacePoint(tile, face, nearest.at)

    def go_forwards(self, start, seed: uint64_t):
        """With a seed, it chooses any point instead, evenly by area."""
        self.rng, self.start = seed, self.query_mesh.place_of(start)
        self.enter(self.start.tile, self.start.face)

    @property
    def chosen(self) -> list:
        return [given_place(end) for end in self.ends]

    def forget(self):
        for index in range(self.tiles_seen.size()):
            self.seen[self.tiles_seen[index]].clear()
        self.tiles_seen.clear()
        return 0

    def go_back(self, goals, start):
        """What earlier goals have ruled out stays so, until `forget`."""
        self.start, self.is_backwards = start, True
        self.heap_size, self.is_pending, self.found = 0, False, False
        for index in range(goals.size()):
            self.enter(goals[index].tile, goals[index].face)
        return 0

    def aim_at(self, target, reach, ceiling):
        self.target, self.reach, self.ceiling, self.score = target, reach, ceiling, INFINITY
        self.ends.clear()
        return 0

    def advance(self):
        while not self.found and (self.is_pending or self.heap_size):
            if self.work <= 0:
                return KernelState.IS_PAUSED
            if not self.is_pending:
                self.pending = heap_pop(self.heap, cython.address(self.heap_size))
            entry = self.pending
            self.is_pending = not self.take(entry.key, entry.extra >> 3, entry.extra & 7)
            if self.is_pending:
                return KernelState.IS_WAITING
        return KernelState.IS_OVER

    def push(self, tile, index, way):
        slot, size = self.query_mesh.slots[tile], self.query_mesh.sector_size
        towards = self.start.at if self.is_backwards else self.target
        x: cython.double = slot.x + 0.5 - towards.x / size + (way == 1) - (way == 0)
        z: cython.double = slot.z + 0.5 - towards.z / size + (way == 3) - (way == 2)
        entry = HeapEntry(priority_of(x * x + z * z, 0), tile, index << 3 | way)
        self.work -= 2
        return heap_push(self.heap, cython.address(self.heap_size), entry)

    def take(self, tile, index, way):
        """Leave the region `index`, or else take that link. Return False if it must wait."""
        ground, place = self.query_mesh.tiles[tile], cython.declare(FacePoint)
        self.work -= 4
        if way == BY_LINK:
            if not self.query_mesh.find_link_end(index, cython.address(place)):
                return False
            return place.tile == NONE or not self.enter(place.tile, place.face)
        if way == BY_BAKED_LINK:
            link = cython.address(ground.links[index])
            if not self.query_mesh.find_landing(tile, link, cython.address(place)):
                return False
            self.work -= 50 * (link.end_face == NONE)
            return place.tile == NONE or not self.enter(place.tile, place.face)
        if way == BACK_ALONG_BAKED_LINKS:
            return self.go_back_along_links(tile, index)
        for portal in range(ground.portals[way].size()):
            edge = ground.portals[way][portal].edge
            if ground.regions[ground.edges[edge].face] == index:
                if not self.query_mesh.look_beyond(tile, edge):
                    return False
                for number in range(self.query_mesh.portions.size()):
                    portion = self.query_mesh.portions[number]
                    self.enter(portion.tile, face_beyond(self.query_mesh, portion))
                self.work -= 4
        return True

    def go_back_along_links(self, tile, region):
        """A tile holds the links that start in it, so those round it are looked through."""
        ground, slot = self.query_mesh.tiles[tile], self.query_mesh.slots[tile]
        place = cython.declare(FacePoint)
        for key in ground.link_sources:
            source = self.query_mesh.find_tile(key.x, key.z)
            if source == NONE:
                return False
            theirs = self.query_mesh.tiles[source]
            self.work -= 2 + theirs.links.size() // 4
            for index in range(theirs.links.size()):
                link = cython.address(theirs.links[index])
                is_to_here: cython.bint = (
                    link.end_sector.x == slot.x and link.end_sector.z == slot.z
                )
                if is_to_here and not self.seen_in(source)[theirs.regions[link.face]]:
                    self.query_mesh.find_landing(source, link, cython.address(place))
                    self.work -= 1 if source == tile else ground.rates.size() // 2
                    if place.tile != NONE and ground.regions[place.face] == region:
                        self.enter(source, link.face)
        return True

    def seen_in(self, tile):
        if self.seen.size() <= cython.cast(cython.size_t, tile):
            self.seen.resize(self.query_mesh.tiles.size())
        if self.seen[tile].empty():
            self.tiles_seen.push_back(tile)
            self.seen[tile].resize(self.query_mesh.tiles[tile].region_count + 1)
        return self.seen[tile].data()

    def enter(self, tile, face):
        ground, seen = self.query_mesh.tiles[tile], self.seen_in(tile)
        region = ground.regions[face]
        if self.is_backwards and tile == self.start.tile:
            self.found |= region == ground.regions[self.start.face]
        if seen[region]:
            return 0
        seen[region] = True
        for side in range(4):
            if not ground.portals[side].empty():
                self.push(tile, region, side)
        for index in range(ground.link_ends.size()):
            link_end = ground.link_ends[index]
            if ground.regions[link_end.face] == region and link_end.number % 2 == self.is_backwards:
                self.push(tile, link_end.number ^ 1, BY_LINK)
        if self.is_backwards and not ground.link_sources.empty():
            self.push(tile, region, BACK_ALONG_BAKED_LINKS)
        for index in range(0 if self.is_backwards else ground.links.size()):
            if ground.regions[ground.links[index].face] == region:
                self.push(tile, index, BY_BAKED_LINK)
        for index in range(0 if self.is_backwards else ground.regions.size()):
            self.work -= index % 8 == 0
            if ground.regions[index] == region:
                self.draw_from(tile, index) if self.rng else self.consider(tile, index)
        return 0

    def look_in(self, tile):
        ground, seen = self.query_mesh.tiles[tile], self.seen_in(tile)
        for face in range(ground.regions.size()):
            if ground.regions[face] != NONE and not seen[ground.regions[face]]:
                self.consider(tile, face)
        return 0

    def consider(self, tile, face):
        ground, reach = self.query_mesh.tiles[tile], self.reach
        reach.sideways = min(reach.sideways, self.score + EQUALLY_NEAR)
        polygon = MeshView(ground.vertices, ground.edges, ground.faces + face, 1)
        nearest = nearest_among(polygon, cython.NULL, self.target, reach)
        self.work -= 3
        most = INFINITY if reach.is_snap else self.reach.sideways + 1e-9
        most = min(most, self.score + EQUALLY_NEAR)
        if nearest.face == NONE or nearest.score > most or nearest.at.y > self.ceiling:
            return 0
        if nearest.score < self.score - EQUALLY_NEAR:
            self.ends.clear()
        self.score = min(self.score, nearest.score)
        for index in range(self.ends.size()):
            if distance_xz(self.ends[index].at, nearest.at) <= EQUALLY_NEAR:  # The highest serves.
                if nearest.at.y > self.ends[index].at.y + EQUALLY_NEAR:
                    self.ends[index] = FacePoint(tile, face, nearest.at)
                return 0
        if self.ends.size() < MAX_ENDS:
            self.ends.push_back(FacePoint(tile, face, nearest.at))
        return 0

    def draw_from(self, tile, face):
        """Give each triangle of a face its chance to hold the end, by reservoir sampling."""
        ground, rng = self.query_mesh.tiles[tile], cython.address(self.rng)
        first = edge = ground.faces[face].edge
        while edge != NONE:
            a, b, c = edge_start(ground, first), edge_start(ground, edge), edge_end(ground, edge)
            self.area += cross_xz(a, b, c)
            if random_unit(rng) * self.area < cross_xz(a, b, c):
                point = lerp(a, lerp(b, c, random_unit(rng)), sqrt(random_unit(rng)))
                point.y = height_on(ground.faces + face, point)
                self.ends.clear()
                self.ends.push_back(FacePoint(tile, face, point))
            edge, self.work = next_round(ground.edges, edge, first), self.work - 2
        return 0
