"""One query for cover.

It takes the candidates that the bake left along the walls, and gathers the triangles between them
and the threat. Raycasts then decide both which are hidden and which stand beside a wall.
The lengths here are a human's, in metres, and each is multiplied by the lattice's `body_scale`.
"""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ... import _checks
from ..._geometry.boxes import Bounds, bounds_round
from ..._geometry.points import Points, Spot, Vec3, spot_within
from ..._geometry.prisms import AnyShape
from ..bake.pipeline import NO_CANDIDATES, BakedSector
from ..config import MAX_COORDINATE, Key, Lattice
from ..sectors import SectorNotReadyError
from ..soup import TriangleSoup
from ..store import SectorStore
from .occluders import Occluders
from .points import HEIGHTS, CoverKind, CoverPoint

STANDING_GAP = 0.5
"""A threat that is no further from the mesh stands on it."""

EYE_HEIGHT = 1.5
UP = np.array([0.0, 1.0, 0.0])

SLOPE_ALLOWANCE = 0.6
"""A bank that is just too steep to climb has leant back this far at the height of low cover."""

LIFT = np.array([0.0, HEIGHTS[CoverKind.LOW], 0.0])

# These are askew, so that they do not run through the edges that a level's triangles share.
TO_THE_SKY = np.array([0.13, 1000.0, 0.07])
ACROSS_A_SOLID = np.array([[8.0, 0.0, 0.37], [-0.37, 0.0, 8.0]])

MAX_SLABS = 32


def find_cover(
    store: SectorStore, near: object, threat: object, radius: object
) -> list[CoverPoint]:
    center = spot_within(near, "near", MAX_COORDINATE)
    danger = spot_within(threat, "threat", MAX_COORDINATE)
    reach = _checks.non_negative(radius, "radius")
    store.require_alive()
    surroundings, gap = Surroundings(store), _wall_gap(store.lattice)
    scale = store.lattice.body_scale
    low, high = (HEIGHTS[kind] * scale * UP for kind in (CoverKind.LOW, CoverKind.HIGH))
    candidates = surroundings.candidates_near(center, reach)
    if center[1] is None:
        center = (center[0], surroundings.floor_near(center, min(gap, reach)), center[2])
    candidates = _nearest_first(candidates, center, reach)
    floor = surroundings.floor_near(danger, gap if danger[1] is None else STANDING_GAP * scale)
    if not len(candidates):
        return []
    occluders, obstacles = surroundings.between(candidates[:, 0], 2 * gap, danger)
    eyes = _eyes(danger, floor, occluders, candidates[0, 0, 1], EYE_HEIGHT * scale)
    for shape in obstacles:  # They come after the eyes, since nobody stands on one.
        occluders.add_shape(shape)
    candidates = candidates[_is_hidden(candidates[:, 0] + low, eyes, occluders)]
    candidates = _beside_walls(candidates, occluders, surroundings, store.lattice)
    is_high = _is_hidden(candidates[:, 0] + high, eyes, occluders)
    return list(map(_cover_point, candidates.tolist(), is_high.tolist(), itertools.repeat(scale)))


def _nearest_first(
    candidates: NDArray[np.float64], center: Spot, reach: float
) -> NDArray[np.float64]:
    """A centre without a height is measured to from above."""
    x, y, z = center
    offsets = candidates[:, 0] - (x, y or 0, z)
    gaps = np.linalg.norm(offsets[:, ::2] if y is None else offsets, axis=1)
    within = np.flatnonzero(gaps <= reach)
    order: NDArray[np.intp] = within[gaps[within].argsort(kind="stable")]
    return candidates[order]


def _eyes(
    threat: Spot, floor: float | None, occluders: Occluders, fallback: float, eye_height: float
) -> list[Vec3]:
    """Return the points from all of which cover must be hidden."""
    x, y, z = threat
    if y is not None and floor is None:
        return [Vec3(x, y, z)]
    if y is None:
        y = _highest_surface(x, z, occluders, fallback) if floor is None else floor
    return [Vec3(x, y + eye_height, z), Vec3(x, y, z)]


def _highest_surface(x: float, z: float, occluders: Occluders, fallback: float) -> float:
    top = 3 * MAX_COORDINATE
    t = occluders.first_hit((x, top, z), (x, -top, z))
    return top - 2 * top * t if t <= 1 else fallback


