"""One navmesh's charts, and how long the next waits before it begins a table."""

from collections.abc import Hashable

from ..._search.scratch import ScratchPool
from ..sectors import SectorStore
from .chart import Chart
from .reader import Costs, Reader

MAX_CHARTS = 8
LEAST_PATIENCE = 32
"""Searches before a table is begun. It doubles each time that an edit drops one too soon."""

PATIENCES_THAT_PAY = 16


class Charts:
    def __init__(self, store: SectorStore, pool: ScratchPool) -> None:
        self._store = store
        self._pool = pool
        self._charts: dict[Hashable, Chart] = {}
        self._version = store.version
        self._patience = LEAST_PATIENCE

    def get(self, key: Hashable) -> Chart | None:
        if self._version != self._store.version:
            self.retire_all()
        return self._charts.get(key)

    def add(self, key: Hashable, reader: Reader, costs: Costs) -> Chart:
        if len(self._charts) >= MAX_CHARTS:
            self._retire(next(iter(self._charts)))
        reader.pins_sectors = False
        patience = max(self._patience, self._store.resident // 2)
        chart = self._charts[key] = Chart(self._store, self._pool, reader, costs, patience)
        return chart

    def retire_all(self) -> None:
        self._version = self._store.version
        while self._charts:
            self._retire(next(iter(self._charts)))

    def _retire(self, key: Hashable) -> None:
        chart = self._charts.pop(key)
        if chart.table is not None:
            has_paid = chart.searches >= PATIENCES_THAT_PAY * self._patience
            self._patience = LEAST_PATIENCE if has_paid else 2 * self._patience
        chart.retire()
