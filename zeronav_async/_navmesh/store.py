"""The sectors of one navmesh: which are there, which are asked for, and which must go."""

import functools
import weakref
from collections import OrderedDict
from collections.abc import Hashable, Iterator

from .._errors import NotReady, StateError, logger
from .._geometry.boxes import EVERYWHERE, Bounds, bounds_round
from .._geometry.points import Spot
from .._scheduling.blocking import run_inline
from .._scheduling.job import Job, JobStatus, Priority, Steps, error_of
from .._scheduling.observers import Observers
from .._scheduling.scheduler import Scheduler
from .._scheduling.signals import Connection, Emitter
from .bake.pipeline import BakedSector
from .bake_turns import BakeTurns
from .baked_links import LinkMaker
from .config import MAX_COORDINATE, NOWHERE, Key, Lattice, SectorRect
from .dispatcher import BakeDispatcher, PendingBake
from .fixed import FixedMesh, Origin
from .input_geometry import InputPiece
from .mesh import PolyMesh
from .obstacles import MeshObstacles
from .provider import GeometryProvider
from .retrying import ON_DEMAND, Retries
from .sectors import Sector, SectorChange, SectorState, SectorTotals
from .source import SourceCall

MAX_FAILED_KEPT = 1024

LOCAL_BAKES = 2
"""Without workers, one bake is made while the next stands by."""

REBUILDS = object()
"""The bakes that edits cause form this group."""