def _is_hidden(points: Points, eyes: list[Vec3], occluders: Occluders) -> NDArray[np.bool_]:
    is_hidden = np.ones(len(points), np.bool_)
    for eye in eyes:
        remaining = points[is_hidden]
        is_hidden[is_hidden.copy()] = occluders.is_occluded(
            remaining, np.broadcast_to(eye, remaining.shape)
        )
    return is_hidden


def _cover_point(candidate: list[list[float]], is_high: bool, scale: float) -> CoverPoint:
    point = CoverPoint(*candidate[0])
    point.normal = Vec3(candidate[1][0], 0.0, candidate[1][2])
    point.kind = CoverKind.HIGH if is_high else CoverKind.LOW
    point.height = HEIGHTS[point.kind] * scale
    return point


def _wall_gap(lattice: Lattice) -> float:
    """Return the furthest that a wall lies from the outline that it causes."""
    cell = lattice.cell_size
    return lattice.radius * cell + max(3 * cell, SLOPE_ALLOWANCE * lattice.body_scale)


def _beside_walls(
    candidates: NDArray[np.float64],
    occluders: Occluders,
    surroundings: "Surroundings",
    lattice: Lattice,
) -> NDArray[np.float64]:
    """Keep those that stand beside a wall: not at a ledge, and not inside a solid."""
    scale = lattice.body_scale
    starts, away = candidates[:, 0] + LIFT * scale, candidates[:, 1]
    # A probe climbs with the floor, or a ramp up to a ledge would count as a wall.
    direction = -away * _wall_gap(lattice)
    direction[:, 1] = direction[:, 1].clip(min=0)
    # A wall's thin end may lie off to one side. Within the radius, no other wall is met instead.
    aside = away[:, ::-1] * (1, 0, -1) * (0.95 * lattice.radius * lattice.cell_size)
    is_kept = np.zeros(len(candidates), np.bool_)
    for side in (0, -0.5, 0.5, -1, 1):
        remaining = np.flatnonzero(~is_kept)
        if len(remaining):
            shifted = starts[remaining] + side * aside[remaining]
            is_kept[remaining] = occluders.is_occluded(shifted, shifted + direction[remaining])
    # A solid that is hollow, or lacks a face, has floor inside.
    # A roof alone proves nothing: it may be one sheet.
    roofed = np.flatnonzero(is_kept & (occluders.exits(starts, starts + TO_THE_SKY * scale) > 0))
    if len(roofed):
        is_kept[roofed] = ~_is_enclosed(starts[roofed], direction[roofed], surroundings, scale)
    return candidates.compress(is_kept, axis=0)


def _is_enclosed(
    starts: Points, to_wall: Points, surroundings: "Surroundings", scale: float
) -> NDArray[np.bool_]:
    """An enclosed point is behind its own wall or, if that only pokes in, behind two others."""
    occluders = surroundings.around(
        starts, max(ACROSS_A_SOLID.max() * scale, np.abs(to_wall).max())
    )
    is_enclosed = occluders.exits(starts, starts + to_wall) > 0
    for direction in ACROSS_A_SOLID * scale:
        exits = (
            occluders.exits(starts, starts + direction),
            occluders.exits(starts, starts - direction),
        )
        is_enclosed |= np.minimum(*exits) > 0
    return is_enclosed


