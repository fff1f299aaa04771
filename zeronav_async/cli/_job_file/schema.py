"""Every table and key of a job file.

People keep these files, so version 1 only grows: a new key is optional, and its default means
what the file meant before. No key is removed, renamed or given another meaning or default. That is
why each default is written out here, and none is left to the library. The exceptions are an
agent's tuning, and the settings of roads, which a spec file leaves to `roads.DEFAULTS` too.
"""

import functools
from typing import Any, NewType

import attrs

from ..._agents.states import AgentDrive
from ..._geometry.boxes import Box
from ..._geometry.prisms import AnyShape, Circle, Polygon
from ..._navmesh.retrying import RetryPolicy
from ..._scheduling.job import Priority
from ..._search.options import Measure, PathOptions
from ..._search.results import PathReason, PathStatus
from ..._world.links import LinkKind
from ..._world.profile import AgentProfile
from ..._world.volumes import BlockerMode, ModifierConflict
from ...formats._meshes import UpAxis
from .mistakes import JobFileError, require_one
from .values import (
    Amount,
    Angle,
    Collider,
    Cost,
    Count,
    Distance,
    FinalState,
    FiniteCost,
    GraphKind,
    LatLon,
    Name,
    Names,
    NonNegativeInt,
    Numbers,
    Point,
    PointOrName,
    Positive,
    Rate,
    RawTable,
    Seconds,
    Statuses,
    Trait,
    VolumeStatus,
    WallValues,
    trait_kind,
)

VERSION = 1

HANDLE_KEYS = {
    "modifier": "modifiers",
    "blocker": "blockers",
    "link": "links",
    "geometry": "geometry",
    "obstacle": "obstacles",
    "prebuild": "prebuilds",
}
"""The key of each kind's list in the file."""


MAX_SEPARATION = 2.0
"""Agents that are further apart than this many times their two radii are not measured."""

# Graphs


@attrs.frozen(kw_only=True)
class GraphTable:
    """`kind` decides which of its subclasses it is."""

    kind: GraphKind = GraphKind.GRID


@attrs.frozen(kw_only=True)
class CellRange:
    """The cells whose centres lie from `min` to `max`."""

    min: Point
    max: Point


@attrs.frozen(kw_only=True)
class CellCosts(CellRange):
    cost: Cost


@attrs.frozen(kw_only=True)
class CellMaterials(CellRange):
    material: Name


@attrs.frozen(kw_only=True)
class GridTable(GraphTable):
    file: str | None = None
    blocked: WallValues | None = None
    legend: RawTable | None = None
    layer: Names | None = None
    rows: list[str] | None = None
    layers: list[list[str]] | None = None
    origin: Point = (0.0, 0.0, 0.0)
    voxel_size: float = 1.0
    connectivity: int | None = None
    cut_corners: bool = False
    cell_costs: list[CellCosts] = attrs.Factory(list)
    cell_materials: list[CellMaterials] = attrs.Factory(list)

    def __attrs_post_init__(self) -> None:
        require_one(file=self.file, rows=self.rows, layers=self.layers)
        for key in "blocked", "legend", "layer":
            if self.file is None and getattr(self, key) is not None:
                raise JobFileError("is only for a grid from a 'file'", key)


@attrs.frozen(kw_only=True)
class WaypointEdge:
    start: Name
    end: Name
    cost: Cost | None = None


@attrs.frozen(kw_only=True)
class WaypointTable(GraphTable):
    nodes: dict[Name, Point]
    edges: list[WaypointEdge] = attrs.Factory(list)
    directed: bool = False


@attrs.frozen(kw_only=True)
class NavMeshTable(GraphTable):
    agent_radius: Distance = 0.4
    agent_height: Positive = 1.8
    max_step: Distance = 0.5
    max_slope: Distance = 45.0
    cell_size: Positive = 0.2
    cell_height: Positive = 0.1
    sector_size: Positive = 16.0
    max_drop: Distance = 0.0
    max_jump: Distance = 0.0
    layers: Names | None = None
    max_sectors: Count | None = None


# Roads


