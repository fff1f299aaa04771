"""Grids with hexagons, thin walls, ledges, entering costs and footprints, and scipy's view of them.

The truth knows a cell only as a polygon. Two cells share a side if their polygons do.
"""

import itertools
import math

import numpy as np
import shapely

import zeronav_async as zn
from tests.grid.lived_in import LABELS, LivedInGrid

LAYOUTS = ["odd-r", "even-r", "odd-q", "even-q"]


def hex_centers(shape, layout):
    """Return `(x, z)` for each cell in reading order, with neighbours a unit apart."""
    rows, columns = np.indices(shape).reshape(2, -1)
    lines, along = (rows, columns) if layout.endswith("r") else (columns, rows)
    is_shoved = lines % 2 == layout.startswith("odd")
    along = along + (is_shoved - float(is_shoved[0])) / 2
    return np.column_stack([along, lines * math.sqrt(0.75)][:: 1 if layout.endswith("r") else -1])


def cell_polygons(centers, layout):
    if layout is None:
        return shapely.box(*(centers - 0.5).T, *(centers + 0.5).T)
    angles = np.radians(np.arange(6) * 60 + 30 * layout.endswith("r"))
    return shapely.polygons(
        centers[:, None] + np.column_stack([np.cos(angles), np.sin(angles)]) / 3**0.5
    )


