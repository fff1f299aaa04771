"""Timed edits. Each names one subject, whose kind decides the keys that it may set."""

import attrs

from ..mistakes import JobFileError, require_one
from ..values import Cost, Moment, Name, Names, Place, RawTable
from .agents import AgentFields, CrowdFields
from .graphs import CellRange
from .handles import BlockerEntry, LinkEntry, ModifierEntry
from .roads import EdgeFields, NewEdge, NodeFields, Split
from .scenery import GeometryFields, ObstacleEntry, PrebuildFields


@attrs.frozen(kw_only=True)
class GridCellRange(CellRange):
    graph: Name | None = None


@attrs.frozen(kw_only=True)
class CellFields:
    walkable: bool
    cost: Cost = attrs.field(default=Cost(1.0))
    material: Name | None = None


@attrs.frozen(kw_only=True)
class MaterialFields:
    cost: Cost = attrs.field(default=Cost(1.0))


@attrs.frozen(kw_only=True)
class WalkerFields:
    position: Place
    goal: Place


SUBJECTS: dict[str, type] = {
    "modifier": ModifierEntry,
    "blocker": BlockerEntry,
    "link": LinkEntry,
    "cells": CellFields,
    "material": MaterialFields,
    "request": WalkerFields,
    "agent": AgentFields,
    "crowd": CrowdFields,
    "geometry": GeometryFields,
    "obstacle": ObstacleEntry,
    "prebuild": PrebuildFields,
    "node": NodeFields,
    "edge": EdgeFields,
}

PARTIES = ("agent", "crowd")

ROAD_PARTS: dict[str, type] = {"node": NodeFields, "edge": NewEdge}
"""The subjects that an edit may add, and the keys that it then gives."""


@attrs.frozen(kw_only=True)
class EditEntry:
    """TOML has no null, so `unset` lists the keys that go back to their defaults."""

    at: Moment
    modifier: Name | None = None
    blocker: Name | None = None
    link: Name | None = None
    cells: GridCellRange | None = None
    material: Name | None = None
    request: Name | None = None
    agent: Name | None = None
    crowd: Name | None = None
    geometry: Name | None = None
    obstacle: Name | None = None
    prebuild: Name | None = None
    node: Name | None = None
    edge: Name | None = None
    graph: Name | None = None
    set: RawTable | None = None
    unset: Names | None = None
    remove: bool = False
    stop: bool = False
    add: RawTable | None = None
    split: Split | None = None

    def __attrs_post_init__(self) -> None:
        require_one(**{kind: getattr(self, kind) for kind in SUBJECTS})
        if self.split is not None and self.kind != "edge":
            raise JobFileError("only an edge can be split", "split")
        if self.stop and self.kind not in PARTIES:
            raise JobFileError("only an agent or a crowd can be stopped", "stop")
        if self.kind in ROAD_PARTS:
            actions: dict[str, object] = {
                "set": self.set or self.unset,
                "remove": self.remove or None,
            }
            actions |= {"add": self.add} | ({"split": self.split} if self.kind == "edge" else {})
            require_one(**actions)
        elif self.add is not None or self.graph is not None:
            key = "graph" if self.add is None else "add"
            raise JobFileError("applies only to a 'node' or an 'edge' of roads", key)
        elif self.kind in PARTIES:
            if self.remove:
                raise JobFileError("agents cannot be removed; give 'stop = true'", "remove")
            require_one(set=self.set or self.unset, stop=self.stop or None)
        elif self.remove == bool(self.set or self.unset):
            both = ", not both" if self.remove else ""
            raise JobFileError(f"give keys to 'set' or 'unset', or else 'remove = true'{both}")

    @property
    def kind(self) -> str:
        return next(kind for kind in SUBJECTS if getattr(self, kind) is not None)

    @property
    def action(self) -> str:
        if self.add is not None:
            return "add"
        if self.stop:
            return "stop"
        return "split" if self.split is not None else "remove" if self.remove else "set"
