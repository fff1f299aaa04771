cimport cython
from libc.math cimport floor
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.rng cimport random_unit
from zeronav_async._geometry.shapes cimport Interval, Point
from zeronav_async._navmesh.mesh cimport (
    IF_UNEVEN, NEVER, ROUND_WALL, Face, HalfEdge, MeshView, PolyMesh, Portal, QueryExtents, Vertex,
)
from zeronav_async._navmesh.search.visibility cimport may_turn

cdef struct FacePoint:
    int tile
    int face
    Point at

cdef struct LinkEnd:  # This end of an off-mesh link lies in a tile.
    int number  # It is twice the link edge's index, plus 1 where the link arrives.
    int face
    Point at

cdef struct SectorKey:
    int64_t x
    int64_t z

cdef struct TileLink:  # The bake has made it, and it starts in this tile.
    Point start
    Point end
    SectorKey end_sector
    double rate  # A metre of it costs this.
    int kind
    int face
    int end_face  # It is NONE if the end lies in another sector, and is yet to be put on the mesh.
    int rest  # It chains the links that start on one face.

cdef struct EdgePortion:  # One other edge lies beyond this part of an edge.
    int tile
    int edge
    double first  # These are fractions of the edge on the near side.
    double last

cdef enum Passage:  # It says what lies beyond an edge.
    CLOSED
    DEAD_END  # The faces there have no link, and no other way out.
    OPEN

cdef struct CornerWalls:  # These vertices lie next to a corner along its walls.
    int before
    int after

cdef struct QueryTile:  # It is a sector as one profile finds it.
    Vertex* vertices
    HalfEdge* edges
    Face* faces
    vector[Portal]* portals
    int vertex_count, edge_count, region_count
    bint is_uneven  # Costs may differ in it, or at its corners.
    vector[double] rates  # A metre on each face costs this, or infinity where it is forbidden.
    vector[int] regions  # Faces that are connected within the tile have the same one.
    vector[char] passages
    vector[CornerWalls] core_walls  # Here, dead ends count as walls.
    vector[LinkEnd] link_ends
    vector[TileLink] links
    vector[int] first_links  # Each face has one, unless there are no links.
    vector[SectorKey] link_sources  # The links of these sectors may end here.

cdef struct TileSlot:
    int64_t x
    int64_t z
    int beside[4]
    int serial  # Each tile that is added gets a new one.
    int rest  # It chains the slots of one bucket, or the free ones.


@cython.final
@cython.no_gc
cdef class SectorTile:
    cdef QueryTile ground
    cdef PolyMesh mesh


@cython.final
cdef class QueryMesh:
    cdef vector[QueryTile*] tiles  # A free slot has NULL.
    cdef vector[TileSlot] slots
    cdef vector[int] buckets
    cdef int free_slot, added
    cdef readonly int count
    cdef readonly list owners  # These keep the tiles alive.
    cdef vector[int] end_tiles  # Each link end has the slot in which it was last seen.
    cdef int unusable  # An end that is of no use has this instead. It changes with each edit.
    cdef double sector_size, seam_tolerance
    cdef QueryExtents landing
    cdef vector[EdgePortion] portions
    cdef int64_t[2] missing_sector
    cdef int missing_end

    cdef int find_tile(self, int64_t x, int64_t z) noexcept nogil
    cdef bint look_beyond(self, int tile, int edge) except -1 nogil
    cdef bint find_link_end(self, int number, FacePoint* place) noexcept nogil
    cdef bint find_landing(self, int tile, const TileLink* link, FacePoint* place) noexcept nogil
    cdef FacePoint place_of(self, object given) except *
    cdef object remove(self, int tile)
    cdef int list_end(self, size_t number, int tile) except -1


cdef object given_place(FacePoint place)


cdef inline int64_t sector_at(double coordinate, double size) noexcept nogil:
    return <int64_t>min(max(floor(coordinate / size), -2e9), 2e9)


cdef inline int* bucket_of(QueryMesh query_mesh, int64_t x, int64_t z) noexcept nogil:
    return &query_mesh.buckets[(x + 33 * z) & 1023]


cdef inline int tile_beside(QueryMesh query_mesh, const TileSlot* slot, int side) noexcept nogil:
    return query_mesh.find_tile(slot.x + (side == 1) - (side == 0), slot.z + (side == 3) - (side == 2))


cdef inline MeshView polygons_of(QueryTile* tile) noexcept nogil:
    return MeshView(tile.vertices, tile.edges, tile.faces, tile.rates.size())


cdef inline int face_beyond(QueryMesh query_mesh, EdgePortion portion) noexcept nogil:
    return query_mesh.tiles[portion.tile].edges[portion.edge].face


cdef inline Interval span_within(Interval span, EdgePortion portion) noexcept nogil:
    return Interval(max(span.enter, portion.first), min(span.leave, portion.last))


cdef inline bint has_face(vector[FacePoint]& places, int tile, int face) noexcept nogil:
    cdef size_t index
    for index in range(places.size()):
        if places[index].tile == tile and places[index].face == face:
            return True
    return False


cdef inline bint is_cheaper(double cost, double other) noexcept nogil:
    """A difference that rounding could explain does not count."""
    return cost < other * (1 - 1e-12)


cdef inline int may_bend_at(QueryTile* tile, int index) noexcept nogil:
    """Return 0 if no path does, 1 if only one through a dead end may, and else 2."""
    cdef Vertex* vertex = tile.vertices + index
    cdef CornerWalls walls = tile.core_walls[index]
    if vertex.bend == ROUND_WALL:
        return 1 + may_turn(2, tile.vertices[walls.before].at, vertex.at, tile.vertices[walls.after].at)
    return 0 if vertex.bend == NEVER or (vertex.bend == IF_UNEVEN and not tile.is_uneven) else 2


cdef inline double tie_break_at(Point at) noexcept nogil:
    """Return a cost of up to 1e-7 for bending there, so that no two paths are equally short.

    A search and the table then choose the same one.
    """
    cdef uint64_t seed = <uint64_t><int64_t>(997 * at.x + 0.37) << 32 ^ <int64_t>(997 * at.z + 0.37)
    return 1e-8 + 9e-8 * random_unit(&seed)


cdef inline Point edge_start(const QueryTile* tile, int edge) noexcept nogil:
    return tile.vertices[tile.edges[edge].origin].at


cdef inline Point edge_end(const QueryTile* tile, int edge) noexcept nogil:
    return edge_start(tile, tile.edges[edge].next)


cdef inline double rate_beside(QueryTile* tile, int edge) noexcept nogil:
    return tile.rates[tile.edges[edge].face]


cdef enum KernelState:
    IS_PAUSED
    IS_OVER
    IS_WAITING  # It needs what the query mesh says is missing.


cdef class MeshKernel:
    cdef QueryMesh query_mesh
    cdef Py_ssize_t work
    cdef readonly bint is_waiting

    cdef int advance(self) except -1 nogil


cdef inline int run_within(MeshKernel part, Py_ssize_t most, Py_ssize_t* work) except -1 nogil:
    """Give one kernel at most so much of another's work."""
    part.work = most
    cdef int state = part.advance()
    work[0] -= most - part.work
    return state
