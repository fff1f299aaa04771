"""What a picture shows: the things that were passed, and what the runtime adds to them."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np

from .. import _checks
from .._agents.agent import NavAgent
from .._agents.followers import Follower
from .._errors import ArgumentError, ArgumentTypeError
from .._geometry.boxes import Box
from .._geometry.points import Points, Spots
from .._geometry.prisms import Circle, Polygon
from .._navmesh.cover.points import CoverPoint
from .._navmesh.graph import NavMesh, store_of
from .._navmesh.input_geometry import Geometry, Obstacle
from .._navmesh.prebuild import PrebuildVolume, stores_under
from .._paths.flow import FlowField, graph_of_field
from .._paths.path import Path, graph_of, profile_of
from .._runtime import Runtime, moving_followers
from .._search.graph import Graph, checked_graph
from .._search.results import PathResult, Route
from .._search.waypoint import Waypoint
from .._world.handle import Handle, ScopedHandle
from .._world.profile import AgentProfile
from .._world.world import world_of
from ..roads import RoadNetwork, Terrain

T = TypeVar("T")

KINDS = (
    *(Graph, Terrain, Path, PathResult, Route, FlowField),
    *(CoverPoint, NavAgent, Follower, Handle, Box, Circle, Polygon),
)
MAX_NESTING = 16


class Scene:
    def __init__(self, nav: Runtime, things: Iterable[object], profile: AgentProfile | None):
        self._things: dict[int, object] = {}
        self._world = world_of(nav)
        self.lines: list[Points] = []
        for index, thing in enumerate(things):
            self._take(thing, f"things[{index}]", 0)
        self._add(agent.path for agent in self.all(NavAgent) if agent.path.result is not None)
        self.boxes_to_show = [
            box for thing in self._things.values() if (box := getattr(thing, "world_box", None))
        ]
        if profile is None:
            profile = next((profile_of(path) for path in self.all(Path)), AgentProfile())
        self._costs = {**nav.material_costs, **profile.costs}

        if not self.all(Graph):
            self._add(graph_of(path) for path in self.all(Path))
            self._add(map(graph_of_field, self.all(FlowField)))
            self._add(graph_of(agent.path) for agent in self.all(NavAgent))
            self._add(nav.navmeshes)
        if not self.all(Graph):
            self._add(graph_of(agent.path) for agent in nav.agents)
        self.graphs: list[Graph] = self.all(Graph)
        self._add(terrain for roads in self.all(RoadNetwork) for terrain in roads.terrains)
        self._add(handle for handle in self._world.handles.values() if self._applies(handle))
        self._add(agent for agent in nav.agents if graph_of(agent.path) in self.graphs)
        self._add(moving_followers(nav))

    def all(self, kind: Callable[..., T]) -> list[T]:
        """`kind` is a class. As `type[T]`, mypy would refuse abstract ones."""
        found = [thing for thing in self._things.values() if isinstance(thing, cast(type, kind))]
        return cast(list[T], found)

    def multiplier(self, label: str | None) -> float:
        return 1.0 if label is None else self._costs.get(label, 1.0)

    def graphs_under(self, handle: Handle) -> list[Graph]:
        graphs = self.graphs
        if isinstance(handle, PrebuildVolume):
            stores = stores_under(handle)
            return [g for g in graphs if isinstance(g, NavMesh) and store_of(g) in stores]
        if isinstance(handle, Obstacle):
            graphs = [g for g in graphs if isinstance(g, NavMesh)]
        named = handle.graphs if isinstance(handle, ScopedHandle) else None
        return [graph for graph in graphs if named is None or graph in named]

    def _applies(self, handle: Handle) -> bool:
        if isinstance(handle, Geometry):  # The navmesh stands for it, unless it is passed.
            return False
        return not self.graphs or bool(self.graphs_under(handle))

    def _add(self, things: Iterable[object]) -> None:
        self._things.update([(id(thing), thing) for thing in things])

    def _take(self, thing: object, name: str, depth: int) -> None:
        if isinstance(thing, Graph):
            checked_graph(thing, self._world, name)
        if isinstance(thing, KINDS):
            self._add([thing])
        elif _is_point(thing):
            self._take_line([thing], name)
        elif isinstance(thing, np.ndarray) and thing.ndim == 2:
            self._take_line(thing, name)
        elif np.iterable(thing) and not isinstance(thing, str | bytes | Mapping):
            if depth == MAX_NESTING:
                raise ArgumentError(f"things hold lists that are nested over {MAX_NESTING} deep")
            given = _checks.listed(thing, name)
            parts = [part.position if isinstance(part, Waypoint) else part for part in given]
            if all(map(_is_point, parts)):
                self._take_line(parts, name)
            else:
                for index, part in enumerate(parts):
                    self._take(part, f"{name}[{index}]", depth + 1)
        else:
            raise ArgumentTypeError(
                f"{name} is {_checks.shown(thing)}, a {type(thing).__name__}, which cannot be "
                "drawn; pass graphs, terrains, paths, routes, points, flow fields or lists of them"
            )

    def _take_line(self, points: Any, name: str) -> None:
        if len(points):
            self.lines.append(Spots(points, name).array)


def _is_point(thing: object) -> bool:
    if isinstance(thing, np.ndarray):
        return thing.ndim == 1 and thing.size > 0
    if isinstance(thing, CoverPoint) or not isinstance(thing, tuple | list):
        return False
    return len(thing) in (2, 3) and all(isinstance(part, Real) for part in thing)
