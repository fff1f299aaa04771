"""A run's events, for people."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..._checks import shown
from ..._geometry.boxes import Box
from ..._navmesh.retrying import RetryPolicy
from .._job_file.plan import Edit
from .._job_file.schema.edits import PARTIES
from .._job_file.schema.handles import Condition
from .._output.terminal import counted, figure, point_text, say, show_table, status_text
from .events import (
    AgentEvent,
    Cut,
    Edited,
    Event,
    PathEvent,
    RoadsBuilt,
    Updated,
    VolumeChanged,
    obstacle_text,
    subject_text,
)

MAX_ROWS = 60


def print_events(events: list[Event]) -> None:
    rows = list(_rows(events))
    show_table(("Time, s", "Of", "Event"), rows[:MAX_ROWS], text_columns=3)
    if len(rows) > MAX_ROWS:
        say(f"... and {len(rows) - MAX_ROWS:,} more, which --json lists")


def _rows(events: list[Event]) -> Iterator[tuple[str, str, str]]:
    for event, count in _gathered(events):
        time = f"{event.time:.3f}"
        if isinstance(event, Edited):
            yield time, subject_text(event.edit.subject), _edit_text(event.edit)
        elif isinstance(event, VolumeChanged):
            yield time, f"prebuild {shown(event.name)}", event.status
        elif isinstance(event, RoadsBuilt):
            yield time, f"roads {shown(event.graph)}", _build_text(event)
        elif isinstance(event, AgentEvent):
            kind, name = event.party.subject
            yield time, name, (f"{count:,} " if kind == "crowd" else "") + _agent_text(event)
        elif event.request.batch is None:
            yield time, event.request.name, _summary(event) + _details(event)
        else:
            yield time, event.request.batch, f"{count:,} {_summary(event)}"


def _gathered(events: list[Event]) -> list[tuple[Event, int]]:
    """From one edit to the next, the first of a batch's or crowd's like events stands for all."""
    firsts: dict[object, Event] = {}
    counts: Counter[object] = Counter()
    edits = 0
    for index, event in enumerate(events):
        edits += isinstance(event, Edited)
        key: object = index
        if isinstance(event, PathEvent) and event.request.batch is not None:
            key = (edits, event.request.batch, _summary(event))
        elif isinstance(event, AgentEvent) and event.party.subject.kind == "crowd":
            key = (edits, event.party, _agent_text(event))
        firsts.setdefault(key, event)
        counts[key] += 1
    return [(event, counts[key]) for key, event in firsts.items()]


def _summary(event: PathEvent) -> str:
    if isinstance(event, Updated):
        return f"updated: {status_text(event.status, event.reason)}"
    return f"blocked by {obstacle_text(event)}" if isinstance(event, Cut) else event.kind


def _details(event: PathEvent) -> str:
    if isinstance(event, Updated) and event.length:
        return f", length {event.length:.2f}"
    return f" before waypoint {event.index}" if isinstance(event, Cut) else ""


def _agent_text(event: AgentEvent) -> str:
    if event.link is not None:
        return f"took the link {shown(event.link)}"
    return event.kind.replace("_", " ")


def _order_text(edit: Edit, key: str, value: Any) -> str:
    if not isinstance(value, list):
        return _change_text(key, value)
    return _change_text(key, value[0]) if edit.subject.kind == "agent" else f"new {key}s"


def _build_text(event: RoadsBuilt) -> str:
    report = event.report
    counts = {"edge": report.edges, "junction": report.junctions, "texel": report.texels}
    counts["warning"] = len(report.warnings)
    parts = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"built: {parts or 'nothing to redo'}"


def _edit_text(edit: Edit) -> str:
    if edit.subject.kind in PARTIES:
        return ", ".join(_order_text(edit, *change) for change in edit.changes.items()) or "stop"
    changes = ", ".join(_change_text(key, value) for key, value in edit.changes.items())
    words = {"add": "added: ", "split": "split: ", "remove": "removed"}
    return words.get(edit.action, "") + changes


def _change_text(key: str, value: Any) -> str:
    match value:
        case None:
            return f"no {key}" if key != "graphs" else "all graphs"
        case Box() | Condition() | RetryPolicy() | dict():
            return f"a new {key}"
        case list() if key == "points":
            return counted(len(value), "point")
        case list():
            text = shown(value)
        case bool():
            text = str(value).lower()
        case float():
            text = figure(value)
        case tuple() if isinstance(value[0], float):
            text = point_text(value)
        case tuple():
            text = shown(list(value))
        case _:
            text = shown(str(value))
    return f"{key} = {text}"
