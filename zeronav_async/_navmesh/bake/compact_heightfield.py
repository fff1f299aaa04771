"""Stage 2: build the compact heightfield, and erode it by the agent's radius, as Recast does.

A compact span is the open space above a solid one. It exists if the agent can stand there: the
surface is walkable or a low step above one, there is headroom, and it is no ledge and under no
obstacle. Each is connected to the spans that the agent can step to in the four columns beside it.

Erosion is by true distance, where Recast uses a chamfer. Two sweeps measure each span's clearance
along X. A span is then kept if no row within the radius along Z has an edge inside its circle.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._geometry.solids import meets_square
from cython.cimports.zeronav_async._navmesh.bake.compact_heightfield import (
    ERODING,
    FINDING_SPANS,
    FREEING_HEIGHTFIELD,
    MEASURING_BACKWARDS,
    MEASURING_FORWARDS,
    PARTING_PINCHES,
    SPANS_IN_A_TURN,
    CompactSpan,
    clearance_of,
    column_beside,
    is_clear,
    neighbour_of,
    turns_for,
)
from cython.cimports.zeronav_async._navmesh.bake.heightfield import Heightfield
from cython.cimports.zeronav_async._navmesh.mesh import NONE

SLACK = cython.declare(cython.double, 1e-4)  # These metres let a step of exactly `max_step` count.
TURN_WORK = cython.declare(cython.int, 500)


@cython.final
@cython.cclass
class CompactHeightfield(PhasedKernel):
    def __init__(self, heightfield: Heightfield):
        self.heightfield, self.bake_input, self.config = (
            heightfield,
            heightfield.bake_input,
            heightfield.config,
        )

    def begin_phase(self):
        if self.phase == FINDING_SPANS:
            if not self.heightfield.spans_made:
                return -1
            self.spans.reserve(self.heightfield.spans_made)
            self.first_spans.reserve(self.heightfield.lowest_spans.size() + 1)
            self.first_spans.push_back(0)
            return 1
        if self.phase == FREEING_HEIGHTFIELD:
            return self.heightfield.blocks.size()
        return turns_for(self.spans.size()) if self.phase <= PARTING_PINCHES else -1

    def visit(self, index):
        if self.phase == FINDING_SPANS:
            return self.find_some()
        if self.phase == FREEING_HEIGHTFIELD:  # With fine cells they are too many to free at once.
            return 100 * drop_blocks(self.heightfield.blocks, 1)
        count: cython.int = self.spans.size()
        first: cython.int = index * SPANS_IN_A_TURN
        work: cython.int = SPANS_IN_A_TURN // 2
        for span in range(first, min(first + SPANS_IN_A_TURN, count)):
            if self.phase == MEASURING_FORWARDS:
                self.untwist(span)
                self.measure_clearance(span, 0)
            elif self.phase == MEASURING_BACKWARDS:
                self.measure_clearance(count - 1 - span, 1)
            elif self.phase == ERODING:
                work += self.erode(span)
            else:
                self.part_pinch(span)
        return work

    def find_some(self):
        """Find the spans of the next few columns."""
        side = self.config.side
        column: cython.int = self.first_spans.size() - 1
        x: cython.int = column % side
        z: cython.int = column // side
        work: cython.int = 0
        while z < side and work < TURN_WORK:
            work += self.find_spans(x, z)
            x += 1
            if x == side:
                x, z = 0, z + 1
        self.index -= z < side
        return work

    def find_spans(self, x, z):
        step, column = self.config.max_step + SLACK, z * self.config.side + x
        span = cython.declare(CompactSpan)
        span.neighbours[0] = span.neighbours[1] = span.neighbours[2] = span.neighbours[3] = NONE
        span.x, span.z, span.is_clear, span.material = x, z, False, 0
        walkable_top = -INFINITY
        work, obstacles = 1, self.bake_input.obstacles.size()
        solid = self.heightfield.lowest_spans[column]
        while solid:
            if solid.walkable_top > walkable_top:
                walkable_top, span.material = solid.walkable_top, solid.material
            span.y, span.ceiling = solid.top, solid.above.bottom if solid.above else INFINITY
            span.max_step = max(self.config.max_step, solid.rise) + SLACK
            corners: cython.p_float = solid.corner_tops
            lowest_corner = min(corners[0], corners[1], corners[2], corners[3])
            is_whole: cython.bint = lowest_corner >= span.y - span.max_step
            # Something steep but low, such as a kerb, can be stepped on from the ground under it.
            if (
                span.y - walkable_top <= step
                and span.ceiling - span.y >= self.config.agent_height - SLACK
                and (is_whole or not self.is_ledge(cython.address(span)))
                and (obstacles == 0 or not self.is_obstructed(cython.address(span)))
            ):
                self.spans.push_back(span)
                if x:
                    self.connect(self.spans.size() - 1, column - 1, 0)
                if z:
                    self.connect(self.spans.size() - 1, column - self.config.side, 2)
            work += 4 + obstacles // 4
            solid = solid.above
        self.first_spans.push_back(self.spans.size())
        return work

    def is_ledge(self, span):
        """Look for a drop beside it, over which a partly covered cell would hang."""
        lowest_step = span.y - span.max_step
        for direction in range(4):
            beside = column_beside(self.config.side, span, direction)
            if beside < 0:
                continue
            ground, above = -INFINITY, self.heightfield.lowest_spans[beside]
            while ground < lowest_step:
                roof = above.bottom if above else INFINITY
                if min(span.ceiling, roof) - span.y >= self.config.agent_height - SLACK:
                    return True
                if not above:
                    break
                ground, above = above.top, above.above
        return False

    def is_obstructed(self, span):
        size, y = self.config.cell_size, span.y
        center = Point(
            (self.config.x + span.x + 0.5) * size, y, (self.config.z + span.z + 0.5) * size
        )
        half = size / 2
        for index in range(self.bake_input.obstacles.size()):
            shape = cython.address(self.bake_input.obstacles[index])
            low, high = shape.bounds.low, shape.bounds.high
            if (
                low.x - half < center.x <= high.x + half - min(SLACK, (high.x - low.x) / 2)
                and low.z - half < center.z <= high.z + half - min(SLACK, (high.z - low.z) / 2)
                and low.y < y + self.config.agent_height
                and y + SLACK < high.y
                and meets_square(shape, center, half)
            ):
                return True
        return False

    def connect(self, span, beside, direction):
        """The column `beside` must already be done."""
        ours = cython.address(self.spans[span])
        for other in range(self.first_spans[beside], self.first_spans[beside + 1]):
            theirs = cython.address(self.spans[other])
            headroom = min(ours.ceiling, theirs.ceiling) - max(ours.y, theirs.y)
            if (
                fabs(theirs.y - ours.y) <= max(ours.max_step, theirs.max_step)
                and headroom >= self.config.agent_height - SLACK
                and theirs.neighbours[direction + 1] == NONE
            ):
                ours.neighbours[direction], theirs.neighbours[direction + 1] = other, span
                break
        return 0

    def untwist(self, span):
        """Four steps round one corner must not lead to another floor."""
        by_x, by_z = (
            neighbour_of(self, neighbour_of(self, span, 1), 3),
            neighbour_of(self, neighbour_of(self, span, 3), 1),
        )
        if by_x != by_z and by_x != NONE and by_z != NONE:
            self.spans[self.spans[span].neighbours[1]].neighbours[0] = NONE
            self.spans[span].neighbours[1] = NONE
        return 0

    def measure_clearance(self, span, toward):
        """The spans on that side of it, along X and Z, must have been measured."""
        own, radius = cython.address(self.spans[span]), self.config.radius
        beside = own.neighbours[toward]
        own.clearances[toward] = (
            0 if beside == NONE else min(self.spans[beside].clearances[toward] + 1, radius)
        )
        if toward == 1:
            self.count_clear_rows(own, 1)
        return 0

    def count_clear_rows(self, span, toward):
        radius, beside = self.config.radius, span.neighbours[2 + toward]
        beyond: cython.int = 0 if beside == NONE else self.spans[beside].clear_rows[toward]
        span.clear_rows[toward] = min(beyond, radius) + 1 if clearance_of(span) == radius else 0
        return 0

    def erode(self, span):
        """Keep a span if its whole cell is the radius from every cell that is not floor."""
        own, radius = cython.address(self.spans[span]), self.config.radius
        self.count_clear_rows(own, 0)
        for toward in range(2):
            other = span
            for rows in range(0 if own.clear_rows[toward] > radius else radius + 1):
                gap = max(rows - 1, 0)
                clearance = 0 if other == NONE else clearance_of(cython.address(self.spans[other]))
                if clearance * clearance + gap * gap < radius * radius:
                    return rows // 2
                other = neighbour_of(self, other, 2 + toward)
        own.is_clear = True
        return 0 if min(own.clear_rows[0], own.clear_rows[1]) > radius else radius

    def part_pinch(self, span):
        """Two cells that touch only at a corner would look joined, and are not. Drop them both."""
        own = cython.address(self.spans[span])
        own.is_kept = own.is_clear
        for direction_x in range(2 if own.is_clear else 0):
            along_x = own.neighbours[direction_x]
            for direction_z in range(2, 2 if is_clear(self, along_x) else 4):
                if not is_clear(self, own.neighbours[direction_z]):
                    own.is_kept &= not is_clear(self, neighbour_of(self, along_x, direction_z))
        return 0
