"""A navmesh in its runtime."""

import math
from collections.abc import Callable, Hashable, Sequence

import attrs
import numpy as np

from .._errors import SectorUnavailableError
from .._geometry.boxes import Bounds, Box
from .._geometry.points import Spot, Vec3
from .._scheduling.blocking import run_inline
from .._scheduling.job import Steps
from .._search.batching import Searches
from .._search.frontier import Frontier
from .._search.hops import Hops
from .._search.navigator import Foothold, Navigator, Setting
from .._search.options import DEFAULT_OPTIONS, Options
from .._search.query import Anchor, Finding, Footless, Query
from .._search.rules import Rules
from .._search.walkway import Walkway
from .._world.handle import Handle, applies_to, scopes_of
from .._world.links import Link, ends_of
from .._world.profile import AgentProfile
from .._world.tariff import Tariff
from .claims import SectorFoothold
from .config import Key
from .footprints import gap_to_segment
from .scatter import Scatter
from .search.chart import BatchSearches, Chart, WorkerSearches
from .search.charts import Charts
from .search.following import first_obstructed, walk
from .search.places import Reach
from .search.reader import Absence, Costs, Reader, sectors_of_ends
from .search.searching import MeshSearch, settle
from .search.tiles import Tiles
from .search.walkway import MeshWalkway
from .store import SectorStore

RANDOM_TRIES = 1000
MOST_HANDLES_LOOKED_THROUGH = 1000
"""For cheap zones, each time that a search needs a patchwork of its own."""


