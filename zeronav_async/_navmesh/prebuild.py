"""Volumes that have their sectors baked before anyone needs them, and keep trying."""

import functools
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator
from enum import StrEnum
from typing import Any

from .. import _checks
from .._errors import ArgumentError, PrebuildError, StateError
from .._geometry.boxes import Bounds
from .._geometry.points import Vec3, vec3
from .._scheduling.job import Job, JobStatus, Priority, Steps
from .._scheduling.rotation import UPKEEP
from .._scheduling.scheduler import Scheduler
from .._scheduling.signals import Signal
from .._scheduling.timers import Timer
from .._world.handle import Field, Handle, Values
from .._world.world import World
from .config import NOWHERE, Area, Key
from .retrying import Retries, RetryPolicy
from .sectors import Sector, SectorStore

SECTORS_IN_A_STEP = 8
SORTED_SECTORS = 256


class PrebuildStatus(StrEnum):
    PENDING = "pending"
    RETRYING = "retrying"
    READY = "ready"
    FAILED = "failed"


def _half_extents(value: object, name: str) -> Vec3:
    extents = vec3(value, name)
    if min(extents) < 0:
        raise ArgumentError(f"{name} must not be negative, as {tuple(extents)} is")
    return extents


class Want:
    """A volume's hold on one sector."""

    __slots__ = ("retries", "sector", "store", "timer", "volume")

    def __init__(self, volume: "PrebuildVolume", store: SectorStore, key: Key) -> None:
        self.volume = volume
        self.store = store
        self.sector = store.pin(key)
        self.retries = Retries(volume.retry)
        self.timer: Timer | None = None
        self.sector.watchers[self.sector_changed] = None

    def ask(self) -> None:
        self._stop_timer()
        if self.sector.baked is not None:
            self.store.rebuild(self.sector)
        elif not (self.store.scheduler.closed or self.store.is_removed):
            self.store.request(self.sector, self.volume.priority, self.volume._group)

    def release(self) -> None:
        self._stop_timer()
        del self.sector.watchers[self.sector_changed]
        self.store.unpin(self.sector)

    def sector_changed(self, sector: Sector) -> None:
        """A bake has ended, or an edit has given a sector that failed a new chance."""
        volume = self.volume
        if self not in volume._missing:
            return
        if sector.baked is not None:
            self._stop_timer()
            volume._note(self, None, self.retries.failures + 1)
        elif sector.error is None:
            if volume._missing[self] is PrebuildStatus.FAILED:
                self.retries = Retries(volume.retry)
                volume._note(self, PrebuildStatus.PENDING, 0)
            self.ask()
        elif self.timer is None and volume._missing[self] is not PrebuildStatus.FAILED:
            delay = self.retries.delay_after(sector.error)
            if delay is not None:
                self.timer = self.store.scheduler.call_later(delay, self.ask)
            volume._last_error = sector.error
            status = PrebuildStatus.FAILED if delay is None else PrebuildStatus.RETRYING
            volume._note(self, status, self.retries.failures)

    def _stop_timer(self) -> None:
        if self.timer is not None:
            self.store.scheduler.timers.remove(self.timer)
            self.timer = None


