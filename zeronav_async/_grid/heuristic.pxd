# The heuristic of one search on a grid, put together from the bounds in `heuristics.pxd`.

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t
from libc.stdlib cimport abs

from zeronav_async._geometry.shapes cimport Bounds, Point, distance
from zeronav_async._grid.cells cimport ROWS, Cell, CellLayout, can_climb, center_of, in_sizes, unpacked
from zeronav_async._grid.landmark_table cimport MAX_SHORTCUTS, LandmarkShortcut, landmark_costs
from zeronav_async._grid.layer cimport MAX_CHEAP_AREAS, CostLayer
from zeronav_async._search.heuristics cimport (
    MAX_LINK_SHORTCUTS, LandmarkBox, LandmarkCosts, LinkHeuristic, Shortcut,
    euclidean, landmark_gap, octile_distance, prepare_link_heuristic, rank_shortcuts, via_shortcuts,
)

cdef struct GridHeuristic:
    LandmarkCosts** sheets  # It is NULL while landmarks do not guide the search.
    double unit
    LandmarkBox goal_box
    int landmark_shortcut_count
    bint uses_distance
    bint is_plain  # The grid is one layer of squares, and has no shortcut.
    bint has_floors
    Cell aim
    double aim_x, aim_z
    uint32_t code_x
    double spread  # No goal is further than this from the one that it aims at.
    double steps[3]  # These are the least that steps cost outside the shortcuts.
    double rate
    double floor_rate  # Even with shortcuts, a metre of the straight line costs this.
    int shortcut_count
    Shortcut shortcuts[MAX_LINK_SHORTCUTS + MAX_CHEAP_AREAS]
    LandmarkShortcut landmark_shortcuts[MAX_SHORTCUTS + 1]


cdef inline double walking_distance(const CellLayout* layout, Cell a, Cell b, const double* steps) noexcept nogil:
    """Price a walk over open cells, as `octile_distance` does among squares."""
    if not layout.stagger:
        return octile_distance(a.x - b.x, a.y - b.y, a.z - b.z, steps)
    cdef Point first = in_sizes(layout, a), second = in_sizes(layout, b)
    cdef double lines = abs(a.z - b.z if layout.stagger == ROWS else a.x - b.x)
    cdef double along = fabs(first.x - second.x if layout.stagger == ROWS else first.z - second.z)
    return max(lines, along + lines / 2) * steps[0]


cdef inline Bounds at_corners(Bounds bounds, double offset) noexcept nogil:
    return Bounds(
        Point(bounds.low.x + offset, bounds.low.y, bounds.low.z + offset),
        Point(bounds.high.x + offset, bounds.high.y, bounds.high.z + offset),
    )


cdef inline void prepare_heuristic(GridHeuristic* heuristic, CostLayer layer, Cell aim, const double* lengths) noexcept nogil:
    """`lengths` are those of steps along one, two and three axes."""
    cdef Point goal = center_of(layer.layout, aim)
    cdef Bounds end = Bounds(goal, goal), area
    cdef LinkHeuristic links
    cdef double detour, DIAGONAL_DETOUR = 1.1548 if layer.layout.stagger else 1.1281, STRAIGHT_DETOUR = 1.7321
    cdef int index
    heuristic.aim, heuristic.spread, heuristic.uses_distance = aim, 0, True
    heuristic.aim_x, heuristic.aim_z, heuristic.code_x = aim.x, aim.z, (1 << layer.layout.bits.x) - 1
    heuristic.rate, heuristic.floor_rate = layer.plain_rate, layer.lowest_rate
    heuristic.has_floors = layer.layout.size.y > 1 and not can_climb(layer.filter.cells)
    for index in range(3):
        heuristic.steps[index] = lengths[index] * layer.layout.cell_size * heuristic.rate
    links.count = 0
    if layer.links is not None:
        # A walk is at most this many times the straight line, but none leads to another floor.
        detour = INFINITY if heuristic.has_floors else DIAGONAL_DETOUR if layer.layout.diagonals else STRAIGHT_DETOUR
        # Links know only the cells' centres, where an even footprint stands on their corners.
        goal = at_corners(end, -layer.layout.corner_offset).low
        prepare_link_heuristic(&links, layer.links.edges, goal, heuristic.rate, detour, False)
        heuristic.floor_rate = min(heuristic.floor_rate, links.floor_rate)
    for index in range(links.count):
        heuristic.shortcuts[index] = links.shortcuts[index]
        heuristic.shortcuts[index].entrance = at_corners(links.shortcuts[index].entrance, layer.layout.corner_offset)
        heuristic.shortcuts[index].exit = at_corners(links.shortcuts[index].exit, layer.layout.corner_offset)
    for index in range(layer.cheap_area_count):
        area = layer.cheap_areas[index]
        heuristic.shortcuts[links.count + index] = Shortcut(area, area, 0, 0)
    heuristic.shortcut_count = links.count + layer.cheap_area_count
    heuristic.is_plain = not heuristic.shortcut_count and layer.layout.size.y == 1 and not layer.layout.stagger
    rank_shortcuts(heuristic.shortcuts, heuristic.shortcut_count, &end, euclidean, heuristic.rate)


