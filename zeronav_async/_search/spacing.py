"""Adds waypoints so that none is further from the next than asked. Links stay whole."""

import attrs
import numpy as np

from .._errors import ArgumentError
from .._scheduling.job import Steps
from .polylines import Polyline
from .query import SearchResult

MAX_WAYPOINTS = 10_000_000
POINTS_IN_A_STEP = 4096


def spaced(search_result: SearchResult, spacing: float) -> Steps[SearchResult]:
    line = Polyline(search_result.points)
    places = np.zeros(len(search_result.points), np.int64)
    for count, (first, last) in enumerate(search_result.walks(), 1):
        if first:
            places[first] = places[first - 1] + 1
        for start in range(first, last, POINTS_IN_A_STEP):
            if start > first or count % 64 == 0:
                yield None
            line.count_pieces(spacing, places, start, min(start + POINTS_IN_A_STEP, last))
    total = int(places[-1]) + 1
    if total > MAX_WAYPOINTS:
        raise ArgumentError(
            f"spacing={spacing:g} would give this path more than {MAX_WAYPOINTS:,} waypoints; "
            "use a larger one"
        )
    points = np.empty((total, 3))
    segment = 0
    for start in range(0, total, POINTS_IN_A_STEP):
        if start:
            yield None
        segment = line.divide(places, points, segment, start, min(start + POINTS_IN_A_STEP, total))
    crossings = {int(places[far]): crossing for far, crossing in search_result.crossings.items()}
    result = attrs.evolve(search_result, points=points, crossings=crossings, nodes=None)
    if (place_at := search_result.place_at) is not None:
        result.place_at = lambda index: place_at(int(places.searchsorted(index, "right")) - 1)
    return result
