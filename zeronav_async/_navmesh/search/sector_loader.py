"""Brings sectors and the ends of off-mesh links into a query mesh, as searches need them."""

import contextlib
import struct
from collections.abc import Callable, Hashable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import attrs

from ..._geometry.boxes import bounds_round
from ..._geometry.points import Spot
from ..._scheduling.job import Steps
from ..._scheduling.work import WorkBudget
from ..._search.link_edges import LinkEdges
from ..._search.options import DEFAULT_OPTIONS, Options
from ..._search.snapshot import QuerySnapshot
from ..bake.pipeline import BakedSector
from ..baked_links import blocker_across
from ..config import Key, Lattice
from ..cutting import ZoneCutter, shapes_over
from ..finishing import MeshFinisher
from ..mesh import SIDEWAYS_WEIGHT_OF_A_SNAP, PolyMesh
from ..pins import SectorPins
from ..sectors import SectorNotReadyError
from ..store import SectorStore
from .places import FacePoint, Nearest, Point, QueryExtents
from .query_mesh import QueryMesh, SectorTile

KEPT_CUTS = 4
STREAMED_REACH = 8
"""A streamed mesh is searched for a nearest point up to this many sectors away."""

SECTOR_WORK = 800
LOOK_WORK = 400
NARROWING_WORK = 2000
LINKS_IN_A_CALL = 16
COURSE_WORK = 100
FREED_IN_A_STEP = 64
TOO_MANY_TO_FREE_AT_ONCE = 2 * FREED_IN_A_STEP + 1

UncutSector: TypeAlias = tuple[BakedSector, dict[bytes, PolyMesh]]
"""It is a sector as one loader first saw it, and the cuts of that mesh."""

NearestFinder: TypeAlias = Callable[[int], Nearest | None]

PACKED_END = struct.Struct("q4d")
"""An end's number, point and radius. One step may have to compare and free thousands."""


class EndsBySector(dict[Key, bytearray]):
    """Each end of a link, as a `PACKED_END`, under every sector in which it may lie."""

    slack = 0.0
    """Seen from above, no end attaches further than this from where it was given."""


NO_ENDS = EndsBySector()


class Absence(Enum):
    """What to do about a sector that has not been baked."""

    WAIT = auto()
    RAISE = auto()
    SKIP = auto()


class GroundPoint(NamedTuple):
    score: float
    key: Key
    face: int
    point: Point


@attrs.frozen
class LinkNode:
    point: Point
    radius: float
    slack: float = attrs.field(eq=False)
    """Seen from above, the link attaches at most this far from the point."""
    sectors: tuple[Key, ...] = attrs.field(eq=False)
    """It may attach in any of these."""


def link_node(lattice: Lattice, point: Point, radius: float, slack: float) -> LinkNode:
    reach = min(radius, STREAMED_REACH * lattice.sector_size) + 1e-6
    return LinkNode(point, radius, slack, tuple(lattice.rect(bounds_round(point, reach)).sectors()))


class MeshCosts(NamedTuple):
    """What a mesh's materials and the zones may do to one profile."""

    lowest_rate: float
    plain_rate: float
    """A metre outside the cheap zones costs at least this."""
    may_vary: bool
    may_forbid: bool
    has_materials: bool
    """Some material costs other than 1."""
    radius: float
    rules: Hashable
    """Where these are equal, the same zones give the same tiles."""
    edits: int
    """The navmesh had seen so many."""
    link_rates: tuple[float, ...] = ()
    """A metre of each kind of link that the bake makes costs this. It is empty if none is taken."""


