# The admissible A* heuristics of every graph: plain distances, shortcuts and landmarks.
#
# A few shortcuts, such as off-mesh links and cheap areas, may beat plain ground. A path either goes
# straight to the goal or first to some shortcut, from where it costs at least that shortcut's
# `cost_to_goal`. The least of those sums is a lower bound. Without it, one teleport would make a
# search take every metre of the world to be as cheap, and flood the graph.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, uint64_t
from libc.stdlib cimport abs
from libcpp.vector cimport vector

from zeronav_async._geometry.containers cimport copy_into
from zeronav_async._geometry.shapes cimport Bounds, Point, distance, grown, merged, nearest_in, overlaps
from zeronav_async._search.aims cimport Aims, box_to_aims, distance_to_aims
from zeronav_async._search.link_edges cimport LinkEdge, LinkEdges, link_edge_at
from zeronav_async._world.zone_costs cimport SCALES, Effects

cdef enum:
    MAX_LINK_SHORTCUTS = 8  # More are treated as one, which is as wide as all of them.

cdef struct Shortcut:  # An area is its own exit, and is free to cross.
    Bounds entrance
    Bounds exit
    double cost
    double cost_to_goal

cdef struct LinkHeuristic:
    int count
    Shortcut shortcuts[MAX_LINK_SHORTCUTS]
    const Aims* aims
    double rate  # A metre on foot costs at least this.
    double floor_rate  # Even with links, a metre of the straight line costs at least this.

# It gives the least that plain ground costs between two places. `scale` is its own setting.
ctypedef double (*Metric)(const Bounds* a, const Bounds* b, double scale) noexcept nogil


# The ALT heuristic (Goldberg and Harrelson, 2005): by the triangle inequality, a path between two
# nodes costs at least the difference of their costs from any landmark. Those are kept in whole
# units, so that one vector instruction serves eight landmarks.

cdef enum:
    LANDMARKS = 16

cdef struct LandmarkCosts:
    int16_t units[LANDMARKS]

cdef struct LandmarkBox:  # It encloses the costs of a set of nodes.
    LandmarkCosts low
    LandmarkCosts high

cdef extern from *:
    """
    #if defined(__SSE2__) || defined(_M_X64)
    #include <emmintrin.h>
    static inline __m128i zn_excess(const int16_t* a, const int16_t* b) {
        const __m128i *x = (const __m128i*)a, *y = (const __m128i*)b;
        return _mm_max_epi16(_mm_subs_epi16(_mm_loadu_si128(x), _mm_loadu_si128(y)),
                             _mm_subs_epi16(_mm_loadu_si128(x + 1), _mm_loadu_si128(y + 1)));
    }
    static inline int zn_most_excess(const int16_t* a, const int16_t* b, const int16_t* c, const int16_t* d) {
        __m128i most = _mm_max_epi16(zn_excess(a, b), zn_excess(c, d));
        most = _mm_max_epi16(most, _mm_setzero_si128());
        most = _mm_max_epi16(most, _mm_srli_si128(most, 8));
        most = _mm_max_epi16(most, _mm_srli_si128(most, 4));
        return (int16_t)_mm_cvtsi128_si32(_mm_max_epi16(most, _mm_srli_si128(most, 2)));
    }
    #else
    static inline int zn_most_excess(const int16_t* a, const int16_t* b, const int16_t* c, const int16_t* d) {
        int16_t most = 0;
        for (int index = 0; index < 16; index++) {
            int16_t first = a[index] - b[index], second = c[index] - d[index];
            if (first > most) most = first;
            if (second > most) most = second;
        }
        return most;
    }
    #endif
    """
    # It gives the largest of 0 and all 16 values of `a - b` and of `c - d`.
    int most_excess "zn_most_excess" (
        const int16_t* a, const int16_t* b, const int16_t* c, const int16_t* d
    ) noexcept nogil


cdef inline int landmark_gap(const LandmarkCosts* low, const LandmarkCosts* high, const LandmarkBox* box) noexcept nogil:
    """Return the units by which costs from `low` to `high` lie outside a box."""
    return most_excess(low.units, box.high.units, box.low.units, high.units)


