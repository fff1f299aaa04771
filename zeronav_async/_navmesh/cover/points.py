"""Cover as users get it."""

from enum import StrEnum

from ..._geometry.points import Vec3


class CoverKind(StrEnum):
    LOW = "low"
    HIGH = "high"


HEIGHTS = {CoverKind.LOW: 0.6, CoverKind.HIGH: 1.5}


class CoverPoint(Vec3):
    """A point of a navmesh beside a wall. `normal` is level, and points away from the wall."""

    normal: Vec3
    kind: CoverKind
    height: float
    """How far above it the highest point that is known to be hidden lies."""

    @property
    def position(self) -> Vec3:
        return Vec3(*self)
