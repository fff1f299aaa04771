"""The surfaces that a runtime keeps for rays, slides and walls, and the checks on those queries."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from .. import _checks
from .._errors import ArgumentError, ArgumentTypeError
from .._geometry.plain_points import plain_spot
from .._geometry.points import Points, Spot, Spots, is_one_point, spot
from .._search.graph import Graph, check_options
from .._search.live_surface import LiveSurface
from .._search.navigator import Navigator
from .._search.options import DEFAULT_PROFILE, Options, checked_options
from .._search.surface_queries import Hit, nearest_wall, nearest_wall_all
from .._search.walkable_surface import WalkableSurface
from .._world.change import ALL_GRAPHS
from .._world.handle import serial_of
from .._world.profile import AgentProfile, walker_key
from .pathfinder import Pathfinder

One = TypeVar("One")
Many = TypeVar("Many")

MAX_KEPT_FOR_A_GRAPH = 16


class QuerySurface(LiveSurface):
    """It serves the profiles of one size and one set of costs, and keeps none of them alive."""

    def __init__(self, navigator: Navigator[Any], profile: AgentProfile) -> None:
        options = Options(AgentProfile(profile.radius, profile.costs, footprint=profile.footprint))
        super().__init__(navigator, options, for_queries=True)
        self.conditions_edited = -1
        """As long as the registry has this count, no blocker here has a condition."""

    def ask_conditions(self, profile: AgentProfile) -> None:
        navigator = self.navigator
        registry = navigator.world.zone_registry
        counts = filter(None, map(registry.zone_counts.get, (ALL_GRAPHS, navigator.scope)))
        # A condition may edit the world or ask a query, so all are asked before anything is set.
        asked = [item for each in counts for item in each.conditional.items()]
        passed = [serial_of(door) for door, values in asked if not values["condition"](profile)]
        self.zones.heed_all()
        self.zones.ignore(passed)
        self.conditions_edited = -1 if asked else registry.conditions_edited


class Surfaces:
    def __init__(self, pathfinder: Pathfinder) -> None:
        self._pathfinder, self._scheduler = pathfinder, pathfinder.scheduler
        self._registry = pathfinder.world.zone_registry
        # A weak dictionary would take as long as a ray, so graphs are known by their ids.
        self._kept: dict[int, dict[Hashable, QuerySurface]] = {}
        self._graphs: dict[int, weakref.ref[Graph]] = {}

    def find(self, graph: Graph, profile: object) -> WalkableSurface | None:
        """Return the ground as a profile finds it now, or None if the graph has only nodes."""
        key: Hashable = None
        if profile is None:
            who = DEFAULT_PROFILE
        else:
            who = _checks.instance(profile, AgentProfile, "profile")
            key = walker_key(who)
        kept = self._kept.get(id(graph))
        live = None if kept is None else kept.get(key)
        if live is None or live.is_outdated() or self._scheduler.closed:
            if (live := self._checked(graph, who, key)) is None:
                return None
            live.refresh()
        if live.conditions_edited != self._registry.conditions_edited:
            live.ask_conditions(who)
            live.refresh()
        return live.surface

    def between(
        self,
        one: Callable[[WalkableSurface, Spot, Spot], One],
        many: Callable[[WalkableSurface, Points, Points], Many],
        graph: Graph,
        a: Any,
        b: Any,
        profile: object,
    ) -> One | Many:
        """Answer for two points, or for rows of them. One point may go with many."""
        surface = self.find(graph, profile)
        if surface is None:
            raise no_surface(graph)
        start, end = plain_spot(a), plain_spot(b)
        if start and end:
            return one(surface, start, end)
        if is_one_point(a) and is_one_point(b):
            return one(surface, spot(a, "a"), spot(b, "b"))
        starts, ends = _rows(a, "a"), _rows(b, "b")
        if starts.ndim == ends.ndim and len(starts) != len(ends):
            raise ArgumentError(
                f"a and b must hold as many points, not {len(starts):,} and {len(ends):,}"
            )
        return many(surface, *np.broadcast_arrays(starts, ends))

    def nearest_wall(
        self, graph: Graph, point: Any, max_distance: object, profile: object
    ) -> Hit | list[Hit | None] | None:
        surface = self.find(graph, profile)
        if surface is None:
            raise no_surface(graph)
        reach = _checks.non_negative(max_distance, "max_distance", infinite=True)
        if (plain := plain_spot(point)) or is_one_point(point):
            return nearest_wall(surface, plain or spot(point, "point"), reach)
        return nearest_wall_all(surface, _rows(point, "point"), reach)

    def close(self) -> None:
        self._kept.clear()
        self._graphs.clear()

    def _checked(self, graph: Graph, profile: AgentProfile, key: Hashable) -> QuerySurface | None:
        self._scheduler.require_open()
        check_options(self._pathfinder.checked(graph, "graph"), checked_options(profile, {}))
        navigator, number = self._pathfinder.binding(graph).navigator, id(graph)
        if not navigator.has_surface:
            return None
        if number not in self._kept:
            self._graphs[number] = weakref.ref(graph, lambda _: self._forget(number))
            self._kept[number] = {}
        kept = self._kept[number]
        if key not in kept:
            if len(kept) >= MAX_KEPT_FOR_A_GRAPH:
                del kept[next(iter(kept))]
            kept[key] = QuerySurface(navigator, profile)
        return kept[key]

    def _forget(self, number: int) -> None:
        self._kept.pop(number, None)
        self._graphs.pop(number, None)


def no_surface(graph: Graph) -> ArgumentTypeError:
    return ArgumentTypeError(
        f"graph must be a grid or a navmesh for this query; a {type(graph).__name__} has no walls"
    )


def _rows(points: Any, name: str) -> Points:
    """A height that is not given is NaN. One point gives one row by itself."""
    if is_one_point(points):
        return np.array(spot(points, name), dtype=np.float64)
    return Spots(points, name).array
