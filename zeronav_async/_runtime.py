"""The one object that users hold. It checks their arguments and hands the work to its parts."""

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar, TypeVarTuple, Unpack, overload

from . import _checks
from ._diagnostics import Diagnostics
from ._errors import ArgumentError
from ._geometry.boxes import Box
from ._geometry.points import Point, Points, Vec3, spot
from ._geometry.prisms import AnyShape
from ._paths.batch import Batch
from ._paths.cost_tables import submit_costs
from ._paths.flow import FlowField
from ._paths.path import Path
from ._paths.pathfinder import Pathfinder
from ._paths.point_queries import PointQueries
from ._paths.ranges import Range, submit_range
from ._paths.surfaces import Surfaces
from ._paths.tracker import PathTracker
from ._scheduling import blocking
from ._scheduling.arguments import (
    checked_dt,
    checked_timeout,
    group_key,
    name_of_fresh,
    plain_function,
)
from ._scheduling.guarded import Guarded
from ._scheduling.job import Job, Priority, Steps
from ._scheduling.scheduler import Scheduler
from ._scheduling.settings import Settings
from ._scheduling.statistics import FrameReport, Statistics
from ._search import surface_queries
from ._search.graph import Graph, check_options, checked_graph
from ._search.options import (
    CostOptions,
    Options,
    PathOptions,
    RangeOptions,
    SearchOptions,
    checked_options,
)
from ._search.query import Costs
from ._search.results import PathResult
from ._search.surface_queries import Hit
from ._world.handle import Condition
from ._world.links import Link, LinkKind
from ._world.profile import AgentProfile
from ._world.volumes import Blocker, BlockerMode, Modifier, ModifierConflict
from ._world.world import WorldOwner

if TYPE_CHECKING:
    import random
    from concurrent.futures import Executor

    import numpy as np
    from numpy.typing import ArrayLike

    from ._agents.agent import NavAgent
    from ._agents.crowd import Crowd
    from ._agents.followers import Follower
    from ._agents.states import AgentDrive, AgentMovement, AgentState
    from ._files import File
    from ._navmesh.config import NavMeshConfig
    from ._navmesh.graph import NavMesh
    from ._navmesh.input_geometry import Geometry, Obstacle
    from ._navmesh.prebuild import PrebuildVolume
    from ._navmesh.registry import NavMeshRegistry
    from ._navmesh.retrying import RetryPolicy
    from ._search.goals import AnyOf
    from .roads import Surface

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

LEAST_UNITS, MOST_UNITS = 0.01, 1000


class Metres(float):
    """A default that is in metres, which `units_per_metre` scales. A stated value never is one."""


SPEED, ACCELERATION, STOP_DISTANCE, HALF_A_METRE = map(Metres, (5, 8, 0.2, 0.5))


