"""Points on a patchwork, and how far one may be moved to get there."""

from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float, float]


class Place(NamedTuple):
    tile: int
    face: int
    point: Point


class Reach(NamedTuple):
    sideways: float
    upright: float
    is_snap: bool = False


SNAP = Reach(0.5, 1.5, is_snap=True)
"""For a start, a goal or an agent."""
