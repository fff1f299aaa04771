"""The ground that one profile may walk on, as moving agents and surface queries test it.

A graph's kernel derives from it, and supplies a raycast and the nearby walls. This adds the zones
that forbid, and sliding, which is collide and slide (Fauerby, "Improved Collision Detection and
Response", 2003). Every move is a raycast that ends a `skin` short of the first wall, and a slide is
only a series of moves. So nothing passes a wall, whichever way the slide is steered.
"""

import cython
from cython.cimports.libc.math import INFINITY, isfinite
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, distance, grown, lerp
from cython.cimports.zeronav_async._geometry.solids import (
    POLYGON,
    Shape,
    add_crossings,
    add_walls,
    contains,
    first_contact,
    wall_of,
)
from cython.cimports.zeronav_async._geometry.vectors import dot, subtract
from cython.cimports.zeronav_async._search.walkable_surface import SurfaceHit, SurfacePoint
from cython.cimports.zeronav_async._world.zone_costs import FORBIDS, ZoneCosts

MOST_WALLS_IN_A_SLIDE = cython.declare(cython.int, 64)


@cython.cclass
class WalkableSurface:
    def set_zones(self, zone_costs: ZoneCosts | None):
        """Give None if nothing forbids."""
        self.zone_costs = zone_costs

    def walk(self, stand, target):
        """Go straight for as long as one may. Returns whether that is all the way."""
        is_number: cython.bint = isfinite(target.x + target.y + target.z)  # Else no ray would end.
        if not is_number or (stand.stamp != self.stamp and not self.snap(stand)):
            self.hit = SurfaceHit(stand.at, Point(0, 0, 0))
            return False
        return self.raycast(stand, target, False)

    def slide(self, stand, target):
        """Go straight, and then along each wall that is met to where it is nearest the target.

        Each leg ends nearer to the target, and together they are no longer than the straight line.
        """
        start, before = stand.at, Point(0, 0, 0)
        if not self.climbs:
            target.y = start.y
        left, aim = distance(start, target) + 2 * self.skin, target
        for _ in range(MOST_WALLS_IN_A_SLIDE):
            origin = stand[0]
            if self.walk(stand, aim):
                keep_off_wall(self, stand, origin)
                break
            gone = distance(start, stand.at) if self.climbs else distance_xz(start, stand.at)
            start, away, left = stand.at, self.hit.normal, left - gone
            if not self.climbs:
                target.y = start.y
            depth = dot(subtract(self.hit.at, target), away) + self.skin
            aim = Point(
                target.x + away.x * depth, target.y + away.y * depth, target.z + away.z * depth
            )
            length = distance(start, aim)
            is_cornered: cython.bint = (
                gone < 4 * self.skin and dot(subtract(aim, start), before) < -self.skin
            )
            if is_cornered or min(length, left) < self.skin / 2 or not dot(away, away):
                break
            aim, before = aim if length <= left else lerp(start, aim, left / length), away
        return 0

    def find_walls(self, stand, reach):
        """Fill `walls`, in no order. Some may lie behind others."""
        self.walls.clear()
        if stand.stamp == self.stamp or self.snap(stand):
            self.list_walls(stand, reach)
        around = grown(Bounds(stand.at, stand.at), reach)
        around.low.y = around.high.y = stand.at.y
        if self.zone_costs is not None and self.gather_zones(around):
            for index in range(self.effects.size()):
                add_walls(self.effects[index].shape, stand.at, reach, self.walls)
        return 0

    def gather_zones(self, bounds):
        """Fill `effects` with the zones there that forbid, and return whether there are any."""
        self.zone_costs.gather(bounds, self.effects)
        self.work_done += 15
        count: cython.size_t = 0
        for index in range(self.effects.size()):
            self.effects[count] = self.effects[index]
            count += self.effects[index].kind == FORBIDS
        self.effects.resize(count)
        return count > 0

    def meets_zone(self, stand, start, end):
        """Stop short of the first of `effects` on a line. Who is in one may leave, but no more."""
        t, first = cython.declare(cython.double, INFINITY), cython.declare(cython.size_t, 0)
        for index in range(self.effects.size()):
            shape = self.effects[index].shape
            contact = first_contact(shape, start, end)
            if contact == 0 and contains(shape, start):
                contact = self.t_on_leaving(shape, start, end)
            if contact < t:
                t, first = contact, index
        if t > 1:
            return False
        at = lerp(start, end, t)
        wall = wall_of(self.effects[first].shape, at)
        self.hit = SurfaceHit(at, Point(wall.away_x, 0, wall.away_z))
        stand.at = lerp(start, end, max(t - self.skin / max(distance(start, end), self.skin), 0))
        return True

    def t_on_leaving(self, shape, start, end):
        """Return where a shape stops a move that starts inside it, or infinity."""
        wall = wall_of(shape, start)
        if wall.away_x * (end.x - start.x) + wall.away_z * (end.z - start.z) < 0:
            return 0
        if shape.kind != POLYGON:
            return INFINITY
        # A concave one may be met again, or its margin may lead to another of its arms.
        core: Shape = shape[0]
        core.radius = min(core.radius, self.skin)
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
            has_left |= not is_inside and (leave - enter) * distance(start, end) > self.skin
        return t

    def snap(self, stand):
        """Find a position on the ground, which may move it a little. Returns whether it could.

        A height of NaN means the highest ground.
        """
        raise NotImplementedError

    def raycast(self, stand, target, is_exact):
        """Do as `walk` does, from a point that has been snapped.

        An exact ray tells whether the line can be walked by the graph's rules, touches included.
        It sets `hit`, but may leave `stand` where no move should start.
        """
        raise NotImplementedError

    def height_at(self, stand, target):
        """Return the height that a ray from `stand` is to aim at, where the target has none."""
        return stand.at.y

    def list_walls(self, stand, reach):
        """Add to `walls` the nearest few within reach, other than zones."""
        raise NotImplementedError

    def nearest_wall(self, stand, reach):
        """Return the distance to that of the graph's own, and set `hit`. Past reach it is inf."""
        raise NotImplementedError


@cython.cfunc
def keep_off_wall(
    surface: WalkableSurface, stand: cython.pointer[SurfacePoint], origin: SurfacePoint
) -> cython.int:
    """Step back if a move has ended right on a wall, or the next could start on its other side."""
    end, probe = stand.at, stand[0]
    length = distance(origin.at, end) if surface.climbs else distance_xz(origin.at, end)
    if length > 0:
        t = surface.skin / length
        if not surface.raycast(cython.address(probe), lerp(origin.at, end, 1 + t), False):
            stand[0] = origin
            surface.walk(stand, lerp(origin.at, end, max(1 - t, 0)))
    return 0
