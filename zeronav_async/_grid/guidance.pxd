# Bounds from landmarks (Goldberg and Harrelson, 2005): by the triangle inequality, a way between
# two cells costs at least the difference of their costs from any third.

from libc.math cimport fabs

cdef enum:
    LANDMARKS = 8
    SHEET_CELLS = 256

cdef struct Sheet:  # For the cells of one tile, the cost from each landmark.
    float costs[LANDMARKS][SHEET_CELLS]

cdef struct Guidance:  # Towards one goal.
    Sheet** sheets  # By tile, and NULL for a tile that no landmark reaches.
    float goal_costs[LANDMARKS]


cdef inline void find_bounds(const Guidance* guidance, size_t tile, float* bounds) noexcept nogil:
    cdef const float* costs
    cdef float gap, goal_cost
    cdef int landmark, place
    for place in range(SHEET_CELLS):
        bounds[place] = 0
    for landmark in range(LANDMARKS if guidance.sheets[tile] else 0):
        costs, goal_cost = guidance.sheets[tile].costs[landmark], guidance.goal_costs[landmark]
        for place in range(SHEET_CELLS):
            gap = <float>fabs(costs[place] - goal_cost)
            bounds[place] = gap if gap > bounds[place] else bounds[place]
