"""Chooses the kernel for a search, and keeps the seams that jumps need."""

from typing import NamedTuple

from .._scheduling.job import Steps
from .._search.frontier import Frontier
from .._search.hops import Hops
from .._search.scratch import STEP_WORK
from . import bucket_search
from .astar import AStar
from .bucket_search import BucketSearch
from .cell_search import CellSearch
from .ground import Cell
from .ground_seams import GroundSeams
from .guides import Guide, Guides
from .jump_search import JumpSearch
from .standing import GridRules, View
from .world_seams import WorldSeams, Zones

# With more than these, marking the seams after each change costs more than jumps save.
MAX_ZONES = 512
MAX_HOPS = 1024
CELLS_FOR_A_BORDER = 32

KEPT_GROUND_SEAMS = 16
KEPT_WORLD_SEAMS = 4

NEAR_CELLS = 12
"""Where jumps need seams, plain A* has a try first at a goal that is this near."""

ZONES_FOR_A_CELL = 4
ZONES_FOR_A_STEP = 128
"""The try goes further among many zones, since a change to one has them all marked again."""


class Method(NamedTuple):
    kind: type[CellSearch]
    """Only an `AStar` can end anywhere but at its goal."""
    rules: GridRules
    hops: Hops | None
    stops: tuple[WorldSeams, Zones] | None = None
    guide: Guide | None = None

    @property
    def near_cells(self) -> int:
        """-1 if near goals are searched like any other."""
        return -1 if self.stops is None else NEAR_CELLS

    def search_in(self, frontier: Frontier) -> CellSearch:
        search = self.kind(frontier, self.rules.pricer, self.hops)
        if self.guide is not None and isinstance(search, BucketSearch):
            self.guide.lead(search)
        search.prepare(self.rules.ground.footing, _lowest_rate(self.rules))
        if self.stops is not None and isinstance(search, JumpSearch):
            search.stop_at(*self.stops)
        return search


def steps_of_a_try(rules: GridRules, hops: Hops | None, start: Cell, goal: Cell) -> int:
    """By plain A*. Whether seams are marked already has no say, or the way would depend on it."""
    if is_seamless(rules, hops):
        return 0
    gap, zones = max(abs(start[0] - goal[0]), abs(start[2] - goal[2])), _zone_count(rules)
    if gap > NEAR_CELLS + zones // ZONES_FOR_A_CELL or not _may_jump(rules, hops):
        return 0
    return 1 + zones // ZONES_FOR_A_STEP


def _lowest_rate(rules: GridRules) -> float:
    return rules.tariff.lowest_rate(rules.ground.footing.lowest_cost)


def is_seamless(rules: GridRules, hops: Hops | None) -> bool:
    return rules.pricer is None and hops is None and rules.ground.footing.is_even


def _is_rough(rules: GridRules) -> bool:
    ground, _, footing = rules.ground
    return footing.borders * CELLS_FOR_A_BORDER > ground.size[0] * ground.size[2]


def _may_jump(rules: GridRules, hops: Hops | None) -> bool:
    ground, _, footing = rules.ground
    if ground.size[1] > 1 or footing.is_wide or _lowest_rate(rules) == 0 or _is_rough(rules):
        return False
    if hops is not None and hops.count > MAX_HOPS:
        return False
    return _zone_count(rules) <= MAX_ZONES


def _zone_count(rules: GridRules) -> int:
    zones = 0
    for tally in () if rules.pricer is None else rules.tariff.tallies:
        zones += sum(tally.labels.values())
    return zones


class Methods:
    def __init__(self, guides: Guides) -> None:
        self.guides = guides
        self._ground_seams: list[GroundSeams] = []
        self._world_seams: list[WorldSeams] = []

    def links_changed(self) -> None:
        self._world_seams.clear()  # They hold the links, and with them the graphs that those name.

    def fastest(self, rules: GridRules, hops: Hops | None, may_use_buckets: bool) -> Steps[Method]:
        footing = rules.ground.footing
        if not _may_jump(rules, hops):
            is_bare = rules.pricer is None and hops is None
            # On even ground buckets would visit all the ways that tie, and a heap follows one.
            if may_use_buckets and is_bare and _is_rough(rules) and bucket_search.suits(footing):
                return Method(BucketSearch, rules, hops, guide=self.guides.guide_for(rules))
            return Method(AStar, rules, hops)
        if is_seamless(rules, hops):
            return Method(JumpSearch, rules, hops)
        zones = Zones(footing, rules.pricer)
        if not zones.are_in_scale or len(zones) > MAX_ZONES:
            return Method(AStar, rules, hops)
        seams = yield from self._seams(rules.ground, zones, hops)
        return Method(JumpSearch, rules, hops, (seams, zones))

    def _seams(self, view: View, zones: Zones, hops: Hops | None) -> Steps[WorldSeams]:
        """Searches that need the same ones share the marking, and keep it if one is cancelled."""
        ground = yield from self._seams_of_ground(view)
        world = next((s for s in self._world_seams if s.are_for(ground, zones, hops)), None)
        if world is None:
            world = WorldSeams(ground, zones, hops)
            self._world_seams = [world, *self._world_seams[: KEPT_WORLD_SEAMS - 1]]
            yield None
        while world.step(STEP_WORK) < 0:
            yield None
        return world

    def _seams_of_ground(self, view: View) -> Steps[GroundSeams]:
        footing, kept = view.footing, self._ground_seams
        seams = next((seams for seams in kept if seams.are_for(footing)), None)
        if seams is not None and seams.is_complete:
            return seams
        if seams is None:
            older = next((s for s in kept if s.is_complete and s.share_prices_with(footing)), None)
            seams = GroundSeams(footing, older)
            self._ground_seams = [seams, *kept[: KEPT_GROUND_SEAMS - 1]]
            yield None
        while seams.step(footing, view.ground.row_revisions, STEP_WORK) < 0:
            yield None
        others = [s for s in self._ground_seams if not s.share_prices_with(footing)]
        self._ground_seams = [seams, *others[: KEPT_GROUND_SEAMS - 1]]
        return seams
