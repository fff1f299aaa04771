"""Who walks, from where to where, and what is expected of it."""

import attrs

from ...._geometry.boxes import Box
from ...._scheduling.job import Priority
from ...._search.options import Measure, PathOptions
from ...._search.results import PathReason, PathStatus
from ..mistakes import JobFileError, require_one
from ..values import (
    Amount,
    Cost,
    Count,
    Distance,
    Moment,
    Name,
    Names,
    Place,
    Positive,
    Seed,
    Statuses,
    Tally,
    Trait,
)


@attrs.frozen(kw_only=True)
class ProfileTable:
    radius: Distance | None = None
    costs: dict[Name, Cost] = attrs.Factory(dict)
    traits: dict[Name, Trait] = attrs.Factory(dict)


@attrs.frozen(kw_only=True)
class EventCounts:
    updated: Tally | None = None
    blocked: Tally | None = None
    unblocked: Tally | None = None


@attrs.frozen(kw_only=True)
class Expectation:
    status: Statuses | None = None
    reason: PathReason | None = None
    max_length: Amount | None = None
    max_cost: Amount | None = None
    links_used: Names | None = None
    links_unused: Names | None = None
    edges_used: Names | None = None
    edges_unused: Names | None = None
    lanes_used: Names | None = None
    lanes_unused: Names | None = None
    stale: bool | None = None
    events: EventCounts = EventCounts()

    def __attrs_post_init__(self) -> None:
        has_limit = self.max_length is not None or self.max_cost is not None
        if has_limit and self.status == (PathStatus.NO_PATH,):
            raise JobFileError("with the status 'no_path' there is no length or cost to limit")
        if self.reason is not None and self.status == (PathStatus.SUCCESS,):
            raise JobFileError("with the status 'success' there is no reason", "reason")
        for kind, one in ("link", "a link"), ("edge", "an edge"), ("lane", "a lane"):
            (used_key, used), (unused_key, unused) = self.uses_of(kind).items()
            if used and self.status == (PathStatus.NO_PATH,):
                raise JobFileError(f"with the status 'no_path' no {kind} is used", used_key)
            if not set(used).isdisjoint(unused):
                raise JobFileError(f"{one} cannot be both used and unused", unused_key)

    def uses_of(self, kind: str) -> dict[str, tuple[str, ...]]:
        """The links, edges or lanes that must be used, and then those that must not, by key."""
        return {key: getattr(self, key) or () for key in (f"{kind}s_used", f"{kind}s_unused")}


@attrs.frozen(kw_only=True)
class Entry:
    """What a request and a batch of requests have in common."""

    name: Name | None = None
    graph: Name | None = None
    profile: Name | None = None
    at: Moment = attrs.field(default=Moment(0.0))
    priority: Priority = Priority.NORMAL
    group: Name | None = None
    by: Measure = Measure.DISTANCE
    partial: bool = False
    smooth: bool = False
    spacing: Positive | None = None
    snap: Amount | None = None
    exclude: list[Box] = attrs.Factory(list)
    max_cost: Amount | None = None
    max_expanded: Count | None = None
    timeout: Amount | None = None
    auto_repath: bool = False
    expect: Expectation = Expectation()

    @property
    def path_options(self) -> PathOptions:
        return PathOptions(
            priority=self.priority,
            group=self.group,
            by=self.by,
            partial=self.partial,
            smooth=self.smooth,
            spacing=self.spacing,
            snap=self.snap,
            exclude=self.exclude,
            max_cost=self.max_cost,
            max_expanded=self.max_expanded,
            timeout=self.timeout,
            auto_repath=self.auto_repath,
        )


@attrs.frozen(kw_only=True)
class RequestEntry(Entry):
    start: Place
    goal: Place


@attrs.frozen(kw_only=True)
class ScenarioSource:
    file: str
    every: Count = attrs.field(default=Count(1))
    check_lengths: bool = True


@attrs.frozen(kw_only=True)
class RandomSource:
    count: Count
    seed: Seed = attrs.field(default=Seed(0))


@attrs.frozen(kw_only=True)
class BatchEntry(Entry):
    scenarios: ScenarioSource | None = None
    random: RandomSource | None = None

    def __attrs_post_init__(self) -> None:
        require_one(scenarios=self.scenarios, random=self.random)
