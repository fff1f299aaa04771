"""Reads from the hubs the shortest way between two points that cannot see each other."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libcpp.algorithm import reverse
from cython.cimports.zeronav_async._geometry.flat import flat_distance
from cython.cimports.zeronav_async._navmesh.mesh import NONE
from cython.cimports.zeronav_async._navmesh.search.hubs import Hubs
from cython.cimports.zeronav_async._navmesh.search.lookup import Arrival
from cython.cimports.zeronav_async._navmesh.search.patchwork import Patchwork
from cython.cimports.zeronav_async._navmesh.search.sight import sees
from cython.cimports.zeronav_async._navmesh.search.sightlines import bend_at, sheaf_at, wedge_of
from cython.cimports.zeronav_async._navmesh.search.walker import Walker


@cython.final
@cython.cclass
class Lookup:
    def __init__(self, hubs: Hubs, patchwork: Patchwork):
        self.hubs, self.sightlines, self.walker = hubs, hubs.sightlines, Walker(patchwork)

    def begin(self, start, goal):
        self.round += 1
        if self.round <= 1:  # At first, and when it has wrapped round.
            self.arrivals.assign(self.hubs.labels.size(), Arrival(0, NONE, 0))
            self.round = 1
        self.goal, self.is_at_goal, self.cost, self.bends_seen = goal, False, INFINITY, 0
        self.way.clear()
        return self.stand_at(start)

    def advance(self):
        """Returns whether it is over."""
        while not (self.is_at_goal and self.sheaves.empty()):
            if self.work <= 0:
                return False
            if self.sheaves.empty():
                self.is_at_goal = True
                self.stand_at(self.goal)
            else:
                self.read_sheaf()
        if self.cost < INFINITY:
            self.follow_to_hub(self.arrivals[self.hub].bend)
            self.way.pop_back()
            half = self.way.size()
            self.follow_to_hub(self.last_bend)
            reverse(self.way.begin() + half, self.way.end())
        return True

    def stand_at(self, place):
        """A point on an edge or a vertex may be seen through any of the faces that it touches."""
        self.walker.find_fan(place)
        self.sheaves.clear()
        for index in range(self.walker.fan.size()):
            place = self.walker.fan[index]
            sheaf = self.sightlines.sheets[place.tile].sheaves[place.face]
            if sheaf != NONE:
                self.sheaves.push_back(sheaf)
        return 0

    def read_sheaf(self):
        sheaf, point = sheaf_at(self.sightlines, self.sheaves.back()), self.walker.fan[0].at
        self.sheaves[self.sheaves.size() - 1] = sheaf.rest
        if sheaf.rest == NONE:
            self.sheaves.pop_back()
        self.work -= 4
        for index in range(sheaf.count):
            bend = sheaf.bends[index]
            wedge = wedge_of(sheaf.views + index, bend_at(self.sightlines, bend).place.at)
            if not sees(cython.address(wedge), point):
                continue
            self.bends_seen += 1
            self.work -= 2 + self.hubs.labels[bend].size() // 4
            if self.is_at_goal:
                self.arrive_by(bend, flat_distance(point, wedge.apex))
            else:
                self.leave_by(bend, flat_distance(point, wedge.apex))
        return 0

    def leave_by(self, bend, length):
        spokes, arrivals, this_round = (
            self.hubs.labels[bend].data(),
            self.arrivals.data(),
            self.round,
        )
        for index in range(self.hubs.labels[bend].size()):
            arrival, cost = arrivals + spokes[index].hub, length + spokes[index].cost
            if arrival.round != this_round or cost < arrival.cost:
                arrival[0] = Arrival(cost, bend, this_round)
        return 0

    def arrive_by(self, bend, length):
        spokes, arrivals, this_round = (
            self.hubs.labels[bend].data(),
            self.arrivals.data(),
            self.round,
        )
        for index in range(self.hubs.labels[bend].size()):
            arrival = arrivals + spokes[index].hub
            cost = arrival.cost + length + spokes[index].cost
            if cost < self.cost and arrival.round == this_round:
                self.cost, self.hub, self.last_bend = cost, spokes[index].hub, bend
        return 0

    def follow_to_hub(self, bend):
        while bend != NONE:
            self.way.push_back(bend)
            spokes = self.hubs.labels[bend].data()
            low: cython.size_t = 0
            count = self.hubs.labels[bend].size()
            while count > 1:  # A label is in order of rank.
                half = count // 2
                low += half if spokes[low + half].hub <= self.hub else 0
                count -= half
            bend = spokes[low].onward
            self.work -= 3
        return 0
