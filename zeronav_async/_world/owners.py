"""Handles that follow a moving object."""

from collections import OrderedDict
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _checks
from .._errors import ArgumentTypeError, logger
from .._geometry.boxes import turned
from .._geometry.points import Spot, Vec3, vec3
from .._scheduling.scheduler import Scheduler

if TYPE_CHECKING:
    from .handle import Handle

LOOKS_IN_A_STEP = 48
LOOKS_FOR_A_MOVE = 12


class Pose(NamedTuple):
    position: Vec3
    yaw: float

    def carried(self, point: Spot) -> Spot:
        x, z = turned(point[0], point[2], self.yaw)
        y = None if point[1] is None else point[1] + self.position.y
        return (x + self.position.x, y, z + self.position.z)


def pose_of(owner: Any) -> Pose:
    try:
        position = owner.position
    except AttributeError:
        raise ArgumentTypeError(
            f"owner must have a position, as {_checks.shown(owner)} has not"
        ) from None
    yaw = _checks.finite(getattr(owner, "yaw", 0.0), "owner.yaw")
    return Pose(vec3(position, "owner.position"), yaw)


class Owners:
    """Looks at every owner at the start of a frame, or in turn if the frame is too short."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._frames = scheduler.frames
        self._handles: OrderedDict[Handle, bool] = OrderedDict()  # True while its owner is broken.
        self._frame = 0
        self._due = 0

    def add(self, handle: "Handle") -> None:
        self._handles[handle] = False
        self._frames.add_chore(self.follow_owners)

    def discard(self, handle: "Handle") -> None:
        if self._handles.pop(handle, None) is not None and not self._handles:
            self._frames.remove_chore(self.follow_owners)

    def follow_owners(self) -> bool:
        """One step. Returns whether this frame has more to do."""
        if self._frame != self._frames.frame:
            self._frame, self._due = self._frames.frame, len(self._handles)
        looks = LOOKS_IN_A_STEP
        while looks > 0 and self._due and self._handles:
            self._due -= 1
            looks -= LOOKS_FOR_A_MOVE if self._follow(next(iter(self._handles))) else 1
        return bool(self._due and self._handles)

    def follow_all(self) -> None:
        """At once, for a blocking call."""
        for handle in list(self._handles):
            if handle in self._handles:
                self._follow(handle)

    def _follow(self, handle: "Handle") -> bool:
        self._handles.move_to_end(handle)
        try:
            pose = pose_of(handle.owner)
        except Exception:
            if self._handles.get(handle) is False:
                self._handles[handle] = True
                logger.exception("the owner of %r has no pose, so it stays where it was", handle)
            return False
        if handle not in self._handles:
            return False
        self._handles[handle] = False
        if pose == handle._values["pose"]:
            return False
        handle._move_to(pose)
        return True
