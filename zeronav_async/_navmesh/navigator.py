"""A navmesh in its runtime."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import attrs
import numpy as np

from .._errors import SectorUnavailableError
from .._geometry.boxes import Bounds, bounds_round
from .._geometry.points import Points, Spot, Spots, Vec3
from .._geometry.prisms import AnyShape
from .._scheduling.blocking import run_inline
from .._scheduling.job import Steps
from .._scheduling.work import CALL_WORK, WorkBudget
from .._search.batching import BatchSearch
from .._search.link_edges import AttachedLink
from .._search.navigator import Navigator, NavigatorContext, SectorHold
from .._search.open_list import OpenList
from .._search.options import Options
from .._search.query import Anchor, Costs, Places, Query, SearchResult, places_of
from .._search.snapshot import QuerySnapshot
from .._search.walkable_surface import WalkableSurface
from .._world.change import Change
from .._world.cost_summary import CostSummary
from .._world.handle import Handle, applies_to, scopes_of, values_of
from .._world.links import Link, ends_of, reaches_of
from .._world.profile import AgentProfile
from .._world.zone_costs import ZoneCosts
from .baked_links import KINDS, BakedLink, blocker_across, rows_like
from .config import Key
from .fixed import Origin
from .footprints import gap_to_segment
from .pins import AgentPin
from .sampling import AreaSampler, point_near
from .search.path_table import TableKeeper
from .search.places import QueryExtents
from .search.query_cache import CacheLoader, CacheState, QueryCaches
from .search.searching import CachedBatchSearch, MeshSearch
from .search.sector_loader import (
    NO_ENDS,
    Absence,
    LinkNode,
    MeshCosts,
    SectorLoader,
    link_node,
)
from .search.surface_tiles import SurfaceTiles
from .search.validation import cost_along, first_obstructed
from .search.walkable_surface import MeshSurface
from .sectors import SectorNotReadyError
from .store import SectorStore

RANDOM_TRIES = 1000
MOST_ZONES_LOOKED_THROUGH = 1000
"""After an edit, a query looks for the cheap zones among all, unless there are more."""


class MeshNavigator(Navigator[MeshCosts]):
    keeps_snapshots = True
    cut_by = "sector"
    has_surface = True

    def __init__(self, setting: NavigatorContext, store: SectorStore) -> None:
        super().__init__(setting)
        self._store, self._snapshots_of = store, store.version
        self._sampler: AreaSampler | None = None
        self._caches = QueryCaches(store, self.world)
        self._tables = TableKeeper(store)
        store.ground_changed.add(self._sector_changed)
        store.mesh_swapped.add(self._mesh_changed)
        store.mesh_outdated.add(self._mesh_changed)

    def numbering(self) -> Callable[[LinkNode], int]:
        """Link edges are found by sector here, so a code only tells the heuristic of the slack."""
        return lambda node: math.ceil(1000 * min(node.slack, 4e6) - 1e-6)

    def pin(self, cost_summary: CostSummary, profile: AgentProfile) -> MeshCosts:
        """Sectors are pinned one by one, as a query meets them."""
        may_have = self._store.may_have
        rates = [rate for label, rate in cost_summary.multipliers.items() if may_have(label)]
        varies = cost_summary.scales or any(rate not in (1, math.inf) for rate in rates)
        ground_rate, has_materials = min([1.0, *rates]), any(rate != 1 for rate in rates)
        link_rates = self._link_rates(cost_summary) if self._store.lattice.link_reach else ()
        if link_rates and min(link_rates) < ground_rate:  # The heuristic takes them for ground.
            ground_rate, varies = min(link_rates), True
        lowest_rate = plain_rate = cost_summary.lowest_rate(ground_rate)
        zones = (counts.labels.total() for counts in self.world.zone_registry.zone_counts.values())
        if cost_summary.lowest_multiplier < 1 and sum(zones) <= MOST_ZONES_LOOKED_THROUGH:
            plain_rate = cost_summary.lowest_plain_rate(ground_rate)
        radius, multipliers = self._radius(profile), frozenset(cost_summary.multipliers.items())
        rules = (multipliers, self.world.conflict, radius, has_materials)
        forbids, edits = math.inf in rates, self._caches.edits
        return MeshCosts(
            lowest_rate,
            plain_rate,
            varies,
            forbids or cost_summary.forbids,
            has_materials,
            radius,
            rules,
            edits,
            link_rates,
        )

    def kept_snapshot(self, options: Options) -> QuerySnapshot[MeshCosts] | None:
        if self._snapshots_of != self._store.version:  # New geometry may bring a new material.
            self._snapshots_of = self._store.version
            self._snapshots.clear()
        return super().kept_snapshot(options)

    def snapshot_now(self, options: Options) -> QuerySnapshot[MeshCosts]:
        snapshot = super().snapshot_now(options)
        if options.exclude:
            snapshot.ground = snapshot.ground._replace(may_forbid=True)
        return snapshot

    def surface(
        self,
        snapshot: QuerySnapshot[MeshCosts],
        old: WalkableSurface | None,
        *,
        for_queries: bool = False,
    ) -> MeshSurface:
        if not isinstance(old, MeshSurface):
            old = MeshSurface(self._store.lattice)
        if old.tiles is None or not old.tiles.serves(snapshot.cost_summary):
            old.stand_on(SurfaceTiles(self._store, snapshot.cost_summary, for_queries=for_queries))
        elif old.tiles.drop_swapped():
            old.stand_on(old.tiles)
        old.is_uneven = snapshot.ground.may_vary
        return old

    def foothold(
        self, x: float, z: float, on_baked: Callable[[], None] | None, old: SectorHold | None
    ) -> AgentPin | None:
        store = self._store
        if store.max_sectors is None and on_baked is None:
            return None
        key = store.lattice.key_at(x, z)
        if isinstance(old, AgentPin) and old.serves(key, waits=on_baked is not None):
            return old  # A new one would miss a call that is on its path.
        return AgentPin(store, key, on_baked)

    @property
    def revision(self) -> int:
        return self.version + self._store.version

    @property
    def wall_margin(self) -> float | None:
        is_imported = self._store.origin is Origin.POLYGONS
        return None if is_imported else self._store.lattice.config.agent_radius

    def body(self, profile: AgentProfile) -> tuple[float, float, float]:
        lattice = self._store.lattice
        return self._radius(profile), lattice.config.agent_height, lattice.height_error

    def margin(self, profile: AgentProfile) -> float:
        return max(1.5 * self._radius(profile), self._store.lattice.config.agent_height)

    def search(self, query: Query, snapshot: QuerySnapshot[MeshCosts]) -> Steps[SearchResult]:
        self._store.require_alive()
        loader = yield from self._cache_loader(snapshot, query.options)
        loader.absence = Absence.WAIT if query.may_build else Absence.RAISE
        # A path found on a mesh that is about to go would only be blocked a moment later.
        loader.awaits_rebuilds &= query.may_build
        self._tables.count(1)
        return (yield from MeshSearch(loader, query, self._tables.table).steps())

    def searches(
        self, options: Options, count: int, *, for_workers: bool
    ) -> Steps[Callable[[OpenList], BatchSearch] | None]:
        store, tables = self._store, self._tables
        store.require_alive()
        # With `max_sectors`, only a single search marks the sectors that it has used.
        if self.has_conditions(options) or store.max_sectors is not None or options.within:
            return None
        snapshot = yield from self.full_snapshot(options)
        loader = yield from self._cache_loader(snapshot, options)
        if for_workers:  # They cannot load sectors, and a few searches are not worth loading all.
            if count < store.resident - loader.query_mesh.count:
                return None
            if not (yield from loader.supply_all()):
                return None
            tables.count(count)
        return lambda _: CachedBatchSearch(
            loader, loader.take_query(for_worker=for_workers), options, tables
        )

    def fill_costs(
        self, costs: Costs, starts: Places, query: Query, snapshot: QuerySnapshot[MeshCosts]
    ) -> Steps[None]:
        """Each row is a batch. With the path table, that beats spreading over a large mesh."""
        goals, options, budget = cast(Spots, places_of(query.goal)), query.options, WorkBudget()
        searches, revision = None, -1
        for row in range(len(starts)):
            if revision != self.revision:
                revision, left = self.revision, costs.size - row * len(goals)
                make = yield from self.searches(options, left, for_workers=False)
                searches = make and make(OpenList())
            line = costs[row]
            line[:], query.progress = math.nan, row / len(starts)
            if searches:
                searches.begin(
                    np.tile(cast(Spots, starts).array[row], (len(goals), 1)), goals.array
                )
            while searches and searches.index < len(goals) and revision == self.revision:
                work = budget.left - searches.step(budget.left)
                searches.collect_costs(line)
                if searches.is_waiting:
                    yield from searches.supply()
                if budget.spend(work + CALL_WORK):
                    yield None
            for column in np.flatnonzero(np.isnan(line)).tolist():
                now = self.kept_snapshot(options) or (yield from self.search_snapshot(options))
                found = yield from self.search(Query(starts[row], goals[column], options), now)
                found.release()
                line[column] = found.cost
                yield None

    def close(self) -> None:
        super().close()
        self._caches.clear()
        self._tables.drop()

    def world_changed(self, change: Change) -> None:
        if applies_to(self.scope, change.scopes):
            for bounds in change.zone_bounds:
                self._caches.edited(bounds)
        super().world_changed(change)

    def link_changed(self, link: Link) -> None:
        super().link_changed(link)
        if not link.enabled:
            self._caches.forget_links()

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        """Ends are put on the mesh by the search that meets them, so that no link causes a bake.

        Only one without a height cannot wait for that, since the link's length depends on it.
        """
        x, y, z = end
        if y is None and (y := (yield from self._height_near(end, radius))) is None:
            return None
        loader = SectorLoader(self._store, None, Absence.RAISE)
        loader.awaits_rebuilds = self._can_await_rebuilds
        try:
            found = yield from loader.ground((x, y, z), QueryExtents(radius, radius))
            slack = math.dist((x, z), found.point[::2]) if found else 0.0
        except SectorNotReadyError:
            slack = radius
        return Anchor(link_node(self._store.lattice, (x, y, z), radius, slack), (x, y, z))

    def attached_now(self, taken: AttachedLink) -> Steps[AttachedLink | None]:
        if isinstance(taken.link, BakedLink):
            return taken if self._rows_of(taken.link) else None
        return (yield from super().attached_now(taken))

    def blocker_across(self, link: Link, zone_costs: ZoneCosts) -> int | None:
        """It tests the sector's rows, as searches do, so that the two always agree."""
        rows = self._rows_of(link) if isinstance(link, BakedLink) else []
        serials = [blocker_across(row, zone_costs) for row in rows]
        return serials[0] if serials and None not in serials else None

    def is_attached(self, link: Link) -> Steps[bool]:
        if not applies_to(self.scope, scopes_of(values_of(link))):
            return False
        if isinstance(link, BakedLink):
            return bool(self._rows_of(link))
        for end in ends_of(values_of(link)):
            if (yield from self._height_near(end, link.radius)) is None:
                return False
        return True

    def nearest(
        self, point: Spot, max_distance: float, snapshot: QuerySnapshot[MeshCosts]
    ) -> Steps[Anchor | None]:
        loader = SectorLoader(self._store, snapshot, Absence.RAISE)
        place = yield from loader.place(point, QueryExtents(max_distance, max_distance))
        return None if place is None else Anchor(None, place.point)

    def random_point(self, seed: int, snapshot: QuerySnapshot[MeshCosts]) -> Vec3 | None:
        if self._sampler is None or self._sampler.version != self._store.version:
            self._sampler = AreaSampler(self._store)
        on_the_spot = QueryExtents(1e-6, self._store.lattice.seam_tolerance, is_snap=True)
        loader = SectorLoader(self._store, snapshot, Absence.SKIP)
        for point in self._sampler.points(RANDOM_TRIES, seed):
            place = run_inline(loader.place(point, on_the_spot))
            if place is not None:
                return Vec3(*place.point)
        return None

    def random_points_near(
        self,
        points: Iterable[Spot],
        radius: float,
        rng: random.Random,
        snapshot: QuerySnapshot[MeshCosts],
    ) -> list[Vec3 | None]:
        loader = SectorLoader(self._store, snapshot, Absence.RAISE)
        return [
            run_inline(point_near(loader, near, radius, rng.getrandbits(64))) for near in points
        ]

    def first_obstructed(
        self,
        search_result: SearchResult,
        origin: Sequence[float],
        first: int,
        last: int,
        snapshot: QuerySnapshot[MeshCosts],
    ) -> Steps[int | None]:
        x, y, z = origin
        # Zones are checked apart, and exactly.
        loader = SectorLoader(self._store, attrs.evolve(snapshot, zone_costs=None), Absence.SKIP)
        return (
            yield from first_obstructed(
                loader, self._store.lattice, search_result.points, (x, y, z), first, last
            )
        )

    def cost_along(self, points: Points, snapshot: QuerySnapshot[MeshCosts]) -> Steps[float]:
        if not snapshot.ground.may_vary:
            return float(np.hypot(*np.diff(points[:, ::2], axis=0).T).sum())
        loader = SectorLoader(self._store, snapshot, Absence.SKIP)
        return (yield from cost_along(loader, self._store.lattice, points))

    def culprit(self, a: Sequence[float], b: Sequence[float]) -> Handle | None:
        """The obstacle nearest a segment that the mesh no longer has, if any could carve it."""
        lattice = self._store.lattice
        reach = (lattice.radius + 1) * lattice.cell_size
        low = np.minimum(a, b) - reach
        high = np.maximum(a, b) + np.array([reach, lattice.config.agent_height, reach])
        gaps = {
            piece.handle: (gap_to_segment(piece.shape, a, b), math.dist(a, piece.shape.center))
            for piece in self._store.obstacles.pieces_in((tuple(low), tuple(high)))
            if isinstance(piece.shape, AnyShape)
        }
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        return nearest if nearest is not None and gaps[nearest][0] <= reach else None

    def _link_rates(self, cost_summary: CostSummary) -> tuple[float, ...]:
        lattice = self._store.lattice
        rates = tuple(
            cost_summary.multiplier(kind) if reach else math.inf
            for kind, reach in zip(KINDS, (lattice.drop_run, lattice.config.max_jump), strict=True)
        )
        return rates if min(rates) < math.inf else ()

    def _rows_of(self, link: BakedLink) -> list[list[float]]:
        store, lattice = self._store, self._store.lattice
        keys = lattice.rect(bounds_round(link.start, lattice.leeway)).sectors()
        sectors = filter(None, map(store.current, keys))
        return [row for baked in sectors for row in rows_like(link, baked.links, lattice)]

    def _radius(self, profile: AgentProfile) -> float:
        return max(self._store.lattice.config.agent_radius, profile.radius or 0)

    def _cache_loader(
        self, snapshot: QuerySnapshot[MeshCosts], options: Options
    ) -> Steps[CacheLoader]:
        link_edges = (yield from self.link_edges(snapshot)) if snapshot.attachments else None
        ends = NO_ENDS if link_edges is None else (yield from self._caches.ends_of(link_edges))
        ignored = snapshot.ignored_blockers
        state = CacheState(snapshot.ground, options.exclude, ignored, link_edges, ends)
        loader = self._caches.loader(snapshot, options, state)
        loader.awaits_rebuilds = self._can_await_rebuilds
        return loader

    @property
    def _can_await_rebuilds(self) -> bool:
        """A fixed mesh need not, since its rebuild gives just what a query sees already."""
        provider = self._store.provider
        return provider is not None and not provider.is_async

    def _height_near(self, end: Spot, radius: float) -> Steps[float | None]:
        loader = SectorLoader(self._store, None, Absence.WAIT)
        loader.awaits_rebuilds = self._can_await_rebuilds
        try:
            found = yield from loader.ground(end, QueryExtents(radius, radius))
        except SectorUnavailableError:
            return None
        finally:
            loader.pins.release()
        return None if found is None else found.point[1]

    def _mesh_changed(self, key: Key) -> None:
        self._snapshots.clear()
        self.attachments.graph_changed(bounds := self._store.lattice.bounds(key))
        self.covered.notify([bounds])

    def _sector_changed(self, place: Bounds, opens: bool) -> None:
        self._sampler = None
        if self._store.is_removed:
            self.close()
        for link in self.world.links.near(place):  # Its end may have gone to another sector.
            for bounds in reaches_of(link):
                self._caches.edited(bounds)
        self.attachments.graph_changed(place)
        self.changed([place], opens)
        self.repriced.notify([place])
