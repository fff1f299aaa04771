cimport cython
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._world.zone_costs cimport ZoneCosts
from zeronav_async._world.zones cimport Zone

cdef enum:
    MAX_PIECES = 128  # A leaf's item is its path's key times this, plus the number of its piece.
    RECENT = 64

cdef struct Piece:
    int first, last  # These are points. They are -1 for a box in which every edit counts.
    int leaf

cdef struct IndexedPath:
    const Point* points
    Piece* pieces
    int piece_count
    bint is_blocked
    int64_t cause
    int segment  # The walker was this far at the last check. It has not gone back since.
    double t
    int cut_segment  # A zone last touched it here, or it is -1.
    bint has_body
    double radius, height, slack
    int next_free


@cython.final
@cython.no_gc
cdef class Neighbourhood:
    cdef Bounds bounds
    cdef vector[int] items
    cdef int64_t paths_seen


@cython.final
cdef class PathIndex:
    cdef readonly BoxTree tree
    cdef ZoneCosts zones
    cdef Blocks paths
    cdef int count, first_free
    cdef list arrays  # They keep the points alive.
    cdef dict cut_by  # It has the keys of the paths that each zone blocks, by its serial.
    cdef dict neighbourhoods
    cdef int64_t paths_added
    cdef int recent_keys[RECENT]
    cdef object slot_of
    cdef readonly object dirty_zones
    cdef int zones_due

    # The edit in hand.
    cdef Bounds bounds
    cdef bint is_zone, has_only_moved
    cdef Zone zone
    cdef object polygon  # It keeps the zone's ring alive, since the zone may go between two steps.
    cdef list suspects
    cdef vector[int] hits
    cdef int cursor
    cdef Py_ssize_t work
    cdef readonly list found

    cdef IndexedPath* path(self, int key) except NULL
    cdef int add_pieces(self, int key, int last, list links, double margin) except -1
    cdef int add_walk(self, int key, int first, int last, int stride, double margin) except -1
    cdef int add_piece(self, int key, int first, int last, Bounds bounds) except -1
    cdef int set_cause(self, int key, int64_t zone) except -1
    cdef int begin_zone(self, object serial, bint has_only_moved) except -1
    cdef int gather(self, Bounds bounds) except -1
    cdef int gather_neighbours(self, object serial) except -1
    cdef int add_neighbour(self, Neighbourhood near, int item) except -1
    cdef bint test(self, int key, int index) except -1
    cdef bint is_still_cut(self, IndexedPath* path) except -1
    cdef bint is_touched(self, IndexedPath* path, Piece piece) except -1
    cdef int report(self, int key) except -1


cdef inline IndexedPath* path_at(PathIndex index, int key) noexcept nogil:
    return <IndexedPath*>item_at(index.paths, key, sizeof(IndexedPath))


cdef inline int make_pieces(IndexedPath* path, int count) except -1:
    path.pieces = <Piece*>malloc(count * sizeof(Piece))
    if not path.pieces:
        raise MemoryError("no memory is left to watch a path")
    return 0


cdef inline void free_pieces(IndexedPath* path) noexcept nogil:
    free(path.pieces)
    path.pieces = NULL
    path.piece_count = 0
