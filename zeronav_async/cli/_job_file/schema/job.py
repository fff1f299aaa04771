"""The top of the file."""

import attrs

from ...._world.volumes import ModifierConflict
from ..mistakes import JobFileError
from ..values import Amount, Cost, Count, FiniteCost, Name, Rate
from .agents import AgentEntry, CrowdEntry
from .edits import EditEntry
from .graphs import GraphTable
from .handles import BlockerEntry, HandleEntry, LinkEntry, ModifierEntry
from .requests import BatchEntry, ProfileTable, RequestEntry
from .scenery import GeometryEntry, ObstacleEntry, PrebuildEntry

VERSION = 1

HANDLE_KEYS = {
    "modifier": "modifiers",
    "blocker": "blockers",
    "link": "links",
    "geometry": "geometry",
    "obstacle": "obstacles",
    "prebuild": "prebuilds",
}
"""The key of each kind's list in the file."""


@attrs.frozen(kw_only=True)
class RuntimeTable:
    budget_ms: Amount | None = None
    budget_steps: Count | None = None
    hz: Rate = attrs.field(default=Rate(60.0))
    modifier_conflict: ModifierConflict = ModifierConflict.MULTIPLY
    avoid_cost: FiniteCost = attrs.field(default=FiniteCost(10.0))

    def __attrs_post_init__(self) -> None:
        if self.budget_ms is not None and self.budget_steps is not None:
            raise JobFileError("give 'budget_ms' or 'budget_steps', not both")

    @property
    def time_budget_ms(self) -> float:
        return 2.0 if self.budget_ms is None else self.budget_ms


@attrs.frozen(kw_only=True)
class JobFile:
    version: int
    runtime: RuntimeTable = RuntimeTable()
    graphs: dict[str, GraphTable] = attrs.Factory(dict)
    material_costs: dict[Name, Cost] = attrs.Factory(dict)
    profiles: dict[str, ProfileTable] = attrs.Factory(dict)
    modifiers: list[ModifierEntry] = attrs.Factory(list)
    blockers: list[BlockerEntry] = attrs.Factory(list)
    links: list[LinkEntry] = attrs.Factory(list)
    geometry: list[GeometryEntry] = attrs.Factory(list)
    obstacles: list[ObstacleEntry] = attrs.Factory(list)
    prebuilds: list[PrebuildEntry] = attrs.Factory(list)
    requests: list[RequestEntry] = attrs.Factory(list)
    batches: list[BatchEntry] = attrs.Factory(list)
    agents: list[AgentEntry] = attrs.Factory(list)
    crowds: list[CrowdEntry] = attrs.Factory(list)
    edits: list[EditEntry] = attrs.Factory(list)

    @property
    def handles(self) -> dict[str, list[HandleEntry | PrebuildEntry]]:
        """By kind."""
        return {kind: getattr(self, key) for kind, key in HANDLE_KEYS.items()}
