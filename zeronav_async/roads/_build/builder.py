"""Runs a network's builds as jobs, one after another, and swaps each in whole."""

import contextlib
import itertools
import time
import weakref
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from ..._geometry.boxes import Bounds, Box, merged_bounds
from ..._scheduling.job import Job, JobStatus, Priority, Steps
from ..._scheduling.scheduler import Scheduler
from ..._scheduling.signals import Signal
from .._index import Index
from .._model import Layout, Model
from .._results import BuildReport, Rebuilt
from .._shape.junction import Junction
from .._shape.pavement import Memo
from .._terrain import Terrain
from .built import Built, held
from .conforming import conform
from .draft import Draft
from .ids import Ids
from .shaping import shape
from .tidying import Tidier

SLOT_WORK = 300
MAX_PLACES = 32
"""Live paths are told of so many places. More are merged."""


class Follower(Protocol):
    def roads_changed(self, places: Sequence[Bounds]) -> None: ...


class Builder:
    def __init__(self, scheduler: Scheduler, model: Model) -> None:
        self.scheduler, self.model = scheduler, model
        self.terrains: list[Terrain] = []
        self.built = Built()
        self.index = Index()
        self.tidier = Tidier(scheduler, self.index, model)
        self.rebuilt: Signal[Rebuilt] = Signal(scheduler)
        self.followers: weakref.WeakKeyDictionary[Follower, None] = weakref.WeakKeyDictionary()
        self.queue: list[BuildTask] = []
        self.is_standing = False
        self.unbuilt: list[Iterable[int]] = []
        """The edits of builds that did not finish."""
        self.key = object()
        """By which a terrain knows its layer, without keeping the network alive."""

    def request(
        self, builds: bool, everything: bool, priority: Priority, group: Hashable, is_own: bool = False
    ) -> Job[BuildReport]:
        """A build, or with `builds` false a taking down."""
        self.scheduler.require_open()
        last = self.queue[-1] if self.queue else None
        if last is not None and last.builds == builds and last.covers(everything):
            last.everything |= everything
            last.is_owed |= is_own and not last.is_own
            self.scheduler.promote(last.job, priority)
            return last.job
        task = BuildTask(self, builds, everything, is_own)
        name = "road build" if builds else "road removal"
        task.job = self.scheduler.submit_task(task, name, priority, group, past_limits=is_own)
        self.queue.append(task)
        return task.job

    def add_terrain(self, terrain: Terrain) -> None:
        if terrain not in self.terrains:
            self.terrains.append(terrain)
            terrain._tenants[self] = None
            self.ground_changed()

    def ground_changed(self) -> None:
        is_wanted = self.queue[-1].builds if self.queue else self.is_standing
        if is_wanted and not self.scheduler.closed:
            self.request(True, False, Priority.NORMAL, None, is_own=True)


