"""The tables under `graphs`."""

import attrs

from ..mistakes import JobFileError, require_one
from ..values import (
    Blocked,
    Cost,
    Count,
    Distance,
    GraphKind,
    Name,
    Names,
    Point,
    Positive,
    RawTable,
)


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
    blocked: Blocked | None = None
    legend: RawTable | None = None
    layer: Names | None = None
    rows: list[str] | None = None
    layers: list[list[str]] | None = None
    origin: Point = attrs.field(default=Point((0.0, 0.0, 0.0)))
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
class Edge:
    start: Name
    end: Name
    cost: Cost | None = None


@attrs.frozen(kw_only=True)
class WaypointTable(GraphTable):
    nodes: dict[Name, Point]
    edges: list[Edge] = attrs.Factory(list)
    directed: bool = False


@attrs.frozen(kw_only=True)
class NavMeshTable(GraphTable):
    agent_radius: Distance = attrs.field(default=Distance(0.4))
    agent_height: Positive = attrs.field(default=Positive(1.8))
    max_step: Distance = attrs.field(default=Distance(0.5))
    max_slope: Distance = attrs.field(default=Distance(45.0))
    cell_size: Positive = attrs.field(default=Positive(0.2))
    cell_height: Positive = attrs.field(default=Positive(0.1))
    sector_size: Positive = attrs.field(default=Positive(16.0))
    layers: Names | None = None
    max_sectors: Count | None = None
