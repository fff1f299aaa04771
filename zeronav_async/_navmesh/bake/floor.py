"""Stage 2: find where the agent can stand and step, and keep what is its radius from any edge."""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.loops import Loops
from cython.cimports.zeronav_async._geometry.shapes import Point, in_own_axes
from cython.cimports.zeronav_async._navmesh.bake.floor import Tread, column_beside, is_clear, linked
from cython.cimports.zeronav_async._navmesh.bake.solid import Solid
from cython.cimports.zeronav_async._navmesh.mesh import NONE
from cython.cimports.zeronav_async._world.zones import shape_of

SLACK = cython.declare(cython.double, 1e-4)  # Metres, so that a step of exactly `max_step` counts.


@cython.final
@cython.cclass
class Floor(Loops):
    def __init__(self, solid: Solid, obstacles):
        self.solid, self.frame = solid, solid.frame
        for box in obstacles:
            self.obstacles.push_back(shape_of(box))
        self.treads.reserve(solid.spans.size())
        self.first_treads.reserve(solid.lowest_spans.size() + 1)
        self.first_treads.push_back(0)

    def begin_phase(self):
        if self.phase == 0:
            return self.solid.lowest_spans.size()
        return cython.cast(cython.Py_ssize_t, self.treads.size()) if self.phase <= 5 else -1

    def visit(self, index):
        if self.phase == 0:
            return self.find_treads(index)
        if self.phase == 1:
            return self.link(index)
        if self.phase == 2:
            return self.untwist(index)
        if self.phase == 3:
            return self.measure_room(index)
        return self.erode(index) if self.phase == 4 else self.part_pinch(index)

    def find_treads(self, column):
        step = self.frame.max_step + SLACK
        tread = cython.declare(Tread)
        tread.links[0] = tread.links[1] = tread.links[2] = tread.links[3] = NONE
        tread.column, tread.room, tread.is_clear, tread.material = column, 0, False, 0
        walkable_top = -INFINITY
        work = 1
        index = self.solid.lowest_spans[column]
        while index != NONE:
            span = self.solid.spans[index]
            if span.walkable_top > walkable_top:
                walkable_top, tread.material = span.walkable_top, span.material
            index = span.above
            tread.y, tread.ceiling = (
                span.top,
                INFINITY if index == NONE else self.solid.spans[index].bottom,
            )
            tread.max_step = max(self.frame.max_step, span.rise) + SLACK
            corners: cython.p_float = span.corner_tops
            lowest_corner = min(corners[0], corners[1], corners[2], corners[3])
            is_whole: cython.bint = lowest_corner >= tread.y - tread.max_step
            # Something steep but low, such as a kerb, can be stepped on from the ground under it.
            if (
                tread.y - walkable_top <= step
                and tread.ceiling - tread.y >= self.frame.agent_height - SLACK
                and (is_whole or not self.is_ledge(cython.address(tread)))
                and not self.is_obstructed(column, tread.y)
            ):
                self.treads.push_back(tread)
            work += 3 + self.obstacles.size() // 4
        self.first_treads.push_back(self.treads.size())
        return work

    def is_ledge(self, tread):
        """Beside a drop. A cell there that the triangles cover only in part hangs over it."""
        lowest_step = tread.y - tread.max_step
        for direction in range(4):
            beside = column_beside(cython.address(self.frame), tread.column, direction)
            ground, above = -INFINITY, NONE if beside < 0 else self.solid.lowest_spans[beside]
            while beside >= 0 and ground < lowest_step:
                roof = INFINITY if above == NONE else self.solid.spans[above].bottom
                if min(tread.ceiling, roof) - tread.y >= self.frame.agent_height - SLACK:
                    return True
                if above == NONE:
                    break
                ground, above = self.solid.spans[above].top, self.solid.spans[above].above
        return False

    def is_obstructed(self, column, y):
        if self.obstacles.empty():
            return False
        size, side = self.frame.cell_size, self.frame.side
        center = Point(
            (self.frame.x + column % side + 0.5) * size,
            y,
            (self.frame.z + column // side + 0.5) * size,
        )
        half = size / 2
        for index in range(self.obstacles.size()):
            shape = cython.address(self.obstacles[index])
            low, high = shape.bounds.low, shape.bounds.high
            if (
                low.x - half < center.x <= high.x + half - min(SLACK, (high.x - low.x) / 2)
                and low.z - half < center.z <= high.z + half - min(SLACK, (high.z - low.z) / 2)
                and low.y < y + self.frame.agent_height
                and y + SLACK < high.y
            ):
                own = in_own_axes(shape, center)
                reach = half * (fabs(shape.cos) + fabs(shape.sin))
                if fabs(own.x) <= shape.half_x + reach and fabs(own.z) <= shape.half_z + reach:
                    return True
        return False

    def link(self, tread):
        ours = cython.address(self.treads[tread])
        for direction in range(1, 4, 2):
            beside = column_beside(cython.address(self.frame), ours.column, direction)
            if beside < 0:
                continue
            for other in range(self.first_treads[beside], self.first_treads[beside + 1]):
                theirs = cython.address(self.treads[other])
                headroom = min(ours.ceiling, theirs.ceiling) - max(ours.y, theirs.y)
                if (
                    fabs(theirs.y - ours.y) <= max(ours.max_step, theirs.max_step)
                    and headroom >= self.frame.agent_height - SLACK
                    and theirs.links[direction - 1] == NONE
                ):
                    ours.links[direction], theirs.links[direction - 1] = other, tread
                    break
        return 2

    def untwist(self, tread):
        """Four steps round one corner must not lead to another floor."""
        by_x, by_z = (
            linked(self, linked(self, tread, 1), 3),
            linked(self, linked(self, tread, 3), 1),
        )
        if by_x != by_z and by_x != NONE and by_z != NONE:
            self.treads[self.treads[tread].links[1]].links[0] = NONE
            self.treads[tread].links[1] = NONE
        return 1

    def measure_room(self, tread):
        behind = ahead = tread
        room = 0
        while room < self.frame.radius:
            behind, ahead = linked(self, behind, 0), linked(self, ahead, 1)
            if behind == NONE or ahead == NONE:
                break
            room += 1
        self.treads[tread].room = room
        return 1 + room // 4

    def erode(self, tread):
        """Keep a tread if its whole cell is the radius from every cell that is not floor."""
        radius = self.frame.radius
        for direction in range(2, 4):
            other = tread
            for rows in range(radius + 1):
                gap = max(rows - 1, 0)
                room = 0 if other == NONE else self.treads[other].room
                if room * room + gap * gap < radius * radius:
                    return 1 + rows // 4
                other = linked(self, other, direction)
        self.treads[tread].is_clear = True
        return 1 + radius // 2

    def part_pinch(self, tread):
        """Two cells that touch only at a corner would look joined, and are not. Drop them both."""
        own = cython.address(self.treads[tread])
        own.is_kept = own.is_clear
        for corner in range(4 if own.is_clear else 0):
            along_x, along_z = own.links[corner % 2], own.links[2 + corner // 2]
            if not is_clear(self, along_x) and not is_clear(self, along_z):
                own.is_kept &= not is_clear(self, linked(self, along_x, 2 + corner // 2))
        return 1
