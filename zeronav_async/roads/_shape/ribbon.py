"""A built edge: the smooth surface that its triangles stand for, and its lanes.

The cross-section at a station takes its place from the centreline, and its height from `heights`,
the vertical alignment. Near each mouth, a superelevation runoff turns its cross slope to the
junction's, and a taper narrows it. The tessellation fills in `sections` and the lanes' points.
"""

import cython
from cython.cimports.libc.math import M_PI, atan, ceil, fabs
from cython.cimports.libcpp.algorithm import upper_bound
from cython.cimports.zeronav_async._geometry.scalars import clamp, smoothstep
from cython.cimports.zeronav_async._geometry.shapes import Point, lerp, xyz
from cython.cimports.zeronav_async._geometry.vectors import cross, normalized, subtract
from cython.cimports.zeronav_async.roads._shape.centreline import Centreline
from cython.cimports.zeronav_async.roads._shape.cross_section import (
    CrossSection,
    across,
    forward_of,
    lane_offset,
    up_of,
)
from cython.cimports.zeronav_async.roads._shape.junction import Junction, arm_of
from cython.cimports.zeronav_async.roads._shape.mesh import RoadMesh
from cython.cimports.zeronav_async.roads._shape.ribbon import Runoff, lane_distance, lane_point

MOST_TWIST_RATE = cython.declare(cython.double, 0.01)
TWIST_RATE = cython.declare(cython.double, 0.009)
ROUNDING = cython.declare(cython.double, 0.25)
LEAST_TAPER = cython.declare(cython.double, 10)
TAPER_RATIO = cython.declare(cython.double, 8)  # It takes so many metres to move one sideways.


