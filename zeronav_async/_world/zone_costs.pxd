cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libcpp.set cimport set as ordered_set
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._geometry.solids cimport Shape, contains, touches
from zeronav_async._world.zones cimport ZoneIndex

cdef enum Conflict:
    MULTIPLY
    MAX
    FIRST

cdef enum EffectKind:
    SCALES
    AVOIDS
    FORBIDS

cdef struct Effect:  # It says what a zone means to one profile.
    const Shape* shape
    EffectKind kind
    double multiplier
    int64_t serial

ctypedef vector[Effect] Effects

cdef struct EffectSum:  # It combines the effects that apply to one edge.
    double multiplier
    int64_t first_serial  # It is INT64_MAX while no modifier applies.
    bint avoided


@cython.final
cdef class CostRules:
    cdef unordered_map[int64_t, double] multipliers
    cdef Conflict conflict
    cdef double avoid_cost
    cdef uint64_t scope


@cython.final
@cython.no_gc
cdef class ZoneCosts:
    cdef ZoneIndex index
    cdef uint64_t version
    cdef CostRules cost_rules
    cdef vector[Shape] excluded
    cdef tuple excluded_as_given  # They keep the rings of polygons alive.
    cdef ordered_set[int64_t] ignored
    cdef vector[int] slots
    cdef Effects found
    cdef vector[double] cuts
    cdef Py_ssize_t work_done
    cdef bint has_body
    cdef double radius, height, slack
    cdef unordered_map[int64_t, Shape] swollen

    cdef const Shape* shape_for(self, const Shape* shape, int64_t key, bint is_solid) except NULL nogil
    cdef int gather(self, Bounds bounds, Effects& effects) except -1 nogil
    cdef int64_t forbidder(self, Point a, Point b) except -2 nogil
    cdef double integrate(self, Point a, Point b, double ground_rate) except -1 nogil


cdef inline EffectSum no_effects() noexcept nogil:
    return EffectSum(1, INT64_MAX, False)


cdef inline void add_effect(EffectSum* sum, const Effect* effect, Conflict conflict) noexcept nogil:
    if effect.kind == AVOIDS:
        sum.avoided = True
        return
    if conflict == MULTIPLY or sum.first_serial == INT64_MAX:
        sum.multiplier *= effect.multiplier
    elif conflict == MAX:
        sum.multiplier = max(sum.multiplier, effect.multiplier)
    elif effect.serial < sum.first_serial:
        sum.multiplier = effect.multiplier
    sum.first_serial = min(sum.first_serial, effect.serial)


cdef inline double edge_cost(
    ZoneCosts zone_costs, Effects& effects, EffectSum sum, Point a, Point b, double length, double own_cost
) noexcept nogil:
    """An edge is forbidden wherever it touches a zone, and priced at its midpoint."""
    cdef Point middle = Point((a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2)
    cdef Effect* effect
    cdef size_t index
    for index in range(effects.size()):
        effect = &effects[index]
        if effect.kind == FORBIDS:
            if touches(effect.shape, a, b):
                return INFINITY
        elif contains(effect.shape, middle):
            add_effect(&sum, effect, zone_costs.cost_rules.conflict)
    return sum.multiplier * (length * zone_costs.cost_rules.avoid_cost if sum.avoided else own_cost)


cdef inline bint forbids(ZoneCosts zone_costs, Point point) except -1 nogil:
    return zone_costs is not None and zone_costs.forbidder(point, point) >= 0
