"""A grid with everything on it, kept both in a runtime and in arrays from which scipy solves it."""

import itertools
import math

import attrs
import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn
from tests.oracle_world import AVOID_COST, Zone
from tests.worlds import random_walls

LABELS = {"road": 0.5, "mud": 3, "lava": math.inf, "fog": 1}
PROFILES = [
    zn.AgentProfile(),
    zn.AgentProfile(0.9),
    zn.AgentProfile(1.6, traits={"has_key": True}),
    zn.AgentProfile(costs={"mud": 7, "road": 1}, traits={"has_key": True}),
    zn.AgentProfile(costs={"lava": 0.25}),
]


def lacks_key(profile):
    return "has_key" not in profile.traits


class LivedInGrid:
    step_cost = "mean"

    def __init__(self, rng, nav, shape):
        self.rng, self.nav, self.shape = rng, nav, shape
        self.walkable = random_walls(rng, shape) | (rng.random(shape) < rng.choice([0, 0.7]))
        if shape[0] == 3 and rng.random() < 0.5:
            self.walkable[1] = False
        self.costs = np.full(shape, rng.choice([1, 1, 0.4, 20]))
        if rng.random() < 0.3:
            self.costs *= rng.uniform(1, 4, shape)
        self.materials = np.full(shape, "fog", object)
        self.diagonals, self.cut_corners = [(True, False), (True, True), (False, False)][
            rng.choice([0, 0, 1, 2])
        ]
        self.grid = zn.GridGraph(
            self.walkable,
            costs=self.costs,
            connectivity=26 if self.diagonals else 6,
            cut_corners=self.cut_corners,
        )
        self.points = np.argwhere(np.ones(shape))[:, [2, 0, 1]].astype(float)
        self.zones, self.links = [], []
        nav.modifier_conflict = rng.choice(["multiply", "multiply", "max", "first"])
        for label, cost in LABELS.items():
            nav.register_material_cost(label, cost)

    def any_cell(self):
        cells = np.flatnonzero(self.walkable & (self.costs < math.inf))
        return int(self.rng.choice(cells)) if len(cells) else 0

    def any_box(self):
        rng = self.rng
        size = rng.choice([0.1, 1, 3, 9, 30], 3) * rng.choice([1, rng.uniform(0.7, 1.3)])
        center = self.points[rng.integers(len(self.points))] + rng.choice([0, 0.5, rng.random()])
        yaw = rng.choice([0, 0, 90, rng.uniform(0, 360)])
        return zn.Box.around(center if rng.random() < 0.3 else center[::2], size, yaw)

    def edit(self):
        rng, kind = self.rng, self.rng.choice(["cells"] * 4 + ["zones"] * 3 + ["links"] * 2)
        if kind == "cells":
            self.edit_cells()
            return
        handles = getattr(self, kind)
        if handles and rng.random() < 0.2:
            handles.pop(rng.integers(len(handles))).remove()
        elif handles and rng.random() < 0.4:
            handle = handles[rng.integers(len(handles))]
            if rng.random() < 0.5:
                handle.enabled = not handle.enabled
            elif kind == "zones":
                handle.box = self.any_box()
            else:
                handle.end = self.points[self.any_cell()]
        elif kind == "links":
            ends = self.points[[self.any_cell(), self.any_cell()]]
            options = {"cost": rng.choice([None, 0, 1, 500]), "label": rng.choice([None, *LABELS])}
            is_two_way = rng.random() < 0.6
            handles.append(
                self.nav.add_link(*ends, bidirectional=is_two_way, radius=0.2, **options)
            )
        elif rng.random() < 0.5:
            handles.append(self.nav.add_modifier(self.any_box(), rng.choice(list(LABELS))))
        else:
            mode, condition = rng.choice(["block", "block", "avoid"]), rng.choice([None, lacks_key])
            handles.append(self.nav.add_blocker(self.any_box(), mode=mode, condition=condition))

    def edit_cells(self):
        rng, corner = self.rng, self.rng.integers(self.shape)
        where = tuple(map(slice, corner, corner + rng.choice([1, 1, 1, 2, 6, 40], 3)))
        if rng.random() < 0.2:
            where = tuple(rng.integers(self.shape, size=(5, 3)).T)
        if (choice := rng.random()) < 0.6:
            self.walkable[where] = is_open = rng.random() < 0.6
            self.grid.set_walkable(where, is_open)
        elif choice < 0.8:
            self.costs[where] = cost = rng.choice(
                [0.2, 0.9, 1, 2, 1000, math.inf, 0][: 6 + (choice < 0.62)]
            )
            self.grid.set_cost(where, cost)
        else:
            self.materials[where] = label = str(rng.choice(list(LABELS)))
            self.grid.set_material(where, label)

    def truth(self, profile, exclude=()):
        """Return the cost of every step as a matrix, and the cells where one may stand."""
        prices = {**LABELS, **profile.costs}
        is_ground = self.walkable & (self.costs < math.inf)
        scales = np.vectorize(prices.get, otypes=[float])(self.materials)
        can_stand = self.eroded(is_ground, profile.radius or 0) & (scales < math.inf)
        rates = np.where(can_stand, self.costs, 0) * np.where(can_stand, scales, 0)
        a, b = self.steps_among(can_stand)
        steps = np.column_stack([a, b, rates.flat[a], rates.flat[b]])
        return self.priced(steps, can_stand.ravel(), profile, exclude)

    def priced(self, steps, can_stand, profile, exclude):
        """Add the zones and links. A step is the numbers of its two cells, and their rates."""
        prices, (a, b) = {**LABELS, **profile.costs}, steps[:, :2].astype(int).T
        starts, ends = self.points[a], self.points[b]
        lengths, enters = np.linalg.norm(ends - starts, axis=1), self.step_cost == "enter"
        costs = lengths * (steps[:, 3] if enters else steps[:, 2:].mean(axis=1))
        paid_at = ends if enters else (starts + ends) / 2
        zones = [Zone(box, "block") for box in exclude] + [
            Zone(zone.box, zone.label if isinstance(zone, zn.Modifier) else zone.mode)
            for zone in self.zones
            if zone.enabled and (getattr(zone, "condition", None) is None or lacks_key(profile))
        ]
        factors, is_allowed = np.full(len(a), np.nan), np.ones(len(a), bool)
        for zone in zones:
            if zone.label in ("block", "avoid") and profile.footprint > 1:
                box, margin = zone.box, profile.footprint - 1
                size = np.subtract(box.max.xz, box.min.xz) + margin
                zone.box = zn.Box.around(box.center.xz, size, box.yaw)
            if zone.label == "block" or prices.get(zone.label) == math.inf:
                is_allowed &= ~touching(zone, starts, ends)
                can_stand &= ~touching(zone, self.points, self.points)
                continue
            inside = touching(zone, paid_at, paid_at)
            if zone.label == "avoid":
                costs[inside] = AVOID_COST * lengths[inside]
                continue
            own, before = prices[zone.label], factors[inside]
            both = {"multiply": before * own, "max": np.maximum(before, own), "first": before}
            factors[inside] = np.where(np.isnan(before), own, both[self.nav.modifier_conflict])
        costs *= np.nan_to_num(factors, nan=1)
        pairs = zip(a[is_allowed].tolist(), b[is_allowed].tolist(), strict=True)
        edges = dict(zip(pairs, costs[is_allowed].tolist(), strict=True))
        for link in self.links:
            pair = self.link_end(link.start), self.link_end(link.end)
            cost = math.dist(link.start, link.end) if link.cost is None else link.cost
            if (
                link.enabled
                and can_stand[list(pair)].all()
                and prices.get(link.label, 1) < math.inf
            ):
                for edge in [pair, pair[::-1]][: 1 + link.bidirectional]:
                    edges[edge] = min(cost * prices.get(link.label, 1), edges.get(edge, math.inf))
        return Truth(edges, can_stand)

    def number_of(self, point):
        x, y, z = map(round, point)
        return int(np.ravel_multi_index((y, z, x), self.shape))

    def link_end(self, point):
        return self.number_of(point)

    def eroded(self, is_ground, radius):
        gaps = np.maximum(np.abs(np.indices((5, 5, 5)) - 2) - 0.5, 0)
        body = np.linalg.norm(gaps, axis=0) < max(radius, 0.1)
        return ndimage.binary_erosion(is_ground, body, border_value=1)

    def steps_among(self, can_stand):
        padded, numbers = (
            np.pad(can_stand, 1),
            np.pad(np.arange(can_stand.size).reshape(self.shape), 1),
        )

        def shifted(array, offset):
            return array[
                tuple(slice(1 + d, 1 + d + n) for d, n in zip(offset, self.shape, strict=True))
            ]

        pairs = []
        for offset in itertools.product((-1, 0, 1), repeat=3):
            if any(offset) and (self.diagonals or np.abs(offset).sum() == 1):
                spanned = (
                    [offset] if self.cut_corners else itertools.product(*[(0, d) for d in offset])
                )
                is_step = np.all([can_stand, *(shifted(padded, each) for each in spanned)], axis=0)
                pairs.append([np.flatnonzero(is_step), shifted(numbers, offset)[is_step]])
        return np.concatenate(pairs, axis=1)


def touching(zone, starts, ends):
    """Shapely is asked only about the segments that are near."""
    low, high = np.reshape(zone.footprint().bounds, (2, 2))
    is_near = ((starts[:, ::2] > low - 2) & (starts[:, ::2] < high + 2)).all(axis=1)
    if is_near.any():
        is_near[is_near] = zone.touches(starts[is_near], ends[is_near])
    return is_near


@attrs.define
class Truth:
    edges: dict
    can_stand: np.ndarray
    matrix: csr_matrix = attrs.field(init=False)

    def __attrs_post_init__(self):
        ends = np.array(list(self.edges), int).reshape(-1, 2).T
        shape = (len(self.can_stand),) * 2
        self.matrix = csr_matrix((list(self.edges.values()), tuple(ends)), shape=shape)

    def costs_from(self, starts):
        return dijkstra(self.matrix, indices=starts, min_only=True)