@cython.final
@cython.no_gc
@cython.cclass
class Ribbon(RoadMesh):
    """Lanes are numbered from 0: the forward ones from the centreline out, then those back."""

    def lay_between(self, centreline: Centreline, first: Junction, last: Junction):
        self.centreline, self.is_ribbon = centreline, True
        self.mouths[0] = first.arms.at(arm_of(first, self.slot, False)).mouth
        self.mouths[1] = last.arms.at(arm_of(last, self.slot, True)).mouth
        span = self.mouths[1].section.station - self.mouths[0].section.station
        if not span > 0:
            raise ValueError("the trims leave nothing of the edge")
        self.cells = max(cython.cast(cython.int, ceil(span)), 4)
        self.cell, self.longest_strip = span / self.cells, span + 1
        style = self.style
        self.lanes[0], self.lanes[1] = style.lanes
        self.speed, self.lane_width = style.speed_limit, style.lane_width
        self.plan_runoffs()
        offsets = style.offsets
        shifts = cython.declare(cython.double[2])
        for end in range(2):
            shifts[end] = centreline.half - self.mouths[end].section.half
            for lane in range(len(offsets)):
                offset = lane_offset(cython.address(self.mouths[end].lanes), lane)
                shifts[end] = max(shifts[end], fabs(offset - offsets[lane]))
        room = span / 2 if min(shifts[0], shifts[1]) > 1e-9 else span
        for end in range(2):
            wanted = max(TAPER_RATIO * shifts[end], LEAST_TAPER)
            self.tapers[end] = min(wanted, room) if shifts[end] > 1e-9 else 0

    @property
    def nodes(self) -> tuple:
        return self.mouths[0].node, self.mouths[1].node

    @property
    def span(self) -> tuple:
        return self.sections.at(0).s, self.sections.back().s

    @property
    def length(self) -> float:
        return self.span[1] + self.mouths[1].lead

    @property
    def lane_ids(self) -> tuple:
        if self.names is None:
            self.names = tuple([f"{self.id}{suffix}" for suffix in self.style.lane_suffixes])
        return self.names

    def station_at(self, s: cython.double) -> float:
        """Convert `s`, which is measured in 3D, to a station."""
        first, last = self.span
        if s < first:
            return self.mouths[0].section.station * max(s, 0) / first if first else 0.0
        if s > last:
            station, lead = self.mouths[1].section.station, self.mouths[1].lead
            t = min((s - last) / lead, 1) if lead else 0
            return station + (self.centreline.length - station) * t
        near = self.sections.data() + self.strip_at(s, True)
        return near[0].station + (near[1].station - near[0].station) * (s - near[0].s) / (
            near[1].s - near[0].s
        )

    def sample(self, s: cython.double) -> tuple:
        """Return the position, forward, right, up and bank."""
        section = self.section_anywhere(self.station_at(s))
        forward, up = forward_of(cython.address(section)), up_of(cython.address(section))
        bank = 0 - atan(section.slope) * 180 / M_PI
        return xyz(section.centre), xyz(forward), xyz(cross(forward, up)), xyz(up), bank

    def height_at(self, station: cython.double) -> float:
        return self.section_anywhere(station).centre.y

    def lane_length(self, lane: cython.size_t) -> float:
        return self.distances.at((lane + 1) * self.rows - 1)

    def row_of(self, lane: cython.size_t, distance: cython.double) -> float:
        return self.row_by_distance(lane, clamp(distance, 0, self.lane_length(lane)))

    def place_on(self, lane: cython.size_t, row: cython.double) -> tuple:
        """The distance along a lane, the position and the direction."""
        if lane >= self.lanes[0] + self.lanes[1] or not 0 <= row <= self.rows - 1:
            raise IndexError("no such place on a lane")
        position, direction = lane_point(self, lane, row), self.lane_direction(lane, row)
        return lane_distance(self, lane, row), xyz(position), xyz(direction)

    def stop_line(self, lane: cython.int) -> tuple:
        """Return two points across a lane's end, from the driver's left to the right."""
        is_forward: cython.bint = lane < self.lanes[0]
        mouth = cython.address(self.mouths[is_forward])
        middle = lane_offset(cython.address(mouth.lanes), lane) / mouth.section.half
        half = self.lane_width / (2 if is_forward else -2) / mouth.section.half
        section = cython.address(mouth.section)
        return xyz(across(section, middle - half)), xyz(across(section, middle + half))

    def plan_runoffs(self):
        start, span = self.mouths[0].section.station, self.cells * self.cell
        first, last = self.mouths[0].section.slope, self.mouths[1].section.slope
        early, late = self.runoff_length(0, span), self.runoff_length(1, span)
        if early + late <= span:
            self.runoffs[0] = Runoff(
                start, early, first, self.centreline.slope_at(start + early), ROUNDING
            )
            start += span - late
            self.runoffs[1] = Runoff(start, late, self.centreline.slope_at(start), last, ROUNDING)
            return 0
        reach = TWIST_RATE * span * (1 - ROUNDING)
        if self.mouths[0].is_free:
            first = clamp(first, last - reach, last + reach)
        elif self.mouths[1].is_free:
            last = clamp(last, first - reach, first + reach)
        rate = fabs(last - first) / span
        self.runoffs[0] = Runoff(
            start, span, first, last, clamp(1 - rate / TWIST_RATE, 0, ROUNDING)
        )
        self.runoffs[1] = Runoff(start + span, 0, last, last, 0)
        self.is_too_short_to_twist = rate > MOST_TWIST_RATE
        return 0

    def runoff_length(self, end, span):
        """How far it takes from a mouth's cross slope to the edge's own."""
        mouth, length = self.mouths[end].section, 0.0
        while length <= span and not self.mouths[end].is_free:
            own = self.centreline.slope_at(mouth.station + (1 - 2 * end) * length)
            needed = fabs(own - mouth.slope) / (TWIST_RATE * (1 - ROUNDING))
            if needed <= length + 1e-9:
                break
            length = max(needed, length + 0.25)
        return length

    def section_at(self, station):
        """The station must lie between the mouths."""
        place = (station - self.mouths[0].section.station) / self.cell
        index = cython.cast(cython.int, clamp(place, 0, self.cells - 1))
        height, t = self.heights.data() + index, place - index
        step, bend = height[1] - height[0], height[2] - 2 * height[1] + height[0]
        pose = self.centreline.pose_at(station)
        section = cython.declare(CrossSection)
        section.station, section.dx, section.dz = station, pose.dx, pose.dz
        section.centre = Point(pose.x, height[0] + step * (0.5 + t) + bend * t * t / 2, pose.z)
        section.grade = (step + bend * t) / self.cell
        if (
            self.runoffs[0].length
            and station <= self.runoffs[0].start + self.runoffs[0].length + 1e-9
        ):
            section.slope = slope_in(cython.address(self.runoffs[0]), station)
        elif self.runoffs[1].length and station >= self.runoffs[1].start:
            section.slope = slope_in(cython.address(self.runoffs[1]), station)
        else:
            section.slope = self.centreline.slope_at(station)
        section.half = self.centreline.half
        for end in range(2):
            narrowing = self.centreline.half - self.mouths[end].section.half
            section.half -= narrowing * self.taper_at(end, station)
        self.centreline.fit_borders(cython.address(section))
        return section

    def taper_at(self, end, station):
        """How much a mouth's width and lanes still count, from 1 to 0."""
        if self.tapers[end] == 0:
            return 0
        return smoothstep(1 - fabs(station - self.mouths[end].section.station) / self.tapers[end])

    def section_anywhere(self, station):
        """Beyond a mouth, the section lies on the junction's plane."""
        for end in range(2):
            if (station - self.mouths[end].section.station) * (2 * end - 1) > 0:
                return self.centreline.section_on(station, cython.address(self.mouths[end].plane))
        return self.section_at(station)

    def s_at(self, station):
        first, last = self.sections[0], self.sections.back()
        if station < first.station:
            return first.s * station / first.station
        if station > last.station:
            return last.s + self.mouths[1].lead * (station - last.station) / (
                self.centreline.length - last.station
            )
        near = self.sections.data() + self.strip_at(station, False)
        return near[0].s + (near[1].s - near[0].s) * (station - near[0].station) / (
            near[1].station - near[0].station
        )

    def strip_at(self, value, is_s):
        low: cython.size_t = 0
        high: cython.size_t = self.sections.size() - 1
        while high - low > 1:
            middle = self.sections.data() + (low + high) // 2
            if (middle.s if is_s else middle.station) <= value:
                low = (low + high) // 2
            else:
                high = (low + high) // 2
        return low

    def row_at(self, station, lane):
        before: cython.int = self.sections[self.strip_at(station, False)].row
        first = self.sections[self.row_sections[before]].station
        last = self.sections[self.row_sections[before + 1]].station
        row = before + clamp((station - first) / (last - first), 0, 1)
        return row if lane < self.lanes[0] else self.rows - 1 - row

    def row_by_distance(self, lane, distance):
        first = self.distances.data() + lane * self.rows
        near = upper_bound(first + 1, first + self.rows - 1, distance) - 1
        run = near[1] - near[0]
        return near - first + (clamp((distance - near[0]) / run, 0, 1) if run > 0 else 0)

    def lane_direction(self, lane, row):
        """It turns evenly from the middle of one segment to that of the next."""
        place = clamp(row - 0.5, 0, self.rows - 2)
        index = cython.cast(cython.int, place)
        early = self.lane_points.data() + lane * self.rows + index
        late = early + 1 if index < self.rows - 2 else early
        first = normalized(subtract(early[1], early[0]))
        last = normalized(subtract(late[1], late[0]))
        return normalized(lerp(first, last, place - index))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def slope_in(runoff: cython.pointer[Runoff], station: cython.double) -> cython.double:
    t = clamp((station - runoff.start) / runoff.length, 0, 1)
    near, rounding = min(t, 1 - t), runoff.rounding
    done = near * near / (2 * rounding) if near < rounding else near - rounding / 2
    done /= 1 - rounding
    return runoff.first + (runoff.last - runoff.first) * (done if t < 0.5 else 1 - done)
