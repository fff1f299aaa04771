"""What an agent can be doing, and what it tells of it."""

from enum import StrEnum
from typing import TYPE_CHECKING

import attrs

from .._geometry.points import Vec3
from .._world.links import Link, LinkKind

if TYPE_CHECKING:
    from .agent import NavAgent


class AgentState(StrEnum):
    IDLE = "idle"
    WAITING = "waiting"
    MOVING = "moving"
    TRAVERSING_LINK = "traversing_link"
    ARRIVED = "arrived"
    FAILED = "failed"


class AgentDrive(StrEnum):
    """Who moves the body: the runtime, or the host's physics."""

    TRANSFORM = "transform"
    VELOCITY = "velocity"


NEXT_STATES = {
    AgentState(state): {AgentState(following) for following in followers.split()}
    for state, followers in {
        "idle": "waiting",
        "waiting": "moving failed idle",
        "moving": "waiting traversing_link arrived failed idle",
        "traversing_link": "moving waiting idle",
        "arrived": "waiting idle",
        "failed": "waiting idle",
    }.items()
}


@attrs.frozen
class LinkTraversal:
    """An agent stands at `start`, and waits to be taken to `end`."""

    agent: "NavAgent"
    start: Vec3
    end: Vec3
    kind: LinkKind
    link: Link
