"""Timed edits. Each names one subject, whose kind decides the keys that it may set."""

import attrs

from ..mistakes import JobFileError, require_one
from ..values import Cost, Moment, Name, Names, Place, RawTable
from .graphs import CellRange
from .handles import BlockerEntry, LinkEntry, ModifierEntry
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
    "geometry": GeometryFields,
    "obstacle": ObstacleEntry,
    "prebuild": PrebuildFields,
}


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
    geometry: Name | None = None
    obstacle: Name | None = None
    prebuild: Name | None = None
    set: RawTable | None = None
    unset: Names | None = None
    remove: bool = False

    def __attrs_post_init__(self) -> None:
        require_one(**{kind: getattr(self, kind) for kind in SUBJECTS})
        if self.remove == bool(self.set or self.unset):
            both = ", not both" if self.remove else ""
            raise JobFileError(f"give keys to 'set' or 'unset', or else 'remove = true'{both}")

    @property
    def kind(self) -> str:
        return next(kind for kind in SUBJECTS if getattr(self, kind) is not None)
