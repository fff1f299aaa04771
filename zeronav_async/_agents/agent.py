"""The public face of an agent."""

import functools
from collections.abc import Hashable
from typing import Any, Generic, Protocol, Self, TypeVar, overload

import attrs

from .. import _checks
from .._errors import StateError
from .._geometry.points import Point, Vec3
from .._paths.path import Path
from .._scheduling.arguments import group_key
from .._scheduling.guarded import Guarded
from .._scheduling.job import Job, Priority
from .._scheduling.signals import Signal
from .._scheduling.thread_guard import ThreadGuard
from .._search.goals import AnyOf
from .._world.links import Link, LinkKind
from .controller import AgentController, LinkUnderWay
from .states import AgentDrive, AgentState
from .tuning import Tuning, checked_position, checked_target

Value = TypeVar("Value")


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

    __slots__ = ("__weakref__", "_controller", "_registry")

    radius = Tunable[float]()
    speed = Tunable[float]()
    acceleration = Tunable[float]()
    stop_distance = Tunable[float]()
    avoidance = Tunable[bool]()

    def __init__(self, controller: AgentController, registry: AgentRegistry) -> None:
        self._controller, self._registry = controller, registry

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
        self, target: Point | AnyOf, *, priority: Priority | str = "normal", group: Hashable = None
    ) -> Job[AgentState]:
        """A job that ends as arrived or failed, or as idle if it is stopped or sent elsewhere.

        `priority` and `group` are for its searches. Cancelling the job stops the agent.
        """
        point = checked_target(target, "target")
        rank = _checks.choice(priority, Priority, "priority")
        return self._controller.alive().move_to(point, rank, group_key(group))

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
