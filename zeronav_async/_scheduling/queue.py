"""Which job makes the next step: groups take turns, and priority orders the jobs in a group."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from .._checks import shown
from .._errors import QueueFullError
from .job import RANKS, Job

AGEING_FRAMES = 60
"""A priority that is passed over for this many frames rises by one rank."""

MAX_DEBT = 200.0
"""The most turns that a group sits out to pay for one slow step."""

UPKEEP = object()
"""The group of the runtime's own work. It has no limit, and gets about half of a busy frame."""


class Lane:
    """The ready jobs of one rank in one group, in order of arrival.

    A linked list, so that a cancelled job leaves at once and nothing is ever resized.
    """

    __slots__ = ("first", "last", "last_turn", "latest", "passed_over_since", "rank")

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.first: Job[Any] | None = None
        self.last: Job[Any] | None = None
        self.latest: Job[Any] | None = None
        self.passed_over_since: int | None = None
        self.last_turn = 0

    def insert(self, job: Job[Any]) -> None:
        before = self._job_before(job._place)
        after = self.first if before is None else before._next
        job._lane = self
        self._join(before, job)
        self._join(job, after)
        self.latest = job

    def remove(self, job: Job[Any]) -> None:
        self._join(job._previous, job._next)
        if self.latest is job:
            self.latest = job._previous
        if self.first is None:
            self.passed_over_since = None
        job._lane = job._previous = job._next = None

    def _job_before(self, place: tuple[int, int]) -> Job[Any] | None:
        if self.last is None or self.last._place <= place:
            return self.last
        # Jobs come back from a wait in runs, so the one inserted last is a good place to start.
        before = self.latest if self.latest is not None and self.latest._place <= place else None
        after = self.first if before is None else before._next
        while after is not None and after._place <= place:
            before, after = after, after._next
        return before

    def _join(self, before: Job[Any] | None, after: Job[Any] | None) -> None:
        if before is None:
            self.first = after
        else:
            before._next = after
        if after is None:
            self.last = before
        else:
            after._previous = before


class Group:
    __slots__ = ("credit", "jobs", "key", "lanes", "ready", "turns")

    def __init__(self, key: Hashable) -> None:
        self.key = key
        self.jobs: dict[Job[Any], None] = {}
        self.lanes = [Lane(rank) for rank in RANKS.values()]
        self.ready = 0
        self.credit = 1.0
        self.turns = 0

    def next_job(self, frame: int) -> Job[Any] | None:
        """The first job of the highest lane. A lane that has aged to its rank alternates with it.

        Letting an aged lane take over would put its whole backlog in front of urgent work.
        """
        chosen = None
        top_rank = 0
        for lane in self.lanes:
            if lane.first is None:
                continue
            if chosen is None:
                chosen, top_rank = lane, lane.rank
                lane.passed_over_since = None
            elif lane.passed_over_since is None:
                lane.passed_over_since = frame
            elif (
                frame - lane.passed_over_since >= AGEING_FRAMES * (lane.rank - top_rank)
                and lane.last_turn < chosen.last_turn
            ):
                chosen = lane
        if chosen is None:
            return None
        self.turns = chosen.last_turn = self.turns + 1
        return chosen.first


class JobQueue:
    """Every job that has not ended. Groups with ready jobs share time by deficit round-robin."""

    def __init__(self, max_jobs: int, max_jobs_per_group: int | None) -> None:
        self._max_jobs = max_jobs
        self._max_jobs_per_group = max_jobs_per_group
        self.groups: dict[Hashable, Group] = {}
        self.rotation: OrderedDict[Group, None] = OrderedDict()
        self.size = 0
        self._limited_size = 0

    def require_room(self, key: Hashable) -> None:
        if key is UPKEEP:
            return
        if self._limited_size >= self._max_jobs:
            raise QueueFullError(
                f"the runtime already holds max_jobs={self._max_jobs} jobs; "
                "let some finish, cancel some, or raise the limit"
            )
        limit = self._max_jobs_per_group
        if limit is not None and key in self.groups and len(self.groups[key].jobs) >= limit:
            raise QueueFullError(
                f"the group {shown(key)} already holds max_jobs_per_group={limit} jobs; "
                "let some finish, cancel some, or raise the limit"
            )

    def add(self, job: Job[Any], key: Hashable) -> None:
        group = self.groups.get(key)
        if group is None:
            group = self.groups[key] = Group(key)
        group.jobs[job] = None
        job._group = group
        self.size += 1
        self._limited_size += key is not UPKEEP
        self.resume(job)

    def remove(self, job: Job[Any]) -> None:
        group = job._group
        if group is None:
            return
        self.suspend(job)
        job._group = None
        del group.jobs[job]
        self.size -= 1
        self._limited_size -= group.key is not UPKEEP
        if not group.jobs:
            del self.groups[group.key]

    def resume(self, job: Job[Any]) -> None:
        group = job._group
        if group is not None and job._lane is None:
            group.lanes[job._place[0]].insert(job)
            group.ready += 1
            self.rotation[group] = None

    def suspend(self, job: Job[Any]) -> None:
        group = job._group
        if group is not None and job._lane is not None:
            job._lane.remove(job)
            group.ready -= 1
            if not group.ready:
                del self.rotation[group]

    def move(self, job: Job[Any], place: tuple[int, int]) -> None:
        was_ready = job._lane is not None
        self.suspend(job)
        job._place = place
        if was_ready:
            self.resume(job)

    def next_job(self, frame: int) -> Job[Any] | None:
        rotation = self.rotation
        while rotation:
            group = next(iter(rotation))
            if group.credit > 0:
                return group.next_job(frame)
            group.credit += 1
            rotation.move_to_end(group)
        return None

    def charge(self, group: Group, turns: float) -> None:
        """Take a step's cost from its group, if another group was kept waiting by it."""
        rivals = len(self.rotation) - (group.ready > 0)
        if rivals:
            if group.key is UPKEEP:
                turns /= rivals
            group.credit = max(group.credit - turns, -MAX_DEBT)
