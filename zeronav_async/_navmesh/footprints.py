"""Shapes as seen from above."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from .._geometry.boxes import Bounds, turned
from .._geometry.prisms import AnyShape, Circle, Polygon, heights_of, placement_of
from .._geometry.solids import RingStorage
from .config import MAX_COORDINATE

FAR = 4 * MAX_COORDINATE
"""It is beyond every sector, yet near enough for sums to stay exact to a micrometre."""

CIRCLE_CORNERS = 96
THINNEST = 1e-6
"""Carving grows each part by more than this, so its neighbours cover one that is thinner."""

Corners: TypeAlias = Sequence[tuple[float, float]]


def bounds_of(shape: AnyShape) -> Bounds:
    low, high = heights_of(shape)
    if isinstance(shape, Circle):
        (x, _, z), radius = shape.center, shape.radius
        return ((x - radius, low, z - radius), (x + radius, high, z + radius))
    xs, zs = zip(*corners_of(shape), strict=True)
    return ((min(xs), low, min(zs)), (max(xs), high, max(zs)))


def furthest_move(old: AnyShape, new: AnyShape) -> float:
    """Return how far the corner that moved most has gone. Unlike shapes are infinitely far."""
    heights = zip(heights_of(old), heights_of(new), strict=True)
    rise = max(0 if a == b else abs(a - b) for a, b in heights)
    if isinstance(old, Circle) and isinstance(new, Circle):
        move = math.dist(old.center.xz, new.center.xz) + abs(old.radius - new.radius)
        return math.hypot(move, rise)
    before, after = corners_of(old), corners_of(new)
    if len(before) != len(after):
        return math.inf
    return math.hypot(max(map(math.dist, before, after)), rise)


def gap_to_segment(shape: AnyShape, a: Sequence[float], b: Sequence[float]) -> float:
    if isinstance(shape, Polygon):
        _, ring, x, z, yaw = placement_of(shape)
        return ring.gap_to(turned(a[0] - x, a[2] - z, -yaw), turned(b[0] - x, b[2] - z, -yaw))
    corners, radius = (
        ([shape.center.xz], shape.radius) if isinstance(shape, Circle) else (corners_of(shape), 0)
    )
    return max(RingStorage(corners).gap_to((a[0], a[2]), (b[0], b[2])) - radius, 0.0)


def corners_of(shape: AnyShape) -> Corners:
    """Return them in order round the shape. A circle's lie on its rim."""
    if isinstance(shape, Polygon):
        return shape.points
    if isinstance(shape, Circle):
        return _corners_round(shape.center.x, shape.center.z, shape.radius, CIRCLE_CORNERS)
    if not shape.yaw:
        x, z, far_x, far_z = (min(max(part, -FAR), FAR) for part in (*shape.min.xz, *shape.max.xz))
        return [(x, z), (far_x, z), (far_x, far_z), (x, far_z)]
    center, size = shape.center, shape.size
    x, z = min(size.x / 2, FAR), min(size.z / 2, FAR)
    offsets = (turned(*offset, shape.yaw) for offset in [(-x, -z), (x, -z), (x, z), (-x, z)])
    return [(center.x + x, center.z + z) for x, z in offsets]


def convex_parts(
    shape: AnyShape, margin: float, around: Bounds, error: float
) -> Iterator[tuple[Corners, float] | None]:
    """Yield convex outlines, each with a radius, that together make a shape with its margin.

    They may overlap, and those far from `around` may be left out. None stands for work that gave
    no part. A circle is given corners if tangents within 1 % of it would stray by over `error`.
    """
    if isinstance(shape, Polygon):
        starts = np.array(shape.points)
        sides = np.stack([starts, np.roll(starts, -1, axis=0)], axis=1)
        low, high = sides.min(axis=1), sides.max(axis=1)
        is_level = (low[:, 1] <= around[1][2]) & (around[0][2] <= high[:, 1])
        for corners in _trapezoids(sides[is_level].tolist(), around[0][2], around[1][2]):
            yield None if corners is None else (corners, 0.0)
        is_near = is_level & (low[:, 0] <= around[1][0]) & (around[0][0] <= high[:, 0])
        yield from zip(sides[is_near].tolist(), itertools.repeat(margin))
    elif not isinstance(shape, Circle):
        yield corners_of(shape), margin
    elif (shape.radius + margin) / 100 <= error:
        yield [shape.center.xz], shape.radius + margin
    else:
        radius, count = shape.radius + margin, CIRCLE_CORNERS // 4
        while count < CIRCLE_CORNERS and radius / math.cos(math.pi / count) > radius + error:
            count += 4
        yield _corners_round(*shape.center.xz, radius / math.cos(math.pi / count), count), 0.0


def _trapezoids(sides: list[Corners], low: float, high: float) -> Iterator[Corners | None]:
    """Sweep a line along Z. The inside lies between every other pair of the sides that it meets."""
    waiting = sorted(((a[1], b[1], a[0], b[0]) for a, b in map(_upwards, sides)), reverse=True)
    stops = sorted({min(max(z, low), high) for side in waiting for z in side[:2]})
    met: list[tuple[float, ...]] = []
    began: dict[tuple[tuple[float, ...], ...], float] = {}
    for z, next_z in itertools.pairwise([*stops, math.inf]):
        while waiting and waiting[-1][0] <= z:
            met.append(waiting.pop())
        met = [side for side in met if side[1] > z and next_z <= high]
        met.sort(key=lambda side: _x_at(side, (z + next_z) / 2))
        before, began = began, {}
        for pair in zip(met[::2], met[1::2], strict=False):
            began[pair] = before.pop(pair, z)
        for (left, right), start in before.items():
            corners = []
            for level, order in (start, 1), (z, -1):
                x, far_x = _x_at(left, level), _x_at(right, level)
                corners += (
                    [(x, level), (far_x, level)][::order] if far_x - x > 1e-9 else [(x, level)]
                )
            yield corners if z - start > THINNEST else None
        yield None


def _upwards(side: Corners) -> Corners:
    return side if side[0][1] <= side[1][1] else side[::-1]


def _x_at(side: tuple[float, ...], z: float) -> float:
    low, high, x, far_x = side
    return x + (far_x - x) * (z - low) / (high - low)


def _corners_round(x: float, z: float, radius: float, count: int) -> Corners:
    angles = (math.tau * turn / count for turn in range(count))
    return [(x + radius * math.cos(angle), z + radius * math.sin(angle)) for angle in angles]
