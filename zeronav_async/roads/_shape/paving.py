"""A junction's surface: its edges' mouths, with a kerb from each to the next."""

import cython
from cython.cimports.libc.math import M_PI, ceil
from cython.cimports.zeronav_async._geometry.flat import distance_to_segment, flat_distance
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async.roads._shape.arms import ArmWork
from cython.cimports.zeronav_async.roads._shape.ears import (
    Corner,
    best_ear,
    crosses_later_side,
    cut_ear,
    rate_ear,
)
from cython.cimports.zeronav_async.roads._shape.frames import across, clamped, unit
from cython.cimports.zeronav_async.roads._shape.meeting import MARGIN
from cython.cimports.zeronav_async.roads._shape.pavement import Side
from cython.cimports.zeronav_async.roads._shape.paving import (
    CROSSINGS,
    CUTTING,
    OUTLINE,
    OVERLAYING,
    RATING,
    WALLS,
)

OUTER_CORNER = cython.declare(cython.double, M_PI * 7 / 6)
KERB_ERROR = cython.declare(cython.double, 0.005)


@cython.final
@cython.cclass
class Paving(ArmWork):
    """Where mouths cross, so does the outline. Then each arm is laid over the others instead."""

    def begin_phase(self):
        arms: cython.Py_ssize_t = self.junction.arms.size()
        corners: cython.Py_ssize_t = self.ring.size()
        if self.phase == OUTLINE:
            return arms
        if self.phase == CROSSINGS:
            self.mouths.push_back(corners)
            self.ring[0].before, self.ring[corners - 1].after = corners - 1, 0
            return corners
        if self.phase <= CUTTING:
            return 0 if self.is_tangled else corners - (2 if self.phase == CUTTING else 0)
        if self.phase == OVERLAYING:
            if self.is_tangled:
                self.junction.top.clear()
            return arms if self.is_tangled else 0
        if self.phase == WALLS:
            self.junction.top_vertices = self.junction.vertices.size()
            return arms
        self.junction.close_patch()
        return -1

    def visit(self, index):
        if self.phase == OUTLINE:
            return self.outline_arm(index)
        if self.phase == OVERLAYING:
            return self.overlay_arm(index)
        if self.phase == WALLS:
            return self.raise_walls(index)
        if self.phase == CROSSINGS:
            self.is_tangled |= crosses_later_side(self.ring, index)
        elif self.phase == RATING:
            rate_ear(self.ring, index)
        elif not self.is_tangled:
            self.cut_one_ear()
        return 3 + self.ring.size() // 2

    def add_point(self, at):
        plane, scale = self.junction.plane, self.junction.uv_scale
        normal = unit(Point(-plane.rise_x, 1, -plane.rise_z))
        return self.junction.add_vertex(
            at, normal, (at.z - plane.at.z) / scale, (at.x - plane.at.x) / scale
        )

    def add_corner(self, at):
        index = self.add_point(at)
        self.ring.push_back(Corner(at, index - 1, index + 1, 0))
        return 0

    def outline_arm(self, place):
        arm = self.meeting.order[place]
        other = self.meeting.order[(place + 1) % self.meeting.order.size()]
        mouth = self.frame_of(arm, self.junction.arms[arm].trim)
        self.mouths.push_back(self.ring.size())
        for share in range(-1, 2):
            self.add_corner(across(cython.address(mouth), share))
        self.line.clear()
        self.draw_kerb(arm, other)
        for index in range(1, self.line.size() - 1):
            last, at = self.ring.back().at, self.line[index]
            if (
                distance_to_segment(last, self.line[index + 1], at) > KERB_ERROR
                and flat_distance(at, self.line.back()) > KERB_ERROR
            ):
                self.add_corner(at)
        return 20 + 10 * self.line.size()

    def draw_kerb(self, arm, other):
        """From one mouth's right corner to the next one's left."""
        trim, other_trim = self.junction.arms[arm].trim, self.junction.arms[other].trim
        crossing = self.meeting.crossing_of(arm, other)
        other_crossing = self.meeting.crossing_of(other, arm)
        out, far = min(trim, crossing + MARGIN), min(other_trim, other_crossing + MARGIN)
        is_curved: cython.bint = True
        if self.meeting.gap(arm, other) > OUTER_CORNER:
            out = far = 0
        elif self.meeting.gap(arm, other) >= M_PI:  # The crossings are on the far side.
            out, far = min(trim, MARGIN), min(other_trim, MARGIN)
        elif trim < crossing:  # A short edge's mouth, inside the other arm.
            far, is_curved = self.level_with(other, arm, 1), False
        elif other_trim < other_crossing:
            out, is_curved = self.level_with(arm, other, -1), False
        self.follow(arm, 1, trim, out)
        if is_curved:
            self.curve(arm, out, 1, other, far, -1)
        return self.follow(other, -1, far, other_trim)

    def level_with(self, arm, other, share):
        """How far out on an arm a corner of another's mouth lies."""
        node, mouth = self.frame_of(arm, 0), self.frame_of(other, self.junction.arms[other].trim)
        corner = across(cython.address(mouth), share)
        out = (corner.x - node.centre.x) * node.dx + (corner.z - node.centre.z) * node.dz
        return clamped(out, 0, self.junction.arms[arm].trim)

    def cut_one_ear(self):
        ear = best_ear(self.ring)
        if ear < 0 or not self.junction.add_triangle(
            self.ring[ear].after, ear, self.ring[ear].before
        ):
            self.is_tangled = True
        else:
            cut_ear(self.ring, ear)
        return 0

    def overlay_arm(self, place):
        """A strip from its mouth in to the node, and a fan from the node out to its kerb."""
        arm, left = self.meeting.order[place], self.mouths[place]
        trim, centre, right = self.junction.arms[arm].trim, left + 1, left + 2
        steps: cython.int = cython.cast(cython.int, min(ceil(trim / 2), 32))
        for step in range(steps - 1, -1, -1):
            frame = self.frame_of(arm, trim * step / steps)
            inner = self.add_point(across(cython.address(frame), -1))
            self.add_point(frame.centre)
            self.add_point(across(cython.address(frame), 1))
            self.junction.add_triangle(inner, centre, left)
            self.junction.add_triangle(inner, inner + 1, centre)
            self.junction.add_triangle(inner + 1, inner + 2, centre)
            self.junction.add_triangle(inner + 2, right, centre)
            left, centre, right = inner, inner + 1, inner + 2
        for corner in range(self.mouths[place] + 2, self.mouths[place + 1]):
            self.junction.add_triangle(centre, (corner + 1) % self.ring.size(), corner)
        return 20 * steps + 20

    def raise_walls(self, place):
        for corner in range(self.mouths[place], self.mouths[place + 1]):
            onward: cython.int = (corner + 1) % self.ring.size()
            self.junction.rim.push_back(Side(corner, onward))
            if corner >= self.mouths[place] + 2 and self.junction.skirt > 0:
                self.junction.add_flat_wall(corner, onward)
        return 8 * (self.mouths[place + 1] - self.mouths[place])
