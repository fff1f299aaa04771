"""An edge's centreline, from its own points and what meets it at its nodes."""

import math
import struct
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._scheduling.job import Steps
from .._heightmap import GroundSampler
from .._model import Topology
from .._settings import Elevation
from .._shape.centreline import Centreline
from .heights import NodeHeights

SHARP_CORNER = math.radians(70)
"""Two edges that turn by more at their node meet in a junction."""

Xyz: TypeAlias = tuple[float, float, float]


class CentrelineEnds(NamedTuple):
    """All that a centreline takes from outside its edge."""

    nodes: list[Xyz]
    beyond: list[Xyz | None]

    def key(self) -> bytes:
        """A point beyond has no height, so one that has can stand for none."""
        (first, last), (before, after) = self
        return struct.pack("12d", *first, *last, *(before or (0, 1, 0)), *(after or (0, 1, 0)))


def neighbours_of_joint(topology: Topology, node: int) -> list[Xyz] | None:
    """The control point on each side of a node at which two edges run on into each other."""
    arms = topology.joined(node)
    if len(arms) != 2:
        return None
    x, _, z = topology.node(node).position
    points = [topology.edge(arm >> 1).neighbour(arm & 1, topology.ends(arm >> 1)) for arm in arms]
    first, last = (complex(point[0] - x, point[2] - z) for point in points)
    turn = -first * last.conjugate()
    return points if turn.real > math.cos(SHARP_CORNER) * abs(turn) else None


def ends_of(topology: Topology, heights: NodeHeights, edge: int) -> Steps[CentrelineEnds]:
    ends = CentrelineEnds([], [])
    is_grounded = topology.edge(edge).style.elevation is Elevation.TERRAIN
    for end, node in enumerate(topology.joined(edge)):
        x, _, z = topology.node(node).position
        height = heights.stated(node) if is_grounded else (yield from heights.fixed(node))
        ends.nodes.append((x, height, z))
        points = neighbours_of_joint(topology, node)
        is_first = topology.joined(node)[0] == 2 * edge + end
        ends.beyond.append(None if points is None else points[is_first])
    return ends


def centreline_of(
    topology: Topology, edge: int, ends: CentrelineEnds, ground: GroundSampler
) -> Centreline:
    """Return the kernel, which has yet to be run."""
    record = topology.edge(edge)
    style = record.style
    banks = np.array(style.bank, np.float64, ndmin=1)
    is_even = style.elevation is Elevation.SPAN
    centreline = Centreline(
        ends.nodes, record.points, ends.beyond, banks, style.width / 2, is_even, ground
    )
    centreline.key, centreline.layer = ends.key(), style.layer
    return centreline
