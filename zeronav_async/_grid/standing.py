"""Where on a grid a walker may stand, and which cell a start or goal means."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from .._geometry.points import Spot
from .._scheduling.job import Steps
from .._search.query import Footless
from .._search.rules import Rules
from .._search.scratch import Allowance
from .._world.pricer import Pricer
from .footing import Footing
from .ground import Cell, Ground, Version
from .picking import NearestCell
from .ruler import Ruler


class View(NamedTuple):
    """A grid at one moment, for one profile."""

    ground: Ground
    version: Version
    footing: Footing


GridRules: TypeAlias = Rules[View]


def settle(rules: GridRules, point: Spot, snap: float | None) -> Steps[Cell | Footless]:
    ground, version, footing = rules.ground
    cell = ground.cell_at(point, version.cells)
    trouble = Footless.OFF_GRAPH if cell is None else Footless.BLOCKED
    if cell is not None and not footing.can_stand_at(cell):
        cell = None
    if cell is not None and rules.forbids:
        cell = yield from _clear_of_zones(rules, point, cell)
    if cell is None and snap is not None:
        cell = yield from nearest_cell(rules.ground, rules.pricer, point, snap)
    return cell or trouble


def nearest_cell(
    view: View, pricer: Pricer | None, point: Spot, max_distance: float, beside: Cell | None = None
) -> Steps[Cell | None]:
    """With `beside`, only on the same island as that cell, as far as islands are known."""
    version = view.version
    picker = NearestCell(
        view.footing, pricer, view.ground.located(point, version.cells), max_distance
    )
    if beside is not None and version.older_islands is not None:
        picker.keep_to_island(version.older_islands, beside)
    return (yield from Allowance().run(picker)).cell


def is_straight_way_clear(rules: GridRules, a: Sequence[float], b: Sequence[float]) -> Steps[bool]:
    if rules.forbids_way(a, b):
        return False
    ruler = Ruler(rules.ground.footing, None, rules.ground.ground.cut_corners)
    ruler.begin(a, b, math.inf)
    return (yield from Allowance().run(ruler)).cost < math.inf


def _clear_of_zones(rules: GridRules, point: Spot, cell: Cell) -> Steps[Cell | None]:
    ground = rules.ground.ground
    center = ground.center_of(cell)
    position = (point[0], center.y if point[1] is None else point[1], point[2])
    if not rules.forbids_way(position, center):
        return cell
    if position == center or rules.forbids_way(position, position):
        return None
    # A thin door runs through the cell. The path must begin on the walker's side of it.
    xs, ys, zs = (
        range(max(at - 1, 0), min(at + 2, n)) for at, n in zip(cell, ground.size, strict=True)
    )
    neighbours = itertools.product(xs, ys, zs)
    for other in sorted(neighbours, key=lambda other: math.dist(ground.center_of(other), position)):
        if (yield from is_straight_way_clear(rules, position, ground.center_of(other))):
            return other
    return None
