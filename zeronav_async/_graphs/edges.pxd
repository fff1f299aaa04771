# What the searches on both kinds of node graph do with an edge.

from zeronav_async._geometry.shapes cimport Point, distance
from zeronav_async._world.pricer cimport Effects, Pricer, edge_cost, no_effects


cdef inline double cost_among(
    Pricer pricer, Effects& effects, Point a, Point b, double own_cost
) noexcept nogil:
    return edge_cost(pricer, effects, no_effects(), a, b, distance(a, b), own_cost)
