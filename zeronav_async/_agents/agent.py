"""The public face of an agent."""

import functools
from collections.abc import Hashable
from typing import Any, Generic, Protocol, Self, TypeVar, overload

import attrs

from .. import _checks
from .._errors import ArgumentError, StateError
from .._geometry.points import Point, Vec3
from .._paths.path import Path
from .._scheduling.arguments import group_key
from .._scheduling.guarded import Guarded
from .._scheduling.job import Job, Priority
from .._scheduling.signals import Signal
from .._scheduling.thread_guard import ThreadGuard
from .._search.goals import AnyOf
from .._search.graph import Graph, position_of
from .._search.options import DEFAULT_PROFILE, MAX_WITHIN
from .._search.query import Goals
from .._world.links import Link, LinkKind
from .._world.profile import AgentProfile
from .chases import position_to_chase
from .controller import AgentController, LinkUnderWay, Order
from .states import AgentDrive, AgentMovement, AgentState
from .tuning import Tuning, checked_position, checked_target

Value = TypeVar("Value")

TOUCHING = 1.05
"""A chaser stops at so many times the sum of its radius and that of the agent that it chases."""
_checked_within = _checks.within(0, MAX_WITHIN)


@attrs.frozen
class LinkTraversal:
    """An agent stands at `start`, and waits to be taken to `end`."""

    agent: "NavAgent"
    start: Vec3
    end: Vec3
    kind: LinkKind
    link: Link


class AgentRegistry(Protocol):
    def remove(self, controller: AgentController) -> None: ...
    def reshape(
        self, controller: AgentController, profile: AgentProfile, radius: float | None
    ) -> None: ...


class Tunable(Generic[Value]):
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, agent: None, owner: type) -> Self: ...
    @overload
    def __get__(self, agent: "NavAgent", owner: type) -> Value: ...
    def __get__(self, agent: "NavAgent | None", owner: type) -> Any:
        return self if agent is None else getattr(agent._controller.tuning, self._name)

    def __set__(self, agent: "NavAgent", value: Value) -> None:
        controller = agent._controller
        with agent._guard:
            controller.tune(Tuning.checked(**controller.tuning._asdict() | {self._name: value}))


