"""Many searches in one kernel, with no Python between them.

A graph's kernel derives from `BatchSearch`. It answers what it is sure of, exactly as the graph's
own `search` would, and declines the rest, which that `search` then answers.
Outcomes and points queue up in C++ containers, and only `collect` needs the GIL to make results.
"""

import attrs
import cython
import numpy as np
from cython.cimports.cpython.object import PyObject_GenericSetAttr
from cython.cimports.libc.math import INFINITY
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._search.batching import (
    DECLINED,
    FOUND,
    NO_SHORTFALL,
    PAUSED,
    UNREACHABLE,
    WAITING,
    PyObject_GC_UnTrack,
    SearchOutcome,
    SearchState,
    point_in,
)
from cython.cimports.zeronav_async._search.link_edges import link_edge_at

from .results import REASONS, LinkCrossing, PathReason, PathResult, PathStatus

SHARED_POINTS = cython.declare(cython.int, 1024)
MOST_SHARERS = cython.declare(cython.size_t, 64)
RESULT_WORK = cython.declare(cython.int, 60)
TAKEN_LINK_WORK = cython.declare(cython.int, 50)
OWN_LINK_WORK = cython.declare(cython.int, 800)
WORK_BETWEEN_LOOKS = cython.declare(cython.int, 100_000)  # A worker then checks `stop`.

NO_CROSSINGS = cython.declare(dict, {})  # It is shared, to spare the collector.
SUCCESS = cython.declare(object, PathStatus.SUCCESS)
FIELDS = cython.declare(tuple, tuple(field.name for field in attrs.fields(PathResult)))
new_object = cython.declare(object, object.__new__)


