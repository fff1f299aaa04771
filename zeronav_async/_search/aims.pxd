# What a search knows of where its goals lie, however many they are.
#
# The heuristic for several goals is the least of theirs. An aim is a ball round some of them. The
# aims nearest to the start are kept in order, and by the triangle inequality a place needs to be
# compared only with the first few. All the others lie outside a ball round the start.

from libc.math cimport INFINITY, isnan, sqrt
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Bounds, Interval, Point, distance, nearest_in

cdef enum:
    MAX_AIMS = 32

cdef struct Aim:
    Point center
    double radius
    double from_start
    # These two are for a graph that measures in its own way.
    double spread
    uint32_t code

cdef struct Aims:
    int count
    bint is_flat  # It measures from above.
    Point start
    double beyond  # No goal that is left out lies nearer to the start.
    Aim nearest[MAX_AIMS]

cdef struct Target:  # A path may end near this point. Without a height, it is measured from above.
    Point point
    int number  # This is its place among the goals that were asked for.
    double reach  # Any node so near serves.
    double most  # Failing those, the nearest within this distance does.
    double gap  # The best node so far is `end`, at this distance.
    uint32_t end

cdef struct Targets:
    vector[Target] listed
    double widest
    Aims aims


cdef inline void clear_aims(Aims* aims, Point start, bint is_flat) noexcept nogil:
    aims.count, aims.is_flat, aims.start, aims.beyond = 0, is_flat, start, 1e300
    aims.start.y = 0 if is_flat else start.y


cdef inline void add_aim(Aims* aims, Point center, double radius, double spread, uint32_t code) noexcept nogil:
    center.y = 0 if aims.is_flat else center.y
    cdef Aim aim = Aim(center, radius, min(distance(center, aims.start), 1e200) - radius, spread, code)
    cdef int place = aims.count
    if place == MAX_AIMS:
        place -= 1
        aims.beyond = min(aims.beyond, max(aim.from_start, aims.nearest[place].from_start))
        if aim.from_start >= aims.nearest[place].from_start:
            return
    aims.count = place + 1
    while place and aims.nearest[place - 1].from_start > aim.from_start:
        aims.nearest[place], place = aims.nearest[place - 1], place - 1
    aims.nearest[place] = aim


cdef inline double distance_to_aims(const Aims* aims, Point point) noexcept nogil:
    """Bound the distance to the nearest goal. It is 0 if there are no aims."""
    if not aims.count:
        return 0
    point.y = 0 if aims.is_flat else point.y
    cdef const Aim* aim = &aims.nearest[0]
    cdef double travelled, least = distance(point, aim.center) - aim.radius
    if aims.count > 1:
        travelled = distance(point, aims.start)
        least, aim = min(least, aims.beyond - travelled), aim + 1
        while aim < &aims.nearest[0] + aims.count and aim.from_start - travelled < least:
            least, aim = min(least, distance(point, aim.center) - aim.radius), aim + 1
    return min(max(least, 0), 1e200)


cdef inline double box_to_aims(const Aims* aims, Bounds box) noexcept nogil:
    """Do as `distance_to_aims` does, for the nearest point of a box."""
    if not aims.count:
        return 0
    if aims.is_flat:
        box.low.y = box.high.y = 0
    cdef const Aim* aim = &aims.nearest[0]
    cdef double travelled, least = distance(nearest_in(&box, aim.center), aim.center) - aim.radius
    cdef Point start = aims.start
    if aims.count > 1:
        travelled = distance(Point(0, 0, 0), Point(
            max(start.x - box.low.x, box.high.x - start.x),
            max(start.y - box.low.y, box.high.y - start.y),
            max(start.z - box.low.z, box.high.z - start.z),
        ))
        least, aim = min(least, aims.beyond - travelled), aim + 1
        while aim < &aims.nearest[0] + aims.count and aim.from_start - travelled < least:
            least, aim = min(least, distance(nearest_in(&box, aim.center), aim.center) - aim.radius), aim + 1
    return min(max(least, 0), 1e200)


cdef inline void clear_targets(Targets* targets, Point start) noexcept nogil:
    targets.listed.clear()
    targets.widest = -1
    clear_aims(&targets.aims, start, True)


cdef inline int add_target(Targets* targets, Point point, int number, double reach, double most) except -1 nogil:
    """With negative distances, it serves only to measure how near a partial path has come."""
    targets.listed.push_back(Target(point, number, reach, most, INFINITY, 0))
    targets.widest = max(targets.widest, most)
    add_aim(&targets.aims, point, 0, 0, 0)
    return 0


cdef inline double gap_to(const Target* target, Point point) noexcept nogil:
    cdef double x = point.x - target.point.x, z = point.z - target.point.z
    cdef double y = 0 if isnan(target.point.y) else point.y - target.point.y
    return sqrt(x * x + y * y + z * z)


cdef inline Interval span_within(const Target* target, Point a, Point b) noexcept nogil:
    """Return the part of a segment that is within reach. If there is none, it enters at infinity."""
    cdef bint is_flat = isnan(target.point.y)
    cdef Point run = Point(b.x - a.x, 0 if is_flat else b.y - a.y, b.z - a.z)
    cdef Point to = Point(target.point.x - a.x, 0 if is_flat else target.point.y - a.y, target.point.z - a.z)
    cdef double squared = run.x * run.x + run.y * run.y + run.z * run.z
    if not squared:
        return Interval(0, 1) if gap_to(target, a) <= target.reach else Interval(INFINITY, 0)
    cdef double foot = (run.x * to.x + run.y * to.y + run.z * to.z) / squared
    cdef double aside = distance(to, Point(run.x * foot, run.y * foot, run.z * foot))
    cdef double half = sqrt(max((target.reach - aside) * (target.reach + aside), 0) / squared)
    if not aside <= target.reach or foot + half < 0 or foot - half > 1:
        return Interval(INFINITY, 0)
    return Interval(max(foot - half, 0), min(foot + half, 1))


cdef inline double nearest_target(Targets* targets, Point point, double most, int* number, Py_ssize_t* work) noexcept nogil:
    """Return the gap to the nearest, and set its number. Beyond `most` it may be infinite instead."""
    cdef double gap, least = INFINITY
    cdef size_t index
    if targets.listed.size() > 1 and distance_to_aims(&targets.aims, point) > most:
        return INFINITY
    for index in range(targets.listed.size()):
        gap = gap_to(&targets.listed[index], point)
        if gap < least or not index:
            least, number[0] = gap, targets.listed[index].number
    work[0] -= targets.listed.size() // 4
    return least
