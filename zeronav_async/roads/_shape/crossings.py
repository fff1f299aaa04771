"""Finds where the centrelines of edges on different layers cross, as seen from above.

It lists the edges whose layer is not 0, and pairs those and the others by their boxes. Only pairs
with a centreline that the `former` build lacks are new. Each is then traced by testing the segments
between samples. No segment is longer than a centreline's `longest_step`, so from a gap between two
samples follows how many can be skipped without missing a crossing.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async.roads._shape.centreline import Centreline, CurveSample
from cython.cimports.zeronav_async.roads._shape.crossings import (
    LISTING,
    PAIRING,
    TRACING,
    EdgePair,
    Intersection,
    Layered,
)
from cython.cimports.zeronav_async.roads._table import SlotTable, item_in

SLACK = cython.declare(cython.double, 1e-9)  # Rounding must not lose a crossing at a sample.


@cython.final
@cython.cclass
class CrossingSearch(PhasedKernel):
    def __init__(self, centrelines: SlotTable, former: SlotTable):
        self.centrelines, self.former, self.slots = centrelines, former, centrelines.size

    @property
    def crossing_count(self) -> int:
        return self.found.size()

    def crossing(self, number: cython.size_t) -> tuple:
        """The upper edge and its station, the lower and its station, and the sine between them."""
        at = self.found.at(number)
        return at.edges.upper, at.upper_station, at.edges.lower, at.lower_station, at.sine

    def begin_phase(self):
        if self.phase == TRACING:
            return self.pairs.size()
        if self.phase == LISTING or (self.phase == PAIRING and not self.layered.empty()):
            return self.slots
        return -1

    def visit(self, index):
        if self.phase == TRACING:
            return self.trace(self.pairs[index])
        line = item_in(self.centrelines, index)
        is_new: cython.bint = line != item_in(self.former, index)
        if line == cython.NULL or (self.phase == PAIRING and not is_new and self.changed.empty()):
            return 1
        edge = Layered(
            cython.cast(Centreline, line).box, index, cython.cast(Centreline, line).layer
        )
        if self.phase == PAIRING:
            if is_new:
                return self.pair_up(edge, self.layered)
            return self.pair_up(edge, self.changed)
        if edge.layer:
            self.layered.push_back(edge)
            if is_new:
                self.changed.push_back(edge)
        return 4

    def pair_up(self, edge, others):
        """Two that both have a layer meet twice, and are paired from the lower."""
        for index in range(others.size()):
            other = others.data() + index
            if (
                other.box.low_x <= edge.box.high_x
                and edge.box.low_x <= other.box.high_x
                and other.box.low_z <= edge.box.high_z
                and edge.box.low_z <= other.box.high_z
            ):
                if other.layer > edge.layer:
                    self.pairs.push_back(EdgePair(other.slot, edge.slot))
                elif other.layer < edge.layer == 0:
                    self.pairs.push_back(EdgePair(edge.slot, other.slot))
        return 4 + others.size() // 6

    def trace(self, pair):
        """Test one segment of the upper against all of the lower."""
        upper, lower = item_in(self.centrelines, pair.upper), item_in(self.centrelines, pair.lower)
        ours = cython.cast(Centreline, upper).samples.data() + self.sample
        theirs = cython.cast(Centreline, lower).samples.data()
        stride = cython.cast(Centreline, upper).longest_step
        their_stride = cython.cast(Centreline, lower).longest_step
        least = INFINITY
        at: cython.size_t = 0
        work: cython.int = 2
        while at + 1 < cython.cast(Centreline, lower).samples.size():
            x, z = theirs[at].pose.x - ours.pose.x, theirs[at].pose.z - ours.pose.z
            room = sqrt(x * x + z * z) - stride - their_stride
            hit = Intersection(pair, 0, 0, 0)
            if room <= 0 and intersect(ours, theirs + at, cython.address(hit)):
                self.found.push_back(hit)
            # Half of the room is for skipping theirs now, and half for skipping ours next.
            least, work = min(least, max(room / 2, 0)), work + 1
            at += 1 + cython.cast(cython.size_t, max(room / 2, 0) / their_stride)
        self.sample += 1 + cython.cast(cython.size_t, min(least / stride, 1e9))
        if self.sample + 1 < cython.cast(Centreline, upper).samples.size():
            self.index -= 1
        else:
            self.sample = 0
        return work


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def intersect(
    ours: cython.pointer[CurveSample],
    theirs: cython.pointer[CurveSample],
    hit: cython.pointer[Intersection],
) -> cython.bint:
    """Whether the segments that start at two samples cross. If so, `hit` says where."""
    ax, az = ours[1].pose.x - ours.pose.x, ours[1].pose.z - ours.pose.z
    bx, bz = theirs[1].pose.x - theirs.pose.x, theirs[1].pose.z - theirs.pose.z
    x, z, skew = theirs.pose.x - ours.pose.x, theirs.pose.z - ours.pose.z, ax * bz - az * bx
    if skew == 0:
        return False
    t, u = (x * bz - z * bx) / skew, (x * az - z * ax) / skew
    hit.upper_station = ours.station + t * (ours[1].station - ours.station)
    hit.lower_station = theirs.station + u * (theirs[1].station - theirs.station)
    hit.sine = min(fabs(skew) / sqrt((ax * ax + az * az) * (bx * bx + bz * bz)), 1)
    return max(fabs(t - 0.5), fabs(u - 0.5)) <= 0.5 + SLACK
