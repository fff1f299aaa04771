# An agent's course is the next few metres of whatever it walks, as a line that others can read.

from libc.math cimport INFINITY, fabs

from zeronav_async._agents.agent_data cimport RETURNING, WALKING, AgentData, PathCursor
from zeronav_async._agents.vectors cimport VectorXZ, cross, dot, length_of, offset_xz, scaled
from zeronav_async._geometry.planar cimport distance_xz, nearest_t
from zeronav_async._geometry.shapes cimport Point, lerp

cdef enum:
    MAX_COURSE = 20
    MOST_POINTS_READ = 160

cdef struct Course:
    Point points[MAX_COURSE]
    double along[MAX_COURSE]
    int count

cdef struct Foot:  # It is the point of a course that is nearest to another.
    double gap, along
    VectorXZ heading


cdef inline double length_along(const Course* course) noexcept nogil:
    return course.along[course.count - 1]


cdef inline bint extend(Course* course, Point point, double most) noexcept nogil:
    """Return whether it has room for more. Steps in one direction make one line."""
    cdef int last = course.count - 1
    cdef VectorXZ step = offset_xz(course.points[last], point), line
    cdef double metres = length_of(step), before = course.along[last]
    if metres <= 1e-9 * most:
        return True
    if before + metres > most:
        point, metres = lerp(course.points[last], point, (most - before) / metres), most - before
    line = offset_xz(course.points[max(last - 1, 0)], course.points[last])
    if not (dot(line, step) > 0 and fabs(cross(line, step)) < 1e-6 * dot(line, step)):
        course.count += 1
    course.points[course.count - 1], course.along[course.count - 1] = point, before + metres
    return course.count < MAX_COURSE and before + metres < most * (1 - 1e-9)


cdef inline bint extend_by(Course* course, const PathCursor* path, double most) noexcept nogil:
    cdef int index
    if path.has_detour and not extend(course, path.detour, most):
        return False
    for index in range(path.next, min(path.count, path.next + MOST_POINTS_READ)):
        if not extend(course, path.points[index], most):
            return False
    return True


cdef inline void trace_course(const AgentData* agent, double most, Course* course) noexcept nogil:
    course.points[0], course.along[0], course.count = agent.stand.at, 0, 1
    if agent.step.is_under_way and not extend(course, agent.step.end, most):
        return
    if agent.mode == WALKING and extend_by(course, &agent.path, most):
        if agent.turn.trip == RETURNING and not agent.side_trip.was_resting:
            extend_by(course, &agent.side_trip.saved, most)


cdef inline Foot foot_on_course(const Course* course, Point point, double headroom) noexcept nogil:
    cdef Foot foot = Foot(INFINITY, 0, VectorXZ(0, 0))
    cdef Point a, b, at
    cdef double t, gap
    cdef int index, best = 0
    for index in range(min(1, course.count - 1), course.count):
        a, b = course.points[max(index - 1, 0)], course.points[index]
        t = nearest_t(a, b, point)
        at = lerp(a, b, t)
        gap = distance_xz(at, point)
        if gap < foot.gap - 1e-9 and fabs(at.y - point.y) < headroom:
            foot.gap, best = gap, index
            foot.along = course.along[index] - (1 - t) * (course.along[index] - course.along[max(index - 1, 0)])
    if best:
        foot.heading = heading_of(course, best)
    return foot


cdef inline VectorXZ heading_of(const Course* course, int index) noexcept nogil:
    """It is that of the line which ends at this point."""
    cdef VectorXZ line = offset_xz(course.points[index - 1], course.points[index])
    return scaled(line, 1 / (course.along[index] - course.along[index - 1]))


cdef inline Point point_along(const Course* course, double along, int* index) noexcept nogil:
    """`index` ends a line at or before that place, and is moved on to the one that holds it."""
    while index[0] + 1 < course.count and course.along[index[0]] <= along:
        index[0] += 1
    cdef double start = course.along[index[0] - 1], t = (along - start) / (course.along[index[0]] - start)
    return lerp(course.points[index[0] - 1], course.points[index[0]], min(t, 1))
