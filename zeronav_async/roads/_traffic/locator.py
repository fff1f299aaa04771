"""Finds the surface nearest to a point, and the lane there."""

import cython
from cython.cimports.libc.math import INFINITY, ceil, fabs, sqrt
from cython.cimports.zeronav_async._geometry.box_tree import MAX_DEPTH, branch_at
from cython.cimports.zeronav_async._geometry.flat import flat_distance, turn
from cython.cimports.zeronav_async._geometry.shapes import (
    Point,
    between,
    distance,
    nearest_in,
    point_of,
)
from cython.cimports.zeronav_async._geometry.vectors import cross, dot, minus
from cython.cimports.zeronav_async._world.pricer import Pricer, forbids
from cython.cimports.zeronav_async.roads._index import Index, belongs, entry_at
from cython.cimports.zeronav_async.roads._shape.frames import (
    across,
    clamped,
    forward_of,
    height_on,
    lane_offset,
    unit,
    up_of,
    xyz,
)
from cython.cimports.zeronav_async.roads._shape.junction import Junction
from cython.cimports.zeronav_async.roads._shape.pavement import Pavement
from cython.cimports.zeronav_async.roads._shape.ribbon import PATCH_STRIPS, Ribbon, lane_point
from cython.cimports.zeronav_async.roads._table import Table
from cython.cimports.zeronav_async.roads._traffic.locator import Hit

WRONG_WAY = cython.declare(
    cython.double, 10
)  # A lane against the heading counts as so much further.
TIE = cython.declare(cython.double, 0.01)
HEADROOM = cython.declare(cython.double, 2)  # So far above or below a surface is still on it.
OTHER_LEVEL = cython.declare(cython.double, 0.5)
PAST_THE_LINE = cython.declare(cython.double, 3)  # From here on, a turn counts as its next lane.