cdef inline Point apart(const Bounds* a, const Bounds* b) noexcept nogil:
    """Return the gap along each axis."""
    return Point(
        max(a.low.x - b.high.x, b.low.x - a.high.x, 0),
        max(a.low.y - b.high.y, b.low.y - a.high.y, 0),
        max(a.low.z - b.high.z, b.low.z - a.high.z, 0),
    )


cdef inline double euclidean(const Bounds* a, const Bounds* b, double rate) noexcept nogil:
    cdef Point gap = apart(a, b)
    return rate * sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z)


cdef inline double euclidean_xz(const Bounds* a, const Bounds* b, double rate) noexcept nogil:
    cdef Point gap = apart(a, b)
    return rate * sqrt(gap.x * gap.x + gap.z * gap.z)


cdef inline double octile_distance(int dx, int dy, int dz, const double* steps) noexcept nogil:
    """Price a walk over open cells, where a step along n axes at once costs `steps[n - 1]`."""
    dx, dy, dz = abs(dx), abs(dy), abs(dz)
    cdef int longest = max(dx, dy, dz), shortest = min(dx, dy, dz)
    cdef int middle = dx + dy + dz - longest - shortest
    return (longest - middle) * steps[0] + (middle - shortest) * steps[1] + shortest * steps[2]


cdef inline void rank_shortcuts(Shortcut* shortcuts, size_t count, const Aims* aims, double rate) noexcept nogil:
    """Set each `cost_to_goal` by Dijkstra's search from the goals, and leave the least first."""
    cdef size_t done, index, best
    cdef Shortcut* other
    cdef Metric metric = euclidean
    if aims.is_flat:
        metric = euclidean_xz
    for index in range(count):
        other = shortcuts + index
        other.cost_to_goal = other.cost + rate * box_to_aims(aims, other.exit)
    for done in range(count):
        best = done
        for index in range(done + 1, count):
            if shortcuts[index].cost_to_goal < shortcuts[best].cost_to_goal:
                best = index
        shortcuts[done], shortcuts[best] = shortcuts[best], shortcuts[done]
        for index in range(done + 1, count):
            other = shortcuts + index
            other.cost_to_goal = min(
                other.cost_to_goal,
                other.cost
                + metric(&other.exit, &shortcuts[done].entrance, rate)
                + shortcuts[done].cost_to_goal,
            )


cdef inline double via_shortcuts(
    const Shortcut* ranked, size_t count, const Bounds* place, double least, Metric metric, double scale
) noexcept nogil:
    """Return the heuristic at a place, where `least` bounds a path that takes no shortcut."""
    cdef const Shortcut* shortcut = ranked
    while shortcut < ranked + count and shortcut.cost_to_goal < least:
        least = min(least, shortcut.cost_to_goal + metric(place, &shortcut.entrance, scale))
        shortcut += 1
    return least


cdef inline Bounds end_of_link(const LinkEdge* edge, int side, double shift) noexcept nogil:
    cdef Point end = Point(edge.nodes[side].x + shift, edge.nodes[side].y, edge.nodes[side].z + shift)
    return Bounds(end, end)


cdef inline void list_link_shortcuts(
    LinkHeuristic* heuristic, LinkEdges edges, const Aims* aims, double rate, double lowest_rate, double detour, double shift
) noexcept nogil:
    """`detour` is the most by which the graph's own heuristic exceeds the straight line's cost.

    `lowest_rate` holds in cheap areas too. Walkers stand `shift` from the nodes, along X and Z.
    """
    cdef Bounds end = Bounds(aims.nearest[0].center, aims.nearest[0].center)
    cdef Shortcut shortcut, every = Shortcut(end, end, INFINITY, 0)
    cdef LinkEdge* edge
    cdef int index, count = 0
    heuristic.aims, heuristic.rate, heuristic.floor_rate = aims, rate, rate
    for index in range(edges.count):
        edge = link_edge_at(edges, index)
        if edge.cost >= edge.span * rate * detour:
            continue
        if edge.cost < heuristic.floor_rate * edge.span:
            heuristic.floor_rate = edge.cost / edge.span
        shortcut = Shortcut(end_of_link(edge, 0, shift), end_of_link(edge, 1, shift), edge.cost, 0)
        if count < MAX_LINK_SHORTCUTS:
            heuristic.shortcuts[count] = shortcut
        every.entrance = merged(every.entrance, shortcut.entrance) if count else shortcut.entrance
        every.cost = min(every.cost, edge.cost + lowest_rate * distance_to_aims(aims, shortcut.exit.low))
        count += 1
    if count > MAX_LINK_SHORTCUTS:
        count, heuristic.shortcuts[0] = 1, every
    heuristic.count = count