class MeshNavigator(Navigator[Costs]):
    cut_by = "sector"

    def __init__(self, setting: Setting, store: SectorStore) -> None:
        super().__init__(setting)
        self._store = store
        self._kept_ends: tuple[Hops, dict[Key, list[int]]] | None = None
        self._scatter: Scatter | None = None
        self._charts = Charts(store)
        store.on_change = self._sector_changed

    def numbering(self) -> Callable[[object], int]:
        return lambda node: 0  # Hops are found by sector here.

    def pin(self, tariff: Tariff, profile: AgentProfile) -> Costs:
        """Sectors are pinned one by one, as a query meets them."""
        supply = self._store.supply
        rates = [
            rate for label, rate in tariff.multipliers.items() if supply and supply.may_have(label)
        ]
        varies = tariff.scales or any(rate not in (1, math.inf) for rate in rates)
        ground_rate = min([1.0, *rates])
        lowest_rate, surcharge = tariff.lowest_rate(ground_rate), 0.0
        if tariff.lowest_multiplier < 1 and len(self.world.handles) <= MOST_HANDLES_LOOKED_THROUGH:
            surcharge = tariff.lowest_plain_rate(ground_rate) - lowest_rate
        return Costs(lowest_rate, varies, math.inf in rates, surcharge)

    def rules_now(self, options: Options) -> Rules[Costs]:
        rules = super().rules_now(options)
        lattice = self._store.lattice
        if rules.pricer is not None:
            rules.pricer.give_body(
                self._radius(options.profile), lattice.config.agent_height, lattice.height_error
            )
        if rules.forbids:
            rules.ground = rules.ground._replace(may_forbid=True)
        return rules

    def walkway(self, rules: Rules[Costs], old: Walkway | None) -> MeshWalkway:
        lattice = self._store.lattice
        if not isinstance(old, MeshWalkway):
            old = MeshWalkway(lattice.sector_size, 0.9 * lattice.config.agent_height)
        if old.tiles is None or not old.tiles.is_current(rules.tariff):
            old.stand_on(Tiles(self._store, rules.tariff))
        old.is_uneven = rules.ground.may_vary
        return old

    def foothold(
        self, x: float, z: float, on_baked: Callable[[], None] | None, old: Foothold | None
    ) -> SectorFoothold | None:
        store = self._store
        if store.max_sectors is None and on_baked is None:
            return None
        key = store.lattice.key_at(x, z)
        if isinstance(old, SectorFoothold) and old.serves(key, waits=on_baked is not None):
            return old  # A new one would miss a call that is on its way.
        return SectorFoothold(store, key, on_baked)

    @property
    def revision(self) -> int:
        return self.version + self._store.version

    def margin(self, profile: AgentProfile) -> float:
        return max(1.5 * self._radius(profile), self._store.lattice.config.agent_height)

    def search(self, query: Query, rules: Rules[Costs]) -> Steps[Finding]:
        self._store.require_alive()
        options = query.options
        # A search that ends short of its goal keeps more than a chart's does.
        is_whole_or_nothing = query.any_end_seed is None and not (
            options.is_limited or (options.partial and options.timeout < math.inf)
        )
        chart = (yield from self._chart(rules, options)) if is_whole_or_nothing else None
        if chart is not None and (finding := (yield from chart.search(query))) is not None:
            return finding
        absence = Absence.WAIT if query.may_build else Absence.RAISE
        reader = yield from self._linked_reader(rules, options, absence)
        # A path found on a mesh that is about to go would only be blocked a moment later.
        reader.awaits_rebuilds &= query.may_build and not query.is_blocking
        return (yield from MeshSearch(self._store, reader, query, rules).steps())

    def searches(
        self, options: Options, count: int, *, for_workers: bool
    ) -> Steps[Callable[[Frontier], Searches] | None]:
        self._store.require_alive()
        # With `max_sectors`, only a single search marks the sectors that it has used.
        if self.has_conditions(options) or options.exclude or self._store.max_sectors is not None:
            return None
        chart = yield from self._chart((yield from self.full_rules(options)), options)
        if chart is None or (for_workers and not (yield from chart.ready_for_workers(count))):
            return None
        return lambda _: (WorkerSearches if for_workers else BatchSearches)(chart)

    def close(self) -> None:
        self._charts.retire_all()

    def changed(self, places: Sequence[Bounds], opens: bool) -> None:
        self._charts.retire_all()
        super().changed(places, opens)

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        """Ends are put on the mesh by the search that meets them, so that no link causes a bake.

        Only one without a height cannot wait for that, since the link's length depends on it.
        """
        x, y, z = end
        if y is None:
            y = yield from self._height_near(end, radius)
        return None if y is None else Anchor((x, y, z, radius), (x, y, z))

    def is_attached(self, link: Link) -> Steps[bool]:
        if not applies_to(self.scope, scopes_of(link._values)):
            return False
        for end in ends_of(link._values):
            if (yield from self._height_near(end, link.radius)) is None:
                return False
        return True

    def nearest(
        self, point: Spot, max_distance: float, rules: Rules[Costs]
    ) -> Steps[Anchor | None]:
        with self._reader(rules, Absence.RAISE) as reader:
            place = yield from reader.place(point, Reach(max_distance, max_distance))
        return None if place is None else Anchor(None, place.point)

    def can_walk_straight(self, a: Spot, b: Spot, rules: Rules[Costs]) -> Steps[bool]:
        with self._reader(rules, Absence.RAISE) as reader:
            start = yield from settle(reader, rules, a, None)
            goal = yield from settle(reader, rules, b, None)
            if isinstance(start, Footless) or isinstance(goal, Footless):
                return False
            has_arrived, end = yield from walk(reader, start, goal.point)
        return (
            has_arrived and abs(end.point[1] - goal.point[1]) <= self._store.lattice.seam_tolerance
        )

    def random_point(self, seed: int, rules: Rules[Costs]) -> Vec3 | None:
        if self._scatter is None or self._scatter.version != self._store.version:
            self._scatter = Scatter(self._store)
        on_the_spot = Reach(1e-6, self._store.lattice.seam_tolerance, is_snap=True)
        with self._reader(rules, Absence.SKIP) as reader:
            for point in self._scatter.points(RANDOM_TRIES, seed):
                place = run_inline(reader.place(point, on_the_spot))
                if place is not None:
                    return Vec3(*place.point)
        return None

    def first_obstructed(
        self, finding: Finding, origin: Sequence[float], first: int, last: int, rules: Rules[Costs]
    ) -> Steps[int | None]:
        x, y, z = origin
        # Zones are checked apart, and exactly.
        with self._reader(attrs.evolve(rules, pricer=None), Absence.SKIP) as reader:
            return (
                yield from first_obstructed(
                    reader, self._store.lattice, finding.points, (x, y, z), first, last
                )
            )

    def culprit(self, a: Sequence[float], b: Sequence[float]) -> Handle | None:
        """The obstacle nearest a segment that the mesh no longer has, if any could carve it."""
        supply, lattice = self._store.supply, self._store.lattice
        reach = (lattice.radius + 1) * lattice.cell_size
        low = np.minimum(a, b) - reach
        high = np.maximum(a, b) + np.array([reach, lattice.config.agent_height, reach])
        gaps = {
            piece.handle: (gap_to_segment(piece.shape, a, b), math.dist(a, piece.shape.center))
            for piece in (supply.pieces_in((tuple(low), tuple(high))) if supply else ())
            if isinstance(piece.shape, Box)
        }
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        return nearest if nearest is not None and gaps[nearest][0] <= reach else None

    def _radius(self, profile: AgentProfile) -> float:
        return max(self._store.lattice.config.agent_radius, profile.radius or 0)

    def _chart(self, rules: Rules[Costs], options: Options) -> Steps[Chart | None]:
        if rules.version != self.version or options.exclude:
            return None
        radius = self._radius(options.profile) if rules.pricer else 0
        costs = rules.ground
        key: Hashable = (
            options.profile._costs_key,
            radius,
            rules.refused_links,
            rules.ignored_blockers,
        )
        if not (rules.pricer or rules.attachments or costs.may_vary or costs.may_forbid):
            key = None  # All profiles find the mesh the same.
        if (chart := self._charts.get(key)) is not None:
            return chart
        revision = self.revision
        reader = yield from self._linked_reader(rules, DEFAULT_OPTIONS, Absence.RAISE)
        if self.revision != revision:
            return None
        return self._charts.get(key) or self._charts.add(key, reader, costs)

    def _linked_reader(
        self, rules: Rules[Costs], options: Options, absence: Absence
    ) -> Steps[Reader]:
        reader, supply = Reader(self._store, rules, options, absence), self._store.supply
        reader.awaits_rebuilds = supply is not None and not supply.is_async
        if rules.ground.surcharge:
            reader.patchwork.find_cheap_zones(rules.ground.surcharge)
        hops = reader.hops = yield from self.hops(rules)
        if hops is not None:
            kept = self._kept_ends
            if kept is None or kept[0] is not hops:
                kept = self._kept_ends = (hops, (yield from sectors_of_ends(self._store, hops)))
            reader.ends_by_sector = kept[1]
        return reader

    def _reader(self, rules: Rules[Costs], absence: Absence) -> Reader:
        return Reader(self._store, rules, DEFAULT_OPTIONS, absence)

    def _height_near(self, end: Spot, radius: float) -> Steps[float | None]:
        with self._reader(self.rules_now(DEFAULT_OPTIONS), Absence.WAIT) as reader:
            try:
                found = yield from reader.ground(end, Reach(radius, radius))
            except SectorUnavailableError:
                return None
        return None if found is None else found.point[1]

    def _sector_changed(self, place: Bounds, opens: bool) -> None:
        self._scatter = None
        self.attachments.graph_changed(place)
        self.changed([place], opens)
