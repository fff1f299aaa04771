"""The query mesh: the sectors that searches have met, as tiles with one profile's costs.

Sectors are stored apart. When a search reaches a sector's border, a seam, it looks up the faces on
the other side, so the order in which sectors were built, swapped or evicted cannot matter. A kernel
that needs a sector or the end of an off-mesh link which is not here yet notes it in `missing`, and
stops until it is added. A tile never changes, so an edit only drops those that it touches, and
copies of the query mesh share the rest.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.containers import copy_into, refill
from cython.cimports.zeronav_async._geometry.shapes import (
    Point,
    bounds_of,
    grown,
    lerp,
    point_of,
    xyz,
)
from cython.cimports.zeronav_async._navmesh.mesh import (
    EPSILON,
    LEAST_RATE,
    NONE,
    SEAM,
    NearestPoly,
    PolyMesh,
    QueryExtents,
    along_side,
    nearest_among,
    nearest_to_spot,
    next_round,
)
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    CLOSED,
    DEAD_END,
    OPEN,
    CornerWalls,
    EdgePortion,
    FacePoint,
    KernelState,
    LinkEnd,
    QueryTile,
    SectorKey,
    TileLink,
    bucket_of,
    edge_end,
    edge_start,
    polygons_of,
    rate_beside,
    sector_at,
    tile_beside,
)
from cython.cimports.zeronav_async._world.zone_costs import (
    FORBIDS,
    Effects,
    ZoneCosts,
    add_effect,
    no_effects,
)

from . import places


@cython.final
@cython.no_gc
@cython.cclass
class SectorTile:
    """`mesh` is `uncut` with `shapes_over(uncut)` cut in, and `rates` are its materials'."""

    def __init__(self, uncut: PolyMesh, mesh: PolyMesh, zones: ZoneCosts | None, rates, is_uneven):
        self.mesh, tile = mesh, cython.address(self.ground)
        tile.vertices, tile.edges = mesh.vertices.data(), mesh.edges.data()
        tile.faces, tile.portals = mesh.faces.data(), mesh.portals.data()
        tile.vertex_count, tile.edge_count = mesh.vertices.size(), mesh.edges.size()
        tile.is_uneven = is_uneven or mesh is not uncut
        effects = cython.declare(Effects)
        if mesh is not uncut:
            zones.gather(grown(uncut.extent, zones.slack), effects)
        tile.rates.resize(mesh.faces.size())
        for face in range(mesh.faces.size()):
            rate: cython.double = rates[mesh.faces[face].material]
            total, entry = no_effects(), mesh.faces[face].zones
            while entry != NONE and rate < INFINITY:
                effect = cython.address(effects.at(mesh.zone_lists[entry].zone))
                rate = INFINITY if effect.kind == FORBIDS else rate
                add_effect(cython.address(total), effect, zones.cost_rules.conflict)
                entry = mesh.zone_lists[entry].rest
            if rate < INFINITY:
                rate = total.multiplier * (zones.cost_rules.avoid_cost if total.avoided else rate)
            tile.rates[face] = max(rate, LEAST_RATE) if rate < INFINITY else INFINITY

    def add_link_end(self, number: cython.int, point, upright: cython.double):
        """It is left out if the ground there is forbidden. Call this before the tile is added."""
        tile, reach = cython.address(self.ground), QueryExtents(1e-6, upright, True)
        nearest = nearest_among(polygons_of(tile), tile.rates.data(), point_of(point), reach)
        if nearest.face != NONE:
            tile.link_ends.push_back(LinkEnd(number, nearest.face, nearest.at))

    def add_links(
        self, rows: cython.const[cython.double][:, ::1], rates: tuple, key: tuple, lattice
    ):
        """Take some of the sector's links, less those that are forbidden or end where it is."""
        tile, link = cython.address(self.ground), cython.declare(TileLink)
        size: cython.double = lattice.sector_size
        own = SectorKey(key[0], key[1])
        reach = QueryExtents(lattice.landing.sideways, lattice.landing.upright, True)
        tile.first_links.resize(tile.rates.size(), NONE)
        for row in range(rows.shape[0]):
            link.kind = rows[row, 6] != 0
            link.rate, link.end = rates[link.kind], Point(rows[row, 3], rows[row, 4], rows[row, 5])
            start = foothold_in(tile, Point(rows[row, 0], rows[row, 1], rows[row, 2]), reach)
            link.start, link.face, link.end_face = start.at, start.face, NONE
            link.end_sector = SectorKey(sector_at(link.end.x, size), sector_at(link.end.z, size))
            if link.end_sector.x == own.x and link.end_sector.z == own.z:
                end = foothold_in(tile, link.end, reach)
                link.end, link.end_face = end.at, end.face
                link.face = NONE if end.face == NONE else link.face
            if link.face != NONE and link.rate < INFINITY:
                link.rest = tile.first_links[link.face]
                tile.links.push_back(link)
                tile.first_links[link.face] = tile.links.size() - 1

    def add_link_sources(self, keys: list):
        for x, z in keys:
            self.ground.link_sources.push_back(SectorKey(x, z))

    def find_regions(self):
        """Searches need them, once the ends of links are there. Rays do not."""
        tile, waiting = cython.address(self.ground), cython.declare(vector[cython.int])
        refill(tile.regions, tile.rates.size(), NONE)
        refill(tile.passages, tile.edge_count, CLOSED)
        for face in range(tile.rates.size()):
            if tile.regions[face] == NONE and tile.rates[face] < INFINITY:
                tile.regions[face], tile.region_count = tile.region_count, tile.region_count + 1
                waiting.push_back(face)
            while not waiting.empty():
                first = edge = tile.faces[waiting.back()].edge
                waiting.pop_back()
                while edge != NONE:
                    twin = tile.edges[edge].twin
                    if twin <= SEAM or (twin >= 0 and rate_beside(tile, twin) < INFINITY):
                        tile.passages[edge] = OPEN
                        if twin >= 0 and tile.regions[tile.edges[twin].face] == NONE:
                            tile.regions[tile.edges[twin].face] = tile.regions[face]
                            waiting.push_back(tile.edges[twin].face)
                    edge = next_round(tile.edges, edge, first)
        self._find_dead_ends()

    def _find_dead_ends(self):
        """Peel off faces with one way out until none is left. A seam or a link counts as two."""
        tile, exits = cython.address(self.ground), cython.declare(vector[cython.int])
        exits.resize(tile.rates.size())
        for edge in range(tile.edge_count):
            if tile.passages[edge] == OPEN:
                exits[tile.edges[edge].face] += 1 if tile.edges[edge].twin >= 0 else 2
        for index in range(tile.link_ends.size()):
            exits[tile.link_ends[index].face] += 2
        for index in range(tile.links.size()):
            exits[tile.links[index].face] += 2
            if tile.links[index].end_face != NONE:
                exits[tile.links[index].end_face] += 2
        for index in range(exits.size()):
            face: cython.int = index
            while exits[face] == 1:
                edge = tile.faces[face].edge
                while tile.passages[edge] != OPEN:
                    edge = tile.edges[edge].next
                tile.passages[tile.edges[edge].twin], exits[face] = DEAD_END, 0
                face = tile.edges[tile.edges[edge].twin].face
                exits[face] -= 1
        tile.core_walls.resize(tile.vertex_count)
        walls, vertices = tile.core_walls.data(), tile.vertices
        for vertex in range(tile.vertex_count):
            walls[vertex] = CornerWalls(vertices[vertex].wall_before, vertices[vertex].wall_after)
        for edge in range(tile.edge_count):
            if tile.passages[edge] == DEAD_END and exits[tile.edges[edge].face]:
                start, end = tile.edges[edge].origin, tile.edges[tile.edges[edge].next].origin
                walls[start].after, walls[end].before = end, start