cdef inline void prepare_link_heuristic(LinkHeuristic* heuristic, LinkEdges edges, const Aims* aims, double rate) noexcept nogil:
    list_link_shortcuts(heuristic, edges, aims, rate, rate, 1, 0)
    rank_shortcuts(heuristic.shortcuts, heuristic.count, aims, rate)


cdef inline double heuristic_with_links(const LinkHeuristic* heuristic, Point point) noexcept nogil:
    cdef Bounds place = Bounds(point, point)
    cdef double straight = distance_to_aims(heuristic.aims, point), rate = heuristic.rate
    if not heuristic.count:
        return rate * straight
    return max(
        via_shortcuts(heuristic.shortcuts, heuristic.count, &place, rate * straight, euclidean, rate),
        heuristic.floor_rate * straight,
    )


# The heuristic of ground that is crossed at any angle and measured from above, as a navmesh is. Each
# metre on foot costs the lowest rate, and each outside the cheap areas a surcharge on top. The two
# parts are bounded apart, so their sum is admissible.

cdef enum:
    MAX_AREAS = 48
    AREAS_KEPT_APART = 8  # Further ones are merged with one that they touch.
    MAX_ZONES_COMPARED = 128
    MAX_LINK_RELAXATIONS = 10_000

cdef struct PlaneHeuristic:
    double lowest_rate
    double surcharge
    double floor_rate  # Even with links, a metre of the straight line costs at least this.
    double single_rate  # A metre outside the crossings of two cheap zones costs at least this.
    double steady_rate  # All but one crossing's width of a path costs at least this, on average.
    double crossing
    vector[Shortcut] cheap_links  # They beat the straight line at the lowest rate.
    vector[Shortcut] areas  # Links are among them, since they pay no surcharge.
    # The rest belongs to one search.
    Aims aims
    vector[Shortcut] ranked_links  # Only these bring the goal nearer.
    double most_saved  # No path by link costs less than the straight line by more than this.
    Py_ssize_t work  # One evaluation takes this much, or 0 if there are no shortcuts.


cdef inline Bounds link_end_box(const LinkEdge* edge, int side) noexcept nogil:
    """On such ground, a node's code is how many millimetres from it the link may attach."""
    cdef Point node = Point(edge.nodes[side].x, 0, edge.nodes[side].z)
    return grown(Bounds(node, node), edge.codes[side] / 1000.0)


cdef inline double farthest_xz(const Bounds* a, const Bounds* b) noexcept nogil:
    cdef Bounds both = merged(a[0], b[0])
    return distance(Point(both.low.x, 0, both.low.z), Point(both.high.x, 0, both.high.z))


