"""Shows that a goal cannot be reached, without flooding all that can."""

from collections.abc import Generator, Iterator

from .._scheduling.job import Steps
from .._search.hops import Hops
from .._search.scratch import STEP_WORK, ScratchPool
from .astar import AStar
from .ground import Cell, Version
from .islands import Islands
from .standing import GridRules

HOPS_IN_A_STEP = 128
FLOOD_SHARE = 6
"""A flood from the goal does one part in this many of the work that the search does."""


class IslandLinks:
    """Which islands the links join. It remembers its last answer."""

    def __init__(self) -> None:
        self._known: tuple[Hops, Islands, dict[int, set[int]]] | None = None

    def separates(
        self, version: Version, hops: Hops | None, start: Cell, goal: Cell
    ) -> Steps[bool]:
        """Whether walls are known to keep two open cells apart."""
        islands, cells = version.older_islands, version.cells
        if islands is None:
            return False
        source, target = islands.island_at(cells, start), islands.island_at(cells, goal)
        if source == target or hops is None:
            return source != target
        onward = yield from self._onward_islands(version, islands, hops)
        seen, waiting = {source}, [source]
        for count, island in enumerate(waiting, 1):
            fresh = onward.get(island, seen) - seen
            seen |= fresh
            waiting += fresh
            if count % HOPS_IN_A_STEP == 0:
                yield None
        return target not in seen

    def _onward_islands(
        self, version: Version, islands: Islands, hops: Hops
    ) -> Steps[dict[int, set[int]]]:
        if self._known is not None and self._known[:2] == (hops, islands):
            return self._known[2]
        cells = version.cells
        onward: dict[int, set[int]] = {}
        for index in range(hops.count):
            near, far, _ = hops.hop(index)
            source = islands.island_at(cells, cells.cell_of_code(near))
            onward.setdefault(source, set()).add(islands.island_at(cells, cells.cell_of_code(far)))
            if (index + 1) % HOPS_IN_A_STEP == 0:
                yield None
        self._known = (hops, islands, onward)
        return onward

    def guard(
        self, rules: GridRules, hops: Hops | None, start: Cell, goal: Cell, pool: ScratchPool
    ) -> Generator[bool | None, None, None]:
        """Work to do between a search's steps, in the form that `stages.run` takes.

        Islands that an edit has outdated are labelled again, for later searches too. A flood from
        the goal finds the rooms that islands cannot: those sealed by zones, or by narrow doors.
        """
        view = rules.ground
        relabelling = self._relabel(view.version, hops, start, goal)
        with pool.loan() as frontier:
            flood = AStar(frontier, rules.pricer, hops)
            flood.go_backwards()
            flood.prepare(view.footing, 1.0)
            flood.begin(goal, start, True)
            while not flood.step(STEP_WORK // FLOOD_SHARE):
                yield next(relabelling, False)
        yield not flood.found
        yield from relabelling

    def _relabel(
        self, version: Version, hops: Hops | None, start: Cell, goal: Cell
    ) -> Iterator[bool]:
        if version.is_labelled:
            return
        while not version.label(STEP_WORK):
            yield False
        verdict = self.separates(version, hops, start, goal)
        try:
            while True:
                next(verdict)
                yield False
        except StopIteration as stop:
            yield stop.value
