"""An edge's centreline, which is its horizontal alignment: a centripetal Catmull-Rom spline.

See Yuksel, Schaefer and Keyser, "Parameterization and Applications of Catmull-Rom Curves" (2011),
who show that it has no cusp or loop within a segment. `knots` are the control points. `samples`
tabulate the curve by station, closely enough that a Hermite curve between two stands for it, and
`tight` has the stations at which its radius is less than about half the road's width.
"""

import cython
from cython.cimports.libc.math import M_PI, NAN, ceil, fabs, isnan, sqrt, tan
from cython.cimports.libcpp.algorithm import lower_bound
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import Point, point_of
from cython.cimports.zeronav_async.roads._heightmap import GroundSampler
from cython.cimports.zeronav_async.roads._shape.centreline import (
    CurveSample,
    HermiteSegment,
    Knot,
    PlanBox,
)
from cython.cimports.zeronav_async.roads._shape.cross_section import (
    CrossSection,
    PlanPose,
    height_on,
)

from .. import _records

REPEATED = cython.declare(cython.double, _records.SAME_POINT)
MOST_TURN = cython.declare(cython.double, 0.1)  # It turns by so many radians between samples.
MOST_HALVINGS = cython.declare(cython.int, 12)
PINCH_REACH = cython.declare(cython.double, 8)  # A bend pinches within so many half widths.
NEAR_SAMPLES = cython.declare(cython.size_t, 4)
SKIP = cython.declare(cython.size_t, 5)  # So many samples are skipped where all are too far off.
PINCH_SAMPLES = cython.declare(cython.size_t, 256)


