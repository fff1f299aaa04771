"""The public face of a road network: editing it, building it, and querying the last build."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, Protocol, Self, TypedDict, Unpack, cast

from numpy.typing import ArrayLike

from .. import _checks
from .._errors import ArgumentError, ArgumentTypeError
from .._geometry.points import Point, Points, Vec3
from .._scheduling.arguments import group_key
from .._scheduling.guarded import Guarded
from .._scheduling.job import Job, Priority
from .._scheduling.signals import Signal
from .._search.graph import Graph
from .._search.navigator import NavigatorContext
from .._search.options import Measure, SearchOptions
from .._search.query import Place, Places
from .._search.results import PathResult, Route
from .._world.profile import AgentProfile
from .._world.world import world_of
from . import _spec
from ._build.builder import RoadBuilder
from ._model import RoadModel
from ._records import Id, checked_id, checked_points, edge_record, node_record, plain_point
from ._results import (
    Ahead,
    BuildReport,
    Edge,
    Lane,
    LanePoint,
    LanePosition,
    Nearest,
    Node,
    Rebuilt,
    Sample,
    Surface,
)
from ._settings import DEFAULTS, Drive, EdgeSettings, Elevation, Styles, plain_settings
from ._spec import Added
from ._splitting import DraftCentreline
from ._surfaces import Surfaces
from ._terrain import Terrain, checked_xz
from ._traffic.lane_graph import LaneGraph
from ._traffic.navigator import RoadNavigator
from ._traffic.steering import Steering
from ._turns import ForbiddenTurn, forbidden_turn


class NodeChanges(TypedDict, total=False):
    position: Point
    elevation: Elevation | str | None
    junction_radius: float | None
    barrier: bool


class RoadRuntime(Protocol):
    """What a network needs of a runtime."""

    def find_path(
        self,
        graph: Graph,
        start: Any,
        goal: Any,
        profile: AgentProfile | None = None,
        **options: Unpack[SearchOptions],
    ) -> PathResult: ...


class RoadNetwork(Graph, Guarded):
    """Nodes joined by edges, which `build` turns into surfaces, cut and fill, and lanes.

    `settings` apply to each edge that does not state its own; `roads.DEFAULTS` lists them. `drive`
    is the side that traffic keeps to. Queries see the last whole build, and an edit that is refused
    changes nothing.
    """

    _instead = "store `net.spec()`, and give that to a new network's `apply`"

    _has_speed_limits = True

    def __init__(
        self,
        nav: RoadRuntime,
        *,
        terrain: Terrain | Iterable[Terrain] | Literal[False] | None = None,
        drive: Drive | str = "right",
        name: str | None = None,
        **settings: Unpack[EdgeSettings],
    ) -> None:
        scheduler = world_of(nav).scheduler
        scheduler.require_open()
        self._name = _checks.optional(_checks.text)(name, "name")
        terrains = _checked_terrains(terrain)
        self._nav, self._model = nav, RoadModel(Styles(drive, settings))
        self._guard = scheduler.guard
        self._builder = RoadBuilder(scheduler, self._model)
        self._lanes = LaneGraph(self._builder)
        self._steering = Steering(self._lanes)
        for one in terrains:
            self.add_terrain(one)

    @classmethod
    def from_plan(cls, nav: RoadRuntime, plan: Mapping[str, Any], **options: Any) -> Self:
        """A network, not yet built, of a plan from `procedural` or `formats.load_osm`."""
        network = cls(nav, **options)
        network.add_plan(plan)
        return network

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def terrains(self) -> tuple[Terrain, ...]:
        return tuple(self._builder.terrains)

    @property
    def drive(self) -> Drive:
        return self._model.styles.drive

    # Editing

    def add_node(
        self,
        position: Point,
        *,
        id: Id | None = None,
        elevation: Elevation | str | None = None,
        junction_radius: float | None = None,
        barrier: bool = False,
    ) -> Id:
        """Returns its id. `junction_radius` is the least by which edges stop short of it.

        `elevation` is "terrain" or "points". Without it the node is on the ground, unless one of
        its edges takes its heights from points. No lane leads through a `barrier`.
        """
        model = self._model
        with model.numbering():
            record = node_record(
                model.new_id(id, "n"), position, elevation, junction_radius, barrier
            )
            model.change([record])
        return record.id

    def add_edge(
        self,
        a: Id,
        b: Id,
        *,
        points: ArrayLike | None = None,
        id: Id | None = None,
        **settings: Unpack[EdgeSettings],
    ) -> Id:
        """Add a road from the node `a` through `points` to the node `b`, and return its id."""
        model = self._model
        nodes = model.node(a, "a").id, model.node(b, "b").id
        line = checked_points(points)
        with model.numbering():
            record = edge_record(model.new_id(id, "e"), nodes, line, settings, model.styles)
            model.change([record])
        return record.id

    def move_node(self, id: Id, position: Point) -> None:
        self.set_node(id, position=position)

    def set_node(self, id: Id, **fields: Unpack[NodeChanges]) -> None:
        """None drops an `elevation` or a `junction_radius`."""
        old = self._model.node(id)
        _checks.known_options(fields, NodeChanges.__annotations__)
        record = node_record(
            old.id,
            fields.get("position", plain_point(*old.position)),
            fields.get("elevation", old.elevation),
            fields.get("junction_radius", old.junction_radius),
            fields.get("barrier", old.barrier),
        )
        self._model.change([record])

    def set_edge(
        self,
        id: Id,
        *,
        points: ArrayLike | None = None,
        clear: Iterable[str] | str = (),
        **settings: Unpack[EdgeSettings],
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
            DraftCentreline(self._builder, record).split(s, node, half)
        return node

    def forbid_turn(self, *edges: Id, via: Id | None = None) -> None:
        """Let nothing drive these two or more edges one straight after another.

        `via` is the node between the first two. It is needed where that could be either of two.
        """
        self._model.change(forbidden=[self._turn(edges, via)])

    def allow_turn(self, *edges: Id, via: Id | None = None) -> None:
        """Undo `forbid_turn` of the same edges. If they are not forbidden, it does nothing."""
        self._model.change(allowed=[self._turn(edges, via)])

    def _turn(self, edges: Iterable[Id], via: Id | None) -> ForbiddenTurn:
        return forbidden_turn([self._model.edge(id, "each of edges") for id in edges], via)

    def add_plan(self, plan: Mapping[str, Any], **settings: Unpack[EdgeSettings]) -> Added:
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
        return Node(
            record.id,
            Vec3(x, y, z),
            record.elevation,
            record.junction_radius,
            edges,
            record.barrier,
        )

    def edge(self, id: Id) -> Edge:
        record = self._model.edge(id)
        style, ribbon = record.style, self._lanes.built_edge(str(record.id))
        settings = {name: getattr(style, name) for name in DEFAULTS}
        return Edge(
            record.id,
            record.nodes,
            tuple(tuple(plain_point(*point)) for point in record.points.tolist()),
            DraftCentreline(self._builder, record).length() if ribbon is None else ribbon.length,
            style.width,
            None if ribbon is None else ribbon.span,
            style.lanes,
            style.speed_limit,
            settings | plain_settings({"collider": style.collider}),
        )

    # Building

    @property
    def rebuilt(self) -> Signal[Rebuilt]:
        """Fires when a build, or `destroy`, has been swapped in."""
        return self._builder.rebuilt.signal

    def build(
        self, *, all: bool = False, priority: Priority | str = "normal", group: Hashable = None
    ) -> Job[BuildReport]:
        """Redo what the edits since the last build reach, or `all` of it.

        Calls that would ask for the same share one job. Cancelling it leaves the last build whole.
        """
        rank = _checks.choice(priority, Priority, "priority")
        everything = _checks.flag(all, "all")
        return self._builder.request(rank, group_key(group), builds=True, everything=everything)

    def destroy(
        self, *, priority: Priority | str = "normal", group: Hashable = None
    ) -> Job[BuildReport]:
        """Take down the surfaces and lanes, and give the ground back. The nodes and edges stay."""
        rank = _checks.choice(priority, Priority, "priority")
        return self._builder.request(rank, group_key(group), builds=False, everything=True)

    def add_terrain(self, terrain: Terrain) -> None:
        """A network that is built builds itself again on it."""
        self._builder.add_terrain(_checks.instance(terrain, Terrain, "terrain"))

    def surfaces(self) -> Mapping[Id, Surface]:
        """Return the last build's surfaces, by the id of an edge or of a junction's node."""
        return Surfaces(self._builder)

    # Queries

    def nearest(
        self,
        position: Point,
        *,
        heading: Point | None = None,
        max_distance: float | None = None,
        lanes: Iterable[str] | Route | None = None,
    ) -> Nearest | None:
        """The nearest edge and the lane there, or None if no surface is within `max_distance`.

        A `heading` prefers lanes that run that way. With `lanes`, no others count.
        """
        return self._steering.nearest(position, heading, max_distance, lanes)

    def route(
        self,
        start: Point | LanePosition,
        goal: Point | LanePosition,
        by: Measure | str = "distance",
        *,
        profile: AgentProfile | None = None,
    ) -> Route | None:
        """The shortest route, or with `by="time"` the quickest. It blocks, as `find_path` does."""
        is_default = isinstance(by, str) and by == "distance"  # Then no options need checking.
        options = SearchOptions() if is_default else SearchOptions(by=by)
        return self._nav.find_path(self, start, goal, profile, **options).route

    def look_ahead(
        self,
        start: Point | LanePosition | Nearest,
        metres: float,
        *,
        route: Route | Iterable[str] | None = None,
        choose: Callable[[list[str]], str] | None = None,
    ) -> Ahead:
        """The point so far on along the lanes, or as far as they or the `route` go.

        At a node it follows the route, else what `choose(ids)` returns, else the straightest.
        """
        return self._steering.look_ahead(start, metres, route, choose)

    def lane_path(self, ids: Iterable[str], *, closed: bool = False) -> Points:
        """The line along a run of lanes and the curves between. Closed, it ends where it began."""
        return self._lanes.line_along(ids, _checks.flag(closed, "closed"))

    def lane_point(self, lane: str, distance: float) -> LanePoint:
        """A distance outside the lane means its end."""
        return LanePoint(*self._lanes.lane(lane, "lane").at(_checks.number(distance, "distance")))

    def sample(self, edge: Id, s: float) -> Sample:
        """The surface `s` metres from an edge's first node. An `s` beyond it means its end."""
        position, forward, right, up, bank = self._lanes.ribbon(edge).sample(_checks.number(s, "s"))
        return Sample(Vec3(*position), Vec3(*forward), Vec3(*right), Vec3(*up), bank)

    def lane(self, id: str) -> Lane:
        return self._lanes.describe(self._lanes.lane(id, "id"))

    def lane_ids(self) -> list[str]:
        return [lane.id for lane in self._lanes.all_lanes()]

    def ground_height(self, x: float, z: float) -> float | None:
        """The highest of its terrains there, cut and fill included, or None."""
        x, z = checked_xz(x, z)
        heights = (terrain.height_at(x, z) for terrain in self._builder.terrains)
        return max((height for height in heights if height is not None), default=None)

    def __repr__(self) -> str:
        name = "" if self._name is None else f" {self._name!r}"
        model = self._model
        return f"<RoadNetwork{name} of {len(model.nodes)} nodes and {len(model.edges)} edges>"

    # As a graph

    def _place(self, value: Any, name: str) -> Place:
        return self._steering.place(value, name)

    def _places(self, values: Any, name: str) -> Places:
        given = enumerate(_checks.listed(values, name))
        places: list[Place] = [self._place(value, f"{name}[{index}]") for index, value in given]
        return places

    def _position_of(self, place: Place) -> Vec3:
        if type(place) is LanePosition and (point := self._steering.point_at(place)):
            return point
        x, y, z = self._lanes.spot_of(place)
        if y is None:
            locator = self._lanes.locator()
            is_found = not isinstance(place, LanePosition) and locator.find(place, math.inf)
            y = locator.point[1] if is_found else 0.0
        return Vec3(x, y, z)

    def _identity_of(self, place: Place, profile: AgentProfile) -> Hashable:
        return cast(Hashable, place)

    def _navigator(self, context: NavigatorContext) -> RoadNavigator:
        return RoadNavigator(context, self._lanes)


def lane_graph_of(network: RoadNetwork) -> LaneGraph:
    """Return the meshes and lanes of its last build, for other parts of the library."""
    return network._lanes


def model_of(network: RoadNetwork) -> RoadModel:
    """Return its nodes and edges as they stand, for other parts of the library."""
    return network._model


def _checked_terrains(terrain: object) -> list[Terrain]:
    if terrain is None or terrain is False:
        return []
    if isinstance(terrain, Terrain):
        return [terrain]
    if hasattr(terrain, "shape"):
        raise ArgumentTypeError(
            "terrain must be a Terrain, as in `roads.Terrain(heights, spacing=2)`"
        )
    return [
        _checks.instance(one, Terrain, "each of terrain")
        for one in _checks.listed(terrain, "terrain")
    ]
