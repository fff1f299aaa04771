"""The tests of points and segments against circles and polygons, and the walls of every shape.

Both are rounded shapes: all that lies within a radius of a centre, or of a ring and its inside. So
growing one by a body's radius only adds to that number, and is exact. A polygon is never taken
apart, and so has no seams. A point is inside its ring if the winding number is not 0 (Hormann and
Agathos, "The Point in Polygon Problem for Arbitrary Polygons", 2001). A segment that starts outside
first touches the capsule round one of the sides. A tree over runs of sides finds those that matter.
"""

import cython
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import INFINITY, fabs, log2, sqrt
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.planar import (
    cross_xz,
    distance_to_segment,
    distance_xz,
    dot_xz,
    nearest_t,
)
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Interval,
    Point,
    bounds_round,
    clip,
    grown,
    including,
    lerp,
)
from cython.cimports.zeronav_async._geometry.solids import (
    ALIGNED_BOX,
    CIRCLE,
    POLYGON,
    TURNED_BOX,
    Ring,
    Run,
    Shape,
    Wall,
    clip_to_box,
    in_own_axes,
    in_world,
    is_box,
    turned_back,
    winding_step,
)

# Shapes are closed, and rounding must not move a point on a face outside.
TOLERANCE = cython.declare(cython.double, 1e-9)
LEAF_SIDES = cython.declare(cython.int, 6)
ORIGIN = cython.declare(Point, Point(0, 0, 0))


