"""A graph of roads, and the parts of one that edits name."""

from typing import Any, NewType

import attrs

from ..mistakes import JobFileError, require_one
from ..values import (
    Bank,
    Collider,
    Count,
    Degrees,
    Distance,
    Name,
    Point,
    Seed,
    Spacing,
    Tally,
)
from .graphs import GraphTable


@attrs.frozen(kw_only=True, slots=False)  # Two bases of one class cannot both have slots.
class RoadSettings:
    """None leaves one to the level above: the network, its spec file, and then the library."""

    lanes: list[Tally] | None = None
    lane_width: float | None = None
    shoulder: float | None = None
    width: float | None = None
    speed_limit: float | None = None
    bank: Bank | None = None
    elevation: str | None = None
    smoothing: float | None = None
    lift: float | None = None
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
class NodeFields:
    position: Point
    elevation: str | None = None
    junction_radius: float | None = None


NodeOrPoint = NewType("NodeOrPoint", NodeFields)


@attrs.frozen(kw_only=True)
class EdgeFields(RoadSettings):
    """Those that an edit may change."""

    points: list[Point] | None = None


@attrs.frozen(kw_only=True)
class NewEdge(EdgeFields):
    start: Name
    end: Name


@attrs.frozen(kw_only=True)
class RoadEdge(NewEdge):
    name: Name | None = None


@attrs.frozen(kw_only=True)
class Split:
    """`node` and `edge` are the names of the new node and of the second half."""

    distance: Distance
    node: Name
    edge: Name


@attrs.frozen(kw_only=True)
class GridLayout:
    cols: Count = attrs.field(default=Count(4))
    rows: Count = attrs.field(default=Count(4))
    spacing: Spacing = attrs.field(default=Spacing(100.0))
    origin: Point = attrs.field(default=Point((0.0, 0.0)))
    jitter: float = 0.0
    seed: Seed = attrs.field(default=Seed(0))


@attrs.frozen(kw_only=True)
class ConnectLayout:
    places: list[Point]
    loops: Tally = attrs.field(default=Tally(0))
    meander: float = 0.0
    spacing: float = 40.0
    seed: Seed = attrs.field(default=Seed(0))


@attrs.frozen(kw_only=True)
class CircuitLayout:
    origin: Point = attrs.field(default=Point((0.0, 0.0)))
    radius: float = 200.0
    radius_z: float | None = None
    count: Count = attrs.field(default=Count(8))
    wander: float = 0.2
    points_per_edge: Tally = attrs.field(default=Tally(3))
    seed: Seed = attrs.field(default=Seed(0))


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
    spacing: Spacing | None = None
    origin: Point | None = None
    corners: list[Degrees] | None = None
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
    origin: Degrees | None = None
    terrain: TerrainTable | None = None

    def __attrs_post_init__(self) -> None:
        require_one(file=self.file, layout=self.layout, nodes=self.nodes)
        if self.edges and self.nodes is None:
            raise JobFileError("go with 'nodes'; to add to other roads, use [[edits]]", "edges")


def stated(table: object, kind: type) -> dict[str, Any]:
    """The keys of that kind of table which this one gives."""
    fields = {key: getattr(table, key) for key in attrs.fields_dict(kind)}
    return {key: value for key, value in fields.items() if value is not None}
