"""The ground that roads lie on."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import within
from .._errors import ArgumentError
from .._geometry.points import Point, Vec3, vec3
from ._ground.land import Land
from ._records import MAX_COORDINATE

MAX_SAMPLES = 1 << 28
MAX_HEIGHT = 1e6
LEAST_SPACING, MAX_SPACING = 0.01, 1e5
LEAST_UPRIGHTNESS = 0.17
"""The cosine of the greatest tilt, which is 80°."""


class Tenant(Protocol):
    def ground_changed(self) -> None: ...


class Terrain:
    """A grid of `heights[z, x]`, copied. The first sample stands that far above `origin`.

    `spacing` is one number or `(x, z)`. `transform` is a 4 by 4 matrix, with the translation in its
    last column, that then moves, turns, tilts and scales the whole. Each cell is two triangles,
    which meet on the diagonal from `[z, x]` to `[z + 1, x + 1]`.
    """

    def __init__(
        self,
        heights: ArrayLike,
        *,
        origin: Point = (0, 0, 0),
        spacing: float | Sequence[float] = 1.0,
        transform: ArrayLike | None = None,
    ) -> None:
        self._origin = vec3(origin, "origin")
        self._spacing = checked_spacing(spacing, within(LEAST_SPACING, MAX_SPACING))
        self._transform = np.eye(4) if transform is None else _checked_transform(transform)
        placing = np.diag([self._spacing[0], 1, self._spacing[1], 1])
        placing[:3, 3] = self._origin
        with np.errstate(all="ignore"):
            self._to_world = self._transform @ placing
        if not np.abs(self._to_world[:3, 3]).max() <= MAX_COORDINATE:
            raise ArgumentError(f"origin and transform must keep it within ±{MAX_COORDINATE:g}")
        if np.linalg.norm(self._to_world[:3, :3:2], axis=0).min() < LEAST_SPACING * (1 - 1e-9):
            raise ArgumentError(f"transform brings the samples closer than {LEAST_SPACING:g} m")
        self._land = Land(_checked_heights(heights), self._to_world)
        self._tenants: weakref.WeakKeyDictionary[Tenant, None] = weakref.WeakKeyDictionary()

    @property
    def heights(self) -> NDArray[np.float64]:
        """The ground now, cut and fill included. Read-only: ask for it again after a build."""
        while self._land.write_next_tile():
            pass
        return _read_only(self._land.heights)

    @property
    def base_heights(self) -> NDArray[np.float64]:
        """The ground as it was given. Read-only."""
        return _read_only(self._land.base)

    @property
    def origin(self) -> Vec3:
        return self._origin

    @property
    def spacing(self) -> tuple[float, float]:
        """Along X and along Z."""
        return self._spacing

    @property
    def transform(self) -> NDArray[np.float64]:
        """Read-only."""
        return _read_only(self._transform)

    def height_at(self, x: float, z: float) -> float | None:
        """The world's Y of the triangles as they are now, or None off the terrain."""
        return self._land.ground.height_at(*checked_xz(x, z))

    def reload(self, heights: ArrayLike) -> None:
        """Replace the untouched ground. Networks that are built on it build themselves again."""
        self._land = Land(_checked_heights(heights), self._to_world)
        for tenant in list(self._tenants):
            tenant.ground_changed()

    def __repr__(self) -> str:
        rows, columns = self._land.base.shape
        return f"<Terrain of {columns} by {rows} samples>"


def checked_xz(x: object, z: object) -> tuple[float, float]:
    return _checks.finite(x, "x"), _checks.finite(z, "z")


def checked_spacing(spacing: Any, check: Callable[[object, str], float]) -> tuple[float, float]:
    steps = [spacing] * 2 if np.isscalar(spacing) else _checks.listed(spacing, "spacing")
    if len(steps) != 2:
        raise ArgumentError(f"spacing must be a number or (x, z), not {_checks.shown(spacing)}")
    return check(steps[0], "spacing"), check(steps[1], "spacing")


def _read_only(array: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(array.data.toreadonly())


def _checked_heights(heights: object) -> NDArray[np.float64]:
    given = _checks.numeric_array(heights, "heights")
    if given.ndim != 2 or min(given.shape) < 2 or given.size > MAX_SAMPLES:
        raise ArgumentError(
            f"heights must be an array [z, x] of at least 2 by 2 and at most {MAX_SAMPLES:,} "
            f"samples, not of the shape {given.shape}"
        )
    array: NDArray[np.float64] = np.array(given, np.float64, order="C")
    if not -MAX_HEIGHT <= array.min() <= array.max() <= MAX_HEIGHT:
        row, column = np.argwhere(~(np.abs(array) <= MAX_HEIGHT))[0]
        raise ArgumentError(
            f"heights[{row}, {column}] is {array[row, column]:g}, but a height must be within "
            f"±{MAX_HEIGHT:g}"
        )
    return array


def _checked_transform(transform: object) -> NDArray[np.float64]:
    matrix = _checks.numeric_array(transform, "transform").astype(np.float64)
    if (
        matrix.shape != (4, 4)
        or not (np.abs(matrix) < 1e12).all()
        or not np.allclose(matrix[3], (0, 0, 0, 1))
    ):
        raise ArgumentError(
            "transform must be a finite 4 by 4 matrix with the translation in its last column, and "
            f"(0, 0, 0, 1) as its last row, not {_checks.shown(matrix.tolist())}"
        )
    matrix[3] = (0, 0, 0, 1)
    scales = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    if not 1e-6 <= scales.min() <= scales.max() <= 1e6:
        raise ArgumentError("transform must scale each way by a factor from 1e-06 to 1e+06")
    normal = np.linalg.inv(matrix[:3, :3])[1]
    if normal[1] < LEAST_UPRIGHTNESS * np.linalg.norm(normal):
        raise ArgumentError("transform must not tilt the terrain by more than 80°")
    return matrix