class SectorStore:
    link_maker: LinkMaker
    """Its navmesh sets this."""

    def __init__(
        self,
        scheduler: Scheduler,
        lattice: Lattice,
        obstacles: MeshObstacles,
        ground: GeometryProvider | FixedMesh,
        max_sectors: int | None = None,
        dispatcher: BakeDispatcher | None = None,
    ) -> None:
        self.scheduler = scheduler
        self.lattice = lattice
        self.obstacles = obstacles
        self.provider = ground if isinstance(ground, GeometryProvider) else None
        self.fixed = ground if isinstance(ground, FixedMesh) else None
        """A mesh that is never baked has this in place of a provider. A rebuild only carves it."""
        self.max_sectors = max_sectors
        self.dispatcher = dispatcher
        self.sectors: dict[Key, Sector] = {}
        self.sector_changed: Emitter[SectorChange] = Emitter(scheduler)
        self.ground_changed: Observers[Bounds, bool] = Observers()
        """They hear where paths may be affected, and whether the change can open a path."""
        self.mesh_swapped: Observers[Key] = Observers()
        """They hear of each sector that comes, goes or gets another mesh or obstacle."""
        self.mesh_outdated: Observers[Key] = Observers()
        """They hear of each sector whose mesh has gone, or is about to be replaced."""
        self.removed: Observers[SectorStore] = Observers()
        self.awaited: dict[Key, dict[Connection, None]] = {}
        """These handlers are of agents that have no height until those sectors have a floor."""
        self.version = 0
        """It goes up whenever a sector comes, goes or is replaced, and with every edit."""
        self.resident = self.baked = self.evicted = 0
        self.totals = SectorTotals()
        self.is_removed = False
        self.given_up: dict[Sector, None] = {}
        """These keep an old mesh, since rebuilding failed too often."""
        self._evictable: OrderedDict[Key, None] = OrderedDict()
        self._failed: OrderedDict[Key, None] = OrderedDict()
        self._missed: OrderedDict[Key, None] = OrderedDict()
        self._turns = weakref.WeakValueDictionary[Hashable, BakeTurns]()
        self._has_warned = False
        for key, baked in self.fixed.sectors.items() if self.fixed else ():
            sector = self.sectors[key] = Sector(key)
            sector.baked, sector.state = baked, SectorState.READY
            self.totals.count(baked, 1)
            self.resident += 1

    @property
    def origin(self) -> Origin:
        return Origin.BAKE if self.fixed is None else self.fixed.origin

    @property
    def can_bake(self) -> bool:
        return not (self.scheduler.closed or self.is_removed)

    @property
    def is_streamed(self) -> bool:
        return self.provider is not None and self.provider.source is not None

    @property
    def source_calls_at_once(self) -> int:
        source = self.provider and self.provider.source
        return source.calls_at_once if source else 0

    def require_alive(self) -> None:
        if self.is_removed:
            raise StateError("this navmesh was removed; add another")

    def pin(self, key: Key) -> Sector:
        sector = self.sectors.get(key) or self.sectors.setdefault(key, Sector(key))
        self.totals.pinned += not sector.pins
        sector.pins += 1
        self._evictable.pop(key, None)
        self._failed.pop(key, None)
        return sector

    def unpin(self, sector: Sector) -> None:
        sector.pins -= 1
        if sector.pins:
            return
        self.totals.pinned -= 1
        if sector.baked is None and sector.job is not None and not sector.is_under_way:
            sector.job.cancel()  # Nobody wants it any more.
        else:
            self._settle(sector)

    def request(self, sector: Sector, priority: Priority, group: Hashable) -> Job[BakedSector]:
        """All who want a sector share one job, at the best of their priorities."""
        self.require_alive()
        if sector.job is None:
            self.given_up.pop(sector, None)
            sector.job = self.scheduler.submit_task(
                BakeTask(self, sector, group), "bake", priority, group, past_limits=True
            )
            self.totals.pending += not sector.lines
            if sector.baked is not None:
                self.mesh_outdated.notify(sector.key)
            if self.dispatcher is not None and self.scheduler.workers is not None:
                sector.pending = PendingBake(self.dispatcher, self.lattice, priority, group)
            self.set_state(sector, SectorState.REBUILDING if sector.baked else SectorState.QUEUED)
        else:
            self.scheduler.promote(sector.job, priority)
            if sector.pending is not None:
                sector.pending.share_with(priority, group)
        return sector.job

    def count_lines(self, sector: Sector, change: int) -> None:
        """To users, a sector that waits for a volume's turn is queued like any other."""
        before, sector.lines = sector.lines, sector.lines + change
        if sector.job is None:
            self.totals.pending += bool(sector.lines) - bool(before)
            if sector.baked is None and change > 0:
                self.set_state(sector, SectorState.QUEUED)
            elif sector.state is SectorState.QUEUED and not sector.lines:
                self.set_state(sector, SectorState.ABSENT)

    def turns(self, priority: Priority, group: Hashable) -> BakeTurns:
        turns = self._turns.get((priority, group))
        if turns is None:
            turns = self._turns[priority, group] = BakeTurns(self.scheduler, self._bakes_at_once)
        return turns

    def note_missed(self, key: Key) -> None:
        """Somebody has given up on it, so its coming will open a path."""
        self._missed[key] = None
        if len(self._missed) > MAX_FAILED_KEPT:
            self._missed.popitem(last=False)

    def geometry_changed(self, piece: InputPiece, may_open: bool) -> None:
        is_obstacle = self.obstacles.includes(piece)
        if is_obstacle or (self.provider is not None and self.provider.uses(piece)):
            self.invalidate(piece.bounds, may_open, is_obstacle=is_obstacle)

    def invalidate(self, bounds: Bounds, may_open: bool, *, is_obstacle: bool = False) -> None:
        rect = self.lattice.rect(bounds, self.lattice.border * self.lattice.cell_size)
        self.version += 1
        for sector in self._sectors_in(rect):
            sector.is_stale, sector.retries = True, None
            sector.may_open |= may_open
            if is_obstacle and sector.baked is not None:
                self._drop_carved(sector)
            if sector.baked is not None:
                self.rebuild(sector)
            if sector.job is None and sector.observers is not None:
                sector.error = None
                sector.observers.notify(sector)
        inside = self.lattice.rect(bounds)
        if (
            may_open
            and self.provider is not None
            and (inside.size > self.resident or not all(map(self.is_resident, inside.sectors())))
        ):
            self.ground_changed.notify(bounds, True)  # No rebuild will say so.

    def rects_near(
        self, x: float, z: float, reach: float, streamed_sectors: int
    ) -> list[SectorRect]:
        """Find where ground may be within reach, looking only so far through a streamed world."""
        bounds = bounds_round((x, None, z), reach + 1e-6)
        rects = [] if self.provider is None else self.provider.rects_in(bounds)
        rects.append(self._rect_without_geometry(x, z, streamed_sectors))
        in_reach = self.lattice.rect(bounds)
        return [part for rect in rects if (part := rect.within(in_reach)).size]

    def keys_near(
        self, x: float, z: float, reach: float, streamed_sectors: int
    ) -> Iterator[tuple[float, Key | None]]:
        """Yield the sectors of `rects_near`, nearest first, at a small cost for each in any world.

        A key of None says only that there are no more within that distance.
        """
        provider, plain = self.provider, self._rect_without_geometry(x, z, streamed_sectors)

        def may_have_ground(rect: SectorRect) -> bool:
            if self.fixed is not None:
                return self.fixed.has_sector_in(rect)
            return rect.within(plain).size > 0 or (
                provider is not None and provider.may_cover(rect)
            )

        rects = [rect for rect in (plain, provider.extent if provider else NOWHERE) if rect.size]
        for distance, rect in self.lattice.narrowing(rects, x, z, reach, may_have_ground):
            yield distance, rect.first if rect.size == 1 else None

    def outdated_in(self, bounds: Bounds) -> list[SectorRect]:
        keys = (
            each.key for each in self._sectors_in(self.lattice.rect(bounds)) if each.is_outdated
        )
        return [SectorRect(range(x, x + 1), range(z, z + 1)) for x, z in keys]

    def meshes(self) -> list[PolyMesh]:
        """Return those of the resident sectors as queries see them, in the order of their keys."""
        return [baked.mesh for baked in map(self.current, sorted(self.sectors)) if baked]

    def baked_at(self, key: Key) -> BakedSector | None:
        """Return what the last bake left, which may lack the latest obstacles."""
        sector = self.sectors.get(key)
        return None if sector is None else sector.baked

    def current(self, key: Key) -> BakedSector | None:
        """Return a sector as queries see it. This bakes nothing."""
        sector = self.sectors.get(key)
        if sector is None or sector.baked is None:
            return None
        return run_inline(self.carved(sector)) if sector.is_outdated else sector.baked

    def carved(self, sector: Sector) -> Steps[BakedSector]:
        """Take the obstacles that a resident sector's mesh does not show yet out of a copy."""
        baked, cuts = sector.baked, sector.cuts
        assert baked is not None
        if sector.carved is not None or not sector.is_outdated:
            return sector.carved or baked
        whole, since = (self.fixed.sectors[sector.key], 0) if self.fixed else (baked, sector.edits)
        carved = yield from self.obstacles.carve(sector.key, whole, since)
        sector.was_carved |= carved is not baked
        if sector.cuts is cuts:  # Else an obstacle or a bake has come between the steps.
            sector.carved = carved
        return carved

    def may_have_ground(self, point: Spot, radius: float) -> bool:
        """Bake nothing. Ground that is still to be baked gets the benefit of the doubt."""
        for sector in self._sectors_in(self.lattice.rect(bounds_round(point, radius))):
            if sector.baked is not None and sector.baked.mesh.nearest(point, radius, radius, False):
                return True
        rects = self.rects_near(point[0], point[2], radius, 1) if self.provider else []
        return not all(self.is_resident(key) for rect in rects for key in rect.sectors())

    def link_sources(self, key: Key) -> list[Key]:
        """Return the sectors whose links may end in this one, which is among them."""
        provider, lattice = self.provider, self.lattice
        return [
            (x, z)
            for x, z in lattice.rect(lattice.bounds(key), lattice.link_reach).sectors()
            if self.is_streamed
            or self.is_resident((x, z))
            or (provider and provider.may_cover(SectorRect(range(x, x + 1), range(z, z + 1))))
        ]

    def may_have(self, material: str) -> bool:
        if self.fixed is not None:
            return material in self.fixed.materials
        return self.provider is not None and self.provider.may_have(material)

    def is_resident(self, key: Key) -> bool:
        return key in self.sectors and self.sectors[key].baked is not None

    def rebuild(self, sector: Sector) -> None:
        if sector.is_stale and sector.baked is not None and self.can_bake:
            self.request(sector, Priority.NORMAL, REBUILDS)

    def set_state(self, sector: Sector, state: SectorState) -> None:
        if state is not sector.state:
            self.totals.failed -= sector.state is SectorState.FAILED
            self.totals.failed += state is SectorState.FAILED
            sector.state = state
            if self.sector_changed.has_handlers:
                self.sector_changed.emit(
                    SectorChange(sector.key, self.lattice.box(sector.key), state)
                )

    def install(self, sector: Sector, baked: BakedSector) -> None:
        """Swap a sector's mesh, whole."""
        old = sector.baked
        self.set_state(sector, SectorState.READY)
        # A path may have been found or refused on a carved copy, even if all is as before now.
        if old is None or sector.was_carved or not old.is_same_as(baked):
            self._swap(sector, baked)
            if old is not None or sector.key in self._missed:
                self._missed.pop(sector.key, None)
                self.ground_changed.notify(
                    self.lattice.bounds(sector.key), old is None or sector.may_open
                )
        else:  # A wall may have grown and left the floor as it was.
            sector.baked = old._replace(streamed=baked.streamed)
            sector.carved, sector.cuts = None, {}
        sector.was_carved = False
        sector.may_open &= sector.is_stale
        sector.error = sector.retries = None

    def bake_ended(self, sector: Sector) -> None:
        if sector.observers is not None:
            sector.observers.notify(sector)
        if self.provider is not None and not self.totals.pending and self.can_bake:
            self.provider.explain_no_floor(self.is_resident)
        self._settle(sector)
        self._evict()

    def remove(self) -> None:
        self.is_removed = True
        for sector in list(self.sectors.values()):
            if sector.job is not None:
                sector.job.cancel()
        self.sectors.clear()
        self.given_up.clear()
        self._evictable.clear()
        self.resident = 0
        self.sector_changed.end()
        self.ground_changed.notify(EVERYWHERE, False)
        self.removed.notify(self)

    def _bakes_at_once(self) -> int:
        """So many keep the source and the workers busy."""
        if not self.can_bake:
            return 0
        baking = self.dispatcher.capacity(self.lattice) if self.dispatcher else LOCAL_BAKES
        return baking + self.source_calls_at_once

    def _sectors_in(self, rect: SectorRect) -> list[Sector]:
        keys = rect.sectors() if rect.size < len(self.sectors) else filter(rect.holds, self.sectors)
        return [self.sectors[key] for key in keys if key in self.sectors]

    def _rect_without_geometry(self, x: float, z: float, streamed_sectors: int) -> SectorRect:
        """Find where a fixed or a streamed mesh may have ground round a point."""
        if not self.is_streamed or max(abs(x), abs(z)) > MAX_COORDINATE:
            return NOWHERE if self.fixed is None else self.fixed.extent
        reach = streamed_sectors * self.lattice.sector_size
        return self.lattice.rect(bounds_round((x, None, z), reach))

    def _swap(self, sector: Sector, baked: BakedSector | None) -> None:
        old, sector.baked, sector.carved, sector.cuts = sector.baked, baked, None, {}
        self.resident += (baked is not None) - (old is not None)
        self.totals.count(old, -1)
        self.totals.count(baked, 1)
        self.version += 1
        self.mesh_swapped.notify(sector.key)
        if old is not None:
            self.mesh_outdated.notify(sector.key)
        if baked is not None and sector.key in self.awaited:
            self.scheduler.post(self.awaited[sector.key], None)

    def _drop_carved(self, sector: Sector) -> None:
        """The next query carves it anew, so an edit costs nothing where nobody looks."""
        sector.carved, sector.cuts = None, {}
        self.version += 1
        self.mesh_swapped.notify(sector.key)
        self.mesh_outdated.notify(sector.key)

    def _settle(self, sector: Sector) -> None:
        """File a sector that nobody has pinned."""
        if sector.pins or self.sectors.get(sector.key) is not sector:
            return
        if sector.baked is not None:
            if self.max_sectors is not None:
                self._evictable[sector.key] = None
                self._evict()
        elif sector.state is SectorState.FAILED:
            self._failed[sector.key] = None
            if len(self._failed) > MAX_FAILED_KEPT:
                del self.sectors[self._failed.popitem(last=False)[0]]
                self.totals.failed -= 1
        elif sector.job is None:
            del self.sectors[sector.key]

    def _evict(self) -> None:
        while self.max_sectors is not None and self.resident > self.max_sectors:
            if not self._evictable:
                self._warn_of_pins()
                return
            sector = self.sectors.pop(self._evictable.popitem(last=False)[0])
            self._swap(sector, None)
            self.given_up.pop(sector, None)
            self.evicted += 1
            self.set_state(sector, SectorState.ABSENT)
            if sector.job is not None:
                sector.job.cancel()

    def _warn_of_pins(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "the navmesh %r holds more than max_sectors=%d sectors, since prebuild volumes, "
                "searches, live paths and agents have pinned them all",
                self.lattice.config.name,
                self.max_sectors,
            )


