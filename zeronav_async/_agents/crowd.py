"""All that moves in one runtime, and its part in each frame."""

import math
from collections.abc import Hashable
from typing import Any

from .. import _checks
from .._errors import ArgumentError, logger
from .._paths.pathfinder import Pathfinder
from .._paths.tracker import PathTracker
from .._scheduling.work import STEP_WORK
from .._search.graph import Graph, agent_radius_of
from .._search.options import Options
from .._world.profile import walker_key
from .agent import NavAgent
from .agent_pool import AgentPool
from .avoidance import LocalAvoidance
from .controller import AgentController
from .followers import FollowerClock
from .movement import AgentMover
from .profile_surface import ProfileSurface, SharedSurface
from .states import AgentDrive
from .tuning import Tuning, checked_position

MAX_AGENTS = 1_000_000
DEFAULT_RADIUS = 0.4
EVENTS_IN_A_STEP = 4
CONDITIONS_IN_A_STEP = 48
MIN_DT, MAX_DT = 1e-9, 1e6


class Crowd:
    def __init__(self, pathfinder: Pathfinder) -> None:
        self.pathfinder = pathfinder
        self.pool = AgentPool()
        self.followers = FollowerClock(pathfinder.scheduler)
        self._mover, self._avoidance = AgentMover(self.pool), LocalAvoidance(self.pool)
        self.agents: dict[int, NavAgent] = {}  # The keys are indices in the pool.
        self._controllers: dict[int, AgentController] = {}
        self._surfaces: dict[Hashable, ProfileSurface] = {}
        self._shared_surfaces: dict[Hashable, SharedSurface] = {}
        self._unasked: list[ProfileSurface] = []  # They may have new conditions to ask.
        self._last_question = 0
        self._last_tuning = Tuning(0, 0, 0, 0, False)
        self._is_avoiding = False
        pathfinder.scheduler.frames.movers = self

    @property
    def needs_frames(self) -> bool:
        return bool(self.pool.active or self.pool.has_events or self.followers.due.entries)

    def add_agent(
        self, graph: Graph, position: object, options: Options, drive: object, **given: Any
    ) -> NavAgent:
        if given["radius"] is None:
            radii = (options.profile.radius, agent_radius_of(graph), DEFAULT_RADIUS)
            given["radius"] = next(radius for radius in radii if radius is not None)
        tuning, point = Tuning.checked(**given), checked_position(position, "position")
        drive = _checks.choice(drive, AgentDrive, "drive")
        if len(self._controllers) >= MAX_AGENTS:
            raise ArgumentError(f"a runtime holds at most {MAX_AGENTS:,} agents; remove some")
        key = _surface_key(graph, options)
        ground = self._surfaces.get(key)
        if ground is None:
            ground = ProfileSurface(key, self._shared_surface(graph, options), options)
        # Agents that are alike share these, which spares the garbage collector.
        if options.profile is ground.options.profile:
            options = ground.options
        tuning = self._last_tuning = self._last_tuning if tuning == self._last_tuning else tuning
        controller = AgentController(self.pathfinder.scheduler, self.pool, ground, drive)
        controller.spawn(PathTracker(self.pathfinder, graph, options), point)
        self._controllers[controller.index], self._surfaces[key] = controller, ground
        self._shared_surfaces[ground.shared.key] = ground.shared
        ground.users += 1
        ground.shared.users += 1
        controller.tune(tuning)
        agent = self.agents[controller.index] = NavAgent(controller, self)
        return agent

    def move(self, dt: float, is_measured: bool) -> None:
        self.followers.advance(dt, is_measured)
        self._is_avoiding = False
        if not self._controllers:
            return
        try:
            if dt >= MIN_DT:
                for shared in self._shared_surfaces.values():
                    shared.refresh()
                self._ask_urgent_conditions(min(dt, MAX_DT))
                self._mover.move(min(dt, MAX_DT))
                self._avoidance.begin()
                self._is_avoiding = True
            for index in self.pool.sector_leavers():
                self._controllers[index].hold_sector()
        except MemoryError:
            logger.exception("some agents could not move in this frame")

    def follow_up(self) -> bool:
        for _ in range(EVENTS_IN_A_STEP):
            if (event := self.pool.take_event()) is None:
                break
            controller = self._controllers[event[0]]
            controller.guarded(controller.handle_event, event[1])
        try:
            self._is_avoiding = self._is_avoiding and self._avoidance.step(STEP_WORK // 2) < 0
            asked = 0
            while self._unasked and asked < CONDITIONS_IN_A_STEP:
                asked += 1 + self._unasked[-1].ask_new_conditions()
                self._unasked.pop()
        except MemoryError:
            logger.exception("an agent could not avoid others in this frame")
        has_finishers = self.followers.announce_some()
        return self._is_avoiding or self.pool.has_events or has_finishers or bool(self._unasked)

    def remove(self, controller: AgentController) -> None:
        del self._controllers[controller.index], self.agents[controller.index]
        self.pool.remove(controller.index)
        for surfaces, surface in (
            (self._surfaces, controller.ground),
            (self._shared_surfaces, controller.ground.shared),
        ):
            surface.users -= 1
            if not surface.users:
                del surfaces[surface.key]

    def _shared_surface(self, graph: Graph, options: Options) -> SharedSurface:
        navigator, profile = self.pathfinder.binding(graph).navigator, options.profile
        # A walker cares whether a label is forbidden or costs anything special, and not how much.
        costs = frozenset(
            (name, cost == 1, cost == math.inf) for name, cost in profile.costs.items()
        )
        key = (id(graph), navigator.fit(profile), costs)
        return self._shared_surfaces.get(key) or SharedSurface(key, navigator, options)

    def _ask_urgent_conditions(self, dt: float) -> None:
        """A new condition is asked now of the agents at its blocker, and later of the others."""
        world = self.pathfinder.world
        if not self._unasked and self._last_question != world.zone_registry.last_question:
            self._unasked = list(self._surfaces.values())
            self._last_question = world.zone_registry.last_question
        for index, serial in self.pool.blockers_in_reach(dt) if self._unasked else ():
            if index in self._controllers and serial in world.handles:
                self._controllers[index].ground.ask_early(world.handles[serial])


def _surface_key(graph: Graph, options: Options) -> Hashable:
    """Agents whose profiles are equal share a surface, even if each has its own object."""
    profile = options.profile
    try:
        traits: Hashable = frozenset(profile.traits.items())
    except TypeError:
        traits = id(profile)
    return id(graph), walker_key(profile), traits