@cython.final
@cython.no_gc
@cython.cclass
class Centreline(PhasedKernel):
    """`ends` are the nodes, and `beyond` the control points past them, or None.

    A NaN height among the `inner` points stands for the ground's. `banks` has one angle, or one for
    each point. An even one runs straight from the one end's height to the other's.
    """

    def __init__(self, ends, inner, beyond, banks, half, is_even, ground: GroundSampler):
        if inner.shape[1] != 3 or len(banks) not in (1, len(inner) + 2):
            raise ValueError("a centreline needs (N, 3) points, and one bank or one for each")
        self.inner, self.banks, self.ground = inner, banks, ground
        self.half, self.is_even = half, is_even
        for end in range(2):
            self.ends[end] = point_of(ends[end])
            self.beyond[end] = Point(NAN, 0, 0) if beyond[end] is None else point_of(beyond[end])
        self.box = PlanBox(self.ends[0].x, self.ends[0].z, self.ends[0].x, self.ends[0].z)
        self.knots.reserve(len(inner) + 2)

    def point(self, station: cython.double) -> tuple:
        """Its `x`, `y` and `z` there, and the rise for each metre to the right."""
        pose = self.pose_at(station)
        return pose.x, self.height_at(station), pose.z, self.slope_at(station)

    def outward(self, end: cython.bint) -> tuple:
        """The heading, as X + Z j, and the grade and cross slope with which it leaves a node."""
        station, sign = (self.length if end else 0), (-1.0 if end else 1.0)
        pose = self.pose_at(station)
        grade = self.grade_at_knot(self.knots.size() - 1 if end else 0)
        return complex(sign * pose.dx, sign * pose.dz), sign * grade, sign * self.slope_at(station)

    def knot_stations(self) -> list:
        return [self.knots[index].station for index in range(self.knots.size())]

    def begin_phase(self):
        if self.phase == 0:
            return self.inner.shape[0] + 2
        if self.phase > 1:
            with cython.gil:  # It outlives its build, and must not keep that alive.
                self.inner = self.banks = self.ground = None
            return -1
        if self.knots.size() < 2:
            with cython.gil:
                raise ValueError("a centreline needs two points that lie apart")
        self.samples.reserve(4 * self.knots.size() + cython.cast(cython.size_t, self.length))
        self.length = 0
        return self.knots.size() - 1

    def visit(self, index):
        if self.phase == 0:
            return self.add_knot(index)
        if self.piece == 0:
            self.begin_segment(index)
        before = self.samples.size()
        self.piece += 1
        self.trace((self.piece - 1.0) / self.pieces, (self.piece + 0.0) / self.pieces, 0)
        if self.piece < self.pieces:
            self.index -= 1
        else:
            self.piece, self.knots[index + 1].station = 0, self.length
        return 2 + 5 * (self.samples.size() - before)

    def add_knot(self, index):
        is_last: cython.bint = index > self.inner.shape[0]
        at = self.ends[is_last]
        work = self.ground.work_done
        if index and not is_last:
            at = Point(self.inner[index - 1, 0], self.inner[index - 1, 1], self.inner[index - 1, 2])
            if isnan(at.y):
                at.y = self.ground.height_near(at.x, at.z)
        while (
            is_last and self.knots.size() > 1 and distance_xz(self.knots.back().at, at) < REPEATED
        ):
            self.knots.pop_back()
        gap = distance_xz(self.knots.back().at, at) if index else 0
        if index == 0 or gap >= REPEATED:
            self.knots.push_back(Knot(at, self.banks[index if self.banks.shape[0] > 1 else 0], 0))
            self.is_banked |= self.knots.back().bank != 0
            self.length += gap
        return 3 + self.ground.work_done - work

    def begin_segment(self, index):
        start, end = self.knots[index].at, self.knots[index + 1].at
        chord = distance_xz(start, end)
        first, last, time = self.tangent_at(index), self.tangent_at(index + 1), sqrt(chord)
        self.cubic = HermiteSegment(
            start,
            Point(first.x * time, 0, first.z * time),
            end,
            Point(last.x * time, 0, last.z * time),
        )
        self.pieces = cython.cast(cython.int, ceil(chord / clamp(self.half / 2, 0.5, 2)))
        if index == 0:
            self.samples.push_back(CurveSample(0, pose_on(cython.address(self.cubic), 0)))
        return 0

    def tangent_at(self, index):
        """The spline's velocity at a knot, where a chord takes the root of its length in time."""
        at = self.knots[index].at
        before = self.knots[index - 1].at if index else self.beyond[0]
        after = self.knots[index + 1].at if index + 1 < self.knots.size() else self.beyond[1]
        if isnan(before.x):
            before = Point(2 * at.x - after.x, 0, 2 * at.z - after.z)
        if isnan(after.x):
            after = Point(2 * at.x - before.x, 0, 2 * at.z - before.z)
        early, late = sqrt(distance_xz(before, at)), sqrt(distance_xz(at, after))
        back, on = late / early / (early + late), early / late / (early + late)
        return Point(
            (at.x - before.x) * back + (after.x - at.x) * on,
            0,
            (at.z - before.z) * back + (after.z - at.z) * on,
        )

    def trace(self, first, last, depth):
        """Add samples up to `last`, as many as its turning asks for."""
        start, end = self.samples.back().pose, pose_on(cython.address(self.cubic), last)
        run_x, run_z = end.x - start.x, end.z - start.z
        chord = sqrt(run_x * run_x + run_z * run_z)
        turn = sqrt((end.dx - start.dx) ** 2 + (end.dz - start.dz) ** 2)
        swerve = 2 * fabs(run_x * start.dz - run_z * start.dx)  # An S may end as it began.
        if depth < MOST_HALVINGS and (turn > MOST_TURN or swerve > MOST_TURN * chord):
            self.trace(first, (first + last) / 2, depth + 1)
            return self.trace((first + last) / 2, last, depth + 1)
        if chord > 1e-9:
            self.length += chord * (1 + turn * turn / 24)
            self.longest_step = max(self.longest_step, chord)
            self.samples.push_back(CurveSample(self.length, end))
            box = cython.address(self.box)
            box.low_x, box.high_x = min(box.low_x, end.x), max(box.high_x, end.x)
            box.low_z, box.high_z = min(box.low_z, end.z), max(box.high_z, end.z)
            if turn * self.half > 0.9 * chord:
                self.tight.push_back(self.length)
        return 0

    def sample_from(self, guess, station):
        """Find the sample before a station, but never the last. Most are asked for in order."""
        low: cython.size_t = guess - min(guess, NEAR_SAMPLES)
        high: cython.size_t = min(guess + NEAR_SAMPLES, self.samples.size() - 1)
        if self.samples[guess].station <= station < self.samples[guess + 1].station:
            return guess
        if (
            guess + 1 < high
            and self.samples[guess + 1].station <= station < self.samples[guess + 2].station
        ):
            return guess + 1
        if station < self.samples[low].station:
            low = 0
        if station >= self.samples[high].station:
            high = self.samples.size() - 1
        while high - low > 1:
            if self.samples[(low + high) // 2].station <= station:
                low = (low + high) // 2
            else:
                high = (low + high) // 2
        return low

    def knot_before(self, station):
        index: cython.size_t = self.last_knot
        while index and self.knots[index].station > station:
            index -= 1
        while index + 2 < self.knots.size() and self.knots[index + 1].station <= station:
            index += 1
        self.last_knot = index
        return index

    def pose_at(self, station):
        """Past its ends it goes straight on."""
        if station <= 0 or station >= self.length:
            end = self.samples[0 if station <= 0 else self.samples.size() - 1]
            more, pose = station - end.station, end.pose
            return PlanPose(pose.x + pose.dx * more, pose.z + pose.dz * more, pose.dx, pose.dz)
        self.last_sample = self.sample_from(self.last_sample, station)
        near = self.samples.data() + self.last_sample
        a, b, length = near[0].pose, near[1].pose, near[1].station - near[0].station
        cubic = HermiteSegment(
            Point(a.x, 0, a.z),
            Point(a.dx * length, 0, a.dz * length),
            Point(b.x, 0, b.z),
            Point(b.dx * length, 0, b.dz * length),
        )
        return pose_on(cython.address(cubic), (station - near[0].station) / length)

    def height_at(self, station):
        """Return the height that the control points give, whatever the ground does."""
        if station <= 0 or station >= self.length or self.is_even:
            end: cython.size_t = 0 if station <= 0 else self.knots.size() - 1
            beyond = station - self.knots[end].station
            return self.knots[end].at.y + self.grade_at_knot(end) * beyond
        index = self.knot_before(station)
        a, b = self.knots[index], self.knots[index + 1]
        length = b.station - a.station
        first, last = self.grade_at_knot(index) * length, self.grade_at_knot(index + 1) * length
        return hermite(a.at.y, first, b.at.y, last, (station - a.station) / length)

    def grade_at_knot(self, index):
        if self.is_even:
            return (self.ends[1].y - self.ends[0].y) / self.length
        knots = self.knots.data()
        early: cython.size_t = index - 1 if index else 0
        late: cython.size_t = min(index, self.knots.size() - 2)
        return (grade_after(knots + early) + grade_after(knots + late)) / 2

    def slope_at(self, station):
        if not self.is_banked:
            return 0
        index = self.knot_before(station)
        a, b = self.knots[index], self.knots[index + 1]
        if a.bank == 0 == b.bank:
            return 0
        t = clamp((station - a.station) / (b.station - a.station), 0, 1)
        return -tan((a.bank + (b.bank - a.bank) * t) * M_PI / 180)

    def fit_borders(self, section):
        """Set `reach`. Inside a tight bend it stops where another part of the bend is as near."""
        slope = section.slope
        reach = section.half / sqrt(1 + slope * slope) if slope else section.half
        section.reach[0] = section.reach[1] = reach
        window = PINCH_REACH * self.half
        bend = lower_bound(
            self.tight.data(), self.tight.data() + self.tight.size(), section.station - window
        )
        if bend == self.tight.data() + self.tight.size() or bend[0] > section.station + window:
            return 0
        first = self.sample_from(self.last_window[0], section.station - 2 * window)
        last = self.sample_from(self.last_window[1], section.station + 2 * window) + 1
        self.last_window[0], self.last_window[1] = first, last - 1
        stride = 1 + (last - first) // PINCH_SAMPLES
        self.work_done += 10 + (last - first) // stride // 6
        # Nothing further off than about its width can pinch it.
        remote = reach / 0.49 + self.longest_step * stride * (SKIP - 1)
        while first <= last:
            other = self.samples[first].pose
            x, z = other.x - section.centre.x, other.z - section.centre.z
            sideways, squared = z * section.dx - x * section.dz, x * x + z * z
            if squared > remote * remote:
                first += stride * SKIP
                continue
            # It reaches no further than the centre of the circle that touches here and there.
            if 0.495 * squared < reach * fabs(sideways) and squared > 1e-8:
                side: cython.int = sideways > 0
                section.reach[side] = min(section.reach[side], 0.495 * squared / fabs(sideways))
            first += stride
        return 0

    def section_on(self, station, plane):
        pose = self.pose_at(station)
        section = cython.declare(CrossSection)
        section.station, section.dx, section.dz, section.half = station, pose.dx, pose.dz, self.half
        section.centre = Point(pose.x, height_on(plane, pose.x, pose.z), pose.z)
        section.grade = plane.rise_x * pose.dx + plane.rise_z * pose.dz
        section.slope = plane.rise_z * pose.dx - plane.rise_x * pose.dz
        self.fit_borders(cython.address(section))
        return section


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def grade_after(knot: cython.pointer[Knot]) -> cython.double:
    return (knot[1].at.y - knot[0].at.y) / (knot[1].station - knot[0].station)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def hermite(
    start: cython.double,
    first: cython.double,
    end: cython.double,
    last: cython.double,
    t: cython.double,
) -> cython.double:
    rise = end - start
    return start + t * (first + t * (3 * rise - 2 * first - last + t * (first + last - 2 * rise)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pose_on(cubic: cython.pointer[HermiteSegment], t: cython.double) -> PlanPose:
    a, first, b, last = cubic.start, cubic.start_tangent, cubic.end, cubic.end_tangent
    chord, early, late = 6 * t * (1 - t), (1 - t) * (1 - 3 * t), t * (3 * t - 2)
    dx = (b.x - a.x) * chord + first.x * early + last.x * late
    dz = (b.z - a.z) * chord + first.z * early + last.z * late
    if dx * dx + dz * dz < 1e-24:  # Where the points double back exactly, the spline stands still.
        dx, dz = b.x - a.x + 1e-30, b.z - a.z
    speed = sqrt(dx * dx + dz * dz)
    if t == 1:
        return PlanPose(b.x, b.z, dx / speed, dz / speed)
    x, z = hermite(a.x, first.x, b.x, last.x, t), hermite(a.z, first.z, b.z, last.z, t)
    return PlanPose(x, z, dx / speed, dz / speed)