@attrs.frozen(kw_only=True, slots=False)  # Two bases of one class cannot both have slots.
class RoadSettings:
    """None leaves one to the level above: the network, its spec file, and then the library."""

    lanes: list[NonNegativeInt] | None = None
    lane_width: float | None = None
    shoulder: float | None = None
    width: float | None = None
    speed_limit: float | None = None
    access: str | None = None
    bank: Numbers | None = None
    elevation: str | None = None
    smoothing: float | None = None
    lift: float | None = None
    layer: int | None = None
    conform: bool | None = None
    bed: float | None = None
    falloff: float | None = None
    skirt: float | None = None
    resolution: float | None = None
    uv_scale: float | None = None
    material: Name | None = None
    tint: list[float] | None = None
    collider: Collider | None = None


@attrs.frozen(kw_only=True)
class RoadNodeFields:
    position: Point
    elevation: str | None = None
    junction_radius: float | None = None
    barrier: bool | None = None


NodeOrPoint = NewType("NodeOrPoint", RoadNodeFields)


@attrs.frozen(kw_only=True)
class EdgeFields(RoadSettings):
    """The keys that an edit may change."""

    points: list[Point] | None = None


@attrs.frozen(kw_only=True)
class NewEdge(EdgeFields):
    start: Name
    end: Name


@attrs.frozen(kw_only=True)
class RoadEdge(NewEdge):
    name: Name | None = None


@attrs.frozen(kw_only=True)
class EdgeSplit:
    """`node` and `edge` are the names of the new node and of the second half."""

    distance: Distance
    node: Name
    edge: Name


@attrs.frozen(kw_only=True)
class GridLayout:
    cols: Count = 4
    rows: Count = 4
    spacing: Numbers = 100.0
    origin: Point = (0.0, 0.0)
    jitter: float = 0.0
    seed: NonNegativeInt = 0


@attrs.frozen(kw_only=True)
class ConnectLayout:
    places: list[Point]
    loops: NonNegativeInt = 0
    meander: float = 0.0
    spacing: float = 40.0
    seed: NonNegativeInt = 0


@attrs.frozen(kw_only=True)
class CircuitLayout:
    origin: Point = (0.0, 0.0)
    radius: float = 200.0
    radius_z: float | None = None
    count: Count = 8
    wander: float = 0.2
    points_per_edge: NonNegativeInt = 3
    seed: NonNegativeInt = 0


@attrs.frozen(kw_only=True)
class LayoutTable:
    """Each key is a function of `roads.procedural`."""

    grid: GridLayout | None = None
    connect: ConnectLayout | None = None
    circuit: CircuitLayout | None = None

    def __attrs_post_init__(self) -> None:
        require_one(**attrs.asdict(self))


@attrs.frozen(kw_only=True)
class TerrainTable:
    file: str
    spacing: Numbers | None = None
    origin: Point | None = None
    corners: list[LatLon] | None = None
    scale: float = 1.0

    def __attrs_post_init__(self) -> None:
        require_one(spacing=self.spacing, corners=self.corners)
        if self.corners is not None and self.origin is not None:
            raise JobFileError("follows from 'corners', so leave it out", "origin")


@attrs.frozen(kw_only=True)
class RoadTable(GraphTable, RoadSettings):
    file: str | None = None
    layout: LayoutTable | None = None
    nodes: dict[Name, NodeOrPoint] | None = None
    edges: list[RoadEdge] = attrs.Factory(list)
    drive: str | None = None
    origin: LatLon | None = None
    terrain: TerrainTable | None = None

    def __attrs_post_init__(self) -> None:
        require_one(file=self.file, layout=self.layout, nodes=self.nodes)
        if self.edges and self.nodes is None:
            raise JobFileError("go with 'nodes'; to add to other roads, use [[edits]]", "edges")


def stated(table: object, kind: type) -> dict[str, Any]:
    """The keys of that kind of table which this one gives."""
    fields = {key: getattr(table, key) for key in attrs.fields_dict(kind)}
    return {key: value for key, value in fields.items() if value is not None}


# Modifiers, blockers and links. Each key but `name` is a field of the library's handle.


@attrs.frozen(kw_only=True)
class BoxTable:
    min: Point | None = None
    max: Point | None = None
    center: Point | None = None
    size: Point | None = None
    yaw: float | None = None

    def box(self) -> Box:
        match self.min, self.max, self.center, self.size, self.yaw:
            case (tuple(low), tuple(high), None, None, None):
                return Box(low, high)
            case (None, None, tuple(center), tuple(size), yaw):
                return Box.around(center, size, yaw or 0)
        raise JobFileError("give 'min' and 'max', or else 'center', 'size' and perhaps 'yaw'")


