cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Bounds, Point

cdef extern from *:
    """
    #define ZN_MESH_EPSILON 1e-7
    """
    const double EPSILON "ZN_MESH_EPSILON"  # Metres within which two points are one.

cdef enum:
    NONE = -1
    # In place of a twin: a wall, or SEAM less the side of the sector that the edge lies on.
    # Sides and directions go -X, +X, -Z, +Z, so `side ^ 1` is the opposite one.
    WALL = -1
    SEAM = -2

cdef enum Bend:  # Whether a cheapest path may bend at a vertex.
    NEVER
    ROUND_WALL
    IF_UNEVEN
    MAYBE  # It takes the sectors or zones round it to tell.
    ANY_WAY  # Its faces go a full turn round it or more, as at the end of a wall of no thickness.

cdef struct Vertex:
    Point at
    Bend bend
    int wall_before  # Its neighbours along the wall.
    int wall_after
    int seam

cdef struct Edge:  # Half of one. Its face lies on its left.
    int origin
    int next
    int twin
    int face

cdef struct Face:  # Convex, and flat to within a small tolerance.
    int edge  # NONE once the face is gone.
    int material
    int zones  # Where its list starts in `zone_lists`, or NONE.
    Bounds bounds
    Point pivot
    double slope_x
    double slope_z

cdef struct ZoneList:
    int zone
    int rest

cdef struct Portal:  # An edge on a side of the sector, and its extent along that side.
    double low
    double high
    int edge


@cython.final
cdef class Mesh:
    cdef vector[Vertex] vertices
    cdef vector[Edge] edges
    cdef vector[Face] faces
    cdef vector[ZoneList] zone_lists
    cdef vector[vector[Portal]] portals  # By side.
    cdef Bounds extent
    cdef readonly double area

    cdef int add_vertex(self, Point at) except -1 nogil
    cdef int add_face(self, int* corners, int count, int material) except -1 nogil
    cdef int fit_plane(self, int face) noexcept nogil
    cdef double area_of(self, int face) noexcept nogil
    cdef Mesh copy(self)


cdef inline Point start_of(Mesh mesh, int edge) noexcept nogil:
    return mesh.vertices[mesh.edges[edge].origin].at


cdef inline Point end_of(Mesh mesh, int edge) noexcept nogil:
    return start_of(mesh, mesh.edges[edge].next)


cdef inline int next_round(const Edge* edges, int edge, int first) noexcept nogil:
    """The next edge of a face, or NONE when the loop that began at `first` is complete."""
    return NONE if edges[edge].next == first else edges[edge].next


cdef inline int edge_before(Mesh mesh, int edge) noexcept nogil:
    cdef int before = edge
    while mesh.edges[before].next != edge:
        before = mesh.edges[before].next
    return before


cdef inline double height_on(const Face* face, Point point) noexcept nogil:
    return (
        face.pivot.y
        + face.slope_x * (point.x - face.pivot.x)
        + face.slope_z * (point.z - face.pivot.z)
    )


cdef inline double along_side(int side, Point point) noexcept nogil:
    return point.z if side < 2 else point.x