class PrebuildVolume(Handle):
    """Made by `Runtime.add_prebuild`. It pins the sectors under it, whatever their height.

    Set `center`, `half_extents`, `refresh`, `retry`, `priority` or `enabled`.
    """

    __slots__ = (
        "_areas",
        "_attempts",
        "_covered",
        "_group",
        "_job",
        "_last_error",
        "_missing",
        "_refresher",
        "_scheduler",
        "_status",
        "_status_changed",
        "_stores",
        "_troubles",
        "_waiting",
        "_wants",
    )

    center = Field(vec3)
    half_extents = Field(_half_extents)
    refresh = Field(
        _checks.optional(lambda value, name: _checks.positive(value, name, infinite=True))
    )
    retry = Field(lambda value, name: _checks.instance(value, RetryPolicy, name))
    priority = Field(lambda value, name: _checks.choice(value, Priority, name))

    def __init__(
        self,
        scheduler: Scheduler,
        world: World,
        stores: list[SectorStore],
        group: Hashable,
        owner: object,
        **fields: Any,
    ) -> None:
        self._scheduler = scheduler
        self._group = group
        self._stores = stores
        self._areas: dict[SectorStore, Area] = {}  # What it should cover.
        self._covered: dict[
            SectorStore, Area
        ] = {}  # What `_wants` cover, between the job's rounds.
        self._wants: dict[tuple[SectorStore, Key], Want] = {}
        self._missing: dict[Want, PrebuildStatus] = {}
        self._troubles = dict.fromkeys(PrebuildStatus, 0)
        self._status = PrebuildStatus.PENDING
        self._status_changed: Signal[PrebuildStatus] = Signal(scheduler)
        self._attempts = 0
        self._last_error: BaseException | None = None
        self._job: Job[None] | None = None
        self._refresher: Timer | None = None
        self._waiting: list[Job[None]] = []
        self._check_size(_half_extents(fields["half_extents"], "half_extents"))
        super().__init__(world, None, owner, **fields)

    @property
    def status(self) -> PrebuildStatus:
        return self._status

    @property
    def status_changed(self) -> Signal[PrebuildStatus]:
        return self._status_changed

    @property
    def progress(self) -> float:
        """The share of its sectors that are there."""
        total = sum(area.size for area in self._areas.values())
        if self._status is PrebuildStatus.READY or not total:
            return float(self._status is PrebuildStatus.READY)
        return min(len(self._wants) - len(self._missing), total - 1) / total

    @property
    def attempts(self) -> int:
        """The most that one sector has taken since the volume last moved to new ground."""
        return self._attempts

    @property
    def last_error(self) -> BaseException | None:
        return self._last_error

    def wait_ready(self) -> Job[None]:
        """A job that ends when the volume is ready, and raises `PrebuildError` if it fails."""
        if self._removed:
            raise StateError("this prebuild volume was removed; add another")
        job: Job[None] = self._scheduler.promise("prebuild ready")
        self._waiting = [*(other for other in self._waiting if not other.done), job]
        self._answer_waiters()
        return job

    def remove(self) -> None:
        """Unpin its sectors, and cancel those who wait for it."""
        super().remove()
        while self._waiting:
            self._waiting.pop().cancel()
        self._status_changed._end()

    def __repr__(self) -> str:
        return f"<PrebuildVolume ({self._status}) at {tuple(self.center)}>"

    def _edit(self, name: str, value: Any) -> None:
        if name == "half_extents":
            self._check_size(value)
        super()._edit(name, value)

    def _check_size(self, extents: Vec3) -> None:
        for store in self._stores:
            store.lattice.checked_area(((-extents.x, 0, -extents.z), extents), "half_extents")

    def _bounds(self) -> Bounds:
        pose, (reach_x, _, reach_z) = self._values["pose"], self.half_extents
        x, _, z = self.center if pose is None else pose.carried(self.center)
        return ((x - reach_x, 0, z - reach_z), (x + reach_x, 0, z + reach_z))

    def _apply(self, before: Values | None) -> None:
        stores = [store for store in self._stores if not store.is_removed] if self.enabled else []
        areas = {store: store.lattice.area(self._bounds()) for store in stores}
        if areas != self._areas:
            self._areas = areas
            if self._has_new_ground():
                self._attempts = 0
            self._start_job()
        if before is not None and before["refresh"] != self.refresh:
            self._stop_refreshing()
        self._update()

    def _has_new_ground(self) -> bool:
        return any(
            next(area.without(self._covered.get(store, NOWHERE)), None) is not None
            for store, area in self._areas.items()
        )

    def _start_job(self) -> None:
        if self._job is None and not self._scheduler.closed:
            self._job = self._scheduler.submit_task(
                Round(self), "prebuild", Priority.NORMAL, UPKEEP
            )

    def _cover(self) -> Steps[None]:
        """Bring the wants in line with the areas. What is left behind goes first."""
        areas, covered = self._areas, self._covered
        changes = itertools.chain(
            (
                functools.partial(self._let_go, store, key)
                for store, area in covered.items()
                for key in area.without(areas.get(store, NOWHERE))
            ),
            (
                functools.partial(self._take, store, key)
                for store, area in areas.items()
                for key in _inside_out(area, area.without(covered.get(store, NOWHERE)))
            ),
        )
        for count, change in enumerate(changes, 1):
            change()
            if count % SECTORS_IN_A_STEP == 0:
                yield None
        self._covered = areas

    def _take(self, store: SectorStore, key: Key) -> None:
        want = self._wants[store, key] = Want(self, store, key)
        if want.sector.baked is None:
            self._note(want, PrebuildStatus.PENDING, 0)
        want.ask()

    def _let_go(self, store: SectorStore, key: Key) -> None:
        want = self._wants.pop((store, key))
        self._note(want, None, 0)
        want.release()

    def _note(self, want: Want, status: PrebuildStatus | None, attempts: int) -> None:
        """None says that the sector is no longer missing."""
        if want in self._missing:
            self._troubles[self._missing.pop(want)] -= 1
        if status is not None:
            self._missing[want] = status
            self._troubles[status] += 1
        self._attempts = max(self._attempts, attempts)
        self._update()

    def _update(self) -> None:
        is_moving = self._job is not None and self._has_new_ground()
        if self._troubles[PrebuildStatus.FAILED] and not is_moving:
            status = PrebuildStatus.FAILED
        elif self._troubles[PrebuildStatus.RETRYING]:
            status = PrebuildStatus.RETRYING
        elif self._missing or is_moving or not self._areas:
            status = PrebuildStatus.PENDING
        else:
            status = PrebuildStatus.READY
        if status is not self._status and not self._removed:
            self._status = status
            self._status_changed._emit(status)
            self._answer_waiters()
        if status is not PrebuildStatus.READY:
            self._stop_refreshing()
        elif self._refresher is None and (self.refresh or math.inf) < math.inf:
            self._refresher = self._scheduler.call_later(self.refresh or 0, self._ask_again)

    def _answer_waiters(self) -> None:
        while self._waiting and self._status in (PrebuildStatus.READY, PrebuildStatus.FAILED):
            job = self._waiting.pop(0)
            if self._status is PrebuildStatus.READY:
                self._scheduler.succeed(job, None)
            elif not job.done:
                error = PrebuildError(
                    f"a sector failed {self._attempts} times, last with {self._last_error!r}"
                )
                error.__cause__ = self._last_error
                self._scheduler.fail(job, error)

    def _ask_again(self) -> None:
        """Its sectors are pinned and edits rebuild them, so only a failed rebuild is left to do."""
        self._refresher = None
        for store, area in self._areas.items():
            for sector in list(store.given_up):
                if area.holds(sector.key):
                    store.rebuild(sector)
        self._update()

    def _stop_refreshing(self) -> None:
        if self._refresher is not None:
            self._scheduler.timers.remove(self._refresher)
            self._refresher = None


class Round:
    """The task that moves a volume's wants to where the volume now is."""

    progress = 0.0

    def __init__(self, volume: PrebuildVolume) -> None:
        self._volume = volume

    def steps(self) -> Steps[None]:
        return self._volume._cover()

    def ended(self, job: Job[None]) -> None:
        volume = self._volume
        volume._job = None
        if job.status is JobStatus.SUCCEEDED:
            if volume._covered != volume._areas:
                volume._start_job()
            volume._update()


def _inside_out(area: Area, keys: Iterator[Key]) -> Iterable[Key]:
    """Nearest the middle first, where there are few enough to sort in a step."""
    if area.size > SORTED_SECTORS:
        return keys
    middle = ((area.xs.start + area.xs.stop - 1) / 2, (area.zs.start + area.zs.stop - 1) / 2)
    return sorted(keys, key=lambda key: math.dist(key, middle))
