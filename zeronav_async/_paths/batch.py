"""Many searches as one job."""

from .._errors import ArgumentError
from .._scheduling.job import Job, Steps
from .._search.graph import Graph, Query
from .._search.results import PathResult
from .finder import Finder


class Batch:
    def __init__(self, finder: Finder, graph: Graph, starts: object, goals: object) -> None:
        self._finder = finder
        self._graph = graph
        self._starts = graph._places(starts, "starts")
        self._goals = graph._places(goals, "goals")
        if len(self._starts) != len(self._goals):
            raise ArgumentError(
                f"starts has {len(self._starts)} points and goals has {len(self._goals)}; "
                "give one goal for each start"
            )
        self._asked_in_frame = finder.scheduler.frames.frame
        self.progress = 0.0

    def steps(self) -> Steps[list[PathResult]]:
        results = []
        count = len(self._starts)
        for index in range(count):
            if index:
                self.progress = index / count
                yield None
            query = Query(self._starts[index], self._goals[index])
            result = yield from self._finder.solve(self._graph, query, self._asked_in_frame)
            results.append(result)
        return results

    def ended(self, job: Job[list[PathResult]]) -> None:
        """Nobody but the job's holder needs to know."""
