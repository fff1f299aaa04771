"""Stage 2: build the compact heightfield, as Recast does.

A compact span is the open space above a solid one. It exists if the agent can stand there: the
surface is walkable or a low step above one, there is headroom, and it is no ledge, under no
obstacle and inside no closed solid. Each is connected to the spans that the agent can step to in
the four columns beside it.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.prefetch import prefetch
from cython.cimports.zeronav_async._navmesh.bake.compact_heightfield import (
    FINDING_SPANS,
    SPANS_IN_A_TURN,
    UNTWISTING,
    CompactSpan,
    column_beside,
    is_in_cell,
    neighbour_of,
    turns_for,
)
from cython.cimports.zeronav_async._navmesh.bake.heightfield import Heightfield, is_in_a_solid
from cython.cimports.zeronav_async._navmesh.mesh import NONE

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
        return turns_for(self.spans.size()) if self.phase == UNTWISTING else -1

    def visit(self, index):
        if self.phase == FINDING_SPANS:
            return self.find_some()
        count: cython.int = self.spans.size()
        first: cython.int = index * SPANS_IN_A_TURN
        for span in range(first, min(first + SPANS_IN_A_TURN, count)):
            self.untwist(span)
        return SPANS_IN_A_TURN // 3

    def find_some(self):
        """Find the spans of the next few columns."""
        side, lowest_spans = self.config.side, self.heightfield.lowest_spans.data()
        column: cython.int = self.first_spans.size() - 1
        x: cython.int = column % side
        z: cython.int = column // side
        work: cython.int = 0
        while z < side and work < TURN_WORK:
            prefetch(lowest_spans[min(z * side + x + 8, side * side - 1)])
            work += self.find_spans(x, z)
            x += 1
            if x == side:
                x, z = 0, z + 1
        self.index -= z < side
        return work

    def find_spans(self, x, z):
        step, column = self.config.max_step + self.config.slack, z * self.config.side + x
        span = cython.declare(CompactSpan)
        span.neighbours[0] = span.neighbours[1] = span.neighbours[2] = span.neighbours[3] = NONE
        span.x, span.z, span.is_clear, span.material = x, z, True, 0
        span.is_tight, walkable_top = False, -INFINITY
        work, obstacles = 1, self.bake_input.obstacles.size()
        solid = self.heightfield.lowest_spans[column]
        crossings = self.heightfield.crossings.data()
        crossing = crossings[column] if crossings else cython.NULL
        while solid:
            if solid.walkable_top > walkable_top:
                walkable_top, span.material = solid.walkable_top, solid.material
            span.y, span.ceiling = solid.top, solid.above.bottom if solid.above else INFINITY
            span.max_step = max(self.config.max_step, solid.rise) + self.config.slack
            corners: cython.p_float = solid.corner_tops
            lowest_corner = min(corners[0], corners[1], corners[2], corners[3])
            span.is_whole, span.rise = lowest_corner >= span.y - span.max_step, solid.rise
            # Something steep but low, such as a kerb, can be stepped on from the ground under it.
            if (
                span.y - walkable_top <= step
                and span.ceiling - span.y >= self.config.agent_height - self.config.slack
                and (span.is_whole or not self.is_ledge(cython.address(span)))
                and not is_in_a_solid(crossing, span.y + self.config.agent_height / 2)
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
                if min(span.ceiling, roof) - span.y >= self.config.agent_height - self.config.slack:
                    return True
                if not above:
                    break
                ground, above = above.top, above.above
        return False

    def is_obstructed(self, span):
        config, head = cython.address(self.config), span.y + self.config.agent_height
        for index in range(self.bake_input.obstacles.size()):
            shape = cython.address(self.bake_input.obstacles[index])
            if is_in_cell(shape, config, span.x, span.z, span.y, head - config.slack):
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
                and headroom >= self.config.agent_height - self.config.slack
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


@cython.final
@cython.cclass
class FieldFreer(PhasedKernel):
    """The last stage frees both heightfields. With fine cells they are too large to go at once."""

    def __init__(self, compact: CompactHeightfield):
        self.compact = compact

    def begin_phase(self):
        blocks: cython.Py_ssize_t = self.compact.heightfield.blocks.size()
        return 1 + blocks if self.phase == 0 else -1

    def visit(self, index):
        if index:
            return 100 * drop_blocks(self.compact.heightfield.blocks, 1)
        work: cython.Py_ssize_t = self.compact.spans.size() // 16
        self.compact.spans.clear()
        self.compact.spans.shrink_to_fit()
        return work
