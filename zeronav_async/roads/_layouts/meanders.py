"""Control points that wander off a link's straight line, but never as far as another road.

On each hand of a link stands the tallest isosceles triangle that no other link enters. Whatever
lies under the bisectors of its base angles is nearer to this link than to any other, so roads
that keep there cannot meet.
"""

import math
import random
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from .delaunay import OUTSIDE, Link, Triangulation
from .limits import require_few_points, require_in_range

MAX_BASE_SLOPE = math.tan(math.radians(70))
SHARE_OF_ROOM = 0.7
"""The rest is for the spline, which swings a little wider than its points."""


def meanders(
    places: NDArray[np.float64],
    mesh: Triangulation,
    links: list[Link],
    *,
    meander: float,
    spacing: float,
    chance: random.Random,
) -> list[NDArray[np.float64]]:
    """The inner points of each link. As in `places`, a height of NaN stands for none."""
    starts, ends = places[np.array(links).T]
    spans = ends - starts
    lengths = np.hypot(spans[:, 0], spans[:, 2])
    counts = np.maximum(np.rint(lengths / spacing).astype(np.int64) - 1, 0)
    require_few_points(len(places) + int(counts.sum()), "raise spacing")

    owners = np.repeat(np.arange(len(links)), counts)
    firsts = np.cumsum(counts) - counts
    shares = (np.arange(len(owners)) - firsts[owners] + 1) / (counts[owners] + 1)
    along, length = shares * lengths[owners], lengths[owners]

    # A wave needs several points, and a length that keeps its bends gentle.
    draws = np.array([[chance.random() for _ in range(3)] for _ in links])
    waves = _waves(along / max(6 * spacing, 10 * meander), draws[owners])
    taken = {*links, *(link[::-1] for link in links)}
    slopes = np.array([[_room(mesh, taken, a, b), _room(mesh, taken, b, a)] for a, b in links])
    # Coming back from a wide bend the spline overshoots, so it needs room on the other hand too.
    slopes = np.minimum(slopes, 2 * slopes[:, ::-1])
    room = slopes[owners, (waves < 0).astype(int)] * np.minimum(along, length - along)
    offsets = waves * np.minimum(meander, room)

    points = starts[owners] + spans[owners] * shares[:, None]
    points[:, 0] -= spans[owners, 2] / length * offsets
    points[:, 2] += spans[owners, 0] / length * offsets
    require_in_range(points, "places and meander")
    return np.split(points, firsts[1:])


def _waves(turns: NDArray[np.float64], draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """From -1 to 1: two sines whose periods never fall into step."""
    stretch, first, second = draws.T
    turns = turns / (1 + stretch / 2)
    slow, fast = np.sin(math.tau * (turns + first)), np.sin(math.tau * (turns * 1.618 + second))
    return np.asarray(0.7 * slow + 0.3 * fast)


def _room(mesh: Triangulation, taken: Container[Link], a: int, b: int) -> float:
    """How far a road may stray to the positive hand, for each metre from the nearer end.

    Whatever enters the empty triangle shows on the way up its axis, from side to side of the mesh.
    """
    (ax, az), (bx, bz) = mesh.places[a], mesh.places[b]
    dx, dz = bx - ax, bz - az
    square = dx * dx + dz * dz
    slope = MAX_BASE_SLOPE
    # From here on the link runs from (-1, 0) to (1, 0), so the triangle's height is its slope.
    before, after = (-1.0, 0.0), (1.0, 0.0)
    while (corner := mesh.apex[a, b]) != OUTSIDE:
        x, z = mesh.places[corner][0] - ax, mesh.places[corner][1] - az
        along, off = 2 * (x * dx + z * dz) / square - 1, 2 * (z * dx - x * dz) / square
        if abs(along) < 1 and off >= 0:
            slope = min(slope, off / (1 - abs(along)))
        if along < 0:
            a, before = corner, (along, off)
        else:
            b, after = corner, (along, off)
        crossing = (before[1] * after[0] - after[1] * before[0]) / (after[0] - before[0])
        if crossing >= slope or (a, b) in taken:
            slope = min(slope, crossing)
            break
    return SHARE_OF_ROOM * math.tan(math.atan(slope) / 2)
