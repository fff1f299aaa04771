"""The ground that one profile may walk on, as moving agents test it.

A graph's kernel derives from it, and supplies a raycast and the nearby walls. This adds the zones
that forbid: a move is clipped against each, and ends just short of the first that it would enter.
"""

import cython
from cython.cimports.libc.math import INFINITY, isfinite
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    bounds_round,
    distance,
    grown,
    lerp,
)
from cython.cimports.zeronav_async._geometry.solids import (
    POLYGON,
    Shape,
    Wall,
    add_crossings,
    add_walls,
    contains,
    first_contact,
    wall_of,
)
from cython.cimports.zeronav_async._world.zone_costs import FORBIDS, ZoneCosts

SHORT = cython.declare(cython.double, 1e-4)  # A zone's faces are part of it, so stop short.


@cython.cclass
class WalkableSurface:
    def set_zones(self, zone_costs: ZoneCosts | None):
        """Give None if nothing forbids."""
        self.zone_costs = zone_costs

    def walk(self, stand, target):
        """Go straight for as long as one may. Returns whether that is all the way."""
        is_number: cython.bint = isfinite(target.x + target.y + target.z)  # Else no ray would end.
        if not is_number or (stand.stamp != self.stamp and not self.snap(stand)):
            self.hit = Wall(0, 0, 0)
            return False
        t = 1 if self.zone_costs is None else self.t_clear_of_zones(stand.at, target)
        if t == 1:
            return self.raycast(stand, target)
        zone = self.hit
        if self.raycast(stand, lerp(stand.at, target, t)):
            self.hit = zone
        return False

    def find_walls(self, stand, reach):
        """Fill `walls`, in no order. Some may lie behind others."""
        self.walls.clear()
        if stand.stamp == self.stamp or self.snap(stand):
            self.list_walls(stand, reach)
        if self.zone_costs is None:
            return 0
        around = grown(Bounds(stand.at, stand.at), reach)
        around.low.y = around.high.y = stand.at.y
        self.zone_costs.gather(around, self.effects)
        self.work_done += 15
        for index in range(self.effects.size()):
            if self.effects[index].kind == FORBIDS:
                add_walls(self.effects[index].shape, stand.at, reach, self.walls)
        return 0

    def t_clear_of_zones(self, start, end):
        """One who is inside a zone already may go on, but no deeper."""
        self.zone_costs.gather(bounds_round(start, end), self.effects)
        self.work_done += 15
        t = 1.0
        for index in range(self.effects.size()):
            shape = self.effects[index].shape
            if self.effects[index].kind != FORBIDS:
                continue
            contact = first_contact(shape, start, end)
            if contact == 0 and contains(shape, start):
                contact = self.t_on_leaving(shape, start, end)
            if contact <= t:
                self.hit = wall_of(shape, lerp(start, end, contact))
                t = max(contact - SHORT / max(distance(start, end), SHORT), 0)
        return t

    def t_on_leaving(self, shape, start, end):
        """Return where a shape stops a move that starts inside it, or infinity."""
        wall = wall_of(shape, start)
        if wall.away_x * (end.x - start.x) + wall.away_z * (end.z - start.z) < 0:
            return 0
        if shape.kind != POLYGON:
            return INFINITY
        # A concave one may be met again, or its margin may lead to another of its arms.
        core: Shape = shape[0]
        core.radius = min(core.radius, SHORT)
        t = first_contact(cython.address(core), start, end) or INFINITY
        refill(self.cuts, 1, 1.0)
        add_crossings(shape, start, end, self.cuts)
        sort(self.cuts.begin(), self.cuts.end())
        has_left: cython.bint = False
        for index in range(1, self.cuts.size()):
            enter, leave = self.cuts[index - 1], self.cuts[index]
            is_inside: cython.bint = contains(shape, lerp(start, end, (enter + leave) / 2))
            if is_inside and has_left:
                return min(t, enter)
            has_left |= not is_inside and (leave - enter) * distance(start, end) > SHORT
        return t

    def snap(self, stand):
        """Find a position on the ground, which may move it a little. Returns whether it could."""
        raise NotImplementedError

    def raycast(self, stand, target):
        """Do as `walk` does, from a point that has been snapped, and ignore the zones."""
        raise NotImplementedError

    def list_walls(self, stand, reach):
        raise NotImplementedError
