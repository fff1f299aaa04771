"""Runs searches for one runtime, on any graph."""

from .._scheduling.job import Steps
from .._scheduling.scheduler import Scheduler
from .._search.graph import Finding, Graph, Query
from .._search.results import PathResult, PathStatus
from .._search.scratch import ScratchPool


class Finder:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.pool = ScratchPool()

    def solve(self, graph: Graph, query: Query, asked_in_frame: int) -> Steps[PathResult]:
        finding = yield from graph._search(query, self.pool)
        yield from self.pool.trim()
        return self._result(finding, query, asked_in_frame)

    def _result(self, finding: Finding, query: Query, asked_in_frame: int) -> PathResult:
        finding.points.setflags(write=False)
        result = PathResult(
            PathStatus.SUCCESS if finding.reason is None else PathStatus.NO_PATH,
            finding.reason,
            finding.cost,
            finding.length,
            finding.points,
            self.scheduler.frames.frame - asked_in_frame,
            query.expanded,
        )
        search_ended = self.scheduler.diagnostics.search_ended
        if search_ended._connections:
            search_ended._emit_now(result)
        return result