class Surroundings:
    """The sectors, triangles and obstacles of one query. A missing sector raises `NotReady`."""

    def __init__(self, store: SectorStore) -> None:
        self._store = store
        self._lattice = store.lattice

    def candidates_near(self, point: Spot, reach: float) -> NDArray[np.float64]:
        """Take those of every sector within reach, so some lie beyond it."""
        sectors = {key: self._baked(key) for _, key in self._keys_near(point, reach)}
        return np.concatenate(
            [NO_CANDIDATES, *(sectors[key].cover_candidates for key in sorted(sectors))]
        )

    def floor_near(self, point: Spot, reach: float) -> float | None:
        """Return the height of the mesh's nearest point, if that is within reach."""
        least, height, is_resident = reach + 1e-9, None, self._store.is_resident
        # A sector that is missing does not matter if it could hold nothing nearer.
        keys = ((gap, not is_resident(key), key) for gap, key in self._keys_near(point, reach))
        for gap, _, key in sorted(keys):
            if height is not None and least <= gap + 1e-9:
                break
            found = self._baked(key).mesh.nearest(point, reach, reach, False)
            if found is not None and found[0] < least:
                least, height = found[0], found[2][1]
        return height

    def between(
        self, points: Points, margin: float, threat: Spot
    ) -> tuple[Occluders, list[AnyShape]]:
        """Gather the triangles round the points and towards the threat, and the obstacles."""
        flat, end = points[:, ::2], np.array([threat[0], threat[2]])
        slabs = self._slabs(flat.min(axis=0) - margin, flat.max(axis=0) + margin, end)
        occluders = Occluders(slabs)
        if self._store.is_streamed:
            self._add_streamed(occluders, self._keys_under(flat, end))
        return occluders, self._add_geometry(occluders, slabs)

    def around(self, points: Points, margin: float) -> Occluders:
        """Gather the triangles round the points. Streamed sectors that are missing give none."""
        (x, _, z), (far_x, _, far_z) = points.min(axis=0) - margin, points.max(axis=0) + margin
        bounds = ((x, -math.inf, z), (far_x, math.inf, far_z))
        occluders = Occluders([bounds])
        if self._store.is_streamed:
            keys = self._lattice.rect(bounds).sectors()
            self._add_streamed(occluders, filter(self._store.is_resident, keys))
        self._add_geometry(occluders, [bounds])
        return occluders

    def _add_streamed(self, occluders: Occluders, keys: Iterable[Key]) -> None:
        for key in keys:
            for page in self._baked(key).streamed:
                occluders.add_page(page)

    def _add_geometry(self, occluders: Occluders, region: list[Bounds]) -> list[AnyShape]:
        """Add the geometry, and return the obstacles."""
        store = self._store
        pieces_in = (store.provider or store.obstacles).pieces_in
        near = {piece.handle: piece.shape for part in region for piece in pieces_in(part)}
        shapes = [*(store.fixed.occluders_in(region) if store.fixed else ()), *near.values()]
        for soup in shapes:
            if isinstance(soup, TriangleSoup):
                occluders.add_soup(soup.vertices, soup.triangles, soup.levels)
        return [shape for shape in shapes if isinstance(shape, AnyShape)]

    def _baked(self, key: Key) -> BakedSector:
        baked = self._store.current(key)
        if baked is None:
            raise SectorNotReadyError(key)
        self._store.unpin(self._store.pin(key))  # That makes it the most recently used.
        return baked

    def _keys_near(self, point: Spot, reach: float) -> Iterator[tuple[float, Key]]:
        """Yield the sectors one by one, so that a huge reach fails at the first gap."""
        x, _, z = point
        bounds = bounds_round((x, None, z), reach)
        store, in_reach = self._store, self._lattice.rect(bounds)
        if store.provider is None:
            return ((gap, key) for gap, key in store.keys_near(x, z, reach, 0) if key is not None)
        rects = [in_reach] if store.is_streamed else store.provider.rects_in(bounds)
        return self._lattice.nearest_first({rect.within(in_reach) for rect in rects}, x, z, reach)

    def _slabs(
        self, low: NDArray[np.float64], high: NDArray[np.float64], end: NDArray[np.float64]
    ) -> list[Bounds]:
        """Cover the sweep from a rectangle to a point with boxes. One would hold far more."""
        stride = max(self._lattice.sector_size, *(high - low))
        count = min(math.ceil(math.dist((low + high) / 2, end) / stride) or 1, MAX_SLABS)
        ts = np.linspace(0, 1, count + 1)[:, None]
        lows, highs = low + (end - low) * ts - 1e-6, high + (end - high) * ts + 1e-6
        corners = np.hstack([np.minimum(lows[:-1], lows[1:]), np.maximum(highs[:-1], highs[1:])])
        return [
            ((x, -math.inf, z), (far_x, math.inf, far_z)) for x, z, far_x, far_z in corners.tolist()
        ]

    def _keys_under(self, starts: NDArray[np.float64], end: NDArray[np.float64]) -> Iterator[Key]:
        """Yield the sectors that the lines from `starts` to `end` pass over, column by column."""
        lattice, (xs, zs) = self._lattice, starts.T
        across = np.where(np.abs(end[0] - xs) < 1e-12, 1e-12, end[0] - xs)
        extent = ((min(xs.min(), end[0]), 0, 0), (max(xs.max(), end[0]), 0, 0))
        for column in lattice.rect(extent).xs:
            borders = np.array([[column - 2e-9], [column + 1 + 2e-9]]) * lattice.sector_size
            ts = (borders - xs) / across
            is_over = (ts.min(axis=0) <= 1) & (ts.max(axis=0) >= 0)
            passed = (zs + (end[1] - zs) * ts.clip(0, 1))[:, is_over]
            rows = lattice.rect(((0, 0, passed.min()), (0, 0, passed.max()))).zs
            yield from zip(itertools.repeat(column), rows)
