"""Loops over a path's points: the nearest point, zones in the way, and even spacing.

They keep no state. Each takes a range of points instead, so that callers can slice the work.
"""

import cython
from cython.cimports.libc.math import INFINITY, ceil
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.scalars import clamp
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    distance,
    including,
    lerp,
    nearest_in,
    point_of,
    squared_distance,
    xyz,
)
from cython.cimports.zeronav_async._geometry.vectors import dot, subtract
from cython.cimports.zeronav_async._world.zone_costs import ZoneCosts

STRETCH = cython.declare(cython.int, 12)
BOXED = cython.declare(cython.int, 32)  # So many segments share a box.


Projection = cython.struct(gap=cython.double, segment=cython.Py_ssize_t, t=cython.double)


@cython.final
@cython.cclass
class Polyline:
    """Segment `i` runs from point `i` to point `i + 1`."""

    points: cython.const[cython.double][:, ::1]

    def __init__(self, points):
        if points.shape[1:] != (3,) or not len(points):
            raise ValueError("a polyline needs an (N, 3) array of at least one point")
        self.points = points

    def point(self, index: cython.Py_ssize_t, t: cython.double) -> tuple:
        """The point that lies `t` of the way along a segment."""
        require_range(self, index, index + (t > 0))
        point = at(self, index)
        if t > 0:
            point = lerp(point, at(self, index + 1), t)
        return xyz(point)

    def nearest(self, spot: tuple, first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> tuple:
        """The squared distance to the first nearest place, its segment, and its t on that."""
        require_range(self, first, last)
        best = Projection(INFINITY, first, 0)
        project(self, spot, first, last, last, cython.address(best))
        return (best.gap, *progress_of(best))

    def boxes(self) -> bytes:
        """Return what lets `progress_at` pass over the far parts of a long line."""
        boxes = cython.declare(vector[Bounds])
        count: cython.Py_ssize_t = self.points.shape[0]
        for first in range(0, count, BOXED):
            box = Bounds(at(self, first), at(self, first))
            for index in range(first + 1, min(first + BOXED + 1, count)):
                box = including(box, at(self, index))
            boxes.push_back(box)
        return cython.cast(cython.p_char, boxes.data())[: boxes.size() * cython.sizeof(Bounds)]

    def progress_at(self, spot: tuple, reached: cython.Py_ssize_t, boxes: bytes) -> tuple:
        """The segment and t of the nearest place. A tie goes to the first from `reached` on."""
        last: cython.Py_ssize_t = self.points.shape[0] - 1
        require_range(self, reached, last)
        if len(boxes) != (last // BOXED + 1) * cython.sizeof(Bounds):
            raise ValueError("these are another line's boxes")
        box = cython.cast(cython.pointer[Bounds], cython.cast(cython.p_char, boxes))
        is_flat: cython.bint = spot[1] is None
        point, best = Point(spot[0], spot[1] or 0, spot[2]), Projection(INFINITY, reached, 0)
        first: cython.Py_ssize_t = reached
        stop: cython.Py_ssize_t = last + 1
        for _ in range(2):
            while first < stop:
                near = nearest_in(box + first // BOXED, point)
                near.y = point.y if is_flat else near.y
                end: cython.Py_ssize_t = min((first // BOXED + 1) * BOXED, stop)
                if squared_distance(near, point) < best.gap:
                    project(self, spot, first, end - 1, last, cython.address(best))
                first = end
            first, stop, best.gap = 0, reached, best.gap - 1e-9
        return progress_of(best)

    def first_forbidden(
        self,
        zone_costs: ZoneCosts,
        origin,
        first: cython.Py_ssize_t,
        last: cython.Py_ssize_t,
        work: cython.Py_ssize_t,
    ) -> tuple:
        """Walk from `origin` on segment `first`. Returns the segment reached, and what forbids it.

        That is a zone's serial, or None if the work ran out or the `last` point was reached.
        """
        require_range(self, first, last)
        start = point_of(origin)
        work += zone_costs.work_done
        tested: cython.Py_ssize_t = first
        while first < last and zone_costs.work_done < work:
            if first == tested:  # Most stretches have no zone near, which one query can tell.
                tested = min(first + STRETCH, last)
                bounds = Bounds(start, start)
                for index in range(first + 1, tested + 1):
                    bounds = including(bounds, at(self, index))
                zone_costs.gather(bounds, zone_costs.found)
                if zone_costs.found.empty():
                    first, start = tested, at(self, tested)
                    continue
            serial = zone_costs.forbidder(start, at(self, first + 1))
            if serial >= 0:
                return first, serial
            first += 1
            start = at(self, first)
        return first, None

    def count_pieces(
        self,
        spacing: cython.double,
        places: int64_t[::1],
        first: cython.Py_ssize_t,
        last: cython.Py_ssize_t,
    ):
        """Go on from `places[first]` with where each point will lie once segments are divided."""
        require_range(self, first, last)
        require_range(self, 0, places.shape[0] - 1)
        if last >= places.shape[0]:
            raise IndexError(last)
        for index in range(first, last):
            pieces = ceil(distance(at(self, index), at(self, index + 1)) / spacing * (1 - 1e-12))
            places[index + 1] = places[index] + cython.cast(int64_t, min(max(pieces, 1), 1e9))

    def divide(
        self,
        places: cython.const[int64_t][::1],
        output: cython.double[:, ::1],
        index: cython.Py_ssize_t,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> int:
        """Write `output[first:stop]`, starting on segment `index`. Returns the segment reached."""
        last = self.points.shape[0] - 1
        require_range(self, index, places.shape[0] - 1)
        if places.shape[0] <= last or not 0 <= first <= stop <= output.shape[0] == places[last] + 1:
            raise IndexError(stop)
        for place in range(first, stop):
            if index < last and place == places[index + 1]:
                index += 1
            point = at(self, index)
            if place > places[index] and index < last:
                pieces: cython.double = places[index + 1] - places[index]
                point = lerp(point, at(self, index + 1), (place - places[index]) / pieces)
            output[place, 0], output[place, 1], output[place, 2] = point.x, point.y, point.z
        return index


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def at(line: Polyline, index: cython.Py_ssize_t) -> Point:
    return Point(line.points[index, 0], line.points[index, 1], line.points[index, 2])


@cython.cfunc
def project(
    line: Polyline,
    spot: tuple,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    best: cython.pointer[Projection],
) -> cython.int:
    """Improve `best` by the segments from `first` to `last`, none of which goes past `end`."""
    is_flat: cython.bint = spot[1] is None
    point = Point(spot[0], 0 if is_flat else spot[1], spot[2])
    for index in range(first, last + 1):
        a, b = at(line, index), at(line, min(index + 1, end))
        if is_flat:
            a.y = b.y = 0
        t = t_nearest(a, b, point)
        gap = squared_distance(lerp(a, b, t), point)
        if gap < best.gap - 1e-12:
            best[0] = Projection(gap, index, t)
    return 0


@cython.cfunc
def progress_of(place: Projection) -> tuple:
    return (place.segment + 1, 0.0) if place.t > 1 - 1e-9 else (place.segment, place.t)


@cython.cfunc
def require_range(line: Polyline, first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> cython.int:
    if not 0 <= first <= last < line.points.shape[0]:
        raise IndexError(f"points {first} to {last} are not on the line")
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def t_nearest(a: Point, b: Point, point: Point) -> cython.double:
    length = squared_distance(a, b)
    return clamp(dot(subtract(point, a), subtract(b, a)) / length, 0, 1) if length > 0 else 0