@cython.cclass
class BatchSearch:
    def begin(self, starts, goals, spans=None):
        """Take rows of points, with NaN for no height, and forget any earlier ones.

        `spans` are as `GoalList.rows` gives them. Without them, each start has one row of goals.
        """
        self.starts, self.goals, self.has_spans = starts, goals, spans is not None
        if self.has_spans:
            self.spans = spans
        self.index, self.stop_index = 0, min(len(starts), len(spans if self.has_spans else goals))
        self.is_begun = self.is_waiting = False
        self.array = None
        self.outcomes.clear()
        self.points.clear()
        self.taken_links.clear()

    def step(self, work: cython.Py_ssize_t) -> int:
        self.work = work
        self.advance()
        return max(self.work, 0) if self.is_waiting or self.index == self.stop_index else -1

    def run(self):
        """Make all the searches on a worker thread, without the GIL. It waits for nothing."""
        with cython.nogil:
            while self.index < self.stop_index and not self.is_stopped.load():
                self.work = WORK_BETWEEN_LOOKS
                self.advance()
                if self.is_waiting:
                    self.decline()

    def stop(self):
        """Have `run` return soon, and for good. Any thread may call this."""
        self.is_stopped.store(True)

    def supply(self):
        """Return steps that bring what it is waiting for, or else give that search up."""
        self.give_up()
        return iter(())

    def give_up(self):
        if self.is_waiting:
            self.decline()

    def collect(self, results: list, frames: cython.Py_ssize_t, work: cython.Py_ssize_t) -> bool:
        """Append the results so far. Return True if it has stopped at one that was declined."""
        self.work = work
        while self.work > 0 and not self.outcomes.empty():
            outcome = self.outcomes.front()
            if outcome.state == DECLINED:
                self.outcomes.pop_front()
                return True
            if outcome.points and not self.fill_array():
                break
            results.append(self.next_result(frames))
        return False

    def collect_costs(self, costs: cython.double[::1]):
        """Take only the costs, each to its search's place. That of a declined one is left alone."""
        while not self.outcomes.empty():
            outcome, index = self.outcomes.front(), self.index - self.outcomes.size()
            if outcome.state != DECLINED and index < costs.shape[0]:
                costs[index] = outcome.cost if outcome.state == FOUND else INFINITY
            self.outcomes.pop_front()
            for _ in range(outcome.points):
                self.points.pop_front()
            for _ in range(outcome.taken_links):
                self.taken_links.pop_front()

    @property
    def has_results(self) -> bool:
        return not self.outcomes.empty()

    def advance(self):
        self.is_waiting = False
        while self.index < self.stop_index and self.work > 0:
            if not self.is_begun:
                self.is_begun = True
                self.outcome = SearchOutcome(PAUSED, 0, 0, 0, 0, 0, NO_SHORTFALL, -1)
                start = point_in(self.starts, self.index)
                row: cython.Py_ssize_t = self.spans[self.index, 0] if self.has_spans else self.index
                if not self.has_spans or not self.spans[self.index, 1]:
                    self.begin_search(start, point_in(self.goals, row))
                else:
                    first = cython.cast(cython.pointer[Point], cython.address(self.goals[row, 0]))
                    if not self.begin_search_among(start, first, self.spans[self.index, 1]):
                        self.decline()
                        continue
            state = self.seek()
            if state == WAITING:
                self.is_waiting = True
                break
            if state != PAUSED:
                self.conclude(cython.cast(SearchState, state))
        return 0

    def decline(self):
        self.is_waiting = False
        return self.conclude(DECLINED)

    def conclude(self, state):
        if state != FOUND:
            self.points.resize(self.points.size() - self.outcome.points)
            self.taken_links.resize(self.taken_links.size() - self.outcome.taken_links)
            self.outcome.points = self.outcome.taken_links = 0
        self.outcome.state = state
        self.outcomes.push_back(self.outcome)
        self.is_begun = False
        self.index += 1
        self.work -= RESULT_WORK  # Collecting must fit in the same step.
        return 0

    def fill_array(self):
        """Short paths share one, which is far quicker to make. Return whether it is full."""
        if self.array is None:
            self.size = self.outcomes.front().points
            for index in range(1, min(self.outcomes.size(), MOST_SHARERS)):
                if self.size + self.outcomes[index].points > SHARED_POINTS:
                    break
                self.size += self.outcomes[index].points
            self.array, self.filled, self.taken = np.empty((self.size, 3)), 0, 0
        if self.filled < self.size:
            slots: cython.double[:, ::1] = self.array
            points = cython.cast(cython.pointer[Point], cython.address(slots[0, 0]))
            stop: cython.Py_ssize_t = min(self.size, self.filled + self.work)
            for index in range(self.filled, stop):
                points[index] = self.points.front()
                self.points.pop_front()
            self.work, self.filled = self.work - (stop - self.filled), stop
            self.array.setflags(stop < self.size)
        return self.filled == self.size

    def next_result(self, frames):
        outcome = self.outcomes.front()
        self.outcomes.pop_front()
        self.work -= RESULT_WORK + TAKEN_LINK_WORK * outcome.taken_links
        reason = REASONS[outcome.shortfall] if outcome.shortfall else None
        if outcome.state == UNREACHABLE:
            reason = reason or PathReason.UNREACHABLE
            return PathResult(PathStatus.NO_PATH, reason, frames=frames, expanded=outcome.expanded)
        points = self.array[self.taken : self.taken + outcome.points]
        self.taken += outcome.points
        if self.taken == self.size:
            self.array = None
        crossings = {} if outcome.taken_links else NO_CROSSINGS
        for _ in range(outcome.taken_links):
            taken_link = self.taken_links.front()
            self.taken_links.pop_front()
            if taken_link.link_edge < 0:
                far, self.work = taken_link.far_point, self.work - OWN_LINK_WORK
                crossings[far] = self.own_crossing(taken_link.link_edge, points, far)
                continue
            link_edge = link_edge_at(self.link_edges, taken_link.link_edge)
            crossings[taken_link.far_point] = LinkCrossing(
                self.link_edges.attachments[link_edge.attachment], link_edge.is_reversed
            )
        cost, length, expanded = outcome.cost, outcome.length, outcome.expanded
        status = PathStatus.PARTIAL if outcome.shortfall else SUCCESS
        index, nodes = None if outcome.goal_index < 0 else outcome.goal_index, self.nodes
        result = result_of(
            (status, reason, cost, length, points, frames, expanded, crossings, None, index, nodes)
        )
        if not outcome.taken_links:
            PyObject_GC_UnTrack(cython.cast(cython.p_void, result))  # It can be in no cycle.
        return result

    def own_crossing(self, link_edge, points, far):
        """Return the `LinkCrossing` for a link of the graph's own, whose link edge is negative."""
        raise NotImplementedError

    def begin_search(self, start, goal):
        """Set up a search, and nothing more. A height may be NaN, for the ground there."""
        return 0

    def begin_search_among(self, start, goals, count):
        """Do the same for an `AnyOf`. Return False to decline it."""
        return False

    def seek(self):
        """Go on while there is `work`, and return a `SearchState`.

        Before FOUND, fill in `outcome`, and give the path to `add_point` and `add_taken_link`.
        """
        return DECLINED


def result_of(values: tuple):
    """Make `PathResult(*values)`, whose own constructor would take a third of a short search."""
    result = new_object(PathResult)
    for index in range(len(values)):
        PyObject_GenericSetAttr(result, FIELDS[index], values[index])
    return result
