"""Nodes and edges as the user has stated them. A record is checked when made, and never changes."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np

from .. import _checks
from .._checks import within
from .._errors import ArgumentError, ArgumentTypeError
from .._geometry.points import Points, Spot, Spots, spot_within
from ._settings import Elevation, Stated, Style, Styles, checked_settings

Id: TypeAlias = str | int

MAX_COORDINATE = 1e7
MAX_POINTS = 100_000
MAX_SECTIONS = 1_000_000
MAX_JUNCTION_RADIUS = 200.0
LEAST_LENGTH = 0.01
MAX_LENGTH = 200_000.0
SAME_POINT = 1e-3
"""Control points that lie fewer metres apart count as one."""
FEW_POINTS = 32
"""Plain Python measures so many sooner than NumPy starts."""

_JUNCTION_RADIUS = _checks.optional(within(0, MAX_JUNCTION_RADIUS))
_NO_POINTS: Points = np.empty((0, 3))


@attrs.frozen
class NodeRecord:
    id: Id
    position: Spot
    elevation: Elevation | None
    junction_radius: float | None
    barrier: bool

    def is_shaped_like(self, other: object) -> bool:
        return isinstance(other, NodeRecord) and self == attrs.evolve(other, barrier=self.barrier)


@attrs.frozen
class EdgeRecord:
    id: Id
    nodes: tuple[Id, Id]
    points: Points = attrs.field(eq=lambda points: points.tobytes())
    """A NaN height stands for the ground's."""
    stated: Stated
    style: Style

    def is_shaped_like(self, other: object) -> bool:
        return (
            isinstance(other, EdgeRecord)
            and (self.id, self.nodes, self.style.shape)
            == (other.id, other.nodes, other.style.shape)
            and self.points.tobytes() == other.points.tobytes()
        )

    def neighbour(self, end: int, ends: tuple[Spot, Spot]) -> tuple[float, float, float]:
        """The control point next to a node, as seen from above."""
        node = (ends[end][0], ends[end][2])
        for index in range(len(self.points)):
            x, _, z = self.points[-1 - index if end else index].tolist()
            if math.dist(node, (x, z)) >= SAME_POINT:
                return x, 0.0, z
        return ends[1 - end][0], 0.0, ends[1 - end][2]

    def chord_length(self, ends: tuple[Spot, Spot]) -> float:
        """Measure the straight lines through its points, as seen from above."""
        (x, _, z), (far_x, _, far_z) = ends
        if not len(self.points):
            return math.hypot(far_x - x, far_z - z)
        if len(self.points) <= FEW_POINTS and max(abs(far_x - x), abs(far_z - z)) >= LEAST_LENGTH:
            corners = [(x, z), *self.points[:, ::2].tolist(), (far_x, far_z)]
            return sum(map(math.dist, corners, corners[1:]))
        line = np.concatenate([[(x, z)], self.points[:, ::2], [(far_x, far_z)]])
        if np.abs(line - line[0]).max() < LEAST_LENGTH / 2:
            return 0.0
        steps = line[1:] - line[:-1]
        return float(np.hypot(steps[:, 0], steps[:, 1]).sum())

    def check_length(self, ends: tuple[Spot, Spot]) -> None:
        length = self.chord_length(ends)
        if length < LEAST_LENGTH:
            remedy = (
                "move a node or add points" if len(set(self.nodes)) > 1 else "a loop needs points"
            )
            raise ArgumentError(f"the edge {self.id!r} would have no length; {remedy}")
        if length > min(MAX_LENGTH, MAX_SECTIONS * self.style.resolution):
            raise ArgumentError(
                f"the edge {self.id!r} would be {length / 1000:.6g} km long, but the limit is "
                f"{MAX_LENGTH / 1000:g} km and {MAX_SECTIONS:,} times its resolution; add nodes"
            )


def checked_id(value: object, name: str) -> Id:
    if isinstance(value, str) and value:
        return str(value)
    if (
        isinstance(value, int | np.integer)
        and not isinstance(value, bool)
        and abs(int(value)) < 2**64
    ):
        return int(value)
    raise ArgumentTypeError(
        f"{name} must be a whole number, or a string that is not empty, not {_checks.shown(value)}"
    )


def id_order(id: Id) -> tuple[int, str]:
    """It puts "e9" before "e10"."""
    text = str(id)
    return len(text), text


def node_record(
    id: object,
    position: object,
    elevation: object = None,
    junction_radius: object = None,
    barrier: object = False,
) -> NodeRecord:
    point = spot_within(position, "position", MAX_COORDINATE)
    if not isinstance(elevation, str | None) or elevation not in (None, "terrain", "points"):
        raise ArgumentError(
            f"a node's elevation must be terrain, points or None, not {_checks.shown(elevation)}"
        )
    return NodeRecord(
        checked_id(id, "id"),
        point,
        None if elevation is None else Elevation(str(elevation)),
        _JUNCTION_RADIUS(junction_radius, "junction_radius"),
        _checks.flag(barrier, "barrier"),
    )


def checked_points(points: object) -> Points:
    if points is None or (isinstance(points, tuple | list) and not points):
        return _NO_POINTS
    array = Spots(points, "points", MAX_POINTS).array
    if np.fmax.reduce(np.abs(array), axis=None, initial=0) > MAX_COORDINATE:
        raise ArgumentError(f"each coordinate of points must be within ±{MAX_COORDINATE:g}")
    return array


def edge_record(
    id: object, nodes: tuple[Id, Id], points: Points, settings: Mapping[str, Any], styles: Styles
) -> EdgeRecord:
    stated = checked_settings(settings)
    return styled_edge(id, nodes, points, stated, styles.of(stated))


def styled_edge(
    id: object, nodes: tuple[Id, Id], points: Points, stated: Stated, style: Style
) -> EdgeRecord:
    if isinstance(style.bank, tuple) and len(style.bank) != len(points) + 2:
        raise ArgumentError(
            f"bank has {len(style.bank)} angles, but the edge has {len(points) + 2} control "
            "points, its ends included"
        )
    return EdgeRecord(checked_id(id, "id"), nodes, points, stated, style)


def plain_point(x: float, y: float | None, z: float) -> list[float]:
    return [x, z] if y is None or math.isnan(y) else [x, y, z]
