"""Starts and goals on graphs whose nodes can be named."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._checks import listed
from .._geometry.plain_points import plain_spot
from .._geometry.points import Spot, Vec3
from .._search.graph import Graph
from .._search.query import Place, Places


class NodePlace(NamedTuple):
    node: Any
    point: Vec3 | None = None
    """The walker stands here, if that is known. It may be on an edge from the node."""


class NodeGraph(Graph):
    def _places(self, values: Any, name: str) -> Places:
        places: list[Place] = [
            self._place(value, f"{name}[{index}]")
            for index, value in enumerate(listed(values, name))
        ]
        return places

    def _beside(self, place: Place, point: Spot) -> Place:
        return NodePlace(place.node, on_the_ground(point))


def on_the_ground(point: Spot) -> Vec3:
    return Vec3(point[0], point[1] or 0.0, point[2])


def looks_like_a_point(value: object) -> bool:
    if plain_spot(value):
        return True
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return not isinstance(value, Hashable)
    return len(value) in (2, 3) and all(isinstance(part, int | float | np.number) for part in value)
