"""What surrounds a point on a seam or at a zone, which no one sector's mesh can know."""

import cython
from cython.cimports.zeronav_async._geometry.flat import (
    distance_to_segment,
    flat_distance,
    share_along,
)
from cython.cimports.zeronav_async._navmesh.mesh import EPSILON, NONE, next_round
from cython.cimports.zeronav_async._navmesh.search.patchwork import (
    Patchwork,
    edge_end,
    edge_start,
    rate_beside,
)
from cython.cimports.zeronav_async._navmesh.search.walker import Walker


@cython.final
@cython.cclass
class Corner:
    def __init__(self, patchwork: Patchwork):
        self.walker = Walker(patchwork)

    def survey(self, place):
        """Count the walls that leave a point. Returns False if a sector is missing."""
        self.walker.fan.assign(1, place)
        self.walker.is_fan_whole, self.walls, self.has_border = True, 0, False
        index: cython.size_t = 0
        while index < self.walker.fan.size():
            place = self.walker.fan[index]
            self.walker.spread_fan(place)
            if not self.walker.is_fan_whole:
                return False
            tile = self.walker.patchwork.tiles[place.tile]
            first = edge = tile.faces[place.face].edge
            while edge != NONE:
                self.survey_edge(place, edge)
                edge = next_round(tile.edges, edge, first)
            index += 1
        return True

    def survey_edge(self, place, edge):
        tile = self.walker.patchwork.tiles[place.tile]
        a, b = edge_start(tile, edge), edge_end(tile, edge)
        if distance_to_segment(a, b, place.at) > 3 * EPSILON:
            return 0
        self.walker.patchwork.look_beyond(place.tile, edge)
        share, nudge = share_along(a, b, place.at), 4 * EPSILON / flat_distance(a, b)
        is_open_before: cython.bint = share - nudge < 0
        is_open_after: cython.bint = share + nudge > 1
        for index in range(self.walker.patchwork.portions.size()):
            portion = self.walker.patchwork.portions[index]
            beyond = self.walker.patchwork.tiles[portion.tile]
            is_open_before |= portion.first <= share - nudge <= portion.last
            is_open_after |= portion.first <= share + nudge <= portion.last
            self.has_border |= rate_beside(beyond, portion.edge) != rate_beside(tile, edge)
        if not is_open_before:
            self.before, self.walls = a, self.walls + 1
        if not is_open_after:
            self.after, self.walls = b, self.walls + 1
        # An edge too short to tell by may be a wall, so nothing can be ruled out.
        self.has_border |= nudge > 0.5
        return 0
