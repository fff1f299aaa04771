"""Terrain as relief, lit from the top left."""

import numpy as np
from matplotlib.colors import to_rgb

from ..formats._terrains import placed_samples
from ..roads import Terrain
from ._canvas import Canvas, Layer
from ._colours import LAND

MAX_SAMPLES = 500
LIGHT = np.array([-0.5, 0.5**0.5, -0.5])


def draw_terrain(canvas: Canvas, terrain: Terrain) -> None:
    rows, columns = (
        np.linspace(0, count - 1, min(count, MAX_SAMPLES)).round().astype(int)
        for count in terrain.base_heights.shape
    )
    points = placed_samples(terrain, rows, columns)
    if not canvas.shows(points[..., ::2]):
        return
    normals = np.cross(points[1:, :-1] - points[:-1, 1:], points[1:, 1:] - points[:-1, :-1])
    normals *= np.copysign(1, normals[..., 1:2]) / np.linalg.norm(normals, axis=-1, keepdims=True)
    # Level ground keeps the legend's colour.
    brightness = 1 + 0.55 * (normals @ LIGHT - LIGHT[1])
    colours = (brightness[..., None] * to_rgb(LAND)).clip(0, 1)
    # A mesh and not an image, since a terrain may be turned and tilted.
    canvas.axes.pcolormesh(
        points[..., 0], points[..., 2], colours, zorder=Layer.TERRAIN, rasterized=True
    )
    canvas.include(points[..., ::2])
    canvas.key("terrain", LAND)
