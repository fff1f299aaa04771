"""Finds the zones by which a unit marks its own place as taken."""

import cython
from cython.cimports.zeronav_async._geometry.shapes import bounds_round, point_of
from cython.cimports.zeronav_async._geometry.solids import touches
from cython.cimports.zeronav_async._world.zone_costs import FORBIDS, ZoneCosts


def own_blockers(zone_costs: ZoneCosts | None, node, point, reach: cython.double) -> list:
    """Return the serials of those that forbid the way from a point to its node.

    Only those count that keep less than `reach` from the node along X and Z, unlike a wall.
    """
    if zone_costs is None:
        return []
    at, serials = point_of(node), []
    own = point_of((point[0], at.y if point[1] is None else point[1], point[2]))
    zone_costs.gather(bounds_round(at, own), zone_costs.found)
    for effect in zone_costs.found:
        low, high = effect.shape.bounds.low, effect.shape.bounds.high
        extent = max(at.x - low.x, high.x - at.x, at.z - low.z, high.z - at.z)
        # Serial 0 stands for all the shapes in `exclude`, which are asked for on purpose.
        is_zone: cython.bint = effect.kind == FORBIDS and effect.serial != 0
        if is_zone and extent < reach * (1 - 1e-6) and touches(effect.shape, own, at):
            serials.append(effect.serial)
    return serials
