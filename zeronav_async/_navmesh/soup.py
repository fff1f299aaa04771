"""Triangles, checked and laid out for the bake."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError, ArgumentIndexError, ArgumentTypeError
from .._geometry.boxes import Bounds
from .._geometry.points import Points
from .bake.input import TRIANGLES_IN_A_CHUNK
from .config import MAX_COORDINATE

MAX_TRIANGLES = 1 << 26
MAX_VERTICES = 3 * MAX_TRIANGLES


class TriangleSoup(NamedTuple):
    vertices: Points
    triangles: NDArray[np.int32]
    material: str | None
    levels: tuple[NDArray[np.float64], ...] = ()
    """Their rows bound chunks in X and Z, then runs of chunks, then runs of those."""
    solids: NDArray[np.float64] | None = None
    """Each triangle has the label that `SolidFinder` gave it."""

    @property
    def bounds(self) -> Bounds:
        """Only a chunked soup has them. They take in every height."""
        x, z = self.levels[-1][:, :2].min(axis=0).tolist()
        far_x, far_z = self.levels[-1][:, 2:].max(axis=0).tolist()
        return ((x, -np.inf, z), (far_x, np.inf, far_z))

    def chunked(self) -> "TriangleSoup":
        """Put near triangles side by side, so that a bake can pass over most of a large level."""
        if len(self.triangles) <= 4 * TRIANGLES_IN_A_CHUNK:
            return self.bounded()
        order = _in_strips(*(self.vertices[:, axis].take(self.triangles[:, 0]) for axis in (0, 2)))
        solids = None if self.solids is None else self.solids.take(order)
        return self._replace(triangles=self.triangles.take(order, axis=0), solids=solids).bounded()

    def bounded(self) -> "TriangleSoup":
        """Measure its chunks, with the triangles in the order that they have."""
        firsts = np.arange(0, self.triangles.size, 3 * TRIANGLES_IN_A_CHUNK)
        xs, zs = (self.vertices[:, axis].take(self.triangles.ravel()) for axis in (0, 2))
        bounds = np.column_stack(
            [end.reduceat(axis, firsts) for end in (np.minimum, np.maximum) for axis in (xs, zs)]
        )
        return self._replace(levels=(bounds, *_runs_of(bounds)))


def _runs_of(bounds: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
    while len(bounds) > TRIANGLES_IN_A_CHUNK:
        firsts = np.arange(0, len(bounds), TRIANGLES_IN_A_CHUNK)
        lows = np.minimum.reduceat(bounds[:, :2], firsts)
        bounds = np.ascontiguousarray(np.hstack([lows, np.maximum.reduceat(bounds[:, 2:], firsts)]))
        yield bounds


def _in_strips(xs: NDArray[np.float64], zs: NDArray[np.float64]) -> NDArray[np.intp]:
    strips = max(1, round((len(xs) / TRIANGLES_IN_A_CHUNK) ** 0.5))
    strip = np.floor((xs - xs.min()) / (np.ptp(xs) or 1.0) * strips)
    return np.argsort(2 * strip + (zs - zs.min()) / (np.ptp(zs) or 1.0))


def checked_vertices(value: object, name: str) -> Points:
    given = _checks.numeric_array(value, name)
    if given.size and given.shape[1:] != (3,):
        raise ArgumentError(f"{name} must have the shape (N, 3), not {given.shape}")
    _checks.few_enough(given.size // 3, MAX_VERTICES, name, "points")
    vertices = given.astype(np.float64, order="C").reshape(-1, 3)
    if len(vertices) and not (
        vertices.min() >= -MAX_COORDINATE and vertices.max() <= MAX_COORDINATE
    ):
        row = int((~(np.abs(vertices) <= MAX_COORDINATE)).any(axis=1).argmax())
        raise ArgumentError(
            f"{name}[{row}] is {vertices[row].tolist()}, but each coordinate must be a number "
            f"within ±{MAX_COORDINATE:g}"
        )
    vertices.flags.writeable = False
    return vertices


def checked_triangles(value: object, name: str) -> NDArray[np.int32]:
    given = _checks.numeric_array(value, name)
    if given.size and (given.dtype.kind not in "iu" or given.shape[1:] != (3,)):
        raise ArgumentError(
            f"{name} must be whole numbers of the shape (M, 3), "
            f"not {given.dtype} of the shape {given.shape}"
        )
    if given.size > 3 * MAX_TRIANGLES:
        raise ArgumentError(f"{name} may hold {MAX_TRIANGLES:,} triangles; add them in parts")
    if given.size and not 0 <= given.min() <= given.max() < 2**31:
        raise ArgumentIndexError(f"{name} must hold indices of vertices, counted from 0")
    triangles = given.astype(np.int32, order="C").reshape(-1, 3)
    triangles.flags.writeable = False
    return triangles


def check_indices(vertices: Points, triangles: NDArray[np.int32]) -> None:
    if len(triangles) and triangles.max() >= len(vertices):
        raise ArgumentIndexError(
            f"triangles names the vertex {triangles.max()}, but vertices holds only {len(vertices)}"
        )


def streamed_soup(piece: Any) -> TriangleSoup:
    """Check one `(vertices, triangles)` or `(vertices, triangles, material)` from a source."""
    if isinstance(piece, tuple | list) and len(piece) == 2 and isinstance(piece[1], str | None):
        piece = (*piece[0], piece[1]) if isinstance(piece[0], tuple | list) else piece
    if not isinstance(piece, tuple | list) or len(piece) not in (2, 3):
        raise ArgumentTypeError(
            "source must return (vertices, triangles), a list of (vertices, triangles, material), "
            f"or None, not {_checks.shown(piece)}"
        )
    vertices = checked_vertices(piece[0], "the source's vertices")
    triangles = checked_triangles(piece[1], "the source's triangles")
    check_indices(vertices, triangles)
    material = piece[2] if len(piece) == 3 else None
    return TriangleSoup(
        vertices, triangles, _checks.optional(_checks.text)(material, "the source's material")
    )


def streamed_pieces(answer: Any) -> list[Any]:
    if answer is None:
        return []
    is_list_of_pieces = isinstance(answer, list | tuple) and all(map(_is_piece, answer))
    return list(answer) if is_list_of_pieces else [answer]


def _is_piece(value: Any) -> bool:
    """A piece starts with rows of numbers, where its vertices alone start with one row."""
    if not isinstance(value, list | tuple) or len(value) not in (2, 3):
        return False
    first = value[0]
    return hasattr(first, "__len__") and (len(first) == 0 or hasattr(first[0], "__len__"))
