"""Starts and goals on graphs whose nodes can be named."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._geometry.points import Spot, Vec3, listed
from .._scheduling.job import Steps
from .._search.graph import Graph, Places
from .._search.query import Anchor, Place
from .._search.rules import Rules

NODES_IN_A_STEP = 8


class NodePlace(NamedTuple):
    node: Any
    point: Vec3 | None = None
    """Where the walker stands, if that is known. It may be on an edge from the node."""


class NodeGraph(Graph):
    def _places(self, values: Any, name: str) -> Places:
        places: list[Place] = [
            self._place(value, f"{name}[{index}]")
            for index, value in enumerate(listed(values, name))
        ]
        return places

    def _beside(self, place: Place, point: Spot) -> Place:
        return NodePlace(place.node, Vec3(point[0], point[1] or 0.0, point[2]))


def nearest_in_sight(
    point: Spot, anchors: Iterable[Anchor], rules: Rules[None]
) -> Steps[Anchor | None]:
    """The nearest of `anchors` that a walker at `point` can go straight to, or None.

    A walker on an edge may be nearest to the node that a door has just cut off.
    """
    nearest, least = None, math.inf
    for count, anchor in enumerate(anchors, 1):
        distance = gap(anchor, point)
        if distance < least and not rules.forbids_reaching(Vec3(*anchor.position), point):
            nearest, least = anchor, distance
        if count % NODES_IN_A_STEP == 0:
            yield None
    return nearest


def gap(anchor: Anchor, point: Spot) -> float:
    x, y, z = point
    return math.dist(anchor.position, (x, anchor.position[1] if y is None else y, z))


def looks_like_a_point(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return not isinstance(value, Hashable)
    return len(value) in (2, 3) and all(isinstance(part, int | float | np.number) for part in value)