@attrs.frozen(kw_only=True)
class ShapeTable(BoxTable):
    radius: Distance | None = None
    points: list[Point] | None = None
    y: list[float] | None = None

    def shape(self) -> AnyShape:
        match attrs.astuple(self, recurse=False):
            case (*_, None, None, None):
                return self.box()
            case (None, None, tuple(center), None, None, float(radius), None, y):
                return Circle(center, radius, y=y)
            case (None, None, None, None, None, None, list(points), y):
                return Polygon(points, y=y)
        raise JobFileError("give 'center' and 'radius', or else 'points', and perhaps 'y'")


@attrs.frozen(kw_only=True)
class TraitCondition:
    """Accepts a profile that has all of `traits`, except one that has all of `unless`."""

    traits: dict[Name, Trait] = attrs.Factory(dict)
    unless: dict[Name, Trait] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        if not self.traits and not self.unless:
            raise JobFileError("name at least one trait under 'traits' or 'unless'")

    def __call__(self, profile: AgentProfile) -> bool:
        is_excepted = bool(self.unless) and _has_all(profile, self.unless)
        return _has_all(profile, self.traits) and not is_excepted


@attrs.frozen(kw_only=True)
class HandleEntry:
    name: Name | None = None
    graphs: Names | None = None
    enabled: bool = True


@attrs.frozen(kw_only=True)
class ModifierEntry(HandleEntry):
    box: AnyShape
    label: Name


@attrs.frozen(kw_only=True)
class BlockerEntry(HandleEntry):
    box: AnyShape
    mode: BlockerMode = BlockerMode.BLOCK
    blocked: bool = True
    condition: TraitCondition | None = None


@attrs.frozen(kw_only=True)
class LinkEntry(HandleEntry):
    start: Point
    end: Point
    label: Name | None = None
    cost: Cost | None = None
    bidirectional: bool = True
    kind: LinkKind = LinkKind.CUSTOM
    condition: TraitCondition | None = None
    radius: Distance = 0.5


def _has_all(profile: AgentProfile, wanted: dict[Name, Trait]) -> bool:
    own = profile.traits
    # To Python, though not to TOML, true equals 1.
    return all(
        name in own and own[name] == value and trait_kind(own[name]) == trait_kind(value)
        for name, value in wanted.items()
    )


# What navmeshes are baked from, and the volumes that have them baked early


@attrs.frozen(kw_only=True)
class GeometryFields(HandleEntry):
    """The keys that an edit may change, which are all but those of its shape."""

    material: Name | None = None
    layer: Name = "default"
    hollow: bool = False
    position: Point = (0.0, 0.0, 0.0)
    yaw: Angle = 0.0


@attrs.frozen(kw_only=True)
class GeometryEntry(GeometryFields):
    file: str | None = None
    up: UpAxis | None = None
    box: Box | None = None
    floor: list[Point] | None = None

    def __attrs_post_init__(self) -> None:
        require_one(file=self.file, box=self.box, floor=self.floor)
        if self.up is not None and self.file is None:
            raise JobFileError("applies only to a 'file'; in a job file Y is always up", "up")


@attrs.frozen(kw_only=True)
class ObstacleEntry(HandleEntry):
    box: AnyShape
    move_threshold: Distance = 0.5
    cooldown: Seconds = 0.5


@attrs.frozen(kw_only=True)
class RetryTable:
    delay: float = 0.1
    factor: float = 2.0
    max_delay: float = 5.0
    max_attempts: Count | None = None
    max_errors: Count = 8

    def policy(self) -> RetryPolicy:
        return RetryPolicy(**attrs.asdict(self))


@attrs.frozen(kw_only=True)
class PrebuildExpectation:
    status: VolumeStatus | None = None
    ready_by: Seconds | None = None


@attrs.frozen(kw_only=True)
class PrebuildFields:
    """The keys that an edit may change."""

    name: Name | None = None
    enabled: bool = True
    center: Point
    half_extents: Point
    refresh: Positive = 5.0
    retry: RetryPolicy = RetryTable().policy()  # noqa: RUF009 - it is frozen
    priority: Priority = Priority.LOW


@attrs.frozen(kw_only=True)
class PrebuildEntry(PrebuildFields):
    graph: Name | None = None
    group: Name | None = None
    expect: PrebuildExpectation = PrebuildExpectation()


