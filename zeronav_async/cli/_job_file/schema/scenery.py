"""What navmeshes are baked from, and the volumes that have them baked early."""

import attrs

from ...._geometry.boxes import Box
from ...._navmesh.retrying import RetryPolicy
from ...._scheduling.job import Priority
from ....formats._meshes import UpAxis
from ..mistakes import JobFileError, require_one
from ..values import Angle, Count, Distance, Moment, Name, Point, Positive, VolumeStatus
from .handles import HandleEntry


@attrs.frozen(kw_only=True)
class GeometryFields(HandleEntry):
    """All but its shape, which no edit changes."""

    material: Name | None = None
    layer: Name = attrs.field(default=Name("default"))
    position: Point = attrs.field(default=Point((0.0, 0.0, 0.0)))
    yaw: Angle = attrs.field(default=Angle(0.0))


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
    box: Box
    move_threshold: Distance = attrs.field(default=Distance(0.5))
    cooldown: Moment = attrs.field(default=Moment(0.5))


@attrs.frozen(kw_only=True)
class RetryTable:
    delay: float = 0.1
    factor: float = 2.0
    max_delay: float = 5.0
    max_attempts: Count | None = None
    max_errors: Count = attrs.field(default=Count(8))

    def policy(self) -> RetryPolicy:
        return RetryPolicy(**attrs.asdict(self))


@attrs.frozen(kw_only=True)
class PrebuildExpectation:
    status: VolumeStatus | None = None
    ready_by: Moment | None = None


@attrs.frozen(kw_only=True)
class PrebuildFields:
    """Those that an edit may change."""

    name: Name | None = None
    enabled: bool = True
    center: Point
    half_extents: Point
    refresh: Positive = attrs.field(default=Positive(5.0))
    retry: RetryPolicy = attrs.field(default=RetryTable().policy())
    priority: Priority = Priority.LOW


@attrs.frozen(kw_only=True)
class PrebuildEntry(PrebuildFields):
    graph: Name | None = None
    group: Name | None = None
    expect: PrebuildExpectation = PrebuildExpectation()