class Runtime(WorldOwner, Guarded, unguarded=["call_soon_threadsafe"]):
    """Runs navigation as jobs, a frame's budget at a time. It belongs to one thread at a time.

    A tick ends within `budget_ms` plus one step. With `budget_steps` a frame is a number of steps
    instead, and runs repeat exactly. `max_jobs` and `max_jobs_per_group` bound the queue. Tasks
    that await results do the ticking themselves once the host has been silent for `stall_timeout`
    seconds; with None they never do. `avoid_cost` is what a metre costs in a blocker set to avoid.
    `executor` takes work off the ticking thread. It stays yours to shut down. `units_per_metre`
    scales every default that is a length, a speed or an acceleration, for a world in pixels.
    """

    _instead = "store your graphs, and the values of your zones, links and agents"

    def __init__(
        self,
        budget_ms: float = 2.0,
        *,
        budget_steps: int | None = None,
        executor: "Executor | None" = None,
        max_jobs: int = 100_000,
        max_jobs_per_group: int | None = None,
        stall_timeout: float | None = 1.0,
        avoid_cost: float = 10.0,
        units_per_metre: float = 1,
    ) -> None:
        self._units = _checks.within(LEAST_UNITS, MOST_UNITS)(units_per_metre, "units_per_metre")
        settings = Settings(
            budget_ms, budget_steps, executor, max_jobs, max_jobs_per_group, stall_timeout
        )
        avoid_cost = _checks.cost(_checks.non_negative(avoid_cost, "avoid_cost"), "avoid_cost")
        self._scheduler = Scheduler(settings)
        self._guard = self._scheduler.guard
        self._pathfinder = Pathfinder(self._scheduler, avoid_cost)
        self._world = self._pathfinder.world
        self._surfaces = Surfaces(self._pathfinder)
        self._diagnostics = Diagnostics(self._scheduler, self._pathfinder.search_ended.signal)

    # Frames

    @property
    def budget_ms(self) -> float:
        return self._scheduler.settings.budget_ms

    @property
    def units_per_metre(self) -> float:
        return self._units

    @property
    def time(self) -> float:
        """Seconds, as the sum of every tick's `dt`. Timeouts and timers run on it."""
        return self._scheduler.clock.time

    @property
    def idle(self) -> bool:
        """Whether no job is queued or running, and no handler is waiting to be called."""
        return self._scheduler.idle

    @property
    def diagnostics(self) -> Diagnostics:
        return self._diagnostics

    def tick(self, dt: float | None = None, *, budget_ms: float | None = None) -> FrameReport:
        """Run one frame. `dt` defaults to the real time since the last tick."""
        scheduler = self._scheduler
        if budget_ms is not None:
            budget_ms = _checks.non_negative(budget_ms, "budget_ms", infinite=True)
            if scheduler.settings.budget_steps is not None:
                raise ArgumentError("budget_ms cannot be given to a runtime with budget_steps")
        if dt is not None and not (type(dt) is float and 0 <= dt < math.inf):
            dt = _checks.non_negative(dt, "dt")
        report = scheduler.frames.tick(dt, budget_ms)
        scheduler.bridge.host.ticked()
        return report

    def run_until(self, job: Job[T], *, dt: float | None = None, timeout: float | None = None) -> T:
        """Tick without pause until the job has ended, and return its result.

        After `timeout` real seconds this raises `JobTimeoutError` and leaves the job queued.
        """
        job = self._scheduler.own_job(job, "job")
        return blocking.run_until(
            self._scheduler, job, checked_dt(dt, "dt"), checked_timeout(timeout)
        )

    def run_until_idle(self, *, dt: float | None = None, timeout: float | None = None) -> None:
        """Tick without pause until `idle`. With `budget_steps`, `dt` defaults to the last one."""
        dt, timeout = checked_dt(dt, "dt"), checked_timeout(timeout)
        if not (self._scheduler.closed or self._scheduler.is_ticking):
            self._world.owners.follow_all()  # One frame may be too short for all of them.
        blocking.run_until_idle(self._scheduler, dt, timeout)

    def running(
        self, hz: float = 60, *, fixed_dt: float | None = None
    ) -> AbstractAsyncContextManager[None]:
        """Tick `hz` times a second during an `async with` block, while there is work."""
        if fixed_dt is None and self._scheduler.settings.budget_steps is not None:
            raise ArgumentError("fixed_dt is required with budget_steps")
        period = 1 / max(_checks.positive(hz, "hz"), 1e-9)
        return self._scheduler.bridge.running(max(period, 1e-9), checked_dt(fixed_dt, "fixed_dt"))

    def statistics(self) -> Statistics:
        queue = self._scheduler.queue
        return self._scheduler.recorder.summary(queue.size, queue.most_held)

    # Jobs

    def submit(
        self,
        generator: Steps[T],
        *,
        name: str | None = None,
        priority: Priority | str = "normal",
        group: Hashable = None,
        timeout: float | None = None,
    ) -> Job[T]:
        """Run your own generator as a job. `timeout` is in seconds of `time`, from now.

        A bare `yield` lets the frame end, `yield job` waits for that job and receives its result,
        `yield 0.4` reports progress, and `return` gives the result.
        """
        own_name = name_of_fresh(generator)
        return self._scheduler.submit_generator(
            generator,
            own_name if name is None else _checks.text(name, "name"),
            _checks.choice(priority, Priority, "priority"),
            None if group is None else group_key(group),
            math.inf if timeout is None else checked_timeout(timeout),
        )

    def sleep(self, seconds: float) -> Job[None]:
        """A job that ends after `seconds` of `time`. Waiting for it costs no budget."""
        return self._scheduler.sleep(_checks.non_negative(seconds, "seconds"))

    def cancel_group(self, group: Hashable) -> int:
        """Cancel every job of a group, and return how many there were."""
        return self._scheduler.cancel_group(group_key(group))

    def call_soon_threadsafe(
        self, function: Callable[[*Arguments], object], *args: *Arguments
    ) -> None:
        """Have `function(*args)` called inside a tick. The one method that any thread may use."""
        plain_function(function, "function")
        self._scheduler.call_soon_threadsafe(functools.partial(function, *args))

    def close(self) -> None:
        """Cancel what is left, call the handlers that are still due, and wake every waiter."""
        self._scheduler.close()
        self._pathfinder.close()
        self._surfaces.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Paths

    def create_path(
        self, graph: Graph, profile: AgentProfile | None = None, **options: Unpack[PathOptions]
    ) -> Path:
        """A path for one walker, which is told when the world changes under it.

        Options:
            priority, group: of its searches, as for `submit`.
            partial: where the goal cannot be reached, end at the nearest point that can.
            smooth: any-angle lines that touch no wall and never raise the cost.
            spacing: the most metres between waypoints.
            snap: how far a start or goal may be moved to a point that is allowed.
            within: how near to the goal the path must end. The goal may then be a wall.
            exclude: shapes that are forbidden to this path alone.
            max_cost, max_expanded, timeout: when to give up.
            by: on roads, "distance" or "time".
            auto_repath: search again when blocked, and when a search that fell short goes stale.
        """
        checked = self._options(graph, profile, options, is_live=True)
        return Path(PathTracker(self._pathfinder, graph, checked))

    def find_path(
        self,
        graph: Graph,
        start: Any,
        goal: Any,
        profile: AgentProfile | None = None,
        **options: Unpack[SearchOptions],
    ) -> PathResult:
        """Search at once, outside any budget, with the options of `create_path`."""
        return self._pathfinder.find_path(
            graph, start, goal, self._options(graph, profile, options)
        )

    def compute_paths(
        self,
        graph: Graph,
        starts: Any,
        goals: Any,
        profile: AgentProfile | None = None,
        **options: Unpack[SearchOptions],
    ) -> Job[list[PathResult]]:
        """One job that searches from each start to its goal. `timeout` is for all of them."""
        checked = self._options(graph, profile, options)
        return Batch(self._pathfinder, graph, starts, goals, checked).submit()

    def compute_costs(
        self,
        graph: Graph,
        starts: Any,
        goals: Any,
        profile: AgentProfile | None = None,
        **options: Unpack[CostOptions],
    ) -> Job[Costs]:
        """One job for the cheapest cost from every start to every goal, as an `(N, M)` array.

        A cost is infinite where `find_path` would give no path. Past `timeout` the job fails.
        """
        _checks.known_options(options, CostOptions.__annotations__)
        checked = self._options(graph, profile, options)
        return submit_costs(self._pathfinder, graph, starts, goals, checked)

    def compute_range(
        self,
        graph: Graph,
        start: Any,
        max_cost: float,
        profile: AgentProfile | None = None,
        **options: Unpack[RangeOptions],
    ) -> Job[Range]:
        """One search for all that lies within `max_cost` of a start, which the unit may block."""
        if options:
            _checks.known_options(options, RangeOptions.__annotations__)
        limit = _checks.non_negative(max_cost, "max_cost", infinite=True)
        checked = self._options(graph, profile, {"max_cost": limit, **options})
        return submit_range(self._pathfinder, graph, start, checked)

    def is_reachable(
        self, graph: Graph, a: Any, b: Any, profile: AgentProfile | None = None
    ) -> bool:
        """Whether `find_path` would succeed from `a` to `b`. It blocks, but seldom for long."""
        return self._pathfinder.is_reachable(graph, a, b, self._options(graph, profile, {}))

    def flow_field(
        self,
        grid: Graph,
        goals: Any,
        profile: AgentProfile | None = None,
        *,
        max_cost: float = math.inf,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> Job[FlowField]:
        """One search that tells every cell or node its path to the cheapest of `goals`.

        `grid` may be a `WaypointGraph` too, and `goals` one or many. It stops at `max_cost`.
        """
        limit = _checks.non_negative(max_cost, "max_cost", infinite=True)
        given = {"max_cost": limit, "priority": priority, "group": group}
        options = self._options(checked_graph(grid, self._world, "grid"), profile, given)
        return FlowField(self._pathfinder, grid, goals, options).refresh()

    # Points

    def find_nearest_point(
        self,
        graph: Graph,
        point: Point,
        *,
        max_distance: float = math.inf,
        profile: AgentProfile | None = None,
        reachable_from: Any = None,
    ) -> Vec3 | None:
        """The nearest point at which one may stand. `reachable_from` makes it a blocking search."""
        return self._points(graph, profile).nearest(point, max_distance, reachable_from)

    def line_of_sight(
        self, graph: Graph, a: Any, b: Any, profile: AgentProfile | None = None
    ) -> bool:
        """Whether the straight line from `a` to `b` can be walked."""
        surface = self._surfaces.find(graph, profile)
        if surface is None:
            return self._points(graph, profile).line_of_sight(a, b)
        return surface_queries.line_of_sight(surface, spot(a, "a"), spot(b, "b"))

    @overload
    def raycast(
        self,
        graph: Graph,
        a: Sequence[float],
        b: Sequence[float],
        profile: AgentProfile | None = None,
    ) -> Hit | None: ...
    @overload
    def raycast(
        self, graph: Graph, a: "ArrayLike", b: "ArrayLike", profile: AgentProfile | None = None
    ) -> Any: ...
    def raycast(self, graph: Graph, a: Any, b: Any, profile: AgentProfile | None = None) -> Any:
        """The first wall on the straight way from `a` to `b`, or None. Many points give a list."""
        return self._surfaces.between(
            surface_queries.raycast, surface_queries.raycast_all, graph, a, b, profile
        )

    @overload
    def slide(
        self,
        graph: Graph,
        a: Sequence[float],
        b: Sequence[float],
        profile: AgentProfile | None = None,
    ) -> Vec3: ...
    @overload
    def slide(
        self, graph: Graph, a: "ArrayLike", b: "ArrayLike", profile: AgentProfile | None = None
    ) -> Any: ...
    def slide(self, graph: Graph, a: Any, b: Any, profile: AgentProfile | None = None) -> Any:
        """Where a move from `a` to `b` ends if it slides along walls. Many points give an array."""
        return self._surfaces.between(
            surface_queries.slide, surface_queries.slide_all, graph, a, b, profile
        )

    @overload
    def nearest_wall(
        self,
        graph: Graph,
        point: Sequence[float],
        max_distance: float,
        profile: AgentProfile | None = None,
    ) -> Hit | None: ...
    @overload
    def nearest_wall(
        self,
        graph: Graph,
        point: "ArrayLike",
        max_distance: float,
        profile: AgentProfile | None = None,
    ) -> Any: ...
    def nearest_wall(
        self, graph: Graph, point: Any, max_distance: float, profile: AgentProfile | None = None
    ) -> Any:
        """The nearest wall within `max_distance`, or None. Many points give a list."""
        return self._surfaces.nearest_wall(graph, point, max_distance, profile)

    @overload
    def random_point(
        self,
        graph: Graph,
        *,
        rng: "np.random.Generator | random.Random | int | None" = None,
        reachable_from: Any = None,
        profile: AgentProfile | None = None,
        near: Sequence[float] | None = None,
        radius: float | None = None,
    ) -> Vec3 | None: ...
    @overload
    def random_point(
        self,
        graph: Graph,
        *,
        rng: "np.random.Generator | random.Random | int | None" = None,
        reachable_from: Any = None,
        profile: AgentProfile | None = None,
        near: "ArrayLike",
        radius: float | None = None,
    ) -> Any: ...
    def random_point(
        self,
        graph: Graph,
        *,
        rng: "np.random.Generator | random.Random | int | None" = None,
        reachable_from: Any = None,
        profile: AgentProfile | None = None,
        near: Any = None,
        radius: float | None = None,
    ) -> Any:
        """Any point at which one may stand, each as likely as the next, or None.

        With `near`, it is one that can be walked to from there without going further off than
        `radius`. Many points for `near` give a list.
        """
        queries = self._points(graph, profile)
        if near is None and radius is None:
            return queries.any_point(rng, reachable_from)
        return queries.point_near(near, radius, rng, reachable_from)

    # Costs, blockers and links

    @property
    def material_costs(self) -> Mapping[str, float]:
        """A read-only view of the registry."""
        return MappingProxyType(self._world.labels.costs)

    @property
    def modifier_conflict(self) -> ModifierConflict:
        return self._world.conflict

    @modifier_conflict.setter
    def modifier_conflict(self, conflict: ModifierConflict | str) -> None:
        self._world.set_conflict(_checks.choice(conflict, ModifierConflict, "modifier_conflict"))

    def register_material_cost(self, label: str, cost: float) -> None:
        """Set the multiplier of a label on materials, modifiers and links. `math.inf` forbids."""
        self._world.set_label_cost(_checks.text(label, "label"), _checks.cost(cost, "cost"))

    def material_cost(self, label: str) -> float:
        """1 for a label that is not registered."""
        return self._world.labels.costs.get(_checks.text(label, "label"), 1.0)

    def add_modifier(
        self, box: AnyShape, label: str, *, graphs: Iterable[Graph] | None = None, owner: Any = None
    ) -> Modifier:
        """A zone whose label multiplies the cost of the ground in it.

        Like blockers and links, it applies to all graphs or to those in `graphs`. With an `owner`,
        any object with `position` and perhaps `yaw`, it is local to that and follows it.
        """
        return Modifier(self._world, graphs, owner, box=box, label=label)

    def add_blocker(
        self,
        box: AnyShape,
        *,
        mode: BlockerMode | str = "block",
        blocked: bool = True,
        condition: Condition | None = None,
        graphs: Iterable[Graph] | None = None,
        owner: Any = None,
    ) -> Blocker:
        """A zone that forbids, or costs `avoid_cost`, for the profiles that `condition` accepts."""
        return Blocker(
            self._world, graphs, owner, box=box, mode=mode, blocked=blocked, condition=condition
        )

    def add_link(
        self,
        start: Point,
        end: Point,
        *,
        label: str | None = None,
        cost: float | None = None,
        bidirectional: bool = True,
        kind: LinkKind | str = "custom",
        condition: Condition | None = None,
        radius: float = HALF_A_METRE,
        graphs: Iterable[Graph] | None = None,
        owner: Any = None,
    ) -> Link:
        """An off-mesh link from `start` to `end`, for the profiles that `condition` accepts.

        It costs `cost`, or else its length, times its label's multiplier. It is unused on a graph
        that an end is further than `radius` from.
        """
        return Link(
            self._world,
            graphs,
            owner,
            start=start,
            end=end,
            label=label,
            cost=cost,
            bidirectional=bidirectional,
            kind=kind,
            condition=condition,
            radius=self._scaled(radius),
        )

    # Navmeshes

    @property
    def navmeshes(self) -> "tuple[NavMesh, ...]":
        """The navmeshes that have not been removed, oldest first."""
        return tuple(self._meshes.meshes.values()) if "_meshes" in vars(self) else ()

    def add_geometry(
        self,
        vertices: "ArrayLike | Surface | Iterable[Surface] | Mapping[Any, Surface]",
        triangles: "ArrayLike | None" = None,
        *,
        material: str | None = None,
        layer: str = "default",
        hollow: bool = False,
        graphs: Iterable[Graph] | None = None,
        owner: Any = None,
    ) -> "Geometry":
        """Triangles to bake navmeshes from. One that is anticlockwise from above faces up.

        A road's `Surface`, or many such as `net.surfaces()`, can be given in place of both arrays.
        There is no floor inside a closed solid whose faces point outwards, unless it is `hollow`.
        """
        return self._meshes.add_geometry(
            graphs, owner, vertices, triangles, material=material, layer=layer, hollow=hollow
        )

    def add_navmesh(
        self,
        config: "NavMeshConfig | None" = None,
        *,
        source: Callable[[Box], Any] | None = None,
        max_sectors: int | None = None,
        max_source_calls: int = 16,
    ) -> "NavMesh":
        """A graph whose sectors are baked when they are asked for.

        `source(box)` streams more triangles: it returns `(vertices, triangles)`, a list of
        `(vertices, triangles, material)`, or None, or raises `NotReady`. Under `running()` it may
        be async, with up to `max_source_calls` calls in flight. Past `max_sectors`, the least
        recently used sectors that nothing pins are dropped.
        """
        return self._meshes.add_baked(config, source, max_sectors, max_source_calls)

    def add_navmesh_from_polygons(
        self, vertices: "ArrayLike", polygons: Iterable[Iterable[int]]
    ) -> "NavMesh":
        """A navmesh made elsewhere, of convex polygons. Those that meet are joined. It blocks."""
        return self._meshes.add_imported(vertices, polygons)

    def add_navmesh_from_outline(
        self,
        outline: "ArrayLike | AnyShape | Iterable[ArrayLike | AnyShape]",
        holes: "Iterable[ArrayLike | AnyShape]" = (),
        *,
        agent_radius: float = 0,
    ) -> "NavMesh":
        """The exact navmesh of a flat world: inside `outline`, and outside `holes`. It blocks.

        Polygons are `(x, z)` points, either way round, and may be concave, touch and overlap.
        `outline` may be several, which are united. The mesh keeps `agent_radius` from all walls.
        """
        return self._meshes.add_outlined(outline, holes, agent_radius)

    def load_navmesh(self, file: "File") -> "NavMesh":
        """A navmesh that `NavMesh.save` wrote. Any other file raises `FormatError`. It blocks.

        Runtimes that load the same content share its memory, and each has its own obstacles.
        """
        return self._meshes.add_loaded(file)

    def add_obstacle(
        self,
        box: AnyShape,
        *,
        move_threshold: float = HALF_A_METRE,
        cooldown: float = 0.5,
        graphs: Iterable[Graph] | None = None,
        owner: Any = None,
    ) -> "Obstacle":
        """A solid shape that carves navmeshes, with their agent's radius round it."""
        return self._meshes.add_obstacle(
            graphs, owner, box=box, move_threshold=self._scaled(move_threshold), cooldown=cooldown
        )

    def add_prebuild(
        self,
        center: Point,
        half_extents: Point,
        *,
        navmesh: "NavMesh | str | None" = None,
        refresh: float | None = 5.0,
        retry: "RetryPolicy | None" = None,
        priority: Priority | str = "low",
        group: Hashable = None,
        owner: Any = None,
    ) -> "PrebuildVolume":
        """Bake and keep the sectors under a box: of one navmesh, or of all, later ones too."""
        return self._meshes.add_volume(
            navmesh,
            group_key(group),
            owner,
            retry,
            center=center,
            half_extents=half_extents,
            refresh=refresh,
            priority=priority,
        )

    # Agents

    def create_agent(
        self,
        graph: Graph,
        position: Point,
        *,
        profile: AgentProfile | None = None,
        radius: float | None = None,
        speed: float = SPEED,
        acceleration: float = ACCELERATION,
        stop_distance: float = STOP_DISTANCE,
        avoidance: bool = True,
        avoidance_layers: int = 1,
        avoidance_mask: int = 1,
        avoidance_priority: int = 0,
        drive: "AgentDrive | str" = "transform",
        movement: "AgentMovement | str" = "free",
        data: Any = None,
    ) -> "NavAgent":
        """A walker on a grid or a navmesh, which ticks move. It stays until its `remove()`.

        A stated `radius` is planned for, and kept from walls. By default it is the profile's, else
        the navmesh's, else 0.4. It avoids those whose `avoidance_layers` meet its `avoidance_mask`,
        and gives way to a higher `avoidance_priority`. With `drive="velocity"` your physics moves
        it instead. With `movement="cells"` it walks a grid from centre to centre.
        """
        agent = self._crowd.add_agent(
            graph,
            position,
            self._options(graph, profile, {}).profile,
            drive,
            movement,
            radius=radius,
            speed=self._scaled(speed),
            acceleration=self._scaled(acceleration),
            stop_distance=self._scaled(stop_distance),
            avoidance=avoidance,
            avoidance_layers=avoidance_layers,
            avoidance_mask=avoidance_mask,
            avoidance_priority=avoidance_priority,
        )
        agent.data = data
        return agent

    def move_agents(
        self,
        agents: "Iterable[NavAgent]",
        goal: "Point | AnyOf",
        *,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> "list[Job[AgentState]]":
        """Send each to a place of its own round the goal, by shared searches. Gives journeys."""
        from ._agents.agent import checked_order  # noqa: PLC0415 - it loads the agents' kernels

        self._scheduler.require_open()
        return self._crowd.move_all(agents, goal, checked_order(0, False, priority, group))

    def create_follower(self, points: Any, speed: float, *, loop: bool = False) -> "Follower":
        """Moves at a constant speed along points, or along a route or a path's result."""
        return self._crowd.followers.add(points, speed, loop)

    @property
    def agents(self) -> "tuple[NavAgent, ...]":
        """Those that have not been removed, in the order in which they were created."""
        return tuple(self._crowd.agents.values()) if self._has_crowd else ()

    def agent_positions(self) -> Points:
        """An `(N, 3)` array, in the order in which the agents were created."""
        return self._crowd.pool.gather(False)

    def agent_velocities(self) -> Points:
        """As `agent_positions`."""
        return self._crowd.pool.gather(True)

    @property
    def _has_crowd(self) -> bool:
        """Reading `_crowd` would make one, and load the agents' kernels."""
        return self._scheduler.frames.movers is not None

    @functools.cached_property
    def _crowd(self) -> "Crowd":
        from ._agents.crowd import Crowd  # noqa: PLC0415 - as below

        return Crowd(self._pathfinder, self._units)

    @functools.cached_property
    def _meshes(self) -> "NavMeshRegistry":
        from ._navmesh.registry import NavMeshRegistry  # noqa: PLC0415 - programs on grids never load it

        return NavMeshRegistry(self._world, self._units)

    def _scaled(self, value: float) -> float:
        return value * self._units if type(value) is Metres else value

    def _options(
        self, graph: Graph, profile: object, given: Any, *, is_live: bool = False
    ) -> Options:
        self._scheduler.require_open()
        options = checked_options(profile, given, is_live=is_live)
        check_options(checked_graph(graph, self._world), options)
        return options

    def _points(self, graph: Graph, profile: object) -> PointQueries:
        return PointQueries(self._pathfinder, graph, self._options(graph, profile, {}))


def moving_followers(nav: Runtime) -> "list[Follower]":
    return nav._crowd.followers.moving if nav._has_crowd else []
