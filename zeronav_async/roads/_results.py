"""What a road network answers with."""

import functools
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from .._geometry.boxes import Box
from .._geometry.points import Points, Vec3
from ._records import Id
from ._settings import Elevation

_SAME_ARRAYS = attrs.cmp_using(eq=np.array_equal)


@attrs.frozen
class BuildReport:
    """What one build redid. `texels` have a new height, and `ms` is the time of its steps."""

    edges: int
    junctions: int
    texels: int
    triangles: int
    lanes: int
    ms: float
    warnings: tuple[str, ...] = attrs.field(repr=lambda warnings: f"<{len(warnings)}>")


@attrs.frozen(repr=False)
class Rebuilt:
    """The ids of the surfaces to fetch again and to drop, and boxes round the changed ground."""

    # The tuples are made on first use. Those of a large network would not fit in a step.
    _changed: Iterable[Id] = attrs.field(eq=tuple)
    _removed: Iterable[Id] = attrs.field(eq=tuple)
    terrain_boxes: tuple[Box, ...]

    @functools.cached_property
    def changed(self) -> tuple[Id, ...]:
        return tuple(self._changed)

    @functools.cached_property
    def removed(self) -> tuple[Id, ...]:
        return tuple(self._removed)

    def __repr__(self) -> str:
        ids = f"changed={self.changed!r}, removed={self.removed!r}"
        return f"Rebuilt({ids}, terrain_boxes={self.terrain_boxes!r})"


class SurfaceKind(StrEnum):
    EDGE = "edge"
    JUNCTION = "junction"


@attrs.frozen(repr=False, unsafe_hash=False)
class Surface:
    """A mesh in world space. `triangles` is the top and `skirt` the walls. Arrays are read-only."""

    kind: SurfaceKind
    vertices: Points = attrs.field(eq=_SAME_ARRAYS)
    triangles: NDArray[np.int32] = attrs.field(eq=_SAME_ARRAYS)
    normals: NDArray[np.float32] = attrs.field(eq=_SAME_ARRAYS)
    uvs: NDArray[np.float32] = attrs.field(eq=_SAME_ARRAYS)
    skirt: NDArray[np.int32] = attrs.field(eq=_SAME_ARRAYS)
    material: str | None
    tint: tuple[float, float, float] | None
    collider: dict[str, Any] | Literal[False]

    def __repr__(self) -> str:
        return f"<Surface of {len(self.triangles)} triangles, {self.kind}>"


@attrs.frozen
class Node:
    """`position` has the untouched ground's height if it was given without one."""

    id: Id
    position: Vec3
    elevation: Elevation | None
    junction_radius: float | None
    edges: tuple[Id, ...]
    barrier: bool = False


@attrs.frozen(unsafe_hash=False)
class Edge:
    """`length` and `span` are the last build's. Before it there is an estimate, and no span."""

    id: Id
    nodes: tuple[Id, Id]
    points: tuple[tuple[float, ...], ...] = attrs.field(repr=False)
    length: float
    width: float
    span: tuple[float, float] | None
    lanes: tuple[int, int]
    speed_limit: float
    settings: Mapping[str, Any] = attrs.field(repr=False)
    """All of them, with the network's and the defaults filled in."""


@attrs.frozen
class Lane:
    """`direction` is 1 from the edge's first node, and -1 towards it.

    `offset` is to the edge's right. Where the lane meets a junction, `stop_line` is two points
    across its end, from the driver's left.
    """

    id: str
    edge: Id
    direction: int
    index: int
    offset: float
    width: float
    speed_limit: float
    length: float
    next: tuple[str, ...]
    prev: tuple[str, ...]
    stop_line: tuple[Vec3, Vec3] | None


class LanePosition(NamedTuple):
    """So many metres from the start of a lane."""

    lane: str
    distance: float


class LanePoint(NamedTuple):
    position: Vec3
    direction: Vec3


class Sample(NamedTuple):
    """A place on an edge's centreline. `bank` is in degrees, and lowers the right."""

    position: Vec3
    forward: Vec3
    right: Vec3
    up: Vec3
    bank: float


@attrs.frozen
class Nearest:
    """`distance` is to the surface. In a junction, `lane_point` is an end of the lane."""

    edge: Id
    s: float
    offset: float
    on_surface: bool
    distance: float
    lane: str
    lane_distance: float
    lane_point: Vec3
    direction: Vec3
    _turn: tuple[int, int, int, float] | None = attrs.field(default=None, eq=False, repr=False)
    """The build's generation, the node's slot, the turn's number, and the distance along that."""
    _inside: tuple[float, float, float] | None = attrs.field(default=None, eq=False, repr=False)


class Ahead(Vec3):
    """A point that knows its place. On a curve through a junction it is past its `lane`'s end."""

    direction: Vec3
    lane: str
    distance: float
    _place: tuple[int, int, int, int] | None = None
    """The build's generation, the state of its rules, and a node and its turn or -1. It is None
    for a point that lies on no lane or turn."""

    @property
    def position(self) -> Vec3:
        return Vec3(*self)