@cython.final
@cython.cclass
class QueryMesh:
    def __init__(self, lattice):
        self.sector_size, self.seam_tolerance = lattice.sector_size, lattice.seam_tolerance
        self.landing = QueryExtents(lattice.landing.sideways, lattice.landing.upright, True)
        self.missing_end, self.free_slot, self.unusable = NONE, NONE, NONE - 1
        self.owners = []
        refill(self.buckets, 1024, NONE)

    def copy(self):
        """Another thread may read the copy, whatever happens to this one."""
        twin: QueryMesh = QueryMesh.__new__(QueryMesh)
        twin.sector_size, twin.seam_tolerance = self.sector_size, self.seam_tolerance
        twin.owners, twin.count, twin.landing = self.owners.copy(), self.count, self.landing
        twin.free_slot, twin.unusable, twin.added = self.free_slot, self.unusable, self.added
        copy_into(twin.tiles, self.tiles)
        copy_into(twin.slots, self.slots)
        copy_into(twin.buckets, self.buckets)
        copy_into(twin.end_tiles, self.end_tiles)
        return twin

    @property
    def missing(self):
        """A sector's key, or else the number of a link's end."""
        if self.missing_end != NONE:
            return self.missing_end
        return self.missing_sector[0], self.missing_sector[1]

    def index_of(self, key: tuple):
        tile = self.find_tile(key[0], key[1])
        return None if tile == NONE else tile

    def add(self, key: tuple, owner: SectorTile) -> int:
        """Let searches find a tile, whose sector must have none. Return its index."""
        ends = cython.address(owner.ground.link_ends)
        for index in range(ends.size()):
            self.list_end(ends[0][index].number, NONE)
        if self.free_slot == NONE:
            self.slots.resize(len(self.owners) + 1)
            self.tiles.resize(len(self.owners) + 1)
            self.owners.append(None)
            self.free_slot, self.slots.back().rest = len(self.owners) - 1, NONE
        tile, slot = self.free_slot, cython.address(self.slots[self.free_slot])
        slot.x, slot.z = key
        bucket = bucket_of(self, slot.x, slot.z)
        self.free_slot, slot.rest, bucket[0] = slot.rest, bucket[0], tile
        self.tiles[tile], self.owners[tile] = cython.address(owner.ground), owner
        self.count, self.added = self.count + 1, self.added % (1 << 30) + 1
        slot.serial = self.added
        for index in range(ends.size()):
            self.list_end(ends[0][index].number, tile)
        for side in range(4):
            slot.beside[side] = tile_beside(self, slot, side)
            if slot.beside[side] != NONE:
                self.slots[slot.beside[side]].beside[side ^ 1] = tile
        return tile

    def drop(self, edited: list, margin: cython.double) -> list:
        """Take out the tiles within a margin of some bounds, and return them."""
        dropped, size = [], self.sector_size
        self.unusable = self.unusable - 1 if self.unusable > -(1 << 30) else NONE - 1
        for corners in edited:
            bounds = grown(bounds_of(corners), margin)
            x, far_x = sector_at(bounds.low.x, size), sector_at(bounds.high.x, size)
            z, far_z = sector_at(bounds.low.z, size), sector_at(bounds.high.z, size)
            is_small: cython.bint = (far_x - x + 1.0) * (far_z - z + 1.0) < self.count
            for index in range((far_x - x + 1) * (far_z - z + 1) if is_small else 0):
                tile = self.find_tile(x + index % (far_x - x + 1), z + index // (far_x - x + 1))
                if tile != NONE:
                    dropped.append(self.remove(tile))
            for tile in range(0 if is_small else len(self.owners)):
                slot = self.slots[tile]
                if self.tiles[tile] and x <= slot.x <= far_x and z <= slot.z <= far_z:
                    dropped.append(self.remove(tile))
        return dropped

    def nearest(self, tile: cython.int, spot, reach):
        """Do as `PolyMesh.nearest` does, among the faces that are not forbidden."""
        ground = cython.address(cython.cast(SectorTile, self.owners[tile], typecheck=True).ground)
        extents = QueryExtents(reach[0], reach[1], reach[2])
        return nearest_to_spot(polygons_of(ground), ground.rates.data(), spot, extents)

    def resolve_end(self, number: cython.int):
        """Its tile has been added, so if it has no place by now it is of no use."""
        place = cython.declare(FacePoint)
        if not self.find_link_end(number, cython.address(place)):
            self.list_end(number, self.unusable)

    def place_of(self, given):
        owner = cython.cast(SectorTile, self.owners[given[0]], typecheck=True)
        owner.ground.rates.at(given[1])  # It raises IndexError.
        return FacePoint(given[0], given[1], point_of(given[2]))

    def remove(self, tile):
        slot = cython.address(self.slots[tile])
        link = bucket_of(self, slot.x, slot.z)
        while link[0] != tile:
            link = cython.address(self.slots[link[0]].rest)
        link[0], slot.rest, self.free_slot = slot.rest, self.free_slot, tile
        for side in range(4):
            if slot.beside[side] != NONE:
                self.slots[slot.beside[side]].beside[side ^ 1] = NONE
        owner, self.owners[tile] = self.owners[tile], None
        self.tiles[tile] = cython.NULL
        self.count -= 1
        return owner

    def list_end(self, number, tile):
        while self.end_tiles.size() <= number:
            self.end_tiles.push_back(NONE)
        self.end_tiles[number] = tile
        return 0

    def find_tile(self, x, z):
        """Return NONE if it is missing."""
        tile = bucket_of(self, x, z)[0]
        while tile != NONE and (self.slots[tile].x != x or self.slots[tile].z != z):
            tile = self.slots[tile].rest
        self.missing_sector[0], self.missing_sector[1], self.missing_end = x, z, NONE
        return tile

    def find_link_end(self, number, place):
        """Return False if it is missing. Its tile is NONE if it cannot be used."""
        is_listed: cython.bint = cython.cast(cython.size_t, number) < self.end_tiles.size()
        tile = self.end_tiles[number] if is_listed else NONE
        is_there: cython.bint = tile >= 0 and self.tiles[tile] != cython.NULL
        for index in range(self.tiles[tile].link_ends.size() if is_there else 0):
            link_end = self.tiles[tile].link_ends[index]
            if link_end.number == number:
                place[0] = FacePoint(tile, link_end.face, link_end.at)
                return True
        place.tile, self.missing_end = NONE, number
        return tile == self.unusable

    def find_landing(self, tile, link, place):
        """Return False if the link ends in a missing sector. Its tile is NONE if it is no use."""
        place[0] = FacePoint(tile, link.end_face, link.end)
        if link.end_face != NONE:
            return True
        tile = self.find_tile(link.end_sector.x, link.end_sector.z)
        if tile != NONE:
            end = foothold_in(self.tiles[tile], link.end, self.landing)
            place[0] = FacePoint(NONE if end.face == NONE else tile, end.face, end.at)
        return tile != NONE

    def look_beyond(self, tile, edge):
        """Fill `portions` with what can be walked onto. Return False if a sector is missing."""
        self.portions.clear()
        ours = self.tiles[tile]
        twin = ours.edges[edge].twin
        if twin > SEAM:
            if twin >= 0 and rate_beside(ours, twin) < INFINITY:
                self.portions.push_back(EdgePortion(tile, twin, 0, 1))
            return True
        side: cython.int = SEAM - twin
        beside = self.slots[tile].beside[side]
        if beside == NONE:
            tile_beside(self, cython.address(self.slots[tile]), side)  # It notes what is missing.
            return False
        theirs = self.tiles[beside]
        a, b = edge_start(ours, edge), edge_end(ours, edge)
        start, end = along_side(side, a), along_side(side, b)
        for index in range(theirs.portals[side ^ 1].size()):
            portal = theirs.portals[side ^ 1][index]
            low, high = max(portal.low, min(start, end)), min(portal.high, max(start, end))
            if high - low <= EPSILON or rate_beside(theirs, portal.edge) == INFINITY:
                continue
            first, last = (low - start) / (end - start), (high - start) / (end - start)
            middle = lerp(a, b, (first + last) / 2)
            c, d = edge_start(theirs, portal.edge), edge_end(theirs, portal.edge)
            t = (along_side(side, c) - (low + high) / 2) / (portal.high - portal.low)
            if fabs(lerp(c, d, fabs(t)).y - middle.y) <= self.seam_tolerance:
                portion = EdgePortion(beside, portal.edge, min(first, last), max(first, last))
                self.portions.push_back(portion)
        return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def foothold_in(tile: cython.pointer[QueryTile], point: Point, reach: QueryExtents) -> NearestPoly:
    """Put a point on the mesh. It is not moved off forbidden ground, but has no face there."""
    nearest = nearest_among(polygons_of(tile), cython.NULL, point, reach)
    if nearest.face != NONE and tile.rates[nearest.face] == INFINITY:
        reach.sideways = 1e-6
        return nearest_among(polygons_of(tile), tile.rates.data(), nearest.at, reach)
    return nearest


def given_place(place):
    return places.FacePoint(place.tile, place.face, xyz(place.at))


@cython.cclass
class MeshKernel:
    """The base of a kernel that goes over a query mesh, and waits where that lacks a sector."""

    def step(self, work: cython.Py_ssize_t) -> int:
        self.work = work
        state = self.advance()
        self.is_waiting = state == KernelState.IS_WAITING
        return -1 if state == KernelState.IS_PAUSED else max(self.work, 0)

    def advance(self):
        """Go on while there is `work`, and return a `KernelState`."""
        return KernelState.IS_OVER
