"""Whether straight lines can be walked on the mesh as it is now."""

import itertools
import math
from collections.abc import Sequence

from ..._geometry.points import Points
from ..._scheduling.job import Steps
from ..config import NO_LEEWAY, Lattice
from .places import FacePoint, Point, QueryExtents
from .raycast import MeshRaycast
from .sector_loader import SectorLoader

LINE_WORK = 150


def cast_ray(loader: SectorLoader, start: FacePoint, target: Sequence[float]) -> Steps[MeshRaycast]:
    """Return the ray once it has ended."""
    ray, budget = MeshRaycast(loader.query_mesh), loader.budget
    ray.begin(start, target)
    while True:
        left = ray.step(budget.left)
        if budget.spend(budget.left - left + LINE_WORK):
            yield None
        if ray.is_waiting:
            yield from loader.supply()
        elif left >= 0:
            return ray


def cost_along(loader: SectorLoader, lattice: Lattice, points: Points) -> Steps[float]:
    """What is left of a line where it grazes a wall is priced as its first part was."""
    cost = 0.0
    for a, b in itertools.pairwise(map(tuple, points.tolist())):
        if (place := (yield from loader.place(a, lattice.snap))) is None:
            return math.inf
        ray = yield from cast_ray(loader, place, b)
        length, gone = (math.dist(a[::2], end[::2]) for end in (b, ray.reached.point))
        cost += ray.cost_so_far * length / gone if gone > length / 100 else length
    return cost


def first_obstructed(
    loader: SectorLoader, lattice: Lattice, points: Points, origin: Point, first: int, last: int
) -> Steps[int | None]:
    """Return the first point that can no longer be reached, or None.

    A rebuild may straighten outlines a little differently, which must not block a path that hugs
    them. So a path may stray from the mesh by less than anything solid would take from it.
    """
    height = max(lattice.config.max_step, lattice.cell_size) + 2 * lattice.height_error
    reach, stride = QueryExtents(lattice.leeway, height, is_snap=True), lattice.cell_size / 2
    place = yield from loader.place(origin, reach)
    for index in range(min(first + 1, last), last + 1):
        x, y, z = points[index].tolist()
        place = place and (yield from _follow(loader, place, origin, (x, y, z), reach, stride))
        if place is None:
            return index
        origin = (x, y, z)
    return None


def _follow(
    loader: SectorLoader, place: FacePoint, a: Point, b: Point, reach: QueryExtents, stride: float
) -> Steps[FacePoint | None]:
    length = math.dist(a[::2], b[::2])
    done = 0.0
    while True:
        if math.dist(place.point[::2], _along(a, b, done, length)[::2]) < 1e-6:
            ray = yield from cast_ray(loader, place, b)
            place = ray.reached
            if ray.has_arrived:
                return place if abs(place.point[1] - b[1]) <= reach.upright else None
            done = max(done, math.dist(a[::2], place.point[::2]))
        if done >= length:
            return place
        done = min(done + stride, length)
        beside = yield from loader.place(_along(a, b, done, length), reach)
        # The mesh beyond a wall is near too, but getting there takes a leap.
        most = stride + 2 * reach.sideways
        if beside is None or math.dist(beside.point[::2], place.point[::2]) > most:
            return None
        # A wall that was carved without a radius may be thinner than any stride.
        if (
            reach.sideways <= NO_LEEWAY
            and not (yield from cast_ray(loader, beside, place.point)).has_arrived
        ):
            return None
        place = beside


def _along(a: Point, b: Point, distance: float, length: float) -> Point:
    t = distance / length if length else 0.0
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t
