"""Agents, alone and in crowds: how they move, where to, and what is expected of them."""

from typing import Any

import attrs

from ...._agents.states import AgentDrive
from ...._geometry.boxes import Box
from ...._scheduling.job import Priority
from ..mistakes import JobFileError, require_one
from ..values import (
    Amount,
    Angle,
    Count,
    Distance,
    FinalState,
    Moment,
    Name,
    Names,
    Point,
    Positive,
    Seed,
)

MAX_SEPARATION = 2.0
"""As a share of two radii. Agents that are further apart are not measured."""


@attrs.frozen(kw_only=True)
class AgentExpectation:
    state: FinalState | None = None
    arrives_within: Amount | None = None
    links_used: Names | None = None
    links_unused: Names | None = None
    min_separation: Amount | None = None

    def __attrs_post_init__(self) -> None:
        if self.arrives_within is not None and self.state not in (None, FinalState.ARRIVED):
            cause = f"with the state '{self.state}' there is no arrival to time"
            raise JobFileError(cause, "arrives_within")
        if not set(self.links_used or ()).isdisjoint(self.links_unused or ()):
            raise JobFileError("a link cannot be both used and unused", "links_unused")
        if (self.min_separation or 0) > MAX_SEPARATION:
            cause = f"must be at most {MAX_SEPARATION:g}; at 1, two agents just touch"
            raise JobFileError(cause, "min_separation")


@attrs.frozen(kw_only=True)
class TravelEntry:
    """What an agent and a crowd have in common. An option left out is the library's default."""

    name: Name | None = None
    graph: Name | None = None
    profile: Name | None = None
    at: Moment = attrs.field(default=Moment(0.0))
    time_limit: Moment = attrs.field(default=Moment(300.0))
    priority: Priority = Priority.NORMAL
    group: Name | None = None
    radius: Distance | None = None
    speed: Distance | None = None
    acceleration: Positive | None = None
    stop_distance: Distance | None = None
    avoidance: bool | None = None
    drive: AgentDrive = AgentDrive.TRANSFORM
    expect: AgentExpectation = AgentExpectation()

    @property
    def tuning(self) -> dict[str, Any]:
        keys = "radius", "speed", "acceleration", "stop_distance", "avoidance"
        return {key: value for key in keys if (value := getattr(self, key)) is not None}


@attrs.frozen(kw_only=True)
class AgentEntry(TravelEntry):
    start: Point
    goal: Point | None = None


@attrs.frozen(kw_only=True)
class Ring:
    center: Point
    radius: Distance
    yaw: Angle = attrs.field(default=Angle(0.0))


@attrs.frozen(kw_only=True)
class Area:
    box: Box | None = None
    ring: Ring | None = None
    spacing: Distance | None = None

    def __attrs_post_init__(self) -> None:
        require_one(box=self.box, ring=self.ring)
        if self.ring is not None and self.spacing is not None:
            raise JobFileError("applies only to a 'box'; a ring is filled evenly", "spacing")


@attrs.frozen(kw_only=True)
class CrowdEntry(TravelEntry):
    count: Count
    start: Area
    goal: Area | None = None
    seed: Seed = attrs.field(default=Seed(0))


@attrs.frozen(kw_only=True)
class AgentFields:
    position: Point
    goal: Point
    speed: Distance


@attrs.frozen(kw_only=True)
class CrowdFields:
    position: Area
    goal: Area
    speed: Distance
