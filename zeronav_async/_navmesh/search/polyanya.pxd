from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.shapes cimport Interval, Point
from zeronav_async._navmesh.search.fan cimport Fan
from zeronav_async._navmesh.search.query_mesh cimport CornerWalls, EdgePortion, FacePoint, MeshKernel
from zeronav_async._navmesh.search.refraction cimport Incidence, Wavefront
from zeronav_async._navmesh.search.visibility cimport Wedge
from zeronav_async._search.aims cimport Targets
from zeronav_async._search.heuristics cimport PlaneHeuristic
from zeronav_async._search.link_edges cimport LinkEdges

cdef enum RootKind:
    POINT  # It is the start, or the far end of a link.
    CORNER
    CRITICAL  # Rays meet cheaper ground here at the critical angle.
    VIRTUAL  # It is the apex of a beam, and the path truly bends where it crosses `edge`.
    LINK  # It is the near end of one.
    BAKED_LINK  # It is the start of one that the bake has made.
    GOAL

cdef struct Root:  # A path bends at this point.
    FacePoint place
    RootKind kind
    int parent
    # A GOAL has the number of its target here.
    int edge  # A CORNER is its origin, a LINK has its link edge, and a BAKED_LINK its index.
    double cost
    double rate  # A metre of the line from its parent costs this.
    double* best_cost  # It is the least of all paths to that point so far, or NULL.
    double onset  # Its rays truly begin at this cost or more.
    double error  # Its cost may be too high by this much.

cdef struct PolyanyaNode:
    int root  # In a free slot, it is the next free one.
    int tile  # It is NONE if the node is the root itself, and has no interval.
    int edge
    int front  # Once it is queued, this is its own wavefront.
    float estimate
    Interval interval

cdef struct TileScratch:
    vector[double] best_costs  # Each vertex has one, then each link end, and then each link.
    vector[int] fronts  # Each edge heads a list of the wavefronts that have reached it.
    vector[char] may_bend  # Each vertex has one. Surveys clear them, for as long as `serial` stays.
    int serial
    bint has_end  # The start, a goal or a landing from another tile lies in it.

cdef enum NearestRule:  # It says whether a search keeps the point that is nearest to its goal.
    IGNORED
    ON_THE_WAY
    WITHIN_MAX_COST  # It has failed once, and now looks wherever it can pay for.


cdef class Polyanya(MeshKernel):
    cdef Fan fan
    cdef LinkEdges link_edges
    cdef PlaneHeuristic plane
    cdef bint may_vary
    cdef Blocks heap, nodes, roots, fronts
    cdef size_t heap_size
    cdef int node_count, free_node, root_count, front_count
    cdef vector[PolyanyaNode] stack, successors
    cdef double estimate  # It is that of the last node to leave the heap.
    cdef double horizon  # An interval whose estimate is within this goes on the stack instead.
    cdef vector[TileScratch] scratch
    cdef vector[int] tiles_met
    cdef vector[FacePoint] goals
    cdef vector[int] numbers  # They say which target each goal stands for. It is empty for just one.
    cdef int end_number, nearest_number
    cdef double goal_cost, max_cost, max_expanded
    cdef Py_ssize_t expanded
    cdef NearestRule nearest_rule
    cdef Root nearest
    cdef Targets targets  # They are the goals as they were given.
    cdef double least_gap, least_heuristic, start_heuristic
    cdef int end
    cdef bint was_too_costly, hit_limit

    cdef int aim(self, FacePoint start) except -1 nogil
    cdef int set_out(self) except -1 nogil
    cdef bint drop_spare_block(self) noexcept nogil
    cdef int advance(self) except -1 nogil
    cdef bint take(self, PolyanyaNode node) except -1 nogil
    cdef bint land(self, int root) except -1 nogil
    cdef int push(self, PolyanyaNode node, double estimate, double remaining) except -1 nogil
    cdef int add_root(self, Root root) except -1 nogil
    cdef int relax(self, Root root) except -1 nogil
    cdef TileScratch* scratch_of(self, int tile) except NULL nogil
    cdef int least_passage(self, int tile) noexcept nogil
    cdef CornerWalls walls_at(self, int tile, int vertex) noexcept nogil
    cdef bint turn_round(self, int root) except -1 nogil
    cdef bint look_round(self, int root) except -1 nogil
    cdef int project(self, int root, int tile, int entry, Wedge wedge, bint is_entered) except -1 nogil
    cdef int see_vertex(self, int root, double rate, int tile, int edge) except -1 nogil
    cdef int see_ends(self, int root, int tile, int face, const Wedge* wedge) except -1 nogil
    cdef int see_goal(self, int root, FacePoint goal, int number) except -1 nogil
    cdef double shortest_to_aims(self, Point at, Point left, Point right, Point a, Point b) noexcept nogil
    cdef int push_interval(self, PolyanyaNode node) except -1 nogil
    cdef int note_nearest(self, int root, int tile, int face, Point point, int number) noexcept nogil
    cdef int cross(self, PolyanyaNode node, EdgePortion portion) except -1 nogil
    cdef bint is_ahead(self, PolyanyaNode* node, double rate) except -1 nogil
    cdef int graze(self, int root, int tile, int edge) except -1 nogil
    cdef int refract(self, int root, double rate, EdgePortion portion, Point left, Point right, bint grazes) except -1 nogil
    cdef int emit(self, Root root, const Incidence* rays, double first, double last, int splits) except -1 nogil
    cdef Root reached(self, int root, FacePoint place, RootKind kind, double rate) noexcept nogil
    cdef bint is_behind(self, int root, Point point) noexcept nogil


cdef inline Root* root_at(Polyanya search, int index) noexcept nogil:
    return <Root*>item_at(search.roots, index, sizeof(Root))


cdef inline PolyanyaNode* node_at(Polyanya search, int index) noexcept nogil:
    return <PolyanyaNode*>item_at(search.nodes, index, sizeof(PolyanyaNode))


cdef inline Wavefront* front_at(Polyanya search, int index) noexcept nogil:
    return <Wavefront*>item_at(search.fronts, index, sizeof(Wavefront))
