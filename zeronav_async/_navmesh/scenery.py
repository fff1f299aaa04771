"""The handles on what navmeshes are baked from: geometry and obstacles."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._geometry.boxes import Box, cos_sin
from .._geometry.points import Points, vec3
from .._scheduling.timers import Timer
from .._world.handle import BoxHandle, Field, ScopedHandle, Values, scopes_of
from .._world.owners import Pose
from .config import MAX_COORDINATE
from .footprints import bounds_of, furthest_move
from .pieces import Piece, Scenery
from .soup import Soup, check_indices, checked_triangles, checked_vertices


class Triangles:
    """Equal only to itself, so that a handle's values can be compared without looking at arrays."""

    def __init__(self, vertices: Points, triangles: NDArray[np.int32]) -> None:
        check_indices(vertices, triangles)
        self.vertices = vertices
        self.triangles = triangles


class Geometry(ScopedHandle):
    """Triangles to walk on and round, made by `Runtime.add_geometry`.

    Set `position` and `yaw` to move it, or `vertices`, `triangles`, `material`, `layer`, `enabled`
    or `graphs`. The sectors that it touches are rebuilt.
    """

    __slots__ = ("_scenery",)

    material = Field(_checks.optional(_checks.text))
    layer = Field(_checks.text)
    position = Field(vec3)
    yaw = Field(_checks.finite)
    _triangles = Field(lambda value, _: value)

    def __init__(
        self,
        scenery: Scenery,
        graphs: object,
        owner: object,
        vertices: object,
        triangles: object,
        **fields: Any,
    ) -> None:
        self._scenery = scenery
        shape = Triangles(
            checked_vertices(vertices, "vertices"), checked_triangles(triangles, "triangles")
        )
        super().__init__(
            scenery.world, graphs, owner, _triangles=shape, position=(0, 0, 0), yaw=0, **fields
        )

    @property
    def vertices(self) -> Points:
        """Read-only, and as given: before `position`, `yaw` and the owner move them."""
        vertices: Points = self._triangles.vertices
        return vertices

    @vertices.setter
    def vertices(self, value: ArrayLike) -> None:
        self._reshape(checked_vertices(value, "vertices"), self.triangles)

    @property
    def triangles(self) -> NDArray[np.int32]:
        triangles: NDArray[np.int32] = self._triangles.triangles
        return triangles

    @triangles.setter
    def triangles(self, value: ArrayLike) -> None:
        self._reshape(self.vertices, checked_triangles(value, "triangles"))

    def __repr__(self) -> str:
        return f"<Geometry of {len(self.triangles)} triangles in the layer {self.layer!r}>"

    def _reshape(self, vertices: Points, triangles: NDArray[np.int32]) -> None:
        is_same = np.array_equal(vertices, self.vertices) and np.array_equal(
            triangles, self.triangles
        )
        self._triangles = self._triangles if is_same else Triangles(vertices, triangles)

    def _apply(self, before: Values | None) -> None:
        piece = None
        if self.enabled and len(self.triangles):
            vertices = _carried(self.vertices, Pose(self.position, self.yaw))
            if self._values["pose"] is not None:
                vertices = _carried(vertices, self._values["pose"])
            soup = Soup(vertices, self.triangles, self.material).chunked()
            piece = Piece(self, soup, soup.bounds, scopes_of(self._values), self.layer)
        self._scenery.put(self, piece)


class Obstacle(BoxHandle):
    """A solid box that carves navmeshes, made by `Runtime.add_obstacle`.

    Set `box`, `move_threshold`, `cooldown`, `enabled` or `graphs`. A move is carved once some
    corner has gone further than `move_threshold`, and no sooner than `cooldown` after the last.
    """

    __slots__ = ("_carved", "_scenery", "_timer")

    move_threshold = Field(_checks.non_negative)
    cooldown = Field(_checks.non_negative)

    def __init__(self, scenery: Scenery, graphs: object, owner: object, **fields: Any) -> None:
        self._scenery = scenery
        self._carved: Box | None = None
        self._timer: Timer | None = None
        super().__init__(scenery.world, graphs, owner, **fields)

    def __repr__(self) -> str:
        return f"<Obstacle at {tuple(self.world_box.center)}>"

    def _apply(self, before: Values | None) -> None:
        if before is None or any(
            before[name] != self._values[name] for name in ("enabled", "graphs")
        ):
            self._carve()
        elif self._timer is None:
            self._carve_if_moved()

    def _carve_if_moved(self) -> None:
        self._timer = None
        if (
            self._carved is not None
            and furthest_move(self._carved, self.world_box) > self.move_threshold
        ):
            self._carve()
            if self.cooldown and not self._scenery.scheduler.closed:
                self._timer = self._scenery.scheduler.call_later(
                    self.cooldown, self._carve_if_moved
                )

    def _carve(self) -> None:
        box = self.world_box if self.enabled else None
        piece = None if box is None else Piece(self, box, bounds_of(box), scopes_of(self._values))
        self._scenery.put(self, piece)
        self._carved = box


def _carried(vertices: Points, pose: Pose) -> Points:
    if not pose.yaw and not any(pose.position):
        return vertices
    cos, sin = cos_sin(pose.yaw)
    x, y, z = vertices.T
    moved: Points = np.column_stack([x * cos + z * sin, y, z * cos - x * sin]) + pose.position
    return moved.clip(-2 * MAX_COORDINATE, 2 * MAX_COORDINATE)
