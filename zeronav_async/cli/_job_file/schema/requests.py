"""Who walks, from where to where, and what is expected of it."""

import attrs

from ...._geometry.boxes import Box
from ...._scheduling.job import Priority
from ...._search.options import PathOptions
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
    stale: bool | None = None
    events: EventCounts = EventCounts()

    def __attrs_post_init__(self) -> None:
        has_limit = self.max_length is not None or self.max_cost is not None
        if has_limit and self.status == (PathStatus.NO_PATH,):
            raise JobFileError("with the status 'no_path' there is no length or cost to limit")
        if self.links_used and self.status == (PathStatus.NO_PATH,):
            raise JobFileError("with the status 'no_path' no link is used", "links_used")
        if self.reason is not None and self.status == (PathStatus.SUCCESS,):
            raise JobFileError("with the status 'success' there is no reason", "reason")
        if not set(self.links_used or ()).isdisjoint(self.links_unused or ()):
            raise JobFileError("a link cannot be both used and unused", "links_unused")


@attrs.frozen(kw_only=True)
class Entry:
    """What a request and a batch of requests have in common."""

    name: Name | None = None
    graph: Name | None = None
    profile: Name | None = None
    at: Moment = attrs.field(default=Moment(0.0))
    priority: Priority = Priority.NORMAL
    group: Name | None = None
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