cdef inline int survey_overlaps(PlaneHeuristic* heuristic, double plain_rate, Effects& effects) except -1 nogil:
    """Raise the lowest rate to what cheap zones can truly multiply to, and find the steady rate.

    Zones that overlap get different colours, so a point lies in at most one of each colour. Two
    colours, as in a grid of roads, multiply only at crossings, between which a path must cross a gap.
    """
    cdef vector[Bounds] boxes
    cdef vector[size_t] colours
    cdef vector[double] lowest
    cdef uint64_t taken
    cdef size_t index, other, colour
    cdef double rate = plain_rate, gap = 1e30
    cdef Bounds box, crossing
    for index in range(effects.size()):
        if effects[index].kind != SCALES or effects[index].multiplier >= 1:
            continue
        box, taken, colour = grown(effects[index].shape.bounds, -1e-8), 0, 0  # Zones may share a side.
        for other in range(boxes.size()):
            if overlaps(&boxes[other], &box):
                taken |= <uint64_t>1 << colours[other]
                crossing = Bounds(nearest_in(&box, boxes[other].low), nearest_in(&box, boxes[other].high))
                heuristic.crossing = max(heuristic.crossing, farthest_xz(&crossing, &crossing))
        while colour < 64 and taken >> colour & 1:
            colour += 1
        if colour == 64 or boxes.size() == MAX_ZONES_COMPARED:
            return 0
        for other in range(boxes.size()):
            gap = min(gap, euclidean_xz(&boxes[other], &box, 1)) if colours[other] == colour else gap
        boxes.push_back(box)
        colours.push_back(colour)
        if colour == lowest.size():
            lowest.push_back(1)
        lowest[colour] = min(lowest[colour], effects[index].multiplier)
    for colour in range(lowest.size()):
        rate *= lowest[colour]
    heuristic.lowest_rate = max(heuristic.lowest_rate, rate)
    if lowest.size() == 2 and gap > 0 and heuristic.crossing < gap:
        heuristic.single_rate = plain_rate * min(lowest[0], lowest[1])
        heuristic.steady_rate = (rate * heuristic.crossing + heuristic.single_rate * gap) / (heuristic.crossing + gap)
    return 0


cdef inline int add_area(vector[Shortcut]& areas, Bounds area) except -1 nogil:
    cdef size_t index
    for index in range(areas.size() if AREAS_KEPT_APART <= areas.size() <= MAX_AREAS else 0):
        if overlaps(&areas[index].entrance, &area):
            areas[index].entrance = areas[index].exit = merged(areas[index].entrance, area)
            return 0
    areas.push_back(Shortcut(area, area, 0, 0))
    return 0


cdef inline int survey_shortcuts(
    PlaneHeuristic* heuristic, double lowest_rate, double plain_rate, Effects& effects, LinkEdges edges
) except -1 nogil:
    """`plain_rate` is the least outside the cheap zones, which must all be among `effects`."""
    cdef size_t index
    cdef Shortcut link
    cdef double span
    heuristic.areas.clear()
    heuristic.cheap_links.clear()
    heuristic.lowest_rate, heuristic.steady_rate, heuristic.crossing = lowest_rate, 0, 0
    survey_overlaps(heuristic, plain_rate, effects)
    heuristic.floor_rate = heuristic.lowest_rate
    for index in range(effects.size()):
        if effects[index].kind == SCALES and effects[index].multiplier < 1:
            add_area(heuristic.areas, grown(effects[index].shape.bounds, 1e-5))
    for index in range(0 if edges is None else <size_t>edges.count):
        link.entrance = link_end_box(link_edge_at(edges, index), 0)
        link.exit = link_end_box(link_edge_at(edges, index), 1)
        link.cost = link_edge_at(edges, index).cost
        span = farthest_xz(&link.entrance, &link.exit)
        if link.cost < heuristic.single_rate * span:
            heuristic.steady_rate = 0
        if link.cost < heuristic.lowest_rate * span * (1 - 1e-12):
            heuristic.floor_rate = min(heuristic.floor_rate, link.cost / span)
            heuristic.cheap_links.push_back(link)
        if heuristic.areas.size() <= MAX_AREAS:
            heuristic.areas.push_back(Shortcut(link.entrance, link.exit, 0, 0))
    heuristic.surcharge = plain_rate - heuristic.lowest_rate
    if heuristic.areas.size() > MAX_AREAS or not heuristic.surcharge:
        heuristic.surcharge = 0
        heuristic.areas.clear()
    return 0


cdef inline double farthest_from_aims(const Aims* aims, const Bounds* box) noexcept nogil:
    """Bound from above what `distance_to_aims` gives anywhere in a box."""
    cdef double least = INFINITY
    cdef Bounds center
    cdef int index
    for index in range(aims.count):
        center = Bounds(aims.nearest[index].center, aims.nearest[index].center)
        least = min(least, farthest_xz(box, &center))
    return least


