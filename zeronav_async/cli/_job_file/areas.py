"""A place for each agent of a crowd: drawn in a box with a seed, or evenly round a ring."""

import itertools
import math
import random
from collections import defaultdict

from ..._agents.tuning import checked_position
from ..._errors import ArgumentError
from ..._geometry.boxes import Box, turned
from .._worlds.grid import GridWorld
from .._worlds.world import World
from .mistakes import JobFileError, under
from .plan import Position
from .schema.agents import Area, Ring

SPACING_IN_RADII = 2.5
LEAST_SQUARE = 1e-3
MAX_MISSES = 2000
"""Draws in a row that find no room, after which a box counts as full."""


def places_in(area: Area, count: int, radius: float, world: World, seed: str) -> list[Position]:
    if area.ring is not None:
        with under("ring"):
            return _round_ring(area.ring, count)
    assert area.box is not None
    spacing = SPACING_IN_RADII * radius if area.spacing is None else area.spacing
    with under("box"):
        return _in_box(area.box, count, spacing, world, random.Random(seed))


def _round_ring(ring: Ring, count: int) -> list[Position]:
    x, *height, z = ring.center
    offsets = (turned(ring.radius, 0, ring.yaw + 360 * index / count) for index in range(count))
    return [_checked((x + dx, *height, z + dz)) for dx, dz in offsets]


def _in_box(
    box: Box, count: int, spacing: float, world: World, rng: random.Random
) -> list[Position]:
    places: list[Position] = []
    taken = _Taken(spacing)
    while len(places) < count:
        draws = (_drawn_in(box, rng) for _ in range(MAX_MISSES))
        place = next((each for each in draws if _is_open(each, world) and taken.claim(each)), None)
        if place is None and not places:
            raise JobFileError("no open cell of the grid was found in it")
        if place is None:
            raise JobFileError(
                f"only {len(places):,} of {count:,} agents found room {spacing:g} m apart; "
                "make it larger, or give a smaller 'spacing'"
            )
        places.append(place)
    return places


def _drawn_in(box: Box, rng: random.Random) -> Position:
    (x, y, z), size = box.center, box.size
    dx, dz = turned((rng.random() - 0.5) * size.x, (rng.random() - 0.5) * size.z, box.yaw)
    return _checked((x + dx, z + dz) if math.isinf(size.y) else (x + dx, y, z + dz))


def _checked(place: Position) -> Position:
    checked_position(place, "a place in it")
    return place


def _is_open(place: Position, world: World) -> bool:
    if not isinstance(world, GridWorld):  # A navmesh is not baked yet.
        return True
    try:
        return bool(world.open_cells[world.graph.index_of(place)])
    except ArgumentError:
        return False


class _Taken:
    """Places by square, so that a draw is compared only with its neighbours."""

    def __init__(self, spacing: float) -> None:
        self._spacing = spacing
        self._squares: defaultdict[tuple[int, int], list[Position]] = defaultdict(list)

    def claim(self, place: Position) -> bool:
        if not self._spacing:
            return True
        side = max(self._spacing, LEAST_SQUARE)
        column, row = int(place[0] // side), int(place[-1] // side)
        for square in itertools.product(range(column - 1, column + 2), range(row - 1, row + 2)):
            others = self._squares.get(square, ())
            if any(math.dist(place, other) < self._spacing for other in others):
                return False
        self._squares[column, row].append(place)
        return True
