"""Points on a query mesh, and how far one may be moved to get there."""

from typing import NamedTuple, TypeAlias

from ..config import QueryExtents as QueryExtents  # noqa: PLC0414

Point: TypeAlias = tuple[float, float, float]
Nearest: TypeAlias = tuple[float, int, Point]
"""It is a score, a face and a point on that."""


class FacePoint(NamedTuple):
    tile: int
    face: int
    point: Point
