"""One navmesh's charts, and how long the next waits before it begins a table."""

from collections.abc import Hashable

from ..._scheduling.job import Job, Priority, Steps
from ..._scheduling.rotation import SPARE
from ..._search.scratch import ScratchPool
from ..store import SectorStore
from .chart import Chart
from .reader import Costs, Reader

MAX_CHARTS = 8
LEAST_PATIENCE = 32
"""Searches before a table is begun. It doubles each time that an edit drops one too soon."""

SEARCHES_THAT_PAY = 512
PATIENCE_AFTER_GIVING_UP = 64
"""Times as much. An edit seldom makes room for a table."""


class Charts:
    """As a job's task, it frees what they have left."""

    progress = 0.0

    def __init__(self, store: SectorStore, pool: ScratchPool) -> None:
        self._store = store
        self._pool = pool
        self._charts: dict[Hashable, Chart] = {}
        self._version = store.version
        self._patience = LEAST_PATIENCE
        self._is_freeing = False

    def get(self, key: Hashable) -> Chart | None:
        if self._version != self._store.version:
            self.retire_all()
        return self._charts.get(key)

    def add(self, key: Hashable, reader: Reader, costs: Costs) -> Chart:
        if len(self._charts) >= MAX_CHARTS:
            self._retire(next(iter(self._charts)))
        reader.is_shared = True
        patience = max(self._patience, self._store.resident // 2)
        chart = self._charts[key] = Chart(self._store, self._pool, reader, costs, patience)
        return chart

    def retire_all(self) -> None:
        self._version = self._store.version
        while self._charts:
            self._retire(next(iter(self._charts)))

    def steps(self) -> Steps[None]:
        return self._pool.trim()

    def ended(self, job: Job[None]) -> None:
        self._is_freeing = False

    def _retire(self, key: Hashable) -> None:
        chart = self._charts.pop(key)
        if chart.searches_with_table >= SEARCHES_THAT_PAY:
            self._patience = LEAST_PATIENCE
        elif chart.table is not None:
            self._patience *= PATIENCE_AFTER_GIVING_UP if chart.table.was_too_large else 2
        chart.retire()
        del chart
        if self._pool.ruins and not self._is_freeing and not self._store.scheduler.closed:
            self._is_freeing = True
            self._store.scheduler.submit_task(self, "freeing", Priority.LOW, SPARE)
