"""The geometry and obstacles of one runtime, from which all its navmeshes are baked."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._geometry.box_tree import BoxTree
from .._geometry.boxes import Bounds, Box, cos_sin
from .._geometry.points import Points, vec3
from .._scheduling.scheduler import Scheduler
from .._scheduling.timers import Timer
from .._world.handle import Field, Handle, Values, scopes_of
from .._world.owners import Pose
from .._world.world import World
from .config import MAX_COORDINATE
from .soup import Soup, check_indices, checked_triangles, checked_vertices


class Piece(NamedTuple):
    """A geometry or an obstacle as it stands in the world."""

    handle: Handle
    shape: Soup | Box
    bounds: Bounds
    scopes: tuple[int, ...]
    layer: str | None = None

    def applies(self, scope: int, layers: frozenset[str] | None) -> bool:
        is_in_layers = layers is None or self.layer is None or self.layer in layers
        return is_in_layers and (0 in self.scopes or scope in self.scopes)


class Scenery:
    def __init__(self, scheduler: Scheduler, world: World) -> None:
        self.scheduler = scheduler
        self.world = world
        self.materials: Counter[str | None] = Counter()
        self.listeners: dict[Callable[[Piece, bool], None], None] = {}
        self._tree = BoxTree()
        self._pieces: dict[int, tuple[Piece, int]] = {}

    def pieces_in(self, bounds: Bounds) -> list[Piece]:
        return [self._pieces[serial][0] for serial in sorted(self._tree.items_in(bounds))]

    def put(self, handle: Handle, piece: Piece | None) -> None:
        old, leaf = self._pieces.pop(handle._serial, (None, -1))
        if old is not None:
            self._tree.remove(leaf)
        if piece is not None:
            self._pieces[handle._serial] = (piece, self._tree.add(piece.bounds, handle._serial))
        for changed, count in ((old, -1), (piece, 1)):
            if changed is None:
                continue
            if isinstance(changed.shape, Soup):
                self.materials[changed.shape.material] += count
                if not self.materials[changed.shape.material]:
                    del self.materials[changed.shape.material]
            may_open = count < 0 or isinstance(changed.shape, Soup)
            for listener in self.listeners:
                listener(changed, may_open)


class Triangles:
    """Equal only to itself, so that a handle's values can be compared without looking at arrays."""

    def __init__(self, vertices: Points, triangles: NDArray[np.int32]) -> None:
        check_indices(vertices, triangles)
        self.vertices = vertices
        self.triangles = triangles


class Geometry(Handle):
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


class Obstacle(Handle):
    """A solid box that carves navmeshes, made by `Runtime.add_obstacle`.

    Set `box`, `move_threshold`, `cooldown`, `enabled` or `graphs`. A move is carved once some
    corner has gone further than `move_threshold`, and no sooner than `cooldown` after the last.
    """

    __slots__ = ("_carved", "_scenery", "_timer")

    box = Field(lambda value, name: _checks.instance(value, Box, name))
    move_threshold = Field(_checks.non_negative)
    cooldown = Field(_checks.non_negative)

    def __init__(self, scenery: Scenery, graphs: object, owner: object, **fields: Any) -> None:
        self._scenery = scenery
        self._carved: Box | None = None
        self._timer: Timer | None = None
        super().__init__(scenery.world, graphs, owner, **fields)

    @property
    def world_box(self) -> Box:
        """`box` where its owner has carried it."""
        pose = self._values["pose"]
        return self.box if pose is None else self.box._carried(*pose)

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
            and _furthest_move(self._carved, self.world_box) > self.move_threshold
        ):
            self._carve()
            if self.cooldown and not self._scenery.scheduler.closed:
                self._timer = self._scenery.scheduler.call_later(
                    self.cooldown, self._carve_if_moved
                )

    def _carve(self) -> None:
        box = self._carved = self.world_box if self.enabled else None
        piece = None if box is None else Piece(self, box, bounds_of(box), scopes_of(self._values))
        self._scenery.put(self, piece)


def _carried(vertices: Points, pose: Pose) -> Points:
    if not pose.yaw and not any(pose.position):
        return vertices
    cos, sin = cos_sin(pose.yaw)
    x, y, z = vertices.T
    moved: Points = np.column_stack([x * cos + z * sin, y, z * cos - x * sin]) + pose.position
    return moved.clip(-2 * MAX_COORDINATE, 2 * MAX_COORDINATE)


def _footprint(box: Box) -> list[tuple[float, float]]:
    cos, sin = cos_sin(box.yaw)
    center = box.center
    limit = 4 * MAX_COORDINATE
    half_x, half_z = min(box.size.x / 2, limit), min(box.size.z / 2, limit)
    corners = [(x, z) for x in (-half_x, half_x) for z in (-half_z, half_z)]
    return [(center.x + x * cos + z * sin, center.z + z * cos - x * sin) for x, z in corners]


def bounds_of(box: Box) -> Bounds:
    xs, zs = zip(*_footprint(box), strict=True)
    return ((min(xs), box.min.y, min(zs)), (max(xs), box.max.y, max(zs)))


def _furthest_move(old: Box, new: Box) -> float:
    heights = [(old.min.y, new.min.y), (old.max.y, new.max.y)]
    rise = max(0 if a == b else abs(a - b) for a, b in heights)
    return math.hypot(max(map(math.dist, _footprint(old), _footprint(new))), rise)