# Requests and agents: who walks, from where to where, and what is expected of it


@attrs.frozen(kw_only=True)
class ProfileTable:
    radius: Distance | None = None
    costs: dict[Name, Cost] = attrs.Factory(dict)
    traits: dict[Name, Trait] = attrs.Factory(dict)


@attrs.frozen(kw_only=True)
class TimedEntry:
    """What requests, batches, agents and crowds have in common."""

    name: Name | None = None
    graph: Name | None = None
    profile: Name | None = None
    at: Seconds = 0.0
    priority: Priority = Priority.NORMAL
    group: Name | None = None


@attrs.frozen(kw_only=True)
class EventCounts:
    updated: NonNegativeInt | None = None
    blocked: NonNegativeInt | None = None
    unblocked: NonNegativeInt | None = None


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
class SearchEntry(TimedEntry):
    """What a request and a batch have in common. All but `expect` are options of a `Path`."""

    by: Measure = Measure.DISTANCE
    partial: bool = False
    smooth: bool = False
    spacing: Positive | None = None
    snap: Amount | None = None
    exclude: list[AnyShape] = attrs.Factory(list)
    max_cost: Amount | None = None
    max_expanded: Count | None = None
    timeout: Amount | None = None
    auto_repath: bool = False
    expect: Expectation = Expectation()

    @functools.cached_property  # Every request of a batch asks.
    def path_options(self) -> dict[str, Any]:
        options = stated(self, SearchEntry).items()
        return {key: value for key, value in options if key in PathOptions.__annotations__}


@attrs.frozen(kw_only=True)
class RequestEntry(SearchEntry):
    start: PointOrName
    goal: PointOrName


@attrs.frozen(kw_only=True)
class ScenarioSource:
    file: str
    every: Count = 1
    check_lengths: bool = True


@attrs.frozen(kw_only=True)
class RandomSource:
    count: Count
    seed: NonNegativeInt = 0


@attrs.frozen(kw_only=True)
class BatchEntry(SearchEntry):
    scenarios: ScenarioSource | None = None
    random: RandomSource | None = None

    def __attrs_post_init__(self) -> None:
        require_one(scenarios=self.scenarios, random=self.random)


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
class TravelEntry(TimedEntry):
    """What an agent and a crowd have in common. An option left out is the library's default."""

    time_limit: Seconds = 300.0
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
class CrowdRing:
    center: Point
    radius: Distance
    yaw: Angle = 0.0


@attrs.frozen(kw_only=True)
class CrowdArea:
    box: Box | None = None
    ring: CrowdRing | None = None
    spacing: Distance | None = None

    def __attrs_post_init__(self) -> None:
        require_one(box=self.box, ring=self.ring)
        if self.ring is not None and self.spacing is not None:
            raise JobFileError("applies only to a 'box'; a ring is filled evenly", "spacing")


@attrs.frozen(kw_only=True)
class CrowdEntry(TravelEntry):
    count: Count
    start: CrowdArea
    goal: CrowdArea | None = None
    seed: NonNegativeInt = 0


@attrs.frozen(kw_only=True)
class AgentFields:
    position: Point
    goal: Point
    speed: Distance


@attrs.frozen(kw_only=True)
class CrowdFields:
    position: CrowdArea
    goal: CrowdArea
    speed: Distance


# Timed edits. Each names one subject, whose kind decides the keys that it may set.


@attrs.frozen(kw_only=True)
class GridCellRange(CellRange):
    graph: Name | None = None


@attrs.frozen(kw_only=True)
class CellFields:
    walkable: bool
    cost: Cost = 1.0
    material: Name | None = None


@attrs.frozen(kw_only=True)
class MaterialFields:
    cost: Cost = 1.0


@attrs.frozen(kw_only=True)
class RequestFields:
    position: PointOrName
    goal: PointOrName


SUBJECTS: dict[str, type] = {
    "modifier": ModifierEntry,
    "blocker": BlockerEntry,
    "link": LinkEntry,
    "cells": CellFields,
    "material": MaterialFields,
    "request": RequestFields,
    "agent": AgentFields,
    "crowd": CrowdFields,
    "geometry": GeometryFields,
    "obstacle": ObstacleEntry,
    "prebuild": PrebuildFields,
    "node": RoadNodeFields,
    "edge": EdgeFields,
}

AGENT_KINDS = ("agent", "crowd")

