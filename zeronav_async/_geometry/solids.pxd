# A box, a circle or a polygon, as kernels use it. A box's tests are inline, and call nothing.

cimport cython
from libc.math cimport INFINITY, fabs
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Bounds, Interval, Point, clip, lerp, overlaps

cdef enum ShapeKind:
    ALIGNED_BOX
    TURNED_BOX
    CIRCLE
    POLYGON

cdef struct Run:  # It bounds the sides from `first` up to `stop`, and is a node of a tree.
    double x, z, far_x, far_z
    int first, stop
    int skip  # Its children follow it, and this is the next run after them.

cdef struct Ring:  # The inside lies on the right of each side.
    const Point* corners  # The first comes again at the end.
    const Run* runs
    int count, run_count
    int work  # One test against it takes about so many units.

cdef struct Shape:
    Bounds bounds  # They enclose it, and give its heights. They are an aligned box itself.
    ShapeKind kind
    double center_x, center_z, cos, sin  # These place its own axes.
    double half_x, half_z  # They are half a box's size, or half that of another shape's bounds.
    double radius  # A circle or polygon has all that is this near to its centre or its ring.
    const Ring* ring  # It is a polygon's, and lives as long as that polygon's `RingStorage`.

cdef struct Wall:  # It has the direction from its nearest point, and the distance.
    double away_x, away_z, gap


@cython.final
cdef class RingStorage:
    cdef Ring ring
    cdef vector[Point] corners
    cdef vector[Run] runs

    cdef int add_runs(self, int first, int stop) except -1


cdef Shape box_shape(Bounds bounds, double cos, double sin, bint is_turned) noexcept
cdef Shape rounded_shape(const Ring* ring, Bounds place, double cos, double sin, double radius) noexcept
cdef bint covers(const Shape* shape, Point point) noexcept nogil
cdef double rounded_contact(const Shape* shape, Point a, Point b) noexcept nogil
cdef bint rim_meets(const Shape* shape, Point middle, double half) noexcept nogil
cdef int add_crossings(const Shape* shape, Point a, Point b, vector[double]& cuts) except -1 nogil
cdef Wall wall_of(const Shape* shape, Point point) noexcept nogil
cdef int add_walls(const Shape* shape, Point point, double reach, vector[Wall]& walls) except -1 nogil


cdef inline bint is_box(const Shape* shape) noexcept nogil:
    return shape.kind <= TURNED_BOX


cdef inline int work_of(const Shape* shape) noexcept nogil:
    """Return how much more work a test takes than a box's."""
    return shape.ring.work if shape.kind == POLYGON else 0


cdef inline Point in_own_axes(const Shape* shape, Point p) noexcept nogil:
    cdef double x = p.x - shape.center_x, z = p.z - shape.center_z
    return Point(x * shape.cos - z * shape.sin, p.y, x * shape.sin + z * shape.cos)


cdef inline Point turned_back(const Shape* shape, Point own) noexcept nogil:
    """Return a direction of its own axes in the world's."""
    return Point(own.x * shape.cos + own.z * shape.sin, own.y, own.z * shape.cos - own.x * shape.sin)


cdef inline Point in_world(const Shape* shape, Point own) noexcept nogil:
    cdef Point offset = turned_back(shape, own)
    return Point(shape.center_x + offset.x, own.y, shape.center_z + offset.z)


cdef inline int winding_step(Point a, Point b, Point p) noexcept nogil:
    """Return what one side adds to a ring's winding number round a point."""
    if (a.z <= p.z) == (b.z <= p.z):
        return 0
    cdef double side = (b.x - a.x) * (p.z - a.z) - (b.z - a.z) * (p.x - a.x)
    return <int>(side > 0) if a.z <= p.z else -<int>(side < 0)


cdef inline bint contains(const Shape* shape, Point p) noexcept nogil:
    cdef Bounds dot = Bounds(p, p)
    if shape.kind == ALIGNED_BOX:
        return overlaps(&shape.bounds, &dot)
    if shape.kind != TURNED_BOX:
        return overlaps(&shape.bounds, &dot) and covers(shape, p)
    p = in_own_axes(shape, p)
    return overlaps(&shape.bounds, &dot) & (fabs(p.x) <= shape.half_x) & (fabs(p.z) <= shape.half_z)


cdef inline Interval clip_to_box(const Shape* shape, Point a, Point b) noexcept nogil:
    cdef Interval span = Interval(0, 1)
    clip(&span, a.y, b.y, shape.bounds.low.y, shape.bounds.high.y)
    if shape.kind == TURNED_BOX:
        a, b = in_own_axes(shape, a), in_own_axes(shape, b)
        clip(&span, a.x, b.x, -shape.half_x, shape.half_x)
        clip(&span, a.z, b.z, -shape.half_z, shape.half_z)
    else:
        clip(&span, a.x, b.x, shape.bounds.low.x, shape.bounds.high.x)
        clip(&span, a.z, b.z, shape.bounds.low.z, shape.bounds.high.z)
    return span


cdef inline double first_contact(const Shape* shape, Point a, Point b) noexcept nogil:
    """Return the fraction of a segment at which it first touches the shape, or infinity."""
    if not is_box(shape):
        return rounded_contact(shape, a, b)
    cdef Interval span = clip_to_box(shape, a, b)
    return span.enter if span.enter <= span.leave else INFINITY


cdef inline bint touches(const Shape* shape, Point a, Point b) noexcept nogil:
    if not is_box(shape):
        return rounded_contact(shape, a, b) <= 1
    cdef Interval span = clip_to_box(shape, a, b)
    return span.enter <= span.leave


cdef inline bint meets_square(const Shape* shape, Point middle, double half) noexcept nogil:
    """Test a square that meets the shape's bounds, as seen from above."""
    if not is_box(shape):
        # A side that lies along the square's own does not count, whichever way it was rounded.
        return covers(shape, middle) or rim_meets(shape, middle, half * (1 - 1e-6))
    cdef Point own = in_own_axes(shape, middle)
    cdef double reach = half * (fabs(shape.cos) + fabs(shape.sin))
    return shape.kind == ALIGNED_BOX or (
        fabs(own.x) <= shape.half_x + reach and fabs(own.z) <= shape.half_z + reach
    )


cdef inline bint encloses(const Shape* shape, const Bounds* small) noexcept nogil:
    """It may say no where the answer is only just yes."""
    if shape.kind == ALIGNED_BOX:
        return contains(shape, small.low) & contains(shape, small.high)
    if shape.bounds.low.y > small.low.y or small.high.y > shape.bounds.high.y:
        return False
    cdef Point middle = lerp(small.low, small.high, 0.5)
    cdef double width = small.high.x - small.low.x, depth = small.high.z - small.low.z
    if shape.kind != TURNED_BOX:
        return not rim_meets(shape, middle, max(width, depth) / 2) and covers(shape, middle)
    middle = in_own_axes(shape, middle)
    cdef double reach = (width + depth) / 2
    return (fabs(middle.x) + reach <= shape.half_x) & (fabs(middle.z) + reach <= shape.half_z)