class BuildTask:
    job: Job[BuildReport]

    def __init__(self, builder: Builder, builds: bool, everything: bool, is_own: bool) -> None:
        self._builder = builder
        self.builds, self.everything, self.is_own = builds, everything, is_own
        self.is_owed = False
        """New ground counts on it, so cancelling it asks for another."""
        self._draft: Draft | None = None
        self._edits: list[Iterable[int]] = []
        self._seconds = 0.0

    @property
    def progress(self) -> float:
        return 0.0 if self._draft is None else self._draft.progress

    def covers(self, everything: bool) -> bool:
        """Whether another call now would ask for nothing that this one will not do."""
        builder, draft = self._builder, self._draft
        return (
            draft is None
            or not self.builds
            or (
                not builder.model.edited
                and self.everything >= everything
                and list(draft.after.layers) == [terrain._land for terrain in builder.terrains]
            )
        )

    def steps(self) -> Steps[BuildReport]:
        builder = self._builder
        while builder.queue[0] is not self:
            with contextlib.suppress(Exception):  # Its failure is for its own caller.
                yield builder.queue[0].job
        yield from builder.tidier.steps()
        draft = self._begin()
        work = self._build(draft)
        while True:
            started = time.perf_counter()
            is_done = next(work, True)
            self._seconds += time.perf_counter() - started
            if is_done:
                break
            yield None
        counts = (draft.edges, draft.junctions, draft.texels, draft.triangles, draft.lanes)
        return BuildReport(*counts, self._seconds * 1000, tuple(draft.warnings))

    def ended(self, job: Job[BuildReport]) -> None:
        builder, draft = self._builder, self._draft
        builder.queue.remove(self)
        self._draft = None
        if job.status is not JobStatus.SUCCEEDED and draft and draft.after is not builder.built:
            builder.unbuilt += self._edits
            builder.tidier.discard(draft.after, builder.built)
        if self.is_owed and job.status is JobStatus.CANCELLED:
            builder.ground_changed()

    def _begin(self) -> Draft:
        builder, model = self._builder, self._builder.model
        before = builder.built
        lands = [terrain._land for terrain in builder.terrains]
        after = before.successor(model.layout.copy() if self.builds else Layout(), lands)
        # From here on `ended` gives the edits back, should the build not finish.
        self._draft = Draft(before, after, builder.index)
        self._edits, builder.unbuilt, model.edited = [*builder.unbuilt, model.edited], [], {}
        self.everything |= not (self.builds and builder.is_standing and lands == list(before.layers))
        return self._draft

    def _edited(self, draft: Draft) -> Iterable[int]:
        if self.everything:
            return range(draft.size)
        return itertools.chain.from_iterable(self._edits)

    def _build(self, draft: Draft) -> Steps[None]:
        builder = self._builder
        yield from shape(draft, self._edited(draft))
        reshaped = yield from conform(draft)
        changed, removed = yield from _list_surfaces(draft)
        places = yield from _places_of(draft)
        boxes: list[Box] = []
        for bounds in itertools.chain.from_iterable(ground.boxes for ground in reshaped.values()):
            boxes.append(Box(*bounds))
            if draft.pace.is_spent_by(3 * SLOT_WORK):
                yield None
        # Searches and users may still be reading the last build, so it is a copy that is freed.
        # Nothing after that copy may fail, or the swap would be half made.
        builder.tidier.discard(draft.before.copy(), draft.after, self._edited(draft))
        builder.built, builder.is_standing = draft.after, self.builds
        for land, layer in draft.after.layers.items():
            land.lay(builder.key, layer if self.builds else None, reshaped[land].tiles)
        builder.rebuilt._emit(Rebuilt(changed, removed, tuple(boxes)))
        for follower in list(builder.followers) if places else ():
            follower.roads_changed(places)


def _owner(built: Built, slot: int) -> int | None:
    """The slot under whose id a part is shown, if it has a surface."""
    part = built.parts.get(slot)
    if not isinstance(part, Junction):
        return None if part is None else slot
    return held(built.seats, slot).host if part.is_paved else None


def _list_surfaces(draft: Draft) -> Steps[tuple[Ids, Ids]]:
    """Returns the ids of those that are new or changed, and of those that are gone."""
    before, after = draft.before, draft.after
    owners = draft.slots()
    for slot in draft.restyled:
        owners.update(at for built in (before, after) if (at := _owner(built, slot)) is not None)
        if draft.pace.is_spent_by(SLOT_WORK):
            yield None
    changed, removed = Ids(), Ids()
    for slot in owners:
        was_shown, is_shown = before.surfaces.get(slot) is not None, _owner(after, slot) == slot
        after.surfaces.put(slot, Memo() if is_shown else None)
        after.surface_count += is_shown - was_shown
        if is_shown:
            part = held(after.parts, slot)
            changed.append(part.id)
            draft.junctions += isinstance(part, Junction)
        if was_shown and not (is_shown and part.id == held(before.parts, slot).id):
            removed.append(held(before.parts, slot).id)
        if draft.pace.is_spent_by(SLOT_WORK):
            yield None
    return changed, removed


def _places_of(draft: Draft) -> Steps[list[Bounds]]:
    """Where surfaces were and are."""
    places: list[Bounds] = []
    for slot in draft.replaced:
        for part in (draft.before.parts.get(slot), draft.after.parts.get(slot)):
            if part is not None and part.patch_count:
                bounds = part.bounds
                is_full = len(places) == MAX_PLACES
                places.append(merged_bounds(bounds, places.pop()) if is_full else bounds)
        if draft.pace.is_spent_by(2 * SLOT_WORK):
            yield None
    return places
