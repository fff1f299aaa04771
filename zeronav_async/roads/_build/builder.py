"""Runs a network's builds as jobs, one after another, and swaps each in whole."""

import contextlib
import itertools
import time
from collections.abc import Hashable, Iterable, Sequence

from ..._geometry.boxes import Bounds
from ..._scheduling.job import Job, JobStatus, Priority, Steps
from ..._scheduling.observers import Observers
from ..._scheduling.scheduler import Scheduler
from ..._scheduling.signals import Emitter
from .._heightmap import GroundSampler
from .._index import RoadIndex
from .._model import RoadModel, Topology
from .._results import BuildReport, Rebuilt
from .._terrain import Terrain, state_of, watch
from .built import BuiltRoads
from .changes import list_surfaces, replaced_bounds, terrain_boxes
from .conforming import conform
from .draft import Draft
from .garbage import BuildGarbage
from .ruling import rule
from .shaping import shape


class RoadBuilder:
    def __init__(self, scheduler: Scheduler, model: RoadModel) -> None:
        self.scheduler, self.model = scheduler, model
        self.terrains: list[Terrain] = []
        self.built = BuiltRoads()
        self.index = RoadIndex()
        self.garbage = BuildGarbage(scheduler.deferred_free, self.index, model)
        self.rebuilt: Emitter[Rebuilt] = Emitter(scheduler)
        self.observers: Observers[Sequence[Bounds], Sequence[int]] = Observers()
        """Navigators hear of a build: where surfaces were and are, and which slots changed."""
        self.queue: list[BuildTask] = []
        self.is_standing = False
        self.unbuilt: list[dict[int, bool]] = []
        """These slots were edited for builds that did not finish."""
        self.key = object()
        """A terrain knows the network's layer by this, so as not to keep the network alive."""

    def request(
        self,
        priority: Priority,
        group: Hashable,
        *,
        builds: bool,
        everything: bool,
        is_own: bool = False,
    ) -> Job[BuildReport]:
        """Queue a build, or with `builds` false a removal. It `is_own` if no user asked for it."""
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

    def untouched_ground(self) -> GroundSampler:
        """Sample the terrains as they are now, which may be newer than the last build's."""
        return GroundSampler((state_of(terrain).heightmap, []) for terrain in self.terrains)

    def add_terrain(self, terrain: Terrain) -> None:
        if terrain not in self.terrains:
            watch(terrain, self.ground_changed, self.scheduler.guard)
            self.terrains.append(terrain)
            self.ground_changed()

    def ground_changed(self) -> None:
        is_wanted = self.queue[-1].builds if self.queue else self.is_standing
        if is_wanted and not self.scheduler.closed:
            self.request(Priority.NORMAL, None, builds=True, everything=False, is_own=True)


class BuildTask:
    job: Job[BuildReport]

    def __init__(self, builder: RoadBuilder, builds: bool, everything: bool, is_own: bool) -> None:
        self._builder = builder
        self.builds, self.everything, self.is_own = builds, everything, is_own
        self.is_owed = False
        """New ground counts on it, so cancelling it asks for another."""
        self._draft: Draft | None = None
        self._edits: list[dict[int, bool]] = []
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
                and list(draft.after.layers) == [state_of(terrain) for terrain in builder.terrains]
            )
        )

    def steps(self) -> Steps[BuildReport]:
        builder = self._builder
        while builder.queue[0] is not self:
            with contextlib.suppress(Exception):  # Its failure is for its own caller.
                yield builder.queue[0].job
        yield from builder.garbage.steps()  # Or the index would change under the build.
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
            builder.garbage.discard(draft.after, builder.built)
        if self.is_owed and job.status is JobStatus.CANCELLED:
            builder.ground_changed()

    def _begin(self) -> Draft:
        builder, model = self._builder, self._builder.model
        before = builder.built
        states = [state_of(terrain) for terrain in builder.terrains]
        after = before.successor(model.topology.copy() if self.builds else Topology(), states)
        # From here on `ended` gives the edits back, should the build not finish.
        self._draft = Draft(before, after, builder.index)
        self._edits, builder.unbuilt, model.edited = [*builder.unbuilt, model.edited], [], {}
        self.everything |= not (
            self.builds and builder.is_standing and states == list(before.layers)
        )
        return self._draft

    def _edited(self, draft: Draft) -> Iterable[tuple[int, bool]]:
        """Give each slot, and whether its shape was edited."""
        if self.everything:
            return zip(range(draft.size), itertools.repeat(True))
        return itertools.chain.from_iterable(edits.items() for edits in self._edits)

    def _build(self, draft: Draft) -> Steps[None]:
        builder = self._builder
        yield from shape(draft, self._edited(draft))
        yield from rule(draft, self._edited(draft))
        reshaped = yield from conform(draft)
        changed, removed = yield from list_surfaces(draft)
        changed_bounds = yield from replaced_bounds(draft)
        boxes = yield from terrain_boxes(draft, reshaped.values())
        # Searches and users may still be reading the last build, so it is a copy that is freed.
        # Nothing after that copy may fail, or the swap would be half made.
        vacated = (slot for slot, _ in self._edited(draft))
        builder.garbage.discard(draft.before.copy(), draft.after, vacated)
        builder.built, builder.is_standing = draft.after, self.builds
        for state, layer in draft.after.layers.items():
            state.lay(builder.key, layer if self.builds else None, reshaped[state].tiles)
        builder.rebuilt.emit(Rebuilt(changed, removed, boxes))
        builder.observers.notify(changed_bounds, draft.replaced.listed + draft.ruled.listed)
