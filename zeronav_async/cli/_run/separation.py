"""How near each agent is to any other."""

import numpy as np
from numpy.typing import NDArray

from ..._geometry.points import Points
from .._job_file.schema.agents import MAX_SEPARATION

LEAST_SQUARE = 0.01


def separations(positions: Points, radii: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each, the least distance to another as a share of their radii, or inf if none is near."""
    side = max(2 * MAX_SEPARATION * radii.max(), LEAST_SQUARE)
    # Complex numbers sort by column and then by row, and unlike a combined index never overflow.
    squares = np.floor(positions[:, 0] / side) + 1j * np.floor(positions[:, 2] / side)
    order = np.argsort(squares)
    squares, everyone = squares[order], np.arange(len(order))
    # Each pair is met once: further on in the same column, or in the next column.
    firsts = np.concatenate([everyone + 1, squares.searchsorted(squares + (1 - 1j))])
    ends = squares.searchsorted(np.concatenate([squares + 1j, squares + (1 + 1j)]), "right")
    owners = np.tile(order, 2)
    least = np.full(len(order), np.inf)
    while (is_left := firsts < ends).any():
        owners, firsts, ends = owners[is_left], firsts[is_left], ends[is_left]
        others = order[firsts]
        distances = np.linalg.norm(positions[owners] - positions[others], axis=1)
        widths = radii[owners] + radii[others]
        is_near = (distances <= MAX_SEPARATION * widths) & (widths > 0)
        for agents in owners, others:
            np.minimum.at(least, agents[is_near], distances[is_near] / widths[is_near])
        firsts += 1
    return least
