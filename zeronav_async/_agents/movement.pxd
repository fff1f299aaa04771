cimport cython

from zeronav_async._agents.agent_data cimport AgentData
from zeronav_async._agents.agent_pool cimport AgentPool
from zeronav_async._agents.vectors cimport VectorXZ
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._search.walkable_surface cimport SurfacePoint


@cython.final
cdef class AgentMover:
    cdef AgentPool pool
    cdef double dt, top_speed

    cdef int move_agent(self, AgentData* agent) except -1
    cdef bint ends_leg(self, AgentData* agent) noexcept
    cdef void note_carrying(self, AgentData* agent) noexcept
    cdef int sync_with_host(self, AgentData* agent) except -1
    cdef bint walk(self, AgentData* agent) except -1
    cdef bint is_past_safe_distance(self, AgentData* agent) noexcept
    cdef double longest_stride(self, AgentData* agent) noexcept
    cdef bint has_reached(self, AgentData* agent) except -1
    cdef bint is_within(self, AgentData* agent) noexcept
    cdef int check_sight(self, AgentData* agent) except -1
    cdef int report_lost(self, AgentData* agent) except -1
    cdef bint is_near_walls(self, AgentData* agent, double metres) except -1
    cdef bint is_on_searched_line(self, AgentData* agent) noexcept
    cdef int walk_path(self, AgentData* agent, double stride) except -1
    cdef bint may_cut_corner(self, AgentData* agent, SurfacePoint origin, double stride) except -1
    cdef int move_along_surface(
        self, AgentData* agent, VectorXZ move, double climb, Point aim
    ) except -1
    cdef bint resolve_collisions(self, AgentData* agent, VectorXZ* move) noexcept
    cdef bint walk_cells(self, AgentData* agent) except -1
    cdef bint is_at_last_cell(self, AgentData* agent) noexcept
    cdef bint take_step(self, AgentData* agent) except -1
    cdef int turn_back(self, AgentData* agent) except -1
    cdef bint watch_progress(self, AgentData* agent) except -1
    cdef void claim_way(self, AgentData* agent, bint is_slow) noexcept
    cdef bint is_queueing(self, AgentData* agent) noexcept
    cdef bint help_itself(self, AgentData* agent) except -1
    cdef bint traverse_link(self, AgentData* agent) noexcept
