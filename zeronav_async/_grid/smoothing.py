"""String pulling: raycasts replace runs of short steps, where a line is open and costs no more.

It works from the path's end to its start, in place. From the last corner kept, it finds the
furthest cell in line by doubling the reach and then halving the gap. A line from further back may
then do without that last corner. Links are kept as they are.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.zeronav_async._geometry.shapes import distance
from cython.cimports.zeronav_async._grid.cell_path import BY_LINE, BY_STEPS, CellPath
from cython.cimports.zeronav_async._grid.cells import center_of
from cython.cimports.zeronav_async._grid.raycast import GridRaycast

LINE_WORK = cython.declare(cython.int, 8)


@cython.final
@cython.cclass
class Smoother:
    def __init__(self, path: CellPath, raycast: GridRaycast):
        self.path, self.raycast = path, raycast

    def begin(self):
        """The path must list every cell."""
        self.kept, self.first_kept, self.anchor, self.last, self.anchor_cost = 1, 0, 0, 0, 0
        self.good = self.bad = 0
        self.is_pulling = self.is_casting = False
        self.path.length, self.cost_by_steps = 0, self.path.corners.back().cost_left

    def advance(self, work):
        while work[0] > 0:
            if self.is_casting:
                self.raycast.work = work[0]
                if self.raycast.advance():
                    self.heed(self.raycast.cost)
                work[0] = self.raycast.work - LINE_WORK
            elif (
                self.anchor + 1 < cython.cast(cython.Py_ssize_t, self.path.corners.size())
                or self.is_pulling
            ):
                work[0] -= 1
                self.choose_line()
            else:
                self.path.corners.resize(self.kept)
                self.path.point_count = self.kept
                # A line that costs the same as its steps may round to a little more.
                end = cython.address(self.path.corners.back())
                end.cost_left = min(end.cost_left, self.cost_by_steps)
                return True
        return False

    def choose_line(self):
        corners = cython.address(self.path.corners)
        kept = corners[0][self.kept - 1]
        if self.is_pulling:
            earlier = corners[0][self.kept - 3]
            return self.cast(earlier, kept, kept.cost_left - earlier.cost_left)
        if self.last + 1 < cython.cast(cython.Py_ssize_t, corners.size()) and (
            corners[0][self.last].arrival == BY_STEPS
        ):
            self.last += 1  # It is still looking for the end of the stretch.
        elif self.good <= self.anchor:
            self.good, self.bad = self.anchor + 1, self.last + 1
            self.good_cost = corners[0][self.good].cost_left - self.anchor_cost
            # Many paths are straight, so a stretch's first try is at its far end.
            self.trial = self.last if self.kept == self.first_kept + 1 else self.anchor + 2
        elif self.bad - self.good > 1:
            trial = corners[0][self.trial]
            self.cast(kept, trial, trial.cost_left - self.anchor_cost)
        else:
            self.keep(kept.cost_left + self.good_cost)
        return 0

    def cast(self, a, b, max_cost):
        layout, self.is_casting = self.path.layout, True
        most = max_cost * (1 + 1e-10)
        # The path is walked from `b` to `a`, which matters at a ledge.
        return self.raycast.restart(center_of(layout, b.cell), center_of(layout, a.cell), most)

    def heed(self, cost):
        corners, self.is_casting = cython.address(self.path.corners), False
        if not self.is_pulling:
            if cost == INFINITY:
                self.bad = self.trial
            else:
                self.good, self.good_cost = self.trial, cost
            self.trial = min(2 * self.good - self.anchor, (self.good + self.bad) // 2)
            return
        if cost < INFINITY:
            self.path.length -= last_length(self)
            self.kept -= 1
            self.path.length -= last_length(self)
            corners[0][self.kept - 1] = corners[0][self.kept]
            corners[0][self.kept - 1].cost_left = corners[0][self.kept - 2].cost_left + cost
            self.path.length += last_length(self)
        self.is_pulling = cost < INFINITY and self.kept - self.first_kept > 2

    def keep(self, cost):
        """Make the furthest cell in line the next corner."""
        corners = cython.address(self.path.corners)
        corner = corners[0][self.good]
        if corners[0][self.kept - 1].arrival >= 0:
            self.first_kept, self.last = self.kept, self.good
        else:
            corners[0][self.kept - 1].arrival = BY_LINE
        self.anchor, self.anchor_cost, corner.cost_left = self.good, corner.cost_left, cost
        corners[0][self.kept] = corner
        self.kept += 1
        self.path.length += last_length(self)
        self.is_pulling = self.kept - self.first_kept > 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def last_length(smoother: Smoother) -> cython.double:
    a, b = smoother.path.corners[smoother.kept - 2], smoother.path.corners[smoother.kept - 1]
    return distance(
        center_of(smoother.path.layout, a.cell), center_of(smoother.path.layout, b.cell)
    )
