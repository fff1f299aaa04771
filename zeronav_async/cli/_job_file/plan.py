"""A job file made ready to run: its graphs built, and its batches spelled out."""

import attrs

from .._grid_world import GridWorld
from .schema import Entry, RuntimeTable
from .values import Amount


@attrs.frozen(eq=False)
class Request:
    """`entry` is the table that asked for it, and `known_length` is from a scenario file."""

    entry: Entry
    name: str
    graph: str
    start: tuple[float, ...]
    goal: tuple[float, ...]
    batch: str | None = None
    known_length: float | None = None


@attrs.frozen
class Plan:
    runtime: RuntimeTable
    worlds: dict[str, GridWorld]
    requests: list[Request]

    def with_budget(self, budget_ms: float) -> "Plan":
        runtime = attrs.evolve(self.runtime, budget_ms=Amount(budget_ms), budget_steps=None)
        return attrs.evolve(self, runtime=runtime)
