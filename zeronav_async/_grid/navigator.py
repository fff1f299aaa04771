"""A grid in one runtime."""

import math
from collections.abc import Callable, Sequence

from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._search.batching import Searches
from .._search.frontier import Frontier
from .._search.navigator import Navigator, Setting
from .._search.options import Options
from .._search.query import Anchor, Finding, Query
from .._search.scratch import STEP_WORK
from .._search.walkway import Walkway
from .._world.links import Link
from .._world.profile import AgentProfile
from .._world.tariff import Tariff
from .batching import GridSearches
from .bucket_search import BucketSearch
from .edit import Edit
from .footing import Footing
from .ground import Cell, Ground
from .guides import Guides
from .methods import Methods
from .picking import random_cell
from .reachability import IslandLinks
from .ruler import Ruler
from .searching import GridSearch
from .standing import GridRules, View, is_straight_way_clear, nearest_cell
from .walkway import GridWalkway


class GridNavigator(Navigator[View]):
    def __init__(self, setting: Setting, ground: Ground) -> None:
        super().__init__(setting)
        self._ground = ground
        self._island_links = IslandLinks()
        self._methods = Methods(Guides(setting.world.scheduler, self.pool, ground))
        ground.listeners.add(self)

    def pin(self, tariff: Tariff, profile: AgentProfile) -> View:
        ground, version = self._ground, self._ground.now
        multipliers = {}
        for number in version.cells.materials_in_use():
            if (multiplier := tariff.multiplier(ground.materials[number])) != 1:
                multipliers[number] = multiplier
        return View(ground, version, Footing(version.cells, multipliers, profile.radius or 0))

    def search(self, query: Query, rules: GridRules) -> Steps[Finding]:
        return GridSearch(query, rules, self.pool, self._island_links, self._methods).steps(self)

    def searches(
        self, options: Options, count: int, *, for_workers: bool
    ) -> Steps[Callable[[Frontier], Searches] | None]:
        rules = self.rules_now(options)
        _, version, footing = rules.ground
        has_links = self.attachments.current or self.attachments.outdated
        if options.smooth or has_links or rules.pricer is not None or footing.is_picky:
            return None
        while for_workers and not version.label(STEP_WORK):
            yield None
        islands = version.islands
        if islands is None or not islands.complete:
            return None
        method = yield from self._methods.fastest(rules, None, may_use_buckets=True)
        report = self._methods.guides.note_searches if method.kind is BucketSearch else None
        return lambda frontier: GridSearches(
            method.search_in(frontier), islands, method.near_cells, report
        )

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        ground = self._ground
        view = View(ground, ground.now, Footing(ground.now.cells, {}, 0))
        cell = ground.cell_at(end, view.version.cells)
        if cell is None or not view.footing.can_stand_at(cell):
            cell = yield from nearest_cell(view, None, end, radius)
        return self._anchor_at(cell)

    def nearest(self, point: Spot, max_distance: float, rules: GridRules) -> Steps[Anchor | None]:
        cell = yield from nearest_cell(rules.ground, rules.pricer, point, max_distance)
        return self._anchor_at(cell)

    def can_walk_straight(self, a: Spot, b: Spot, rules: GridRules) -> Steps[bool]:
        ground, cells = self._ground, rules.ground.version.cells
        if ground.cell_at(a, cells) is None or ground.cell_at(b, cells) is None:
            return False
        ends = ground.located(a, cells), ground.located(b, cells)
        return (yield from is_straight_way_clear(rules, *ends))

    def random_point(self, seed: int, rules: GridRules) -> Vec3 | None:
        cell = random_cell(rules.ground.footing, rules.pricer, seed)
        return None if cell is None else self._ground.center_of(cell)

    def first_obstructed(
        self, finding: Finding, origin: Sequence[float], first: int, last: int, rules: GridRules
    ) -> Steps[int | None]:
        ruler = Ruler(rules.ground.footing, None, self._ground.cut_corners)
        point = min(first + 1, last)
        ruler.begin(origin, finding.points[point].tolist(), math.inf)
        while True:
            point = ruler.follow(finding.points, last, point, STEP_WORK)
            if ruler.cost == math.inf:
                return point
            if point == last and ruler.is_done:
                return None
            yield None

    def walkway(self, rules: GridRules, old: Walkway | None) -> GridWalkway:
        walkway = old if isinstance(old, GridWalkway) else GridWalkway()
        walkway.stand_on(rules.ground.footing)
        walkway.is_uneven = rules.tariff.scales or not rules.ground.footing.is_even
        return walkway

    def margin(self, profile: AgentProfile) -> float:
        # The radius counts from the centre of each cell that the way touches.
        return profile.radius + self._ground.cell_size / 2 if profile.radius else 0.0

    def close(self) -> None:
        self._methods.guides.drop()

    def link_changed(self, link: Link) -> None:
        super().link_changed(link)
        self._island_links = IslandLinks()
        self._methods.links_changed()

    def ground_edited(self, edit: Edit, material: str | None) -> None:
        labels = self.world.labels
        replaced = [self._ground.materials[number] for number in edit.replaced_materials]
        opens = (
            edit.opened
            or edit.cheapened
            or any(labels.may_be_cheaper(material, old) for old in replaced)
        )
        if edit.opened or edit.cheapened:
            self._methods.guides.drop()
        may_cut = edit.opened or edit.closed
        if may_cut:
            self.attachments.graph_changed(edit.bounds)
        elif replaced:
            may_cut = any(map(labels.may_forbid, [material, *replaced]))
        self.changed([edit.bounds] if may_cut else [], opens)

    def _anchor_at(self, cell: Cell | None) -> Anchor | None:
        if cell is None:
            return None
        return Anchor(self._ground.now.cells.code_of(cell), self._ground.center_of(cell))
