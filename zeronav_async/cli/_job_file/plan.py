"""A job file made ready to run: its graphs built, its names checked, its batches spelled out."""

from typing import Any, NamedTuple, TypeAlias

import attrs

from ..._world.profile import AgentProfile
from .._worlds.world import Spot, World
from .grids import Block
from .schema.agents import TravelEntry
from .schema.job import RuntimeTable
from .schema.requests import Entry
from .values import Amount

Fields: TypeAlias = dict[str, Any]
"""Checked values, by their keys in the file."""

Position: TypeAlias = tuple[float, ...]


class Subject(NamedTuple):
    """`kind` is the key by which an edit names it. For cells, `name` is their graph's."""

    kind: str
    name: str


@attrs.frozen(eq=False)
class Request:
    """`entry` is the table that asked for it, and `known_length` is from a scenario file."""

    entry: Entry
    name: str
    graph: str
    start: Spot
    goal: Spot
    batch: str | None = None
    known_length: float | None = None


@attrs.frozen(eq=False)
class Party:
    """An agent or a crowd. `places` has a `start` for each member, and perhaps a `goal`."""

    entry: TravelEntry
    subject: Subject
    graph: str
    radius: float
    places: dict[str, list[Position]]

    @property
    def count(self) -> int:
        return len(self.places["start"])


@attrs.frozen(eq=False)
class Edit:
    """`action` is set, remove, add, split or stop. `number` is its place in the file, from 1.

    `roads` names the graph of a node or an edge.
    """

    number: int
    at: float
    subject: Subject
    action: str
    changes: Fields
    cells: Block = ()
    roads: str | None = None


@attrs.frozen
class Plan:
    """`edits` are in the order in which they happen."""

    runtime: RuntimeTable
    worlds: dict[str, World]
    material_costs: dict[str, float]
    profiles: dict[str, AgentProfile]
    handles: dict[Subject, Fields]
    requests: list[Request]
    parties: list[Party]
    edits: list[Edit]

    def with_budget(self, budget_ms: float) -> "Plan":
        runtime = attrs.evolve(self.runtime, budget_ms=Amount(budget_ms), budget_steps=None)
        return attrs.evolve(self, runtime=runtime)
