"""The half of a road network that edits its nodes and edges. Nothing shows until it is built."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from .. import _checks
from .._errors import ArgumentError
from .._geometry.points import Point, Vec3
from . import _spec
from ._build.builder import Builder
from ._records import Id, checked_id, checked_points, edge_record, node_record, plain_point
from ._results import Edge, Node
from ._settings import DEFAULTS, Drive, Elevation, Settings, plain_settings
from ._spec import Added
from ._tracing import Tracing
from ._traffic.lane_graph import LaneGraph


class NodeFields(TypedDict, total=False):
    position: Point
    elevation: Elevation | str | None
    junction_radius: float | None


class Authoring:
    """An edit that is refused changes nothing."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._model = builder, builder.model
        self._lanes = LaneGraph(builder)

    @property
    def drive(self) -> Drive:
        return self._model.styles.drive

    def add_node(
        self,
        position: Point,
        *,
        id: Id | None = None,
        elevation: Elevation | str | None = None,
        junction_radius: float | None = None,
    ) -> Id:
        """Returns its id. `junction_radius` is the least by which edges stop short of it.

        `elevation` is "terrain" or "points". Without it the node is on the ground, unless one of
        its edges takes its heights from points.
        """
        model = self._model
        with model.numbering():
            record = node_record(model.new_id(id, "n"), position, elevation, junction_radius)
            model.change([record])
        return record.id

    def add_edge(
        self,
        a: Id,
        b: Id,
        *,
        points: ArrayLike | None = None,
        id: Id | None = None,
        **settings: Unpack[Settings],
    ) -> Id:
        """A road from the node `a` through `points` to the node `b`. Returns its id."""
        model = self._model
        nodes = model.node(a, "a").id, model.node(b, "b").id
        line = checked_points(points)
        with model.numbering():
            record = edge_record(model.new_id(id, "e"), nodes, line, settings, model.styles)
            model.change([record])
        return record.id

    def move_node(self, id: Id, position: Point) -> None:
        self.set_node(id, position=position)

    def set_node(self, id: Id, **fields: Unpack[NodeFields]) -> None:
        """None drops an `elevation` or a `junction_radius`."""
        old = self._model.node(id)
        _checks.known_options(fields, NodeFields.__annotations__)
        record = node_record(
            old.id,
            fields.get("position", plain_point(*old.position)),
            fields.get("elevation", old.elevation),
            fields.get("junction_radius", old.junction_radius),
        )
        self._model.change([record])

    def set_edge(
        self,
        id: Id,
        *,
        points: ArrayLike | None = None,
        clear: Iterable[str] | str = (),
        **settings: Unpack[Settings],
    ) -> None:
        """`clear` names settings that it takes from the network again, and may name "points"."""
        old = self._model.edge(id)
        names = [clear] if isinstance(clear, str) else _checks.listed(clear, "clear")
        dropped = [_checks.text(name, "each of clear") for name in names]
        _checks.known_options(dropped, [*DEFAULTS, "points"], " in clear")
        for name in dropped:
            if name in settings or (name == "points" and points is not None):
                raise ArgumentError(f"{name} is both given and in clear; choose one")
        kept = {
            name: value for name, value in plain_settings(old.stated).items() if name not in dropped
        }
        line = old.points if points is None and "points" not in dropped else checked_points(points)
        record = edge_record(old.id, old.nodes, line, {**kept, **settings}, self._model.styles)
        self._model.change([record])

    def remove_edge(self, id: Id) -> None:
        self._model.change(removed=[self._model.edge(id)])

    def remove_node(self, id: Id) -> None:
        """Its edges go with it."""
        node = self._model.node(id)
        self._model.change(removed=[node, *self._model.edges_at(node.id)])

    def split_edge(
        self, edge: Id, s: float, *, id: Id | None = None, edge_id: Id | None = None
    ) -> Id:
        """Returns the id of a new node `s` metres along it. The second half gets `edge_id`."""
        model = self._model
        record, s = model.edge(edge, "edge"), _checks.finite(s, "s")
        if edge_id is not None and model.is_taken(checked_id(edge_id, "edge_id")):
            raise ArgumentError(f"edge_id {edge_id!r} is taken; nodes and edges share their ids")
        with model.numbering():
            node = model.new_id(id, "n", [str(edge_id)])
            half = model.new_id(edge_id, "e", [str(node)])
            Tracing(self._builder, record).split(s, node, half)
        return node

    def add_plan(self, plan: Mapping[str, Any], **settings: Unpack[Settings]) -> Added:
        """`settings` are for edges that do not state their own. An id that is taken is replaced."""
        with self._model.numbering():
            return _spec.add_plan(self._model, plan, settings)

    def spec(self) -> dict[str, Any]:
        """The nodes, edges and settings as data that JSON can hold. The terrain is not in it."""
        return _spec.spec_of(self._model)

    def apply(self, spec: Mapping[str, Any]) -> None:
        """Become what a spec says. Only what differs is changed, and what it lacks is removed."""
        _spec.apply_spec(self._model, spec)

    def node_ids(self) -> list[Id]:
        return [record.id for record in self._model.nodes.values()]

    def edge_ids(self) -> list[Id]:
        return [record.id for record in self._model.edges.values()]

    def node(self, id: Id) -> Node:
        record = self._model.node(id)
        x, y, z = record.position
        if y is None:
            y = self._builder.untouched_ground().height_near(x, z)
        edges = tuple(dict.fromkeys(edge.id for edge in self._model.edges_at(record.id)))
        return Node(record.id, Vec3(x, y, z), record.elevation, record.junction_radius, edges)

    def edge(self, id: Id) -> Edge:
        record = self._model.edge(id)
        style, ribbon = record.style, self._lanes.built_edge(str(record.id))
        settings = {name: getattr(style, name) for name in DEFAULTS}
        return Edge(
            record.id,
            record.nodes,
            tuple(tuple(plain_point(*point)) for point in record.points.tolist()),
            Tracing(self._builder, record).length() if ribbon is None else ribbon.length,
            style.width,
            None if ribbon is None else ribbon.span,
            style.lanes,
            style.speed_limit,
            settings | plain_settings({"collider": style.collider}),
        )
