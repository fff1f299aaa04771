"""Questions about points that are answered at once."""

import math
import random
from typing import Any

import attrs
import numpy as np

from .. import _checks
from .._errors import ArgumentError, ArgumentTypeError
from .._geometry.points import Spots, Vec3, is_one_point, spot
from .._scheduling.blocking import run_inline
from .._search.graph import Graph, checked_place
from .._search.options import Options
from .._search.query import Place, Query, SearchResult
from .pathfinder import Pathfinder
from .surfaces import no_surface

MAX_REJECTIONS = 32
"""So many random points are tried before a flood goes through all that can be reached."""


class PointQueries:
    def __init__(self, pathfinder: Pathfinder, graph: Graph, options: Options) -> None:
        self._pathfinder = pathfinder
        self._graph = graph
        self._navigator = pathfinder.binding(graph).navigator
        self._options = options

    def nearest(self, point: object, max_distance: object, reachable_from: object) -> Vec3 | None:
        target = spot(point, "point")
        reach = _checks.non_negative(max_distance, "max_distance", infinite=True)
        if reachable_from is None:
            anchor = run_inline(self._navigator.nearest(target, reach, self._snapshot()))
            return None if anchor is None else Vec3(*anchor.position)
        start = checked_place(self._graph, reachable_from, "reachable_from")
        end = _end_of(self._search(Query(start, target, attrs.evolve(self._options, partial=True))))
        if end is None:
            return None
        x, y, z = target
        return end if math.dist(end, (x, end.y if y is None else y, z)) <= reach + 1e-9 else None

    def line_of_sight(self, a: object, b: object) -> bool:
        """It serves the graphs that have no surface."""
        ends = checked_place(self._graph, a, "a"), checked_place(self._graph, b, "b")
        return run_inline(self._navigator.can_walk_straight(*ends, self._snapshot()))

    def any_point(self, rng: object, reachable_from: object) -> Vec3 | None:
        if reachable_from is None:
            return self._navigator.random_point(_seed_from(rng), self._snapshot())
        start = checked_place(self._graph, reachable_from, "reachable_from")
        seeds = random.Random(_seed_from(rng))
        return self._sample_by_rejection(start, seeds) or self._sample_by_flood(start, seeds)

    def point_near(
        self, near: Any, radius: object, rng: object, reachable_from: object
    ) -> Vec3 | list[Vec3 | None] | None:
        if near is None or radius is None:
            raise ArgumentError("near and radius must be given together")
        if reachable_from is not None:
            raise ArgumentError("give near or reachable_from, not both; near is walked from")
        if not self._navigator.has_surface:
            raise no_surface(self._graph)
        reach, is_one = _checks.non_negative(radius, "radius"), is_one_point(near)
        many = [spot(near, "near")] if is_one else Spots(near, "near")
        points, seeds = map(many.__getitem__, range(len(many))), random.Random(_seed_from(rng))
        found = self._navigator.random_points_near(points, reach, seeds, self._snapshot())
        return found[0] if is_one else found

    def _sample_by_rejection(self, start: Place, seeds: random.Random) -> Vec3 | None:
        for _ in range(MAX_REJECTIONS if self._navigator.knows_its_nodes else 0):
            point = self._navigator.random_point(seeds.getrandbits(64), self._snapshot())
            if point is None:
                break
            query = Query(start, tuple(point), self._options)
            if self._search(query).reason is None:
                return point
            if query.expanded:
                break
        return None

    def _sample_by_flood(self, start: Place, seeds: random.Random) -> Vec3 | None:
        options = attrs.evolve(self._options, partial=True)
        return _end_of(
            self._search(Query(start, start, options, any_end_seed=seeds.getrandbits(64)))
        )

    def _snapshot(self) -> Any:
        return run_inline(self._navigator.full_snapshot(self._options, with_links=False))

    def _search(self, query: Query) -> SearchResult:
        query.may_build = False
        return self._pathfinder.solve_now(self._navigator, query).search_result


def _end_of(search_result: SearchResult) -> Vec3 | None:
    return Vec3(*search_result.points[-1].tolist()) if len(search_result.points) else None


def _seed_from(rng: object) -> int:
    if rng is None:
        return random.SystemRandom().getrandbits(64)
    if isinstance(rng, random.Random):
        return rng.getrandbits(64)
    if isinstance(rng, np.random.Generator | np.random.RandomState):
        return int.from_bytes(rng.bytes(8), "little")
    if isinstance(rng, int | np.integer) and not isinstance(rng, bool):
        return random.Random(_checks.integer(rng, "rng", least=0)).getrandbits(64)
    raise ArgumentTypeError(
        f"rng must be a NumPy Generator, a random.Random or a seed, not {_checks.shown(rng)}"
    )
