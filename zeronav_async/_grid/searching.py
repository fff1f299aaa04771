"""The stages of one search on a grid."""

from .._scheduling.job import Steps
from .._search.graph import Finding, Query
from .._search.results import PathReason
from .._search.scratch import STEP_WORK, ScratchPool
from .astar import AStar
from .best_first import BestFirst
from .ground import Cell, Ground, Version
from .jump_search import JumpSearch
from .trail import Trail

FIRST_WORK = STEP_WORK // 4
"""Enough for a short path, which so never pays for anything that guards against floods."""


def search_grid(ground: Ground, query: Query, pool: ScratchPool) -> Steps[Finding]:
    version = ground.now
    cells = version.cells
    start, goal = ground.cell_at(query.start, cells), ground.cell_at(query.goal, cells)
    if start is None:
        return Finding(PathReason.START_OFF_GRAPH)
    if goal is None:
        return Finding(PathReason.GOAL_OFF_GRAPH)
    if not cells.is_open_at(start):
        return Finding(PathReason.START_BLOCKED)
    if not cells.is_open_at(goal):
        return Finding(PathReason.GOAL_BLOCKED)
    if version.separates(start, goal):
        return Finding(PathReason.UNREACHABLE)
    frontier = pool.borrow()
    version.readers += 1
    try:
        is_even = ground.size[1] == 1 and not cells.unusual_costs
        search = (JumpSearch if is_even else AStar)(cells, frontier, start, goal)
        yield from _run(search, query, version, start, goal)
        if not search.found:
            return Finding(PathReason.UNREACHABLE)
        trail = Trail(search)
        while not trail.step(STEP_WORK):
            yield None
        return Finding(None, search.cost, trail.length, trail.points)
    finally:
        version.readers -= 1
        pool.give_back(frontier)


def _run(search: BestFirst, query: Query, version: Version, start: Cell, goal: Cell) -> Steps[None]:
    """Search until it is over, or until the goal proves to be on another island.

    While islands are out of date, half the steps go to labelling them, for later searches too.
    """
    is_checked = version.is_labelled
    is_over = search.step(STEP_WORK if is_checked else FIRST_WORK)
    while not is_over:
        query.progress, query.expanded = search.progress, search.expanded
        yield None
        if not is_checked:
            is_checked = version.label(STEP_WORK)
            if version.separates(start, goal):
                break
            yield None
        is_over = search.step(STEP_WORK)
    query.expanded = search.expanded