ROAD_PARTS: dict[str, type] = {"node": RoadNodeFields, "edge": NewEdge}
"""The subjects that an edit may add, and the keys that it then gives."""


@attrs.frozen(kw_only=True)
class EditEntry:
    """TOML has no null, so `unset` lists the keys that go back to their defaults."""

    at: Seconds
    modifier: Name | None = None
    blocker: Name | None = None
    link: Name | None = None
    cells: GridCellRange | None = None
    material: Name | None = None
    request: Name | None = None
    agent: Name | None = None
    crowd: Name | None = None
    geometry: Name | None = None
    obstacle: Name | None = None
    prebuild: Name | None = None
    node: Name | None = None
    edge: Name | None = None
    graph: Name | None = None
    set: RawTable | None = None
    unset: Names | None = None
    remove: bool = False
    stop: bool = False
    add: RawTable | None = None
    split: EdgeSplit | None = None

    def __attrs_post_init__(self) -> None:
        require_one(**{kind: getattr(self, kind) for kind in SUBJECTS})
        if self.split is not None and self.kind != "edge":
            raise JobFileError("only an edge can be split", "split")
        if self.stop and self.kind not in AGENT_KINDS:
            raise JobFileError("only an agent or a crowd can be stopped", "stop")
        if self.kind in ROAD_PARTS:
            actions: dict[str, object] = {
                "set": self.set or self.unset,
                "remove": self.remove or None,
            }
            actions |= {"add": self.add} | ({"split": self.split} if self.kind == "edge" else {})
            require_one(**actions)
        elif self.add is not None or self.graph is not None:
            key = "graph" if self.add is None else "add"
            raise JobFileError("applies only to a 'node' or an 'edge' of roads", key)
        elif self.kind in AGENT_KINDS:
            if self.remove:
                raise JobFileError("agents cannot be removed; give 'stop = true'", "remove")
            require_one(set=self.set or self.unset, stop=self.stop or None)
        elif self.remove == bool(self.set or self.unset):
            both = ", not both" if self.remove else ""
            raise JobFileError(f"give keys to 'set' or 'unset', or else 'remove = true'{both}")

    @property
    def kind(self) -> str:
        return next(kind for kind in SUBJECTS if getattr(self, kind) is not None)

    @property
    def action(self) -> str:
        if self.add is not None:
            return "add"
        if self.stop:
            return "stop"
        return "split" if self.split is not None else "remove" if self.remove else "set"


# The top of the file


@attrs.frozen(kw_only=True)
class RuntimeTable:
    budget_ms: Amount | None = None
    budget_steps: Count | None = None
    hz: Rate = 60.0
    modifier_conflict: ModifierConflict = ModifierConflict.MULTIPLY
    avoid_cost: FiniteCost = 10.0

    def __attrs_post_init__(self) -> None:
        if self.budget_ms is not None and self.budget_steps is not None:
            raise JobFileError("give 'budget_ms' or 'budget_steps', not both")

    @property
    def time_budget_ms(self) -> float:
        return 2.0 if self.budget_ms is None else self.budget_ms


@attrs.frozen(kw_only=True)
class JobFile:
    version: int
    runtime: RuntimeTable = RuntimeTable()
    graphs: dict[str, GraphTable] = attrs.Factory(dict)
    material_costs: dict[Name, Cost] = attrs.Factory(dict)
    profiles: dict[str, ProfileTable] = attrs.Factory(dict)
    modifiers: list[ModifierEntry] = attrs.Factory(list)
    blockers: list[BlockerEntry] = attrs.Factory(list)
    links: list[LinkEntry] = attrs.Factory(list)
    geometry: list[GeometryEntry] = attrs.Factory(list)
    obstacles: list[ObstacleEntry] = attrs.Factory(list)
    prebuilds: list[PrebuildEntry] = attrs.Factory(list)
    requests: list[RequestEntry] = attrs.Factory(list)
    batches: list[BatchEntry] = attrs.Factory(list)
    agents: list[AgentEntry] = attrs.Factory(list)
    crowds: list[CrowdEntry] = attrs.Factory(list)
    edits: list[EditEntry] = attrs.Factory(list)

    @property
    def handles(self) -> dict[str, list[HandleEntry | PrebuildEntry]]:
        return {kind: getattr(self, key) for kind, key in HANDLE_KEYS.items()}