cdef inline Py_ssize_t aim_heuristic(PlaneHeuristic* heuristic) except -1 nogil:
    """Rank the shortcuts by Dijkstra's search from the aims, which are flat. Return the work done.

    A link that is no better than walking from anywhere in its entrance lowers no bound.
    """
    cdef vector[Shortcut]* ranked = &heuristic.ranked_links
    cdef vector[double] on_foot
    cdef double rate = heuristic.lowest_rate
    cdef size_t index, best, done = 0, count = heuristic.cheap_links.size()
    cdef Shortcut last
    cdef Shortcut* link
    heuristic.most_saved = 0
    rank_shortcuts(heuristic.areas.data(), heuristic.areas.size(), &heuristic.aims, 1)
    copy_into(heuristic.ranked_links, heuristic.cheap_links)
    on_foot.resize(count)
    for index in range(count):
        link = &ranked[0][index]
        on_foot[index] = rate * farthest_from_aims(&heuristic.aims, &link.entrance)
        link.cost_to_goal = link.cost + rate * box_to_aims(&heuristic.aims, link.exit)
    while True:
        best = count
        for index in range(done, count):
            link = &ranked[0][index]
            if done:
                on_foot[index] = min(on_foot[index], last.cost_to_goal + rate * farthest_xz(&link.entrance, &last.entrance))
                link.cost_to_goal = min(
                    link.cost_to_goal, link.cost + last.cost_to_goal + euclidean_xz(&link.exit, &last.entrance, rate)
                )
            if link.cost_to_goal < on_foot[index] and (best == count or link.cost_to_goal < ranked[0][best].cost_to_goal):
                best = index
        if best == count:
            break
        last, ranked[0][best], on_foot[best] = ranked[0][best], ranked[0][done], on_foot[done]
        if done * count > MAX_LINK_RELAXATIONS:  # The rest count as one, as wide as all of them.
            for index in range(done + 1, count):
                last.entrance = merged(last.entrance, ranked[0][index].entrance)
            count, heuristic.most_saved = done + 1, INFINITY
        ranked[0][done], done = last, done + 1
        heuristic.most_saved = max(
            heuristic.most_saved, rate * farthest_from_aims(&heuristic.aims, &last.entrance) - last.cost_to_goal
        )
    ranked.resize(done)
    heuristic.work = (done + heuristic.areas.size() + 1) // 2
    return ((done + heuristic.aims.count) * heuristic.cheap_links.size() + heuristic.areas.size() * heuristic.areas.size()) // 2


cdef inline double plane_heuristic(PlaneHeuristic* heuristic, Bounds place, double length) noexcept nogil:
    """Bound the cost from a place, where a path without links has at least that `length`."""
    cdef double straight = box_to_aims(&heuristic.aims, place)
    cdef double rate = heuristic.lowest_rate, least = rate * max(length, straight)
    if not heuristic.ranked_links.empty():
        least = max(least - heuristic.most_saved, heuristic.floor_rate * straight, via_shortcuts(
            heuristic.ranked_links.data(), heuristic.ranked_links.size(), &place, least, euclidean_xz, rate
        ))
    if heuristic.surcharge:
        least += heuristic.surcharge * via_shortcuts(
            heuristic.areas.data(), heuristic.areas.size(), &place, straight, euclidean_xz, 1
        )
    return max(least, heuristic.steady_rate * (max(length, straight) - heuristic.crossing), 0)


cdef inline double least_by_link(PlaneHeuristic* heuristic, LinkEdges edges, Point start) noexcept nogil:
    """Bound the cost of the paths that take any link, even one that only avoids a detour."""
    cdef Bounds place = Bounds(start, start), entrance, exit
    cdef double least = INFINITY, rate = heuristic.lowest_rate
    cdef int index
    for index in range(0 if edges is None else edges.count):
        entrance = link_end_box(link_edge_at(edges, index), 0)
        exit = link_end_box(link_edge_at(edges, index), 1)
        least = min(
            least,
            euclidean_xz(&place, &entrance, rate) + link_edge_at(edges, index).cost
            + rate * box_to_aims(&heuristic.aims, exit),
        )
    return least - heuristic.most_saved