class BakeTask:
    """One attempt at baking one sector, and what follows from how it ends."""

    __slots__ = ("_call", "_edits", "_group", "_sector", "_store")

    progress = 0.0

    def __init__(self, store: SectorStore, sector: Sector, group: Hashable) -> None:
        self._store = store
        self._sector = sector
        self._group = group
        self._call: SourceCall | None = None
        self._edits = 0

    def steps(self) -> Steps[BakedSector]:
        store, sector = self._store, self._sector
        if store.provider is None:
            sector.is_stale = False
            return (yield from store.carved(sector))
        if sector.pending is not None:
            yield from sector.pending.wait_for_permit()
        if store.provider.source is not None:
            self._call = SourceCall(store.provider.source, self._group)
            yield from self._call.wait()
        sector.is_stale, self._edits = False, store.obstacles.edits
        store.set_state(sector, SectorState.REBUILDING if sector.baked else SectorState.BUILDING)
        return (yield from store.provider.bake(sector.key, sector.pending, self._call))

    def ended(self, job: Job[BakedSector]) -> None:
        store, sector = self._store, self._sector
        pending, sector.pending = sector.pending, None
        if pending is not None:
            pending.permit.release()
        if self._call is not None:
            self._call.bake_ended()
        sector.job = None
        store.totals.pending -= not sector.lines
        if job.status is JobStatus.SUCCEEDED:
            store.baked += store.provider is not None
            sector.edits = self._edits
            store.install(sector, job.result())
            store.rebuild(sector)
        elif (error := error_of(job)) is not None:
            self._failed(error)
        elif sector.baked is None:
            store.set_state(sector, SectorState.ABSENT)
            sector.error = None
        else:
            sector.is_stale = True
            store.rebuild(sector)
        store.bake_ended(sector)

    def _failed(self, error: BaseException) -> None:
        store, sector = self._store, self._sector
        sector.error = error
        if sector.baked is None:  # Those who want it will try again.
            is_late = isinstance(error, NotReady)
            store.set_state(sector, SectorState.ABSENT if is_late else SectorState.FAILED)
            return
        sector.is_stale = True
        sector.retries = sector.retries or Retries(ON_DEMAND)
        delay = sector.retries.delay_after(error)
        if delay is None:
            sector.retries = None
            store.given_up[sector] = None
            store.set_state(sector, SectorState.FAILED)
            logger.error(
                "the sector %s keeps its old mesh: rebuilding raised %r", sector.key, error
            )
            if sector.edits != store.obstacles.edits:  # Paths are checked against `carved`.
                store.ground_changed.notify(store.lattice.bounds(sector.key), False)
        else:
            store.scheduler.retry_later(delay, functools.partial(store.rebuild, sector))