@cython.final
@cython.cclass
class Locator:
    """`allowed` has the lanes that count, as bits by the slot of their edge.

    With `wants_lane` it measures to the lanes themselves, and skips what `pricer` forbids.
    """

    def __init__(self, roads: Index, parts: Table, allowed: dict | None = None):
        self.roads, self.parts, self.allowed = roads, parts, allowed

    def find(self, spot, reach: cython.double, heading=(0, 0, 0)) -> bool:
        self.is_flat, self.reach, self.heading = spot[1] is None, reach, point_of(heading)
        self.target = Point(spot[0], spot[1] or 0, spot[2])
        return self.search()

    def find_lane(self, spot, reach: cython.double, pricer: Pricer | None) -> bool:
        self.wants_lane, self.pricer = True, pricer
        return self.find(spot, reach)

    @property
    def place(self) -> tuple:
        """The slot of the edge, the lane, and the row on it."""
        return self.best.edge, self.best.lane, self.best.row

    @property
    def junction(self) -> int:
        return self.best.junction

    @property
    def turn(self) -> tuple:
        """Its number in the junction, or -1, and the distance along it."""
        return self.best.turn, self.best.turn_distance

    @property
    def point(self) -> tuple:
        """On the surface."""
        return xyz(self.best.at)

    @property
    def gap(self) -> float:
        return self.best.gap

    @property
    def is_on_surface(self) -> bool:
        return self.best.overshoot <= 1e-3 and self.best.gap <= HEADROOM

    def station(self) -> tuple:
        """The `s` on the edge, and the offset from its centreline."""
        ribbon: Ribbon = self.parts.get(self.best.edge)
        along = self.best.along
        if self.best.junction >= 0:
            along = self.along_in_junction(ribbon, ribbon.mouths[0].frame.along != along)
        frame = ribbon.frame_anywhere(along)
        away = self.way_to(frame.centre, self.target)
        if self.is_flat:
            offset = (away.z * frame.dx - away.x * frame.dz) * sqrt(1 + frame.slope * frame.slope)
        else:
            offset = dot(
                away, cross(forward_of(cython.address(frame)), up_of(cython.address(frame)))
            )
        return ribbon.s_at(along), offset

    def equal_lanes(self) -> list:
        """The places on the edge's lanes that are as near as the best, as on a centreline."""
        ribbon: Ribbon = self.parts.get(self.best.edge)
        places = []
        for lane in range(ribbon.lanes[0] + ribbon.lanes[1]):
            row = ribbon.row_at(self.best.along, lane)
            if self.gap_to(lane_point(ribbon, lane, row)) <= self.best.lane_gap + TIE:
                places.append((self.best.edge, lane, row))
        return places

    def search(self):
        self.best.score, self.best.edge = self.reach + WRONG_WAY, -1
        tree = self.roads.tree
        stack = cython.declare(cython.int[MAX_DEPTH])
        depth: cython.int = tree.root >= 0
        stack[0] = tree.root
        while depth:
            depth -= 1
            branch = branch_at(tree, stack[depth])
            self.work_done += 2
            gap = self.gap_to_bounds(cython.address(branch.bounds))
            if gap > min(self.best.score, self.reach) + TIE:
                continue
            if branch.height:
                first = self.gap_to_bounds(
                    cython.address(branch_at(tree, branch.children[0]).bounds)
                )
                last = self.gap_to_bounds(
                    cython.address(branch_at(tree, branch.children[1]).bounds)
                )
                stack[depth], stack[depth + 1] = (
                    branch.children[first < last],
                    branch.children[first >= last],
                )
                depth += 2
                continue
            entry = entry_at(self.roads, branch.children[0])
            if not belongs(entry, self.parts):
                continue
            self.work_done += 60
            if cython.cast(Pavement, entry.pavement).is_ribbon:
                ribbon = cython.cast(Ribbon, entry.pavement)
                lanes, start = self.lanes_allowed(ribbon.slot), entry.patch * PATCH_STRIPS
                stop: cython.int = min(start + PATCH_STRIPS, ribbon.sections.size() - 1)
                for strip in range(start, stop if lanes else 0):
                    self.try_strip(ribbon, strip, lanes)
            elif not self.wants_lane:
                self.try_junction(cython.cast(Junction, entry.pavement))
        return self.best.edge >= 0

    def way_to(self, start, end):
        """As seen from above, if the target has no height."""
        return Point(end.x - start.x, 0 if self.is_flat else end.y - start.y, end.z - start.z)

    def gap_to(self, point):
        return flat_distance(point, self.target) if self.is_flat else distance(point, self.target)

    def gap_to_bounds(self, bounds):
        return self.gap_to(nearest_in(bounds, self.target))

    def share_on(self, start, end):
        way = self.way_to(start, end)
        squared = dot(way, way)
        return dot(self.way_to(start, self.target), way) / squared if squared > 0 else 0

    def penalty(self, way):
        return WRONG_WAY if dot(way, self.heading) < -1e-9 else 0

    def lanes_allowed(self, edge):
        return 0xFFFFFFFF if self.allowed is None else self.allowed.get(edge, 0)

    def try_strip(self, ribbon, strip, lanes):
        near, at = ribbon.sections.data() + strip, ribbon.vertices.data() + 3 * strip
        past = dot(self.way_to(at[1], self.target), Point(near[0].dx, near[0].dy, near[0].dz))
        short = -dot(self.way_to(at[4], self.target), Point(near[1].dx, near[1].dy, near[1].dz))
        share = 0 if past <= 0 else 1 if short <= 0 else past / (past + short)
        left, right = between(at[0], at[3], share), between(at[2], at[5], share)
        sideways = self.share_on(left, right)
        hit = cython.declare(Hit)
        hit.at = between(left, right, clamped(sideways, 0, 1))
        hit.gap = self.gap_to(hit.at)
        if hit.gap > min(self.best.score, self.reach) + TIE:
            return 0
        outside = max(-sideways, sideways - 1, 0) * distance(left, right)
        hit.overshoot = max(outside, -past, -short)
        hit.along = near[0].along + (near[1].along - near[0].along) * share
        hit.edge, hit.junction, hit.turn, hit.turn_distance = ribbon.slot, -1, -1, 0
        return self.try_lanes(ribbon, strip, lanes, hit)

    def try_lanes(self, ribbon, strip, lanes, hit):
        near = ribbon.sections.data() + strip
        for lane in range(ribbon.lanes[0] + ribbon.lanes[1]):
            if lanes >> lane & 1:
                sign = 1.0 if lane < ribbon.lanes[0] else -1.0
                hit.lane, hit.row = lane, ribbon.row_at(hit.along, lane)
                point = lane_point(ribbon, lane, hit.row)
                hit.lane_gap = self.gap_to(point)
                if self.wants_lane:
                    hit.gap, hit.at = hit.lane_gap, point
                hit.score = hit.gap + self.penalty(
                    Point(sign * near.dx, sign * near.dy, sign * near.dz)
                )
                if hit.score <= self.best.score + TIE and not forbids(self.pricer, point):
                    self.offer(hit)
        return 0

    def try_junction(self, junction):
        hit = self.on_plane(junction)
        if hit.gap > min(self.best.score, self.reach) + TIE:
            return 0
        if self.allowed is not None and self.choose_turn(junction, cython.address(hit), False):
            way = junction.turns.data() + hit.turn
            is_through: cython.bint = hit.turn_distance > min(PAST_THE_LINE, way.length / 2)
            hit.edge = way.to_edge if is_through else way.from_edge
            hit.lane = way.to_lane if is_through else way.from_lane
            ribbon: Ribbon = self.parts.get(hit.edge)
            hit.row = 0 if is_through else ribbon.rows - 1
            hit.along = ribbon.mouths[is_through != (hit.lane < ribbon.lanes[0])].frame.along
        elif self.choose_stub(junction, cython.address(hit)):
            self.choose_turn(junction, cython.address(hit), True)
        else:
            return 0
        return self.offer(hit)

    def on_plane(self, junction):
        """The nearest point of a junction's surface."""
        plane, at, vertices = cython.address(junction.plane), self.target, junction.vertices.data()
        if not self.is_flat:
            steepness = 1 + plane.rise_x * plane.rise_x + plane.rise_z * plane.rise_z
            above = (at.y - height_on(plane, at.x, at.z)) / steepness
            at.x, at.z = at.x + plane.rise_x * above, at.z + plane.rise_z * above
        at.y = height_on(plane, at.x, at.z)
        hit = cython.declare(Hit)
        hit.at, hit.overshoot, hit.junction, hit.turn, hit.turn_distance = (
            at,
            INFINITY,
            junction.slot,
            -1,
            0,
        )
        for index in range(junction.top.size()):
            corners = junction.top[index]
            a, b, c = vertices[corners.a], vertices[corners.b], vertices[corners.c]
            if max(turn(a, b, at), turn(b, c, at), turn(c, a, at)) <= 1e-9:
                hit.overshoot = 0
                break
        for index in range(junction.rim.size() if hit.overshoot else 0):
            a, b = vertices[junction.rim[index].a], vertices[junction.rim[index].b]
            foot = between(a, b, clamped(self.share_on(a, b), 0, 1))
            if distance(foot, at) < hit.overshoot:
                hit.at, hit.overshoot = foot, distance(foot, at)
        hit.gap = self.gap_to(hit.at)
        return hit

    def choose_stub(self, junction, hit):
        """The lane that would pass nearest, if it went straight on to the node."""
        least = INFINITY
        for index in range(junction.arms.size()):
            arm = junction.arms.data() + index
            frame, lanes = cython.address(arm.mouth.frame), self.lanes_allowed(arm.edge)
            inward = arm.trim if arm.is_last_end else -arm.trim
            for lane in range(arm.mouth.lanes.count[0] + arm.mouth.lanes.count[1]):
                is_forward: cython.bint = lane < arm.mouth.lanes.count[0]
                end = across(frame, lane_offset(cython.address(arm.mouth.lanes), lane) / frame.half)
                far = Point(
                    end.x + frame.dx * inward,
                    end.y + frame.grade * inward,
                    end.z + frame.dz * inward,
                )
                gap = self.gap_to(between(end, far, clamped(self.share_on(end, far), 0, 1)))
                sign = 1.0 if is_forward else -1.0
                way = Point(sign * frame.dx, 0, sign * frame.dz)
                rank = gap + self.penalty(way) - dot(way, self.heading)
                if lanes >> lane & 1 and rank < least - 1e-9:
                    least, hit.score, hit.lane_gap = rank, hit.gap + self.penalty(way), gap
                    hit.edge, hit.lane, hit.along = arm.edge, lane, frame.along
                    hit.row = is_forward == arm.is_last_end
        if least < INFINITY:
            hit.row *= cython.cast(Ribbon, self.parts.get(hit.edge)).rows - 1
        return least < INFINITY

    def choose_turn(self, junction, hit, of_its_lane):
        """The nearest of those that the hit's lane is part of, or else between allowed lanes."""
        least = INFINITY
        for number in range(junction.turns.size()):
            way = junction.turns.data() + number
            edge, lane = (way.from_edge, way.from_lane) if hit.row else (way.to_edge, way.to_lane)
            if of_its_lane and (edge != hit.edge or lane != hit.lane):
                continue
            if not (
                self.lanes_allowed(way.from_edge) >> way.from_lane
                & self.lanes_allowed(way.to_edge) >> way.to_lane
                & 1
            ):
                continue
            done = 0.0
            for index in range(way.first_point, way.last_point):
                a, b = junction.points[index], junction.points[index + 1]
                share = clamped(self.share_on(a, b), 0, 1)
                gap, penalty = self.gap_to(between(a, b, share)), self.penalty(minus(b, a))
                rank = gap + penalty - dot(unit(minus(b, a)), self.heading)
                if rank < least - 1e-9:
                    least, hit.turn, hit.turn_distance = rank, number, done + share * distance(a, b)
                    if not of_its_lane:
                        hit.score, hit.lane_gap = hit.gap + penalty, gap
                done += distance(a, b)
        return least < INFINITY

    def along_in_junction(self, ribbon, end):
        """The nearest place on the part of a centreline that a junction covers."""
        mouth = ribbon.mouths[end].frame
        run = ribbon.spine.length - mouth.along if end else -mouth.along
        steps: cython.int = cython.cast(cython.int, ceil(fabs(run)))
        best, least, start = mouth.along, INFINITY, mouth.centre
        for step in range(steps):
            stop = ribbon.frame_anywhere(mouth.along + run * (step + 1) / steps).centre
            share = clamped(self.share_on(start, stop), 0, 1)
            gap = self.gap_to(between(start, stop, share))
            if gap < least:
                best, least = mouth.along + run * (step + share) / steps, gap
            start = stop
        return clamped(best, 0, ribbon.spine.length)

    def offer(self, hit):
        """Of surfaces equally near, the highest wins, then that with the nearest lane."""
        best = cython.address(self.best)
        if hit.gap > self.reach + 1e-9:
            return 0
        if best.edge < 0 or fabs(hit.score - best.score) > TIE:
            wins: cython.bint = best.edge < 0 or hit.score < best.score
        elif self.is_flat and fabs(hit.at.y - best.at.y) > OTHER_LEVEL:
            wins = hit.at.y > best.at.y
        elif (hit.overshoot <= 1e-6) != (best.overshoot <= 1e-6) and not self.wants_lane:
            wins = hit.overshoot <= 1e-6
        elif fabs(hit.lane_gap - best.lane_gap) > 1e-9:
            wins = hit.lane_gap < best.lane_gap
        else:  # By nothing that depends on the order of the edits.
            ours, theirs = self.parts.get(hit.edge).id, self.parts.get(best.edge).id
            wins = (hit.junction >= 0, str(ours), hit.lane) < (
                best.junction >= 0,
                str(theirs),
                best.lane,
            )
        if wins:
            self.best = hit
        return 0
