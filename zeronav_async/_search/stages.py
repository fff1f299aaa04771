"""The stages that searches over nodes have in common."""

import math

from .._scheduling.job import Steps
from .._scheduling.work import STEP_WORK
from .best_first import BestFirst
from .options import Options
from .query import Query, SearchResult
from .reconstruction import PathReconstruction
from .results import LinkCrossing, PathReason


def set_limits(search: BestFirst, query: Query, default_max_expanded: int = -1) -> None:
    options = query.options
    search.limit(options.max_cost, options.max_expanded or default_max_expanded)
    if query.any_end_seed is not None:
        search.keep_any(query.any_end_seed)


def run(
    search: BestFirst, query: Query, known: PathReason | None = None
) -> Steps[PathReason | None]:
    """Search until it is over, and return why it did not reach the goal.

    A search for a partial path may already know a reason, which stands unless a limit stops it.
    """
    expanded_before = query.expanded
    while True:
        is_over = search.step(STEP_WORK) >= 0
        query.expanded = expanded_before + search.expanded
        if is_over:
            break
        query.progress = search.progress
        yield None
        if query.timed_out:
            return PathReason.TIMED_OUT
    return known if search.found else failure_of(search, query.options, known)


def failure_of(search: BestFirst, options: Options, known: PathReason | None = None) -> PathReason:
    if search.hit_limit:
        return PathReason.SEARCH_LIMIT
    # An infinite heuristic passes over a node too, but says that there is no path from it.
    was_too_costly = search.was_too_costly and options.max_cost < math.inf
    return known or (PathReason.TOO_COSTLY if was_too_costly else PathReason.UNREACHABLE)


def reconstruct(
    search: BestFirst, reconstruction: PathReconstruction, reason: PathReason | None
) -> Steps[SearchResult]:
    while reconstruction.step(STEP_WORK) < 0:
        yield None
    crossings = {
        far: LinkCrossing(link, backwards)
        for far, link, backwards in reversed(reconstruction.taken_links)
    }
    return SearchResult(
        reason, search.cost, reconstruction.length, reconstruction.points, crossings
    )
