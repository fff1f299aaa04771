"""A made-up world of any size, for the bake: hills with houses on them."""

import numpy as np

GROUND_SPACING = 2.0
HOUSE_SPACING = 12.0

# A box's corners are numbered by a bit for each of +X, +Y and +Z. It needs no underside.
BOX_CORNERS = np.array([(x, y, z) for z in (-1, 1) for y in (-1, 1) for x in (-1, 1)])
BOX_SIDES = np.array([(2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6), (0, 4, 6, 2), (1, 3, 7, 5)])


def height_at(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return 6 * np.sin(x / 53) * np.cos(z / 41) + np.sin(x / 9) * np.cos(z / 7)


def hills(xs: np.ndarray, zs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, z = np.meshgrid(xs, zs)
    vertices = np.stack([x, height_at(x, z), z], axis=-1).reshape(-1, 3)
    first = (np.arange(len(zs) - 1)[:, None] * len(xs) + np.arange(len(xs) - 1)).reshape(-1, 1)
    corners = np.array([0, len(xs), 1, 1, len(xs), len(xs) + 1])
    return vertices, (first + corners).reshape(-1, 3)


def houses(side: float) -> tuple[np.ndarray, np.ndarray]:
    rng, count = np.random.default_rng(1), round((side / HOUSE_SPACING) ** 2)
    x, z = rng.uniform(6, side - 6, (2, count, 1))
    yaw = rng.uniform(0, np.pi, (count, 1))
    along, up, across = (BOX_CORNERS * rng.uniform(1.5, 4, (count, 1, 3))).transpose(2, 0, 1)
    corners = [
        x + along * np.cos(yaw) + across * np.sin(yaw),
        height_at(x, z) + up,
        z + across * np.cos(yaw) - along * np.sin(yaw),
    ]
    triangles = 8 * np.arange(count)[:, None] + BOX_SIDES[:, [0, 1, 2, 0, 2, 3]].ravel()
    return np.stack(corners, axis=-1).reshape(-1, 3), triangles.reshape(-1, 3)


def landscape(side: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """Two geometries, which cover `side` metres each way from the origin."""
    marks = np.arange(0, side + GROUND_SPACING / 2, GROUND_SPACING)
    return [hills(marks, marks), houses(side)]
