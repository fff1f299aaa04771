"""Walks a straight line from face to face, and sums its cost."""

import cython
from cython.cimports.zeronav_async._geometry.flat import (
    distance_to_segment,
    flat_distance,
    share_along,
    turn,
)
from cython.cimports.zeronav_async._geometry.shapes import between, point_of
from cython.cimports.zeronav_async._navmesh.mesh import EPSILON, NONE, height_on, next_round
from cython.cimports.zeronav_async._navmesh.search.patchwork import (
    Patchwork,
    Place,
    edge_end,
    edge_start,
    may_lead_on,
)
from cython.cimports.zeronav_async._navmesh.search.walker import ARRIVED, PAUSED, STUCK, WAITING

OUTCOMES = ("paused", "arrived", "stuck", "waiting")


@cython.final
@cython.cclass
class Walker:
    def __init__(self, patchwork: Patchwork):
        self.patchwork = patchwork

    def begin(self, place: tuple, target):
        self.aim(self.patchwork.place_of(place), point_of(target))

    @property
    def work_left(self) -> int:
        return self.work

    def step(self, work: cython.Py_ssize_t) -> str:
        """Returns one of OUTCOMES."""
        self.work = work
        self.crossings.clear()
        return OUTCOMES[self.advance()]

    @property
    def reached(self) -> tuple:
        return self.place.tile, self.place.face, (self.place.at.x, self.place.at.y, self.place.at.z)

    def aim(self, place, target):
        self.place, self.target, self.cost = place, target, 0
        self.crossings.clear()
        return 0

    def advance(self):
        while self.work > 0:
            share = self.choose_face()
            if share < 0:
                return STUCK if self.is_fan_whole else WAITING
            tile = self.patchwork.tiles[self.place.tile]
            point = self.target if share == 1 else between(self.place.at, self.target, share)
            point.y = height_on(tile.faces + self.place.face, point)
            self.cost += tile.rates[self.place.face] * flat_distance(self.place.at, point)
            self.place.at = point
            self.crossings.push_back(self.place)
            if share == 1:
                return ARRIVED
        return PAUSED

    def choose_face(self):
        """Of all the faces that touch the point reached, move to the cheapest that leads on.

        Returns the share of the way left that lies in it, or -1 if there is none.
        """
        self.fan.assign(1, self.place)
        self.is_fan_whole = True
        left = flat_distance(self.place.at, self.target)
        best_share, best_rate = -1.0, 0.0
        index: cython.size_t = 0
        while index < self.fan.size():
            place = self.fan[index]
            share, rate = self.reach_in(place), self.patchwork.tiles[place.tile].rates[place.face]
            if (share == 1 or share * left > EPSILON) and (best_share < 0 or rate < best_rate):
                best_share, best_rate, self.place = share, rate, place
                if not self.patchwork.is_uneven:
                    break
            self.spread_fan(place)
            self.work -= 12
            index += 1
        self.work -= 6
        return best_share

    def reach_in(self, place):
        tile = self.patchwork.tiles[place.tile]
        first = edge = tile.faces[place.face].edge
        share = 1.0
        while edge != NONE:
            a, b = edge_start(tile, edge), edge_end(tile, edge)
            there = turn(a, b, self.target)
            if there < 0 and there < -EPSILON * flat_distance(a, b):
                here = max(turn(a, b, place.at), 0)
                share = min(share, here / (here - there))
            edge = next_round(tile.edges, edge, first)
        return share

    def spread_fan(self, place):
        tile = self.patchwork.tiles[place.tile]
        first = edge = tile.faces[place.face].edge
        while edge != NONE:
            a, b = edge_start(tile, edge), edge_end(tile, edge)
            if may_lead_on(tile, edge) and distance_to_segment(a, b, place.at) <= 3 * EPSILON:
                self.is_fan_whole &= self.patchwork.look_beyond(place.tile, edge)
                share, slack = share_along(a, b, place.at), 3 * EPSILON / flat_distance(a, b)
                for index in range(self.patchwork.portions.size()):
                    portion = self.patchwork.portions[index]
                    face = self.patchwork.tiles[portion.tile].edges[portion.edge].face
                    is_new: cython.bint = portion.first - slack <= share <= portion.last + slack
                    for other in range(self.fan.size()):
                        is_new &= (
                            self.fan[other].tile != portion.tile or self.fan[other].face != face
                        )
                    if is_new:
                        self.fan.push_back(Place(portion.tile, face, place.at))
            edge = next_round(tile.edges, edge, first)
        return 0
