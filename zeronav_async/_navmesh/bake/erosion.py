"""Stage 3: drop the spans that are too near a wall, a drop or an obstacle.

Each cell that cannot be stepped into erodes the spans whose cells come within the radius of it. The
eight spans beside it each pass that on, away from the cell: those at its sides along a line, and
those at its corners over a quadrant. Between a span and the cell nearest to it all is floor, so
none is missed. It goes along the connections between spans, so it never reaches another floor.

Whole cells would close a door that is turned against them, as they do in Recast. But they can only
close one in a neck: where two cells face each other, and what they erode touches. So those are
found first, and a span in one is kept if its centre is the radius and a `MARGIN` from the true
outline of what is in the way. Measuring all spans so would double the time of a bake.

A passage two cells wider than the agent leaves a band of centres that is `2 - 2 * MARGIN` cells
wide. That is more than a cell's diagonal, so its cells join side to side at any heading. In one
narrower than the agent, the margin leaves no two centres side by side across its neck. Both hold
for a radius of half a cell or more. Under that, a cell that a wall touches is lost all the same.
"""

import cython
from cython.cimports.libc.math import ceil, sqrt
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.solids import wall_of
from cython.cimports.zeronav_async._navmesh.bake.cell_geometry import CellGeometry, Stance
from cython.cimports.zeronav_async._navmesh.bake.compact_heightfield import (
    SPANS_IN_A_TURN,
    CompactHeightfield,
    CompactSpan,
    center_of,
    is_clear,
    is_in_cell,
    neighbour_of,
    turns_for,
)
from cython.cimports.zeronav_async._navmesh.bake.erosion import (
    ERODING_BY_CELLS,
    ERODING_NECKS,
    FINDING_NECKS,
    FINDING_RIMS,
    KEPT_SEGMENTS,
    PARTING_PINCHES,
    RimSegment,
    RimSpan,
)
from cython.cimports.zeronav_async._navmesh.mesh import NONE

MARGIN = cython.declare(cython.double, 0.26)  # It is in cells, and ties with no round figure.


