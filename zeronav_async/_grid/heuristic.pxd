# The heuristic of one search on a grid, put together from the bounds in `heuristics.pxd`.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t
from libc.stdlib cimport abs

from zeronav_async._geometry.shapes cimport Bounds, Point, distance
from zeronav_async._grid.cells cimport ROWS, Cell, CellLayout, can_climb, center_of, in_sizes, unpacked
from zeronav_async._grid.landmark_table cimport MAX_SHORTCUTS, LandmarkAims, LandmarkShortcut, landmark_costs, units_to_aims
from zeronav_async._grid.layer cimport MAX_CHEAP_AREAS, CostLayer
from zeronav_async._search.aims cimport Aim, Aims, clear_aims, distance_to_aims
from zeronav_async._search.heuristics cimport (
    MAX_LINK_SHORTCUTS, LandmarkCosts, LinkHeuristic, Shortcut,
    euclidean, landmark_gap, list_link_shortcuts, octile_distance, rank_shortcuts, via_shortcuts,
)

cdef struct GridHeuristic:
    LandmarkCosts** sheets  # It is NULL while landmarks do not guide the search.
    double unit
    int landmark_shortcut_count
    bint uses_distance
    bint is_plain  # The grid is one layer of squares, and there is one aim and no shortcut.
    bint has_floors
    Cell aim  # It is the middle of the nearest one.
    double aim_x, aim_z
    uint32_t code_x
    double spread  # None of that aim's goals costs more than this to walk to from its middle.
    double steps[3]  # These are the least that steps cost outside the shortcuts.
    double rate
    double floor_rate  # Even with shortcuts, a metre of the straight line costs this.
    int shortcut_count
    LandmarkAims landmark_aims
    Aims aims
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


cdef inline void begin_heuristic(GridHeuristic* heuristic, CostLayer layer, Cell start, const double* lengths) noexcept nogil:
    """`lengths` are those of steps along one, two and three axes."""
    cdef int index
    heuristic.rate, heuristic.floor_rate = layer.plain_rate, layer.lowest_rate
    heuristic.has_floors = layer.layout.size.y > 1 and not can_climb(layer.filter.cells)
    for index in range(3):
        heuristic.steps[index] = lengths[index] * layer.layout.cell_size * heuristic.rate
    clear_aims(&heuristic.aims, center_of(layer.layout, start), False)


cdef inline void allow_for_goal(const GridHeuristic* heuristic, const CellLayout* layout, Aim* aim, Cell goal) noexcept nogil:
    """Widen an aim. No walk leads to another floor, so then its spread is infinite."""
    cdef Cell middle = unpacked(layout, aim.code)
    cdef bint is_apart = heuristic.has_floors and goal.y != middle.y
    aim.radius = max(aim.radius, distance(center_of(layout, goal), aim.center))
    aim.spread = INFINITY if is_apart else max(aim.spread, walking_distance(layout, goal, middle, &heuristic.steps[0]))


cdef inline void finish_heuristic(GridHeuristic* heuristic, CostLayer layer) noexcept nogil:
    """It must have an aim."""
    cdef const CellLayout* layout = layer.layout
    cdef Cell aim = unpacked(layout, heuristic.aims.nearest[0].code)
    cdef LinkHeuristic links
    cdef Bounds area
    cdef double detour, DIAGONAL_DETOUR = 1.1548 if layout.stagger else 1.1281, STRAIGHT_DETOUR = 1.7321
    cdef int index
    heuristic.aim, heuristic.spread, heuristic.uses_distance = aim, heuristic.aims.nearest[0].spread, True
    heuristic.aim_x, heuristic.aim_z, heuristic.code_x = aim.x, aim.z, (1 << layout.bits.x) - 1
    links.count = 0
    if layer.links is not None:
        # A walk is at most this many times the straight line, but none leads to another floor.
        detour = INFINITY if heuristic.has_floors else DIAGONAL_DETOUR if layout.diagonals else STRAIGHT_DETOUR
        # Links know only the cells' centres, where an even footprint stands on their corners.
        list_link_shortcuts(
            &links, layer.links.edges, &heuristic.aims, heuristic.rate, layer.lowest_rate, detour, layout.corner_offset
        )
        heuristic.floor_rate = min(heuristic.floor_rate, links.floor_rate)
    for index in range(links.count):
        heuristic.shortcuts[index] = links.shortcuts[index]
    for index in range(layer.cheap_area_count):
        area = layer.cheap_areas[index]
        heuristic.shortcuts[links.count + index] = Shortcut(area, area, 0, 0)
    heuristic.shortcut_count = links.count + layer.cheap_area_count
    heuristic.is_plain = not heuristic.shortcut_count and layout.size.y == 1 and not layout.stagger and heuristic.aims.count == 1
    rank_shortcuts(heuristic.shortcuts, heuristic.shortcut_count, &heuristic.aims, heuristic.rate)


cdef inline double by_landmarks(const GridHeuristic* heuristic, uint32_t key) noexcept nogil:
    cdef const LandmarkCosts* costs = landmark_costs(heuristic.sheets, key)
    cdef double least = units_to_aims(&heuristic.landmark_aims, costs, costs) * heuristic.unit
    cdef const LandmarkShortcut* shortcut = &heuristic.landmark_shortcuts[0]
    cdef const LandmarkShortcut* end = shortcut + heuristic.landmark_shortcut_count
    while shortcut != end and shortcut.cost_to_goal < least:
        least = min(least, shortcut.cost_to_goal + landmark_gap(costs, costs, &shortcut.entrance) * heuristic.unit)
        shortcut += 1
    return least


cdef inline double walk_to(const GridHeuristic* heuristic, const CellLayout* layout, Cell cell, const Aim* aim) noexcept nogil:
    cdef Cell middle = unpacked(layout, aim.code)
    if heuristic.has_floors and cell.y != middle.y and heuristic.shortcut_count and aim.spread < INFINITY:
        return INFINITY
    return walking_distance(layout, cell, middle, &heuristic.steps[0]) - aim.spread


cdef inline double by_distance(
    const GridHeuristic* heuristic, const CellLayout* layout, uint32_t code, double known
) noexcept nogil:
    """Return at least `known`."""
    cdef Cell cell = unpacked(layout, code)
    cdef const Aims* aims = &heuristic.aims
    cdef double travelled, rate = heuristic.rate, walking = walk_to(heuristic, layout, cell, &aims.nearest[0])
    cdef int index = 1
    cdef Bounds place
    if aims.count > 1 and walking > known:
        travelled = distance(center_of(layout, cell), aims.start)
        walking = min(walking, rate * (aims.beyond - travelled))
        while index < aims.count and rate * (aims.nearest[index].from_start - travelled) < walking:
            walking, index = min(walking, walk_to(heuristic, layout, cell, &aims.nearest[index])), index + 1
    if heuristic.shortcut_count and walking > known:
        place.low = place.high = center_of(layout, cell)
        walking = max(
            via_shortcuts(&heuristic.shortcuts[0], heuristic.shortcut_count, &place, walking, euclidean, rate),
            heuristic.floor_rate * distance_to_aims(aims, place.low),
        )
    return max(known, walking)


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
