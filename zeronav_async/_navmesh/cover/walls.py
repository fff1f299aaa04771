"""Which posts stand beside a wall: not at a ledge, and not inside a solid."""

import numpy as np
from numpy.typing import NDArray

from ..._geometry.points import Points
from ..config import Lattice
from .occluders import Occluders
from .points import HEIGHTS, CoverKind
from .surroundings import Surroundings

SLOPE_ALLOWANCE = 0.6
"""A bank that is just too steep to climb has leant back this far at the height of low cover."""

LIFT = np.array([0.0, HEIGHTS[CoverKind.LOW], 0.0])

# These are askew, so that they do not run through the edges that a level's triangles share.
TO_THE_SKY = np.array([0.13, 1000.0, 0.07])
ACROSS_A_SOLID = np.array([[8.0, 0.0, 0.37], [-0.37, 0.0, 8.0]])


def wall_gap(lattice: Lattice) -> float:
    """The furthest that a wall lies from the outline that it causes."""
    cell = lattice.cell_size
    return max(lattice.border * cell, lattice.radius * cell + SLOPE_ALLOWANCE)


def beside_walls(
    posts: NDArray[np.float64], occluders: Occluders, surroundings: Surroundings, lattice: Lattice
) -> NDArray[np.float64]:
    starts, away = posts[:, 0] + LIFT, posts[:, 1]
    # A probe climbs with the floor, or a ramp up to a ledge would count as a wall.
    way = -away * wall_gap(lattice)
    way[:, 1] = way[:, 1].clip(min=0)
    # A wall's thin end may lie off to one side. Within the radius, no other wall is met instead.
    aside = away[:, ::-1] * (1, 0, -1) * (0.95 * lattice.radius * lattice.cell_size)
    is_kept = np.zeros(len(posts), np.bool_)
    for side in (0, -0.5, 0.5, -1, 1):
        left = np.flatnonzero(~is_kept)
        if len(left):
            shifted = starts[left] + side * aside[left]
            is_kept[left] = occluders.stop(shifted, shifted + way[left])
    # A bake leaves floor inside a large solid. A roof alone proves nothing: it may be one sheet.
    roofed = np.flatnonzero(is_kept & (occluders.exits(starts, starts + TO_THE_SKY) > 0))
    if len(roofed):
        is_kept[roofed] = ~_is_enclosed(starts[roofed], way[roofed], surroundings)
    return posts.compress(is_kept, axis=0)


def _is_enclosed(starts: Points, to_wall: Points, surroundings: Surroundings) -> NDArray[np.bool_]:
    """Behind its own wall, or, where that is something else poking in, behind two others."""
    occluders = surroundings.around(starts, max(ACROSS_A_SOLID.max(), np.abs(to_wall).max()))
    is_enclosed = occluders.exits(starts, starts + to_wall) > 0
    for way in ACROSS_A_SOLID:
        exits = occluders.exits(starts, starts + way), occluders.exits(starts, starts - way)
        is_enclosed |= np.minimum(*exits) > 0
    return is_enclosed
