"""Adds waypoints so that none is further from the next than asked. Links stay whole."""

import attrs
import numpy as np

from .._errors import ArgumentError
from .._scheduling.job import Steps
from .polylines import Polyline
from .query import Finding

MAX_WAYPOINTS = 10_000_000
POINTS_IN_A_STEP = 4096


def spaced(finding: Finding, spacing: float) -> Steps[Finding]:
    line = Polyline(finding.points)
    places = np.zeros(len(finding.points), np.int64)
    for count, (first, last) in enumerate(finding.walks(), 1):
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
    crossings = {int(places[far]): crossing for far, crossing in finding.crossings.items()}
    result = attrs.evolve(finding, points=points, crossings=crossings)
    if (place_at := finding.place_at) is not None:
        result.place_at = lambda index: place_at(int(places.searchsorted(index, "right")) - 1)
    return result