@cython.final
@cython.cclass
class Erosion(PhasedKernel):
    def __init__(self, compact: CompactHeightfield, geometry: CellGeometry):
        self.compact, self.geometry = compact, geometry
        self.radius = compact.config.agent_radius / compact.config.cell_size
        cells, least = compact.config.radius, self.radius - 0.05
        for gap in range(cells):
            squared = max(least * least - gap * gap, 0.0)
            self.clear_gaps.push_back(cython.cast(cython.int, ceil(sqrt(squared))))
        self.clear_gaps.push_back(0)
        refill(self.open_gaps, 2 * cells + 1, 0)
        for gap in range(2 * cells + 1):
            for ours in range(max(gap - cells, 0), min(gap, cells) + 1):
                widths = self.clear_gaps[max(ours - 1, 0)] + self.clear_gaps[max(gap - ours - 1, 0)]
                self.open_gaps[gap] = max(self.open_gaps[gap], widths + 1)

    def begin_phase(self):
        if self.phase == FINDING_NECKS or self.phase == ERODING_BY_CELLS:
            return self.rims.size()
        if self.phase == ERODING_NECKS:
            return self.tight_rims
        if self.phase == FINDING_RIMS and self.compact.config.radius == 0:
            return 0
        return turns_for(self.compact.spans.size()) if self.phase <= PARTING_PINCHES else -1

    def visit(self, index):
        self.geometry.work = 1
        if self.phase == FINDING_NECKS:
            self.find_necks(self.rims[index])
        elif self.phase == ERODING_BY_CELLS:
            rim = self.rims[index]
            self.rims[self.tight_rims] = rim
            self.tight_rims += self.erode_by_cells(rim)
        elif self.phase == ERODING_NECKS:
            self.erode_neck(self.rims[index])
        else:
            return self.visit_spans(index)
        return self.geometry.work

    def visit_spans(self, index):
        count: cython.int = self.compact.spans.size()
        first: cython.int = index * SPANS_IN_A_TURN
        spans, last = self.compact.spans.data(), self.compact.config.side - 1
        for span in range(first, min(first + SPANS_IN_A_TURN, count)):
            if self.phase == PARTING_PINCHES:
                self.part_pinch(span)
                continue
            blocked, x, z = blocked_round(spans, span), spans[span].x, spans[span].z
            # Nothing is known of what lies beyond the border.
            if blocked and min(x, z) > 0 and max(x, z) < last:
                self.rims.push_back(RimSpan(span, blocked))
        return SPANS_IN_A_TURN // 2

    def find_necks(self, rim):
        """Look from a cell's side, or from a corner that juts. One end of each neck is enough."""
        if rim.blocked & 0b000_001_000:
            self.look_across(rim.span, 1, 0)
        if rim.blocked & 0b000_000_010:
            self.look_across(rim.span, 0, 1)
        if rim.blocked & 0b000_001_011 == 0b000_000_001:
            self.look_across(rim.span, 1, 1)
        if rim.blocked & 0b000_100_110 == 0b000_000_100:
            self.look_across(rim.span, -1, 1)
        return 0

    def look_across(self, span, step_x, step_z):
        """Find the cells in the way that face the one a step back, with only floor between."""
        spans, side = self.compact.spans.data(), self.compact.config.side
        rows: cython.int = self.open_gaps.size() if step_z else 1
        row: cython.int = span
        most: cython.int = side if step_x else 1
        for gap_z in range(min(rows, side - spans[span].z)):
            other: cython.int = row
            gap_x: cython.int = 0
            most = min(most, self.open_gaps[gap_z])
            while other != NONE and gap_x < most - 1:
                other, gap_x = spans[other].neighbours[step_x > 0], gap_x + 1
            self.geometry.work += 1 + gap_x // 3
            if other == NONE:
                if 0 <= spans[span].x + step_x * gap_x < side:
                    self.mark_neck(span, step_x, step_z, gap_x, gap_z)
                if gap_x == 0:
                    break
                most = gap_x
            row = spans[row].neighbours[3]
        return 0

    def mark_neck(self, span, step_x, step_z, gap_x, gap_z):
        """Mark the spans near both cells. A sector sees the pair for any span of its own."""
        widest_x, widest_z = gap_x + 1 + abs(step_x), gap_z + 1 + step_z
        if widest_x * widest_x + widest_z * widest_z < 4 * (self.radius + 1) * (self.radius + 1):
            return 0
        spans, reach = self.compact.spans.data(), self.compact.config.radius + 2
        near_x, far_x = spans[span].x - step_x, spans[span].x + step_x * gap_x
        near_z, far_z = spans[span].z - step_z, spans[span].z + gap_z
        limits = cython.declare(cython.int[4])
        limits[0], limits[1] = max(near_x, far_x) - reach, min(near_x, far_x) + reach
        limits[2], limits[3] = far_z - reach, near_z + reach
        middle: cython.int = span
        for _ in range(gap_z // 2):
            middle = spans[middle].neighbours[3]
        for _ in range(gap_x // 2):
            middle = spans[middle].neighbours[step_x > 0]
        for first in range(4):
            stem: cython.int = middle
            while is_within(spans, stem, limits):
                for second in range(~first & 2, (~first & 2) + 2):
                    other: cython.int = stem
                    while is_within(spans, other, limits):
                        spans[other].is_tight, other = True, spans[other].neighbours[second]
                stem = spans[stem].neighbours[first]
        self.geometry.work += 2 * reach * reach
        return 0

    def erode_by_cells(self, rim):
        """In a neck, drop only what is too near the whole of a cell. Return whether any is left."""
        spans, limit = self.compact.spans.data(), (self.radius + MARGIN) * (self.radius + MARGIN)
        is_in_a_neck: cython.bint = False
        blocked: cython.int = rim.blocked
        while blocked:
            place: cython.int = trailing_zeros(blocked)
            step_x, step_z, blocked = 1 - place % 3, 1 - place // 3, blocked & (blocked - 1)
            row: cython.int = rim.span
            for gap_z in range(self.compact.config.radius if step_z else 1):
                span: cython.int = row
                columns: cython.int = self.clear_gaps[gap_z] if step_x else 1
                for gap_x in range(columns):
                    own = spans + span
                    far_x, far_z = gap_x + 0.5 + abs(step_x), gap_z + 0.5 + abs(step_z)
                    own.is_clear &= own.is_tight & (far_x * far_x + far_z * far_z >= limit)
                    is_in_a_neck, span = is_in_a_neck | own.is_clear, own.neighbours[step_x > 0]
                    if span == NONE:
                        break
                row = spans[row].neighbours[2 + (step_z > 0)]
                self.geometry.work += 1 + columns // 3
                if row == NONE:
                    break
        return is_in_a_neck

    def erode_neck(self, rim):
        """The span's own cell counts too if a corner of it may hang over a drop."""
        own, self.beside = cython.address(self.compact.spans[rim.span]), rim.span
        for place in range(9):
            if rim.blocked >> place & 1:
                step_x, step_z = 1 - place % 3, 1 - place // 3
                self.cell_x, self.cell_z, self.has_looked = own.x - step_x, own.z - step_z, False
                self.measure_away(rim.span, step_x, step_z)
        self.cell_x, self.cell_z, self.has_looked = own.x, own.z, False
        for place in range(0 if own.is_whole else 9):
            step_x, step_z = 1 - place % 3, 1 - place // 3
            span = neighbour_of(self.compact, rim.span, step_x > 0) if step_x else rim.span
            span = neighbour_of(self.compact, span, 2 + (step_z > 0)) if step_z else span
            self.measure_away(span, step_x, step_z)
        return 0

    def measure_away(self, span, step_x, step_z):
        """The cell that erodes lies one step back from the span."""
        spans = self.compact.spans.data()
        for gap_z in range(self.compact.config.radius if step_z else 1):
            if span == NONE:
                break
            other: cython.int = span
            columns: cython.int = self.clear_gaps[gap_z] if step_x else 1
            for gap_x in range(columns):
                own = spans + other
                if own.is_tight & own.is_clear:
                    x, z = 0.5 + step_x * (gap_x + 1), 0.5 + step_z * (gap_z + 1)
                    own.is_clear = not self.is_too_near(other, x, z)
                other = own.neighbours[step_x > 0]
                if other == NONE:
                    break
            span = spans[span].neighbours[2 + (step_z > 0)]
            self.geometry.work += 1 + columns // 3
        return 0

    def is_too_near(self, span, x, z):
        """The span's centre is given from the corner of the cell that erodes."""
        clearance = self.radius + MARGIN
        limit: cython.float = clearance * clearance
        off_x: cython.float = max(x - 1, -x, 0)
        off_z: cython.float = max(z - 1, -z, 0)
        if off_x * off_x + off_z * off_z >= limit:
            return False
        if not self.has_looked:
            self.look_closely()
        self.geometry.work += 1 + self.rim_size // 4 + 3 * self.obstacles.size()
        for index in range(self.rim_size):
            segment = self.rim + index
            off_x, off_z = x - segment.x, z - segment.z
            t: cython.float = (off_x * segment.along_x + off_z * segment.along_z) * segment.inverse
            t = min(max(t, 0), 1)
            off_x, off_z = off_x - t * segment.along_x, off_z - t * segment.along_z
            if off_x * off_x + off_z * off_z < limit:
                return True
        config, own = cython.address(self.compact.config), cython.address(self.compact.spans[span])
        for index in range(self.obstacles.size()):
            gap = wall_of(self.obstacles[index], center_of(config, own.x, own.z)).gap
            if gap < clearance * config.cell_size:
                return True
        return False

    def look_closely(self):
        """Find what is truly in the way in the cell that erodes."""
        config, x, z = cython.address(self.compact.config), self.cell_x, self.cell_z
        self.kept_rims.resize(3 * config.side)
        kept = cython.address(self.kept_rims[z % 3 * config.side + x])
        column: cython.int = z * config.side + x + 1  # An entry starts out with 0.
        stance = self.stance_on(self.beside)
        self.rim, self.rim_size, self.has_looked = kept.segments, kept.count, True
        if kept.column != column or not is_same(kept.stance, stance):
            self.geometry.find_rim(x, z, cython.address(stance))
            self.rim_size = self.geometry.segments.size()
            segments = cython.address(kept.segments[0])
            if self.rim_size > KEPT_SEGMENTS:
                self.long_rim.resize(self.rim_size)
                segments, column = self.long_rim.data(), 0
            for index in range(self.rim_size):
                a, b = self.geometry.segments[index].a, self.geometry.segments[index].b
                squared = (b.x - a.x) * (b.x - a.x) + (b.z - a.z) * (b.z - a.z)
                inverse = 1 / squared if squared > 1e-12 else 0.0
                segments[index] = RimSegment(a.x, a.z, b.x - a.x, b.z - a.z, inverse)
            self.rim, kept.count, kept.column, kept.stance = segments, self.rim_size, column, stance
            kept.foot, kept.head = self.geometry.foot, self.geometry.head
        self.obstacles.clear()
        for index in range(self.compact.bake_input.obstacles.size()):
            shape = cython.address(self.compact.bake_input.obstacles[index])
            if is_in_cell(shape, config, x, z, kept.foot, kept.head):
                self.obstacles.push_back(shape)
        self.geometry.work += 2 + self.compact.bake_input.obstacles.size() // 4
        return 0

    def stance_on(self, span):
        """On stairs and ramps, the floor in the next cell may be more than a step from this one."""
        spans = self.compact.spans.data()
        own, step = spans + span, self.compact.config.max_step
        low = high = own.y
        for direction in range(4):
            if own.neighbours[direction] != NONE:
                y = spans[own.neighbours[direction]].y
                low, high = min(low, y), max(high, y)
        slack, rise = self.compact.config.slack, cython.cast(cython.double, own.rise)
        return Stance(
            own.y,
            own.ceiling,
            low - max(step, 3 * rise) - slack,
            high + max(step, 2 * rise) + slack,
        )

    def part_pinch(self, span):
        """Two cells that touch only at a corner would look joined, and are not. Drop them both."""
        own = cython.address(self.compact.spans[span])
        own.is_kept = own.is_clear
        for direction_x in range(2 if own.is_clear else 0):
            along_x = own.neighbours[direction_x]
            for direction_z in range(2, 2 if is_clear(self.compact, along_x) else 4):
                if not is_clear(self.compact, own.neighbours[direction_z]):
                    across = neighbour_of(self.compact, along_x, direction_z)
                    own.is_kept &= not is_clear(self.compact, across)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def blocked_round(spans: cython.pointer[CompactSpan], span: cython.int) -> cython.int:
    """Return the bits of a `RimSpan`."""
    beside: cython.p_int = spans[span].neighbours
    if (beside[0] | beside[1] | beside[2] | beside[3]) >= 0 and (
        spans[beside[0]].neighbours[2]
        | spans[beside[0]].neighbours[3]
        | spans[beside[1]].neighbours[2]
        | spans[beside[1]].neighbours[3]
        | spans[beside[2]].neighbours[0]
        | spans[beside[2]].neighbours[1]
        | spans[beside[3]].neighbours[0]
        | spans[beside[3]].neighbours[1]
    ) >= 0:
        return 0
    blocked: cython.int = 0
    for side_x in range(2):
        by_x = beside[side_x]
        blocked |= (by_x == NONE) << (3 + 2 * side_x) | (beside[2 + side_x] == NONE) << (
            1 + 6 * side_x
        )
        for side_z in range(2):
            by_z = beside[2 + side_z]
            is_cut_off: cython.bint = by_x == NONE and by_z == NONE
            is_cut_off |= by_x != NONE and spans[by_x].neighbours[2 + side_z] == NONE
            is_cut_off |= by_z != NONE and spans[by_z].neighbours[side_x] == NONE
            blocked |= is_cut_off << (2 * side_x + 6 * side_z)
    return blocked


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_within(
    spans: cython.pointer[CompactSpan], span: cython.int, limits: cython.p_int
) -> cython.bint:
    if span == NONE:
        return False
    return limits[0] <= spans[span].x <= limits[1] and limits[2] <= spans[span].z <= limits[3]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_same(a: Stance, b: Stance) -> cython.bint:
    is_level: cython.bint = a.lowest_step == b.lowest_step and a.highest_step == b.highest_step
    return is_level and a.y == b.y and a.ceiling == b.ceiling
