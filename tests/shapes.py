"""Random shapes, and the truth about them from shapely."""

import numpy as np
import shapely

import zeronav_async as zn


def star(rng, center, size, corners=None):
    """A concave polygon that goes either way round."""
    corners = corners or rng.integers(5, 14)
    angles = (np.arange(corners) + rng.uniform(0, 0.8, corners)) * 2 * np.pi / corners
    offsets = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.25, 1, (corners, 1))
    return zn.Polygon((center + size * offsets)[:: rng.choice([1, -1])])


def blocks(rng, center):
    """Whole squares, whose sides run through cells' centres, along seams and in line."""
    corners = np.round(center) + np.cumsum(np.eye(2)[rng.integers(0, 2, 12)], 0)
    corners[6:] = corners[5] + (corners[6:] - corners[5]) * (1, -1)
    squares = shapely.box(*(corners - (4, 0)).T, *(corners - (3, -1)).T)
    return zn.Polygon(shapely.union_all(squares).exterior.coords)


def random_shape(rng, center, size):
    kind = rng.integers(6)
    if kind == 0:
        return zn.Box.around(
            center, rng.uniform(0.1, size, 2), rng.choice([0, rng.uniform(0, 360)])
        )
    if kind == 1:
        return zn.Circle(center, rng.uniform(0.1, 0.7) * size)
    return blocks(rng, center) if kind == 2 else star(rng, center, size)


def outline(shape, margin=0.0, quad_segs=256):
    """The shape from above, grown as a blocker on a navmesh is."""
    if isinstance(shape, zn.Circle):
        return shapely.Point(shape.center.xz).buffer(shape.radius + margin, quad_segs)
    if isinstance(shape, zn.Polygon):
        polygon = shapely.Polygon(shape.points)
        return polygon.buffer(margin, quad_segs) if margin else polygon
    low, high = np.subtract(shape.min.xz, margin), np.add(shape.max.xz, margin)
    return shapely.affinity.rotate(shapely.box(*low, *high), -shape.yaw)