class TileWorld(LivedInGrid):
    def __init__(self, rng, nav, shape, layout=None):
        super().__init__(rng, nav, shape)
        self.layout, self.step_cost = layout, str(rng.choice(["mean", "enter"]))
        options = {"step_cost": self.step_cost}
        if layout is None:
            options |= {"connectivity": self.grid.connectivity, "cut_corners": self.cut_corners}
            self.grid = zn.GridGraph(self.walkable, costs=self.costs, **options)
        else:
            self.points[:, ::2] = hex_centers(shape[1:], layout)
            self.grid = zn.HexGraph(self.walkable[0], costs=self.costs[0], layout=layout, **options)
        self.centers = self.points.copy()
        self.cells = list(np.ndindex(shape))
        self.stopped = set()
        """It holds pairs of cells, each `(y, z, x)`."""
        for _ in range(rng.choice([0, 3, len(self.cells) // 6])):
            self.edit_side()

    def index(self, cell):
        return cell[1:] if self.layout else cell

    def center(self, cell):
        return self.centers[np.ravel_multi_index(cell, self.shape)]

    def around(self, cell):
        for offset in itertools.product((-1, 0, 1), repeat=3):
            other = tuple(map(sum, zip(cell, offset, strict=True)))
            if any(offset) and all(
                0 <= n < most for n, most in zip(other, self.shape, strict=True)
            ):
                yield other

    def beside(self, cell):
        here = self.center(cell)
        return [b for b in self.around(cell) if math.dist(here, self.center(b)) < 1.01]

    def edit(self):
        if self.rng.random() < 0.3:
            self.edit_side()
        else:
            super().edit()

    def edit_side(self):
        rng = self.rng
        is_passable, is_one_way = (
            bool(self.stopped and rng.random() < 0.2),
            bool(rng.random() < 0.4),
        )
        if is_passable:
            a, b = sorted(self.stopped)[rng.integers(len(self.stopped))]
        else:
            a = self.cells[rng.integers(len(self.cells))]
            b = (others := self.beside(a))[rng.integers(len(others))]
        self.grid.set_passable(self.index(a), self.index(b), is_passable, one_way=is_one_way)
        steps = {(a, b)} if is_one_way else {(a, b), (b, a)}
        self.stopped = self.stopped - steps if is_passable else self.stopped | steps

    def edit_cells(self):
        rng, corner = self.rng, self.rng.integers(self.shape)
        where = tuple(map(slice, corner, corner + rng.choice([1, 1, 2, 6, 40], 3)))
        if (choice := rng.random()) < 0.6:
            self.walkable[where] = is_open = rng.random() < 0.7
            self.grid.set_walkable(self.index(where), is_open)
        elif choice < 0.8:
            self.costs[where] = cost = rng.choice([0.2, 0.9, 1, 2, 1000, math.inf])
            self.grid.set_cost(self.index(where), cost)
        else:
            self.materials[where] = label = str(rng.choice(list(LABELS)))
            self.grid.set_material(self.index(where), label)

    def any_box(self):
        """Its faces miss every centre and side, where rounding would decide."""
        rng = self.rng
        size = rng.choice([0.1, 1, 3, 9], 3) * rng.uniform(0.7, 1.3, 3)
        center = self.centers[rng.integers(len(self.centers))] + rng.uniform(-0.5, 0.5, 3)
        return zn.Box.around(center[::2], size, rng.choice([0, rng.uniform(0, 360)]))

    def number_of(self, point):
        gaps = np.linalg.norm(self.points - point, axis=1)
        assert gaps.min() < 1e-9
        return int(gaps.argmin())

    def link_end(self, point):
        return int(np.linalg.norm(self.centers - point, axis=1).argmin())

    def closed_sides(self):
        return [(a, b) for a, b in self.stopped if a < b and (b, a) in self.stopped]

    def bodies(self, profile):
        """Return the cells under the footprint at each place, and those that the radius meets."""
        n, radius = profile.footprint, profile.radius or 0
        polygons = cell_polygons(self.centers[:, ::2], self.layout)
        tree, spread = shapely.STRtree(polygons), range(-((n - 1) // 2), n // 2 + 1)
        met = [set() for _ in self.cells]
        places = shapely.points(self.points[:, ::2])
        own, other = tree.query(places, "dwithin", radius) if radius > 0.5 else ([], [])
        gaps = shapely.distance(places[own], polygons[other])
        for a, b, gap in zip(own, other, gaps, strict=True):
            if (
                math.hypot(gap, max(abs(self.cells[a][0] - self.cells[b][0]) - 0.5, 0))
                < radius - 1e-7
            ):
                met[a].add(self.cells[b])
        return [
            [(y, z + dz, x + dx) for dz in spread for dx in spread] for y, z, x in self.cells
        ], met

    def is_fenced(self, under, offset):
        """Whether a side within the box that any covered cell's step spans stops it."""
        for cell in under if self.stopped else ():
            end = tuple(np.add(cell, offset).tolist())
            box = [cell, end] if self.layout else itertools.product(*zip(cell, end, strict=True))
            for a, b in itertools.permutations(set(box), 2):
                if (a, b) in self.stopped and np.dot(np.subtract(b, a), offset) > 0:
                    return True
        return False

    def truth(self, profile, exclude=()):
        n, prices = profile.footprint, {**LABELS, **profile.costs}
        self.points = self.centers + np.array([0.5, 0, 0.5]) * (n % 2 == 0)
        ground = {
            cell for cell in self.cells if self.walkable[cell] and self.costs[cell] < math.inf
        }
        covered, met = self.bodies(profile)
        walls = {}
        for a, b in self.closed_sides():
            walls.setdefault(a, []).append(b)
        rates = {}
        for cell, under, near in zip(self.cells, covered, met, strict=True):
            body = {*under, *near}
            if body <= ground and not any(b in body for a in body for b in walls.get(a, ())):
                rate = max(self.costs[each] * prices[self.materials[each]] for each in under)
                rates |= {cell: rate} if rate < math.inf else {}
        numbers, steps = {cell: number for number, cell in enumerate(self.cells)}, []
        fenced = {b for pair in self.stopped for a in pair for b in [a, *self.around(a)]}
        for a in rates:
            under = covered[numbers[a]]
            for b in self.around(a) if self.diagonals and not self.layout else self.beside(a):
                box = (
                    [b]
                    if self.cut_corners or self.layout
                    else itertools.product(*zip(a, b, strict=True))
                )
                is_open = all(cell in rates for cell in box)
                if is_open and (
                    fenced.isdisjoint(under) or not self.is_fenced(under, np.subtract(b, a))
                ):
                    steps.append((numbers[a], numbers[b], rates[a], rates[b]))
        can_stand = np.array([cell in rates for cell in self.cells])
        return self.priced(np.reshape(steps, (-1, 4)), can_stand, profile, exclude)