cdef inline void allow_for_goal(GridHeuristic* heuristic, const CellLayout* layout, Cell goal) noexcept nogil:
    cdef Cell aim = heuristic.aim
    cdef double gap = walking_distance(layout, goal, aim, heuristic.steps)
    heuristic.spread = DBL_MAX if heuristic.has_floors and goal.y != aim.y else max(heuristic.spread, gap)


cdef inline double by_landmarks(const GridHeuristic* heuristic, uint32_t key) noexcept nogil:
    cdef const LandmarkCosts* costs = landmark_costs(heuristic.sheets, key)
    cdef double least = landmark_gap(costs, costs, &heuristic.goal_box) * heuristic.unit
    cdef const LandmarkShortcut* shortcut = &heuristic.landmark_shortcuts[0]
    cdef const LandmarkShortcut* end = shortcut + heuristic.landmark_shortcut_count
    while shortcut != end and shortcut.cost_to_goal < least:
        least = min(least, shortcut.cost_to_goal + landmark_gap(costs, costs, &shortcut.entrance) * heuristic.unit)
        shortcut += 1
    return least


cdef inline double by_distance(
    const GridHeuristic* heuristic, const CellLayout* layout, uint32_t code, double known
) noexcept nogil:
    """Return at least `known`."""
    cdef Cell aim = heuristic.aim, cell = unpacked(layout, code)
    cdef double walking = walking_distance(layout, cell, aim, &heuristic.steps[0])
    cdef Bounds place
    if heuristic.has_floors and cell.y != aim.y and heuristic.shortcut_count:
        walking = INFINITY
    if heuristic.shortcut_count and walking > known:
        place.low = place.high = center_of(layout, cell)
        walking = max(
            via_shortcuts(&heuristic.shortcuts[0], heuristic.shortcut_count, &place, walking, euclidean, heuristic.rate),
            heuristic.floor_rate * distance(place.low, center_of(layout, aim)),
        )
    return max(known, walking - heuristic.spread)


cdef inline double heuristic_at(
    const GridHeuristic* heuristic, const CellLayout* layout, uint32_t key, uint32_t code
) noexcept nogil:
    cdef double guided = by_landmarks(heuristic, key) if heuristic.sheets else 0
    if not heuristic.uses_distance:
        return guided
    if not heuristic.is_plain:
        return by_distance(heuristic, layout, code, guided)
    cdef double across = fabs(<int>(code & heuristic.code_x) - heuristic.aim_x)
    cdef double along = fabs(<int>(code >> layout.bits.x) - heuristic.aim_z)
    cdef double walking = fabs(across - along) * heuristic.steps[0] + min(across, along) * heuristic.steps[1]
    return max(guided, walking - heuristic.spread)