class NavAgent(Guarded):
    """Made by `Runtime.create_agent`. Its radius, speed and the like can be set at any time."""

    _instead = "store its position and its goal, and make a new agent"

    __slots__ = ("__weakref__", "_controller", "_registry", "data")

    speed = Tunable[float]()
    acceleration = Tunable[float]()
    stop_distance = Tunable[float]()
    avoidance = Tunable[bool]()
    avoidance_layers = Tunable[int]()
    avoidance_mask = Tunable[int]()
    avoidance_priority = Tunable[int]()

    def __init__(self, controller: AgentController, registry: AgentRegistry) -> None:
        self._controller, self._registry = controller, registry
        self.data: Any = None
        """It is yours, for whatever the agent stands for."""

    @property
    def radius(self) -> float:
        """Setting it states it, so that paths are planned for it."""
        return self._controller.tuning.radius

    @radius.setter
    def radius(self, radius: float) -> None:
        controller = self._controller
        self._registry.reshape(controller, controller.profile, _checks.number(radius, "radius"))

    @property
    def profile(self) -> AgentProfile:
        """After it is set, a journey goes on by a new search."""
        return self._controller.profile

    @profile.setter
    def profile(self, profile: AgentProfile | None) -> None:
        controller = self._controller
        given = DEFAULT_PROFILE if profile is None else profile
        radius = self.radius if controller.has_stated_radius else None
        self._registry.reshape(controller, _checks.instance(given, AgentProfile, "profile"), radius)

    @property
    def graph(self) -> Graph:
        return self._controller.tracker.graph

    @property
    def movement(self) -> AgentMovement:
        return self._controller.movement

    @property
    def target(self) -> Any:
        """The point, the `AnyOf` or the quarry of its order, or None while it has no order."""
        journey = self._controller.journey
        if journey is None:
            return None
        if journey.quarry is not None:
            return journey.quarry.target
        if isinstance(journey.target, Goals):
            return self._controller.given_target
        return position_of(self.graph, journey.target)

    @property
    def state(self) -> AgentState:
        return self._controller.state

    @property
    def state_changed(self) -> Signal[AgentState]:
        """Carries each new state."""
        return self._controller.signal("state_changed")

    @property
    def link_reached(self) -> Signal[LinkTraversal]:
        """While anyone listens, the agent waits at each link for `finish_link_traversal()`."""
        self._controller.link_event = functools.partial(LinkTraversal, self)
        return self._controller.signal("link_reached")

    @property
    def drive(self) -> AgentDrive:
        return self._controller.drive

    @property
    def path(self) -> Path:
        """What it walks, for reading and for its signals."""
        return self._controller.path

    @property
    def position(self) -> Vec3:
        """Set by your physics or a link's animation. At other times, setting it teleports."""
        return self._controller.position

    @position.setter
    def position(self, point: Point) -> None:
        self._controller.set_position(point)

    @property
    def velocity(self) -> Vec3:
        """It is measured over the last frame."""
        return self._controller.velocity(is_desired=False)

    @property
    def desired_velocity(self) -> Vec3:
        """With `drive="velocity"`, what your physics should give it for the next frame."""
        return self._controller.velocity(is_desired=True)

    def move_to(
        self,
        target: Point | AnyOf,
        *,
        within: float = 0,
        partial: bool = False,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> Job[AgentState]:
        """A job that ends as arrived or failed, or as idle if it is stopped or sent elsewhere.

        `within` and `partial` are as for paths, and `priority` and `group` are for its searches.
        Cancelling the job stops the agent.
        """
        goal = checked_target(target, "target")
        job = self._controller.alive().move_to(
            goal, checked_order(within, partial, priority, group)
        )
        self._controller.given_target = target if isinstance(goal, Goals) else None
        return job

    async def move_to_async(
        self,
        target: Point | AnyOf,
        *,
        within: float = 0,
        partial: bool = False,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> AgentState:
        """Walk there and return how that ended. Cancelling the wait stops the agent."""
        job = self.move_to(target, within=within, partial=partial, priority=priority, group=group)
        try:
            return await job
        finally:
            job.cancel()

    def follow(
        self,
        target: Any,
        *,
        within: float = 0,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> Job[AgentState]:
        """Chase anything with a `position`, as near as it can, until the next order.

        The job then ends as idle. The agent is `arrived` whenever it has caught up and stands.
        """
        controller, order = self._controller.alive(), checked_order(within, True, priority, group)
        if target is self:
            raise ArgumentError("target must not be the agent itself")
        spot, index = position_to_chase(target), -1
        if isinstance(target, NavAgent) and target._registry is self._registry:
            index = -1 if target._controller.is_removed else target._controller.index
            touching = TOUCHING * (self.radius + target.radius) * self.avoidance
            order = order._replace(within=max(order.within, touching))
        return controller.follow(target, spot, index, order)

    def push(self, offset: Point) -> None:
        """Knock it back at once, sliding along walls. A journey goes on. A link is not left."""
        x, y, z = checked_position(offset, "offset")
        self._controller.alive().push((x, y or 0.0, z))

    def stop(self) -> None:
        """Stop at once. On a link it is put at the nearer end."""
        if not self._controller.is_removed:
            self._controller.stop()

    def teleport(self, point: Point) -> None:
        """A journey goes on from there."""
        self._controller.alive().teleport(checked_position(point, "point"))

    def finish_link_traversal(self) -> None:
        """Put it on the link's far end, and go on."""
        if self._controller.alive().state is not AgentState.TRAVERSING_LINK:
            raise StateError(f"the agent is on no link: its state is {self.state}")
        self._controller.finish_link()

    def remove(self) -> None:
        """Stop it, end its signals, and take it out of the crowd."""
        if not self._controller.is_removed:
            self._controller.close()
            self._registry.remove(self._controller)

    def __repr__(self) -> str:
        x, y, z = self.position
        return f"<NavAgent {self.state} at ({x:.6g}, {y:.6g}, {z:.6g})>"

    @property
    def _guard(self) -> ThreadGuard:
        return self._controller.scheduler.guard


def traversal_of(agent: NavAgent) -> LinkUnderWay | None:
    """Return the crossing under way. Unlike listening to `link_reached`, this holds nothing up."""
    return agent._controller.traversal


def controller_of(agent: NavAgent) -> AgentController:
    return agent._controller


def checked_order(within: object, partial: object, priority: object, group: Hashable) -> Order:
    return Order(
        _checked_within(within, "within"),
        _checks.flag(partial, "partial"),
        _checks.choice(priority, Priority, "priority"),
        group_key(group),
    )
