"""An edge's centreline, from its own points and what meets it at its nodes."""

import math
import struct
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._scheduling.job import Steps
from .._ground.heightfield import Ground
from .._model import Layout
from .._settings import Elevation
from .._shape.spine import Spine
from .levels import Levels

SHARP_CORNER = math.radians(70)
"""Two edges that turn by more at their node meet in a junction."""

Xyz: TypeAlias = tuple[float, float, float]


class Ends(NamedTuple):
    """All that a centreline takes from outside its edge."""

    nodes: list[Xyz]
    beyond: list[Xyz | None]

    def key(self) -> bytes:
        """A point beyond has no height, so one that has can stand for none."""
        (first, last), (before, after) = self
        return struct.pack("12d", *first, *last, *(before or (0, 1, 0)), *(after or (0, 1, 0)))


def neighbours_of_joint(layout: Layout, node: int) -> list[Xyz] | None:
    """The control point on each side of a node at which two edges run on into each other."""
    arms = layout.joined(node)
    if len(arms) != 2:
        return None
    x, _, z = layout.node(node).position
    points = [layout.edge(arm >> 1).neighbour(arm & 1, layout.ends(arm >> 1)) for arm in arms]
    first, last = (complex(point[0] - x, point[2] - z) for point in points)
    turn = -first * last.conjugate()
    return points if turn.real > math.cos(SHARP_CORNER) * abs(turn) else None


def ends_of(layout: Layout, levels: Levels, edge: int) -> Steps[Ends]:
    ends = Ends([], [])
    is_grounded = layout.edge(edge).style.elevation is Elevation.TERRAIN
    for end, node in enumerate(layout.joined(edge)):
        x, _, z = layout.node(node).position
        height = levels.stated(node) if is_grounded else (yield from levels.fixed(node))
        ends.nodes.append((x, height, z))
        points = neighbours_of_joint(layout, node)
        is_first = layout.joined(node)[0] == 2 * edge + end
        ends.beyond.append(None if points is None else points[is_first])
    return ends


def spine_of(layout: Layout, edge: int, ends: Ends, ground: Ground) -> Spine:
    """It has yet to be run."""
    record = layout.edge(edge)
    style = record.style
    banks = np.array(style.bank, np.float64, ndmin=1)
    is_even = style.elevation is Elevation.SPAN
    spine = Spine(ends.nodes, record.points, ends.beyond, banks, style.width / 2, is_even, ground)
    spine.key = ends.key()
    return spine
