"""A plan's graphs and all that stands on them inside a runtime, the edits to them, and the log."""

from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from ..._checks import shown
from ..._errors import ArgumentError
from ..._geometry.boxes import Box
from ..._geometry.prisms import Circle, Polygon
from ..._navmesh.retrying import RetryPolicy
from ..._runtime import Runtime
from ..._scheduling.job import Job
from ..._world.links import Link
from .._as_json import JsonObject
from .._job_file.plan import Fields, JobPlan, PlannedEdit, Subject
from .._job_file.schema import AGENT_KINDS, TraitCondition
from .._terminal import counted, figure, point_text
from .._worlds import MeshWorld, RoadWorld

if TYPE_CHECKING:  # A job loads only the kinds of graph that it has.
    from ...roads import BuildReport, RoadNetwork

SET_AFTER_ADDING = ("enabled", "position", "yaw")


class RunEvent(NamedTuple):
    """`fields` are for the JSON report, and the rest is a row of the one for people.

    The like events of a batch or a crowd share a row, which counts them and has no `details`.
    """

    time: float
    fields: JsonObject
    of: str
    summary: str
    details: str = ""
    is_counted: bool = False


class LoadedLevel:
    def __init__(self, nav: Runtime, plan: JobPlan) -> None:
        self.nav, self.plan = nav, plan
        self.frame = 0
        self.events: list[RunEvent] = []
        self.graphs: dict[str, Any] = {
            name: world.added_to(nav) if isinstance(world, MeshWorld | RoadWorld) else world.graph
            for name, world in plan.worlds.items()
        }
        self.roads: dict[str, RoadNetwork] = self.graphs_of(RoadWorld)
        nav.modifier_conflict = plan.runtime.modifier_conflict
        for label, cost in plan.job.material_costs.items():
            nav.register_material_cost(label, cost)
        self.handles: dict[Subject, Any] = {
            subject: self._added(subject.kind, fields) for subject, fields in plan.handles.items()
        }
        """A handle leaves this when an edit removes it."""
        self.names: dict[object, str] = {
            **{graph: name for name, graph in self.graphs.items()},
            **{handle: subject.name for subject, handle in self.handles.items()},
        }
        self.builds: dict[Job[BuildReport], str] = {
            network.build(): name for name, network in self.roads.items()
        }
        """The builds of roads that have not ended, with their graphs' names."""

    @property
    def time(self) -> float:
        """It is counted in frames, since the runtime's sum of every `dt` drifts."""
        return self.frame / self.plan.runtime.hz

    def graphs_of(self, kind: type) -> dict[str, Any]:
        worlds = self.plan.worlds
        return {name: self.graphs[name] for name in worlds if isinstance(worlds[name], kind)}

    def log(
        self,
        fields: JsonObject,
        of: str,
        summary: str,
        details: str = "",
        *,
        is_counted: bool = False,
    ) -> None:
        self.events.append(RunEvent(self.time, fields, of, summary, details, is_counted))

    def log_edit(self, edit: PlannedEdit) -> None:
        kind, name = edit.subject
        fields = {"event": "edit", "edit": edit.number, "kind": kind, "name": name}
        self.log(
            fields, f"{'cells of' if kind == 'cells' else kind} {shown(name)}", _edit_text(edit)
        )

    def log_build(self, graph: str, report: "BuildReport") -> None:
        counts = {"edge": report.edges, "junction": report.junctions, "texel": report.texels}
        counts["warning"] = len(report.warnings)
        parts = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        fields = {"event": "built", "graph": graph, **attrs.asdict(report)}
        self.log(fields, f"roads {shown(graph)}", f"built: {parts or 'nothing to redo'}")

    def apply(self, edit: PlannedEdit) -> None:
        kind, name = edit.subject
        if edit.roads is not None:
            try:
                edit.apply_to(self.roads[edit.roads])
            except ArgumentError as error:  # A built edge may be a little shorter than estimated.
                raise ArgumentError(f"edits[{edit.number}]: {error}") from None
            self.builds[self.roads[edit.roads].build()] = edit.roads
        elif kind == "material":
            self.nav.register_material_cost(name, edit.changes["cost"])
        elif kind == "cells":
            for key, value in edit.changes.items():
                getattr(self.graphs[name], f"set_{key}")(edit.cells, value)
        elif edit.changes:
            for key, value in self._with_graphs(edit.changes).items():
                setattr(self.handles[edit.subject], key, value)
        else:
            self.handles.pop(edit.subject).remove()

    def name_of(self, link: Link) -> str:
        """One that a bake has made goes by its kind."""
        return self.names.get(link, link.kind.value)

    def unattached_links(self) -> list[str]:
        """The links that no graph can use, which is easy to miss in a level."""
        return [
            name
            for (kind, name), link in self.handles.items()
            if kind == "link" and not any(map(link.is_attached, self.graphs.values()))
        ]

    def _added(self, kind: str, fields: Fields) -> object:
        arguments = self._with_graphs(fields)
        if kind == "prebuild":
            arguments["navmesh"] = arguments.pop("graph")
            del arguments["expect"]
        set_later = {key: arguments.pop(key) for key in SET_AFTER_ADDING if key in arguments}
        handle = getattr(self.nav, f"add_{kind}")(**arguments)
        for key, value in set_later.items():
            setattr(handle, key, value)
        return handle

    def _with_graphs(self, fields: Fields) -> Fields:
        """A copy that holds graphs in place of their names."""
        if fields.get("graphs") is None:
            return dict(fields)
        return fields | {"graphs": [self.graphs[name] for name in fields["graphs"]]}


def _edit_text(edit: PlannedEdit) -> str:
    if edit.subject.kind in AGENT_KINDS:
        return ", ".join(_order_text(edit, *change) for change in edit.changes.items()) or "stop"
    changes = ", ".join(_change_text(key, value) for key, value in edit.changes.items())
    words = {"add": "added: ", "split": "split: ", "remove": "removed"}
    return words.get(edit.action, "") + changes


def _order_text(edit: PlannedEdit, key: str, value: Any) -> str:
    if not isinstance(value, list):
        return _change_text(key, value)
    return _change_text(key, value[0]) if edit.subject.kind == "agent" else f"new {key}s"


def _change_text(key: str, value: Any) -> str:
    match value:
        case None:
            return f"no {key}" if key != "graphs" else "all graphs"
        case Box() | Circle() | Polygon() | TraitCondition() | RetryPolicy() | dict():
            return f"a new {key}"
        case list() if key == "points":
            return counted(len(value), "point")
        case list():
            text = shown(value)
        case bool():
            text = str(value).lower()
        case float():
            text = figure(value)
        case (float(), *_):
            text = point_text(value)
        case tuple():
            text = shown(list(value))
        case _:
            text = shown(str(value))
    return f"{key} = {text}"
