# Where a route takes up each of its lanes, and how it glides from one lane to another.
#
# A route keeps these as bytes: a `RouteEnding`, and then a `Mark` for each lane. A station here is a
# distance along the route's lanes and turns, in which a change of lane counts for nothing.

from zeronav_async._geometry.shapes cimport Point

cdef enum:
    CHANGE_LENGTH = 25  # A route changes lane over so many metres, given the room.

cdef enum:  # These are the ways to come to a lane.
    ARRIVING = 0  # It is by a turn or a link, or at the start.
    BLENDING = 1  # It is from a lane beside it, by a line between the two.
    SHIFTING = 2  # The edge is too short for that, so the gap is spread over the route round it.

cdef struct RouteEnding:
    Point goal
    double distance  # It is along the last lane.

cdef struct Mark:
    double distance, station
    double start, end  # A change of lane takes these stations.
    Py_ssize_t kind


cdef inline Point moved(Point point, Point by, double share) noexcept nogil:
    return Point(point.x + by.x * share, point.y + by.y * share, point.z + by.z * share)