class SectorLoader:
    """It serves one search, batch or question. Without a snapshot, it loads the bare mesh."""

    def __init__(
        self,
        store: SectorStore,
        snapshot: QuerySnapshot[MeshCosts] | None,
        absence: Absence,
        options: Options = DEFAULT_OPTIONS,
        query_mesh: QueryMesh | None = None,
    ) -> None:
        self.store, self.snapshot, self.absence = store, snapshot, absence
        self._zone_costs = snapshot.zone_costs if snapshot else None
        self.awaits_rebuilds = False
        self.pins = SectorPins(store, options.priority, options.group)
        self.budget = WorkBudget()
        self.query_mesh = query_mesh or QueryMesh(store.lattice)
        self._is_shared = query_mesh is not None
        self.loaded = 0
        self.link_edges: LinkEdges | None = None
        self.ends_by_sector = NO_ENDS
        self._uncut_sectors: dict[Key, UncutSector] = {}
        self._ends: dict[int, GroundPoint | None] = {}

    def supply(self, missing: Key | int | None = None) -> Steps[None]:
        """Add a sector or a link's end, by default the one that a kernel has just missed."""
        missing = self.query_mesh.missing if missing is None else missing
        if not isinstance(missing, int):
            yield from self.tile(missing)
            return
        if end := (yield from self._end(missing)):
            yield from self.tile(end.key)
        self.query_mesh.resolve_end(missing)

    def supply_all(self) -> Steps[bool]:
        """Add every sector that is there, and return whether none was being rebuilt."""
        store = self.store
        try:
            for key in list(store.sectors) if self.query_mesh.count < store.resident else ():
                if store.is_resident(key):
                    yield from self.tile(key)
                if self.budget.spend(LOOK_WORK // 10):
                    yield None
            for end in range(0 if self.link_edges is None else 2 * self.link_edges.count):
                yield from self.supply(end)
        except SectorNotReadyError:
            return False
        return True

    def tile(self, key: Key) -> Steps[int]:
        if (index := self.query_mesh.index_of(key)) is not None:
            return index
        store, snapshot, (baked, cuts) = self.store, self.snapshot, (yield from self._uncut(key))
        uncut, materials = baked.mesh, baked.materials
        shapes = shapes_over(uncut, self._zone_costs)
        mesh = (yield from self._cut(cuts, uncut, shapes)) if shapes else uncut
        rates = [snapshot.cost_summary.multiplier(name) if snapshot else 1.0 for name in materials]
        is_uneven = snapshot is not None and snapshot.ground.has_materials
        tile = SectorTile(uncut, mesh, self._zone_costs, rates, is_uneven)
        for number, *_ in PACKED_END.iter_unpack(self.ends_by_sector.get(key, b"")):
            if (end := (yield from self._end(number))) and end.key == key:
                tile.add_link_end(number, end.point, store.lattice.seam_tolerance)
        if self._is_shared and snapshot and snapshot.ground.link_rates and mesh.polygons:
            for first in range(0, len(baked.links), LINKS_IN_A_CALL):
                rows = baked.links[first : first + LINKS_IN_A_CALL]
                if snapshot.forbids and (zones := self._zone_costs):
                    rows = rows[[blocker_across(row, zones) is None for row in rows.tolist()]]
                    if self.budget.spend(LINKS_IN_A_CALL * COURSE_WORK):
                        yield None
                tile.add_links(rows, snapshot.ground.link_rates, key, store.lattice)
                if self.budget.spend(LOOK_WORK + len(rows) * (40 + mesh.polygons)):
                    yield None
            tile.add_link_sources(store.link_sources(key))
        if self._is_shared:
            tile.find_regions()
        if (index := self.query_mesh.index_of(key)) is None:  # Another search may have come first.
            index = self.query_mesh.add(key, tile)
        if store.is_resident(key) and store.sectors[key].job and self._is_shared:
            store.mesh_outdated.notify(key)  # The next search may wait for its rebuild.
        self._uncut_sectors.pop(key, None)  # Thousands of them would set off the collector.
        self.loaded += 1
        if self.budget.spend(SECTOR_WORK + 4 * mesh.polygons):
            yield None
        return index

    def place(
        self, point: Spot, reach: QueryExtents, nearest: NearestFinder | None = None
    ) -> Steps[FacePoint | None]:
        """Return the best point that is not forbidden, or that `nearest` finds in any tile."""
        nearest = nearest or (lambda tile: self.query_mesh.nearest(tile, point, reach))
        found = yield from self._locate(point, reach, nearest)
        return found and FacePoint((yield from self.tile(found.key)), found.face, found.point)

    def ground(self, point: Spot, reach: QueryExtents) -> Steps[GroundPoint | None]:
        """Return the best point, whatever zones lie there."""
        return self._locate(point, reach, None)

    def _locate(
        self, point: Spot, reach: QueryExtents, nearest_in: NearestFinder | None
    ) -> Steps[GroundPoint | None]:
        best = None
        weight = SIDEWAYS_WEIGHT_OF_A_SNAP if reach.is_snap and point[1] is not None else 1
        for distance, key in self._keys_near(point, reach.sideways):
            if best is not None and best.score <= weight * distance + 1e-9:
                break
            if key is None:
                nearest = None
            elif nearest_in is not None:
                nearest = nearest_in((yield from self.tile(key)))
            else:
                nearest = (yield from self._uncut(key))[0].mesh.nearest(point, *reach)
            if key and nearest and (best is None or nearest[0] < best.score):
                best = GroundPoint(nearest[0], key, nearest[1], nearest[2])
                if best.score <= 1e-9:
                    break
            if self.budget.spend(LOOK_WORK if key else NARROWING_WORK):
                yield None
        return best if best and (reach.is_snap or best.score <= reach.sideways + 1e-9) else None

    def _keys_near(self, point: Spot, reach: float) -> Iterator[tuple[float, Key | None]]:
        """Give the sectors within reach that may have ground, nearest first.

        A key of None says that there are no more within that distance.
        """
        store, (x, _, z) = self.store, point
        own, seen = store.lattice.key_at(x, z), set()
        if store.is_resident(own):  # It is usually the only one needed.
            seen.add(own)
            yield 0.0, own
        # Listing all the geometry within reach is quicker, as long as there is little.
        is_small = store.provider is not None and store.provider.is_small
        radius = reach if is_small else min(store.lattice.sector_size, reach)
        areas = store.rects_near(x, z, radius, STREAMED_REACH)
        for distance, key in store.lattice.nearest_first(areas, x, z, radius + 1e-9):
            if key not in seen:
                seen.add(key)
                yield distance, key
        if radius < reach:
            yield radius, None
            for distance, further in store.keys_near(x, z, reach + 1e-9, STREAMED_REACH):
                yield distance, None if further in seen else further
                if further is not None:
                    seen.add(further)

    def _uncut(self, key: Key) -> Steps[UncutSector]:
        if key in self._uncut_sectors:
            return self._uncut_sectors[key]
        store = self.store
        if self.awaits_rebuilds and key in store.sectors and store.sectors[key].job is not None:
            yield from self._await_rebuild(key)
        if store.is_resident(key):
            must_pin = store.max_sectors is not None and self.absence is Absence.WAIT
            sector = self.pins.hold(key) if must_pin else store.sectors[key]
        elif store.provider is None or self.absence is Absence.SKIP:
            return BakedSector(PolyMesh()), {}
        elif self.absence is Absence.RAISE:
            raise SectorNotReadyError(key)
        else:
            sector = yield from self.pins.obtain(key)
        assert sector.baked is not None
        baked, cuts = sector.baked, sector.cuts
        if sector.is_outdated:
            baked = yield from store.carved(sector)
        self._uncut_sectors[key] = (baked, cuts)
        return baked, cuts

    def _await_rebuild(self, key: Key) -> Steps[None]:
        """A bake that is under way may have begun before the last edit. The next cannot have."""
        store = self.store
        if self.absence is Absence.WAIT and not store.is_resident(key):
            yield from self.pins.obtain(key)
        for _ in range(2):
            job = store.sectors[key].job if store.is_resident(key) else None
            if job is None or store.scheduler.is_stepping(job):  # A source may call `find_path`.
                return
            if self.absence is Absence.RAISE:
                raise SectorNotReadyError(key)
            store.sectors[key].expedite()
            with contextlib.suppress(Exception):  # If it fails, the old mesh serves.
                yield job

    def _cut(self, cuts: dict[bytes, PolyMesh], uncut: PolyMesh, shapes: bytes) -> Steps[PolyMesh]:
        mesh = cuts.pop(shapes, None)
        if mesh is None:
            rough = (yield from self.budget.run(ZoneCutter(uncut, shapes))).mesh
            mesh = (yield from self.budget.run(MeshFinisher(rough, 1))).mesh
        if len(cuts) >= KEPT_CUTS:
            del cuts[next(iter(cuts))]
        cuts[shapes] = mesh
        return mesh

    def _end(self, number: int) -> Steps[GroundPoint | None]:
        if number not in self._ends:
            assert self.link_edges is not None
            node, end = self.link_edges.node(number // 2, number % 2), None
            if self._zone_costs is None or not self._zone_costs.is_inside_forbidden(node.point):
                end = yield from self.ground(node.point, QueryExtents(node.radius, node.radius))
            self._ends[number] = end
            if self.budget.spend(LOOK_WORK):
                yield None
        return self._ends[number]


def freeing(tiles: list[Any]) -> Iterator[None]:
    while tiles:
        del tiles[-FREED_IN_A_STEP:]
        yield None


def sectors_of_ends(store: SectorStore, link_edges: LinkEdges) -> Steps[EndsBySector]:
    ends, budget = EndsBySector(), WorkBudget()
    reach = STREAMED_REACH * store.lattice.sector_size + 1e-6
    for number in range(2 * link_edges.count):
        node = link_edges.node(number // 2, number % 2)
        if node.slack > ends.slack:
            ends.slack = min(node.slack, reach)
        packed = PACKED_END.pack(number, *node.point, node.radius)
        for key in node.sectors:
            ends.setdefault(key, bytearray()).extend(packed)
        if budget.spend(80 + 30 * len(node.sectors)):
            yield None
    return ends
