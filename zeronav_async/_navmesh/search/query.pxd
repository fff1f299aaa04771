from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.mesh cimport QueryExtents
from zeronav_async._navmesh.search.flood cimport Flood
from zeronav_async._navmesh.search.hub_labels cimport LabelLookup
from zeronav_async._navmesh.search.polyanya cimport Polyanya
from zeronav_async._navmesh.search.query_mesh cimport FacePoint, MeshKernel
from zeronav_async._navmesh.search.waypoints cimport WaypointBuilder
from zeronav_async._search.batching cimport BatchSearch, Shortfall

cdef enum QueryStage:
    LOOKING_UP
    GUESSING
    SEARCHING
    LOWERING
    TRACING
    TIDYING


cdef class MeshQuery(MeshKernel):
    cdef Polyanya search
    cdef WaypointBuilder waypoints
    cdef LabelLookup lookup
    cdef readonly Flood flood
    cdef QueryExtents snap
    cdef object prepared_for, link_maker
    cdef double[2] link_rates  # A metre of each kind of link that the bake makes costs this.
    cdef const double[:, ::1] table_links
    cdef FacePoint start
    cdef Point target  # It is the goal as it was given.
    cdef bint has_targets  # The search has its own, and `target` means nothing.
    cdef public bint needs_path
    cdef QueryStage stage
    cdef Shortfall shortfall
    cdef double least_by_link  # No path that takes a link costs less.
    cdef Py_ssize_t work_until_flood, flood_work
    cdef public bint is_flood_stuck  # The caller sets it if it cannot add what the flood misses.
    cdef readonly bint is_flood_waiting  # If what is missing is not added, the search goes on.
    cdef readonly bint is_start_shut_in
    cdef public Py_ssize_t work_without_table

    cdef int place(self, Point point, FacePoint* place) except -1 nogil
    cdef int set_out(self, bint is_first) except -1 nogil
    cdef double least_by_baked_link(self) noexcept nogil
    cdef int advance(self) except -1 nogil
    cdef int guess(self) except -1 nogil
    cdef int begin_search(self) except -1 nogil
    cdef int run_search(self) except -1 nogil
    cdef int run_flood(self) except -1 nogil
    cdef int end_search(self, Shortfall shortfall) except -1 nogil
    cdef int lower_goal(self) except -1 nogil
    cdef int trace(self) except -1 nogil


cdef class MeshBatchSearch(BatchSearch):
    cdef readonly MeshQuery query
    cdef Point start
    cdef bint is_placed
    cdef bint moves_goals  # With `snap` or `partial`, a goal may have others that stand in for it.

    cdef int begin_search(self, Point start, Point goal) except -1 nogil
    cdef int seek(self) except -1 nogil
