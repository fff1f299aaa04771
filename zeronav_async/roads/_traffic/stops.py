"""The places on lanes that links reach, numbered as nodes of a search."""

import cython
from cython.cimports.zeronav_async._geometry.containers import add_key
from cython.cimports.zeronav_async.roads._shape.pavement import Pavement
from cython.cimports.zeronav_async.roads._shape.ribbon import Ribbon
from cython.cimports.zeronav_async.roads._table import item_in
from cython.cimports.zeronav_async.roads._traffic.legs import Place
from cython.cimports.zeronav_async.roads._traffic.stops import FIRST_STOP, Stop


@cython.final
@cython.cclass
class Stops:
    def __cinit__(self):
        self.codes = {}

    def __call__(self, place: tuple):
        """The code of a place, which is the slot of an edge, a lane and a row."""
        if place not in self.codes:
            stop, code = Stop(place[0], place[1], place[2]), FIRST_STOP + self.stops.size()
            self.stops.push_back(stop)
            add_key(self.by_edge, stop.edge)
            self.by_edge[stop.edge].push_back(code)
            self.codes[place] = code  # Last, so that a place is known only once it is whole.
        return self.codes[place]

    def place_of(self, code, parts):
        """It has no ribbon if a build has taken the place away."""
        stop = self.stops[code - FIRST_STOP]
        part = item_in(parts, stop.edge)
        if (
            part == cython.NULL
            or not cython.cast(Pavement, part).is_ribbon
            or stop.lane >= cython.cast(Ribbon, part).lanes[0] + cython.cast(Ribbon, part).lanes[1]
            or stop.row > cython.cast(Ribbon, part).rows - 1
        ):
            part = cython.NULL
        return Place(part, stop.lane, stop.row)
