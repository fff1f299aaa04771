"""Every table and key of a job file.

People keep these files, so version 1 only grows: a new key is optional, and its default means
what the file meant before. No key is removed, renamed or given another meaning or default.
"""

import attrs

from ..._scheduling.job import Priority
from ..._search.results import PathReason, PathStatus
from .mistakes import JobFileError
from .values import Amount, Count, GraphKind, Name, Point, Rate, Seed, Statuses

VERSION = 1


@attrs.frozen(kw_only=True)
class RuntimeTable:
    budget_ms: Amount | None = None
    budget_steps: Count | None = None
    hz: Rate = attrs.field(default=Rate(60.0))

    def __attrs_post_init__(self) -> None:
        if self.budget_ms is not None and self.budget_steps is not None:
            raise JobFileError("give 'budget_ms' or 'budget_steps', not both")

    @property
    def time_budget_ms(self) -> float:
        return 2.0 if self.budget_ms is None else self.budget_ms


@attrs.frozen(kw_only=True)
class CellCosts:
    """The cost of the cells whose centres lie from `min` to `max`."""

    min: Point
    max: Point
    cost: Amount


@attrs.frozen(kw_only=True)
class GridTable:
    kind: GraphKind = GraphKind.GRID
    file: str | None = None
    rows: list[str] | None = None
    origin: Point = attrs.field(default=Point((0.0, 0.0, 0.0)))
    voxel_size: float = 1.0
    connectivity: int | None = None
    cut_corners: bool = False
    cell_costs: list[CellCosts] = attrs.Factory(list)

    def __attrs_post_init__(self) -> None:
        _require_one(file=self.file, rows=self.rows)


@attrs.frozen(kw_only=True)
class Expectation:
    status: Statuses | None = None
    reason: PathReason | None = None
    max_length: Amount | None = None
    max_cost: Amount | None = None

    def __attrs_post_init__(self) -> None:
        has_limit = self.max_length is not None or self.max_cost is not None
        if has_limit and self.status == (PathStatus.NO_PATH,):
            raise JobFileError("with the status 'no_path' there is no length or cost to limit")
        if self.reason is not None and self.status == (PathStatus.SUCCESS,):
            raise JobFileError("with the status 'success' there is no reason", "reason")


@attrs.frozen(kw_only=True)
class Entry:
    """What a request and a batch of requests have in common."""

    name: Name | None = None
    graph: Name | None = None
    priority: Priority = Priority.NORMAL
    group: Name | None = None
    expect: Expectation = Expectation()


@attrs.frozen(kw_only=True)
class RequestEntry(Entry):
    start: Point
    goal: Point


@attrs.frozen(kw_only=True)
class ScenarioSource:
    file: str
    every: Count = attrs.field(default=Count(1))
    check_lengths: bool = True


@attrs.frozen(kw_only=True)
class RandomSource:
    count: Count
    seed: Seed = attrs.field(default=Seed(0))


@attrs.frozen(kw_only=True)
class BatchEntry(Entry):
    scenarios: ScenarioSource | None = None
    random: RandomSource | None = None

    def __attrs_post_init__(self) -> None:
        _require_one(scenarios=self.scenarios, random=self.random)


@attrs.frozen(kw_only=True)
class JobFile:
    version: int
    runtime: RuntimeTable = RuntimeTable()
    graphs: dict[str, GridTable] = attrs.Factory(dict)
    requests: list[RequestEntry] = attrs.Factory(list)
    batches: list[BatchEntry] = attrs.Factory(list)


def _require_one(**keys: object) -> None:
    given = sum(value is not None for value in keys.values())
    if given != 1:
        raise JobFileError(f"give {' or '.join(map(repr, keys))}{', not both' if given else ''}")
