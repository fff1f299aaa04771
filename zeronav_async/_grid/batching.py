"""A batch of searches on a grid. It restarts one query, so its paths are a single search's."""

import cython
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._grid.query import HAS_NO_PATH, NEEDS_ZONES, GridQuery
from cython.cimports.zeronav_async._search.batching import (
    DECLINED,
    FOUND,
    PAUSED,
    UNREACHABLE,
    BatchSearch,
    add_point,
    add_taken_link,
)


@cython.final
@cython.cclass
class GridBatchSearch(BatchSearch):
    def __init__(self, query: GridQuery, report, nodes):
        """`report` is told of long searches: how many, what they expanded, and a goal or -1."""
        self.query, self.report = query, report
        self.nodes = nodes if query.smoother is None else None
        self.link_edges = None if query.layer.links is None else query.layer.links.edges

    def collect(self, results: list, frames: cython.Py_ssize_t, work: cython.Py_ssize_t) -> bool:
        if self.long_searches:
            self.report(self.long_searches, self.expanded, self.query.unguided_goal)
            self.long_searches = self.expanded = 0
        return super().collect(results, frames, work)

    def begin_search(self, start, goal):
        self.query.restart(start, goal)
        return 0

    def begin_search_among(self, start, goals, count):
        self.query.restart_among(start, goals, count)
        return True

    def seek(self):
        self.query.work = self.work
        is_over = self.query.advance()
        self.work = self.query.work
        if not is_over or self.query.stage == NEEDS_ZONES:
            return DECLINED if is_over else PAUSED
        self.outcome.expanded = self.query.expanded_so_far()
        self.outcome.shortfall = self.query.shortfall
        if self.query.stage == HAS_NO_PATH:
            return UNREACHABLE
        points = cython.declare(Point[64])
        while self.outcome.points < self.query.path.point_count:
            if self.work <= 0:
                return PAUSED
            for index in range(self.query.path.write(points, 64)):
                add_point(self, points[index])
                self.work -= 1
        for taken in self.query.path.taken_links:
            add_taken_link(self, taken.far_point, taken.link_edge)
        self.outcome.cost, self.outcome.length = self.query.cost(), self.query.path.length
        self.outcome.goal_index = self.query.end_number if self.query.is_for_any else -1
        if self.query.is_long():
            self.long_searches += 1
            self.expanded += self.outcome.expanded
        return FOUND
