"""What happens in a run, and when."""

from typing import TYPE_CHECKING, TypeAlias

import attrs

from ..._checks import shown
from ..._search.results import PathReason, PathStatus
from .._job_file.plan import Edit, Party, Request, Subject

if TYPE_CHECKING:
    from ...roads import BuildReport


@attrs.frozen
class Edited:
    time: float
    edit: Edit


@attrs.frozen
class PathEvent:
    """`kind` is started, updated, blocked or unblocked."""

    time: float
    request: Request
    kind: str


@attrs.frozen
class Updated(PathEvent):
    status: PathStatus
    reason: PathReason | None
    cost: float
    length: float


@attrs.frozen
class Cut(PathEvent):
    """`index` is of the first waypoint that can no longer be reached."""

    index: int
    cause: str
    source: str


@attrs.frozen
class AgentEvent:
    """`kind` is set_out, link, arrived, failed, stopped or timed_out."""

    time: float
    name: str
    party: Party
    kind: str
    link: str | None


@attrs.frozen
class VolumeChanged:
    time: float
    name: str
    status: str


@attrs.frozen
class RoadsBuilt:
    time: float
    graph: str
    report: "BuildReport"


Event: TypeAlias = Edited | PathEvent | AgentEvent | VolumeChanged | RoadsBuilt


def subject_text(subject: Subject) -> str:
    kind, name = subject
    return f"cells of {shown(name)}" if kind == "cells" else f"{kind} {shown(name)}"


def obstacle_text(cut: Cut) -> str:
    parts = {"cell": "a cell of", "sector": "a change to", "road": "a change to"}
    return f"{parts.get(cut.cause, f'the {cut.cause}')} {shown(cut.source)}"
