"""A plan's costs, modifiers, blockers and links inside a runtime, and the edits to them."""

from collections.abc import Callable

from .._runtime import Runtime
from .._world.handle import Handle
from .._world.links import Link
from ._grid_world import GridWorld
from ._job_file.plan import Edit, Fields, Plan


class Scene:
    def __init__(self, nav: Runtime, plan: Plan) -> None:
        self._nav = nav
        self._worlds = plan.worlds
        nav.modifier_conflict = plan.runtime.modifier_conflict
        for label, cost in plan.material_costs.items():
            nav.register_material_cost(label, cost)
        self._handles = {
            subject: self._added(subject.kind, fields) for subject, fields in plan.handles.items()
        }
        self._names: dict[object, str] = {
            **{world.graph: name for name, world in plan.worlds.items()},
            **{handle: subject.name for subject, handle in self._handles.items()},
        }

    def name_of(self, handle_or_graph: object) -> str:
        return self._names[handle_or_graph]

    def apply(self, edit: Edit) -> None:
        if edit.subject.kind == "material":
            self._nav.register_material_cost(edit.subject.name, edit.changes["cost"])
        elif edit.subject.kind == "cells":
            self._edit_cells(edit)
        elif edit.changes:
            for key, value in self._with_graphs(edit.changes).items():
                setattr(self._handles[edit.subject], key, value)
        else:
            self._handles.pop(edit.subject).remove()

    def unattached_links(self) -> list[str]:
        """Those that no graph can use, which is easy to miss in a level."""
        return [
            subject.name
            for subject, link in self._handles.items()
            if isinstance(link, Link)
            and not any(link.is_attached(world.graph) for world in self._worlds.values())
        ]

    def _added(self, kind: str, fields: Fields) -> Handle:
        nav = self._nav
        adders: dict[str, Callable[..., Handle]] = {
            "modifier": nav.add_modifier,
            "blocker": nav.add_blocker,
            "link": nav.add_link,
        }
        arguments = self._with_graphs(fields)
        enabled = arguments.pop("enabled")
        handle = adders[kind](**arguments)
        handle.enabled = enabled
        return handle

    def _with_graphs(self, fields: Fields) -> Fields:
        """A copy that holds graphs in place of their names."""
        if fields.get("graphs") is None:
            return dict(fields)
        return fields | {"graphs": [self._worlds[name].graph for name in fields["graphs"]]}

    def _edit_cells(self, edit: Edit) -> None:
        world = self._worlds[edit.subject.name]
        assert isinstance(world, GridWorld)
        setters: dict[str, Callable[..., None]] = {
            "walkable": world.graph.set_walkable,
            "cost": world.graph.set_cost,
            "material": world.graph.set_material,
        }
        for key, value in edit.changes.items():
            setters[key](edit.cells, value)