@cython.final
@cython.cclass
class RingStorage:
    """A polygon's corners, without repeats and wound one way. It never changes."""

    def __cinit__(self, points):
        for x, z in points:
            corner = Point(x, 0, z)
            if self.corners.empty() or distance_xz(self.corners.back(), corner) > 0:
                self.corners.push_back(corner)
        corner = self.corners.at(0)
        if self.corners.size() == 1 or distance_xz(self.corners.back(), corner) > 0:
            self.corners.push_back(corner)
        count: cython.int = self.corners.size() - 1
        corners = self.corners.data()
        for index in range((count + 1) // 2 if twice_the_area(corners, count) < 0 else 0):
            corners[index], corners[count - index] = corners[count - index], corners[index]
        self.add_runs(0, count)
        # A ray from a point crosses this many sides on average.
        crossings, depth = 0.0, self.runs[0].far_z - self.runs[0].z
        for index in range(count if depth > 0 else 0):
            crossings += fabs(corners[index + 1].z - corners[index].z) / depth
        work = cython.cast(cython.int, log2(count) + crossings)
        self.ring = Ring(corners, self.runs.data(), count, self.runs.size(), work)

    def __reduce__(self):
        return RingStorage, ([(corner.x, corner.z) for corner in self.corners],)

    @property
    def has_area(self) -> bool:
        """A width that rounding could explain does not count."""
        whole = self.runs[0]
        size = whole.far_x - whole.x + whole.far_z - whole.z
        reach = max(fabs(whole.x), fabs(whole.far_x), fabs(whole.z), fabs(whole.far_z))
        return twice_the_area(self.ring.corners, self.ring.count) > 1e-15 * size * reach

    def crossing(self):
        """Return a place near which the ring crosses itself, or None. It may touch itself."""
        ring = cython.address(self.ring)
        for side in range(ring.count):
            t = crossing_of(ring, side)
            if t >= 0:
                at = lerp(ring.corners[side], ring.corners[side + 1], t)
                return at.x, at.z
        # One that crosses at a corner winds twice, or backwards, round the ground beside some side.
        for side in range(ring.count):
            a, b = ring.corners[side], ring.corners[side + 1]
            at, x, z = lerp(a, b, 0.5), 1e-6 * (a.z - b.z), 1e-6 * (b.x - a.x)
            right, left = Point(at.x + x, 0, at.z + z), Point(at.x - x, 0, at.z - z)
            if winding_round(ring, right) > 1 or winding_round(ring, left) < 0:
                return at.x, at.z
        return None

    def holds(self, x: cython.double, z: cython.double) -> bool:
        shape = rounded_shape(cython.address(self.ring), Bounds(ORIGIN, ORIGIN), 1, 0, 0)
        return covers(cython.address(shape), Point(x, 0, z))

    def gap_to(self, start, end) -> float:
        """Return how far the segment between two `(x, z)` points is from the ring or its inside."""
        a, b, ring = (
            Point(start[0], 0, start[1]),
            Point(end[0], 0, end[1]),
            cython.address(self.ring),
        )
        gap: cython.double = 0 if winding_round(ring, a) else INFINITY
        for side in range(ring.count):
            c, d = ring.corners[side], ring.corners[side + 1]
            if (
                max(cross_xz(a, b, c) * cross_xz(a, b, d), cross_xz(c, d, a) * cross_xz(c, d, b))
                < 0
            ):
                return 0.0
            to_an_end = min(distance_to_segment(c, d, a), distance_to_segment(c, d, b))
            gap = min(gap, to_an_end, distance_to_segment(a, b, c))
        return gap

    def add_runs(self, first, stop):
        bounds = Bounds(self.corners[first], self.corners[first])
        for index in range(first + 1, stop + 1):
            bounds = including(bounds, self.corners[index])
        run, low, high = self.runs.size(), bounds.low, bounds.high
        self.runs.push_back(Run(low.x, low.z, high.x, high.z, first, stop, 0))
        if stop - first > LEAF_SIDES:
            self.add_runs(first, (first + stop) // 2)
            self.add_runs((first + stop) // 2, stop)
        self.runs[run].skip = self.runs.size()
        return 0


def box_shape(bounds, cos, sin, is_turned):
    """`bounds` are the box before it is turned about its centre."""
    shape = cython.declare(Shape)
    bounds = grown(bounds, TOLERANCE)
    bounds.low.x, bounds.high.x = within_reach(bounds.low.x), within_reach(bounds.high.x)
    bounds.low.z, bounds.high.z = within_reach(bounds.low.z), within_reach(bounds.high.z)
    shape.kind = TURNED_BOX if is_turned else ALIGNED_BOX
    shape.cos, shape.sin, shape.radius = cos, sin, 0
    shape.ring = cython.NULL
    shape.center_x = bounds.low.x / 2 + bounds.high.x / 2
    shape.center_z = bounds.low.z / 2 + bounds.high.z / 2
    shape.half_x = bounds.high.x / 2 - bounds.low.x / 2
    shape.half_z = bounds.high.z / 2 - bounds.low.z / 2
    if is_turned:
        reach_x = fabs(shape.half_x * cos) + fabs(shape.half_z * sin)
        reach_z = fabs(shape.half_x * sin) + fabs(shape.half_z * cos)
        bounds.low.x, bounds.high.x = shape.center_x - reach_x, shape.center_x + reach_x
        bounds.low.z, bounds.high.z = shape.center_z - reach_z, shape.center_z + reach_z
    shape.bounds = bounds
    return shape


def rounded_shape(ring, place, cos, sin, radius):
    """`place` is an upright line through its own origin. Without a ring it is a circle."""
    shape = cython.declare(Shape)
    shape.kind, shape.ring, shape.cos, shape.sin = POLYGON if ring else CIRCLE, ring, cos, sin
    shape.center_x, shape.center_z = within_reach(place.low.x), within_reach(place.low.z)
    first = in_world(cython.address(shape), ring.corners[0] if ring else ORIGIN)
    bounds = Bounds(first, first)
    for index in range(1, ring.count if ring else 0):
        bounds = including(bounds, in_world(cython.address(shape), ring.corners[index]))
    size = bounds.high.x - bounds.low.x + bounds.high.z - bounds.low.z + radius
    shape.radius = radius + TOLERANCE + 1e-15 * size
    shape.bounds = bounds = grown(bounds, shape.radius)
    shape.bounds.low.y, shape.bounds.high.y = place.low.y - TOLERANCE, place.high.y + TOLERANCE
    shape.half_x = bounds.high.x / 2 - bounds.low.x / 2
    shape.half_z = bounds.high.z / 2 - bounds.low.z / 2
    return shape


def covers(shape, point):
    """Test a point against a rounded shape, as seen from above."""
    own, ring, squared = in_own_axes(shape, point), shape.ring, shape.radius * shape.radius
    if shape.kind == CIRCLE:
        return own.x * own.x + own.z * own.z <= squared
    if winding_round(ring, own):
        return True
    around, cursor = grown(Bounds(own, own), shape.radius), cython.declare(cython.int, 0)
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            foot = foot_on(ring, side, own)
            if dot_xz(own, foot, foot) <= squared:
                return True
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return False


def rounded_contact(shape, a, b):
    span, ring = clip_to_box(shape, a, b), shape.ring  # That clips it to the bounds.
    if not span.enter <= span.leave:
        return INFINITY
    if covers(shape, lerp(a, b, span.enter)):
        return span.enter
    a, b = in_own_axes(shape, a), in_own_axes(shape, b)
    if shape.kind == CIRCLE:
        return entry_within(span, clip_to_disc(ORIGIN, shape.radius, a, b))
    around = grown(bounds_round(lerp(a, b, span.enter), lerp(a, b, span.leave)), shape.radius)
    t, cursor = cython.declare(cython.double, INFINITY), cython.declare(cython.int, 0)
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            t = min(t, entry_within(span, clip_to_capsule(shape, side, a, b)))
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return t


def add_crossings(shape, a, b, cuts):
    """Add fractions of a segment, between which it is wholly inside or wholly outside."""
    span, ring = clip_to_box(shape, a, b), shape.ring
    add_span(span, span, cython.address(cuts))
    if is_box(shape) or not span.enter <= span.leave:
        return 0
    a, b = in_own_axes(shape, a), in_own_axes(shape, b)
    if shape.kind == CIRCLE:
        return add_span(span, clip_to_disc(ORIGIN, shape.radius, a, b), cython.address(cuts))
    around, cursor = grown(bounds_round(a, b), shape.radius), cython.declare(cython.int, 0)
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            add_span(span, clip_to_capsule(shape, side, a, b), cython.address(cuts))
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return 0


def rim_meets(shape, middle, half):
    """Whether a rounded shape's border passes through a square. Near misses may count."""
    ring, radius = shape.ring, shape.radius
    if shape.kind == CIRCLE:
        x, z = fabs(middle.x - shape.center_x), fabs(middle.z - shape.center_z)
        near, far = Point(max(x - half, 0), 0, max(z - half, 0)), Point(x + half, 0, z + half)
        return dot_xz(ORIGIN, near, near) <= radius * radius <= dot_xz(ORIGIN, far, far)
    half += radius
    own, cursor = in_own_axes(shape, middle), cython.declare(cython.int, 0)
    around = grown(Bounds(own, own), half * (fabs(shape.cos) + fabs(shape.sin)))
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            a, b = in_world(shape, ring.corners[side]), in_world(shape, ring.corners[side + 1])
            if (
                fabs(cross_xz(a, b, middle)) <= half * (fabs(b.x - a.x) + fabs(b.z - a.z))
                and min(a.x, b.x) - half <= middle.x <= max(a.x, b.x) + half
                and min(a.z, b.z) - half <= middle.z <= max(a.z, b.z) + half
            ):
                return True
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return False


def wall_of(shape, point):
    """Return the nearest wall. From inside, it points out by the shortest way and has no gap."""
    own, wall = in_own_axes(shape, point), cython.declare(Wall)
    if is_box(shape):
        wall = wall_of_box(shape, own)
    elif shape.kind == CIRCLE:
        gap = distance_xz(ORIGIN, own)
        wall = Wall(own.x / gap, own.z / gap, gap) if gap > 0 else Wall(1, 0, 0)
    else:
        wall = wall_of_side(shape.ring, nearest_side(shape.ring, own), own)
        if wall.gap > TOLERANCE and winding_round(shape.ring, own):
            wall = Wall(-wall.away_x, -wall.away_z, 0)
    return placed_wall(shape, wall)


def add_walls(shape, point, reach, walls):
    """Add those within reach. A concave polygon may have several round one point."""
    ring, own = shape.ring, in_own_axes(shape, point)
    if shape.kind != POLYGON or winding_round(ring, own):
        wall = wall_of(shape, point)
        if wall.gap < reach:
            walls.push_back(wall)
        return 0
    around, cursor = grown(Bounds(own, own), reach + shape.radius), cython.declare(cython.int, 0)
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            wall = placed_wall(shape, wall_of_side(ring, side, own))
            if wall.gap < reach:
                walls.push_back(wall)
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def next_leaf(
    ring: cython.pointer[cython.const[Ring]], around: cython.pointer[Bounds], cursor: cython.p_int
) -> cython.pointer[cython.const[Run]]:
    """Return the next run without children that meets the bounds, or NULL."""
    while cursor[0] < ring.run_count:
        run = ring.runs + cursor[0]
        is_near: cython.bint = (
            (run.x <= around.high.x)
            & (around.low.x <= run.far_x)
            & (run.z <= around.high.z)
            & (around.low.z <= run.far_z)
        )
        cursor[0] = cursor[0] + 1 if is_near else run.skip
        if is_near and cursor[0] == run.skip:
            return run
    return cython.NULL


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def winding_round(ring: cython.pointer[cython.const[Ring]], point: Point) -> cython.int:
    ray, cursor = Bounds(point, Point(INFINITY, 0, point.z)), cython.declare(cython.int, 0)
    winding: cython.int = 0
    leaf = next_leaf(ring, cython.address(ray), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            winding += winding_step(ring.corners[side], ring.corners[side + 1], point)
        leaf = next_leaf(ring, cython.address(ray), cython.address(cursor))
    return winding


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def nearest_side(ring: cython.pointer[cython.const[Ring]], point: Point) -> cython.int:
    nearest, cursor = cython.declare(cython.int, 0), cython.declare(cython.int, 0)
    least = distance_xz(point, foot_on(ring, 0, point))
    around = grown(Bounds(point, point), least)
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for side in range(leaf.first, leaf.stop):
            gap = distance_xz(point, foot_on(ring, side, point))
            if gap < least:
                nearest, least, around = side, gap, grown(Bounds(point, point), gap)
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return nearest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def foot_on(ring: cython.pointer[cython.const[Ring]], side: cython.int, point: Point) -> Point:
    a, b = ring.corners[side], ring.corners[side + 1]
    return lerp(a, b, nearest_t(a, b, point))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def wall_of_side(ring: cython.pointer[cython.const[Ring]], side: cython.int, point: Point) -> Wall:
    foot = foot_on(ring, side, point)
    gap = distance_xz(foot, point)
    a, b = ring.corners[side], ring.corners[side + 1]
    if gap > TOLERANCE and not 0 < nearest_t(a, b, point) < 1:
        return Wall((point.x - foot.x) / gap, (point.z - foot.z) / gap, gap)
    # Close to a side, its own direction is far more exact than that from the foot.
    length = distance_xz(a, b)
    if gap > TOLERANCE and cross_xz(a, b, point) > 0:
        length = -length
    return Wall((b.z - a.z) / length, (a.x - b.x) / length, gap)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def wall_of_box(shape: cython.pointer[cython.const[Shape]], own: Point) -> Wall:
    x, z = fabs(own.x) - shape.half_x, fabs(own.z) - shape.half_z
    gap = max(x, z, 0)
    if x > 0 and z > 0:
        gap = sqrt(x * x + z * z)
        x, z = x / gap, z / gap
    else:
        x, z = (1.0 if x > z else 0.0), (0.0 if x > z else 1.0)
    return Wall(x if own.x > 0 else -x, z if own.z > 0 else -z, gap)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def placed_wall(shape: cython.pointer[cython.const[Shape]], own: Wall) -> Wall:
    away = turned_back(shape, Point(own.away_x, 0, own.away_z))
    return Wall(away.x, away.z, max(own.gap - shape.radius, 0))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def clip_to_disc(center: Point, radius: cython.double, a: Point, b: Point) -> Interval:
    """It goes by the nearest approach, since a quadratic would lose a tiny radius in rounding."""
    squared, side = dot_xz(a, b, b), cross_xz(a, b, center)
    left = radius * radius * squared - side * side
    if not (left >= 0 and squared > 0):
        return Interval(INFINITY, -INFINITY)
    along, half = dot_xz(a, b, center), sqrt(left)
    return Interval((along - half) / squared, (along + half) / squared)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def clip_to_capsule(
    shape: cython.pointer[cython.const[Shape]], side: cython.int, a: Point, b: Point
) -> Interval:
    """A capsule is convex, so its span joins those of its band and its two discs."""
    start, end, radius = shape.ring.corners[side], shape.ring.corners[side + 1], shape.radius
    squared, here, there = dot_xz(start, end, end), cross_xz(start, end, a), cross_xz(start, end, b)
    width = radius * sqrt(squared)
    if min(here, there) > width or max(here, there) < -width:
        return Interval(INFINITY, -INFINITY)
    span = Interval(0, 1)
    clip(cython.address(span), here, there, -width, width)
    clip(cython.address(span), dot_xz(start, end, a), dot_xz(start, end, b), 0, squared)
    if span.enter > span.leave:
        span = Interval(INFINITY, -INFINITY)
    first, second = clip_to_disc(start, radius, a, b), clip_to_disc(end, radius, a, b)
    return Interval(
        min(span.enter, first.enter, second.enter), max(span.leave, first.leave, second.leave)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def entry_within(span: Interval, part: Interval) -> cython.double:
    enter = max(span.enter, part.enter)
    return enter if enter <= min(span.leave, part.leave) else INFINITY


@cython.cfunc
@cython.inline
@cython.nogil
def add_span(
    span: Interval, part: Interval, cuts: cython.pointer[vector[cython.double]]
) -> cython.int:
    enter, leave = max(span.enter, part.enter), min(span.leave, part.leave)
    if enter <= leave:
        cuts.push_back(enter)
        cuts.push_back(leave)
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def crossing_of(ring: cython.pointer[cython.const[Ring]], side: cython.int) -> cython.double:
    """Return the fraction of a side at which another passes right through it, or -1."""
    a, b = ring.corners[side], ring.corners[side + 1]
    around, cursor = bounds_round(a, b), cython.declare(cython.int, 0)
    leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    while leaf:
        for other in range(max(leaf.first, side + 2), leaf.stop):
            c, d = ring.corners[other], ring.corners[other + 1]
            if is_between(a, b, c, d) and is_between(c, d, a, b):
                return cross_xz(c, d, a) / (cross_xz(c, d, a) - cross_xz(c, d, b))
        leaf = next_leaf(ring, cython.address(around), cython.address(cursor))
    return -1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_between(a: Point, b: Point, c: Point, d: Point) -> cython.bint:
    """Whether the line through the first two points clearly parts the other two."""
    one, other, least = cross_xz(a, b, c), cross_xz(a, b, d), 1e-9 * dot_xz(a, b, b)
    return min(one, other) < -least and max(one, other) > least


@cython.cfunc
@cython.exceptval(check=False)
def twice_the_area(
    corners: cython.pointer[cython.const[Point]], count: cython.int
) -> cython.double:
    total = 0.0
    for index in range(1, count):
        total += cross_xz(corners[0], corners[index], corners[index + 1])
    return total


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def within_reach(coordinate: cython.double) -> cython.double:
    """An owner can carry a shape to infinity, and one NaN would hide its neighbours in a tree."""
    return min(max(coordinate, -DBL_MAX), DBL_MAX)
