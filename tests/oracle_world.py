"""Zones and links written again, apart from the library, and random worlds made of them."""

import math

import attrs
import numpy as np
import shapely

import zeronav_async as zn

MULTIPLIERS = [0, 0.01, 0.1, 0.5, 1, 2, 10, 1000, math.inf]
LABELS = ["road", "mud", "lava", "fog", "unknown"]
AVOID_COST = 10.0


@attrs.define
class Zone:
    box: zn.Box
    label: str
    """A modifier's own, or "block" or "avoid" for a blocker."""

    def footprint(self):
        low, high = self.box.min, self.box.max
        # Shapely turns X towards Z, and a yaw turns it away.
        return shapely.affinity.rotate(shapely.box(low.x, low.z, high.x, high.z), -self.box.yaw)

    def touches(self, starts, ends):
        """For arrays of segments. Each is first cut to the box's heights."""
        low, high = self.box.min.y, self.box.max.y
        rise = ends[:, 1] - starts[:, 1]
        is_level = rise == 0
        with np.errstate(all="ignore"):
            shares = np.sort((np.array([[low], [high]]) - starts[:, 1]) / rise, axis=0)
        shares[:, is_level] = [[0], [1]]
        is_within = (low <= starts[:, 1]) & (starts[:, 1] <= high)
        meets = np.where(is_level, is_within, (shares[0] <= 1) & (shares[1] >= 0))
        parts = starts[:, None] + shares.clip(0, 1).T[:, :, None] * (ends - starts)[:, None]
        return meets & (
            shapely.distance(shapely.linestrings(parts[:, :, ::2]), self.footprint()) < 1e-9
        )


@attrs.define
class Link:
    start: tuple
    end: tuple
    label: str | None = None
    cost: float | None = None
    bidirectional: bool = True


@attrs.define
class World:
    zones: list[Zone] = attrs.Factory(list)
    links: list[Link] = attrs.Factory(list)
    costs: dict[str, float] = attrs.Factory(dict)
    conflict: str = "multiply"

    def forbids(self, starts, ends):
        starts, ends = np.array(starts, float).reshape(-1, 3), np.array(ends, float).reshape(-1, 3)
        forbidden = np.zeros(len(starts), bool)
        for zone in self.zones:
            if zone.label == "block" or self.costs.get(zone.label) == math.inf:
                forbidden |= zone.touches(starts, ends)
        return forbidden

    def priced(self, edges, position):
        """`{(node, node): cost}` with the zones applied. `position` maps a node to its point."""
        starts, ends = (
            np.array([position(edge[side]) for edge in edges], float).reshape(-1, 3)
            for side in (0, 1)
        )
        middles = (starts + ends) / 2
        inside = [(zone.label, zone.touches(middles, middles)) for zone in self.zones]
        forbidden = self.forbids(starts, ends)
        priced = {}
        for index, (edge, cost) in enumerate(edges.items()):
            if forbidden[index]:
                continue
            labels = [label for label, holds in inside if holds[index]]
            own = AVOID_COST * math.dist(starts[index], ends[index]) if "avoid" in labels else cost
            multipliers = [self.costs.get(label, 1) for label in labels if label != "avoid"] or [1]
            combine = {"multiply": math.prod, "max": max, "first": lambda all: all[0]}[
                self.conflict
            ]
            priced[edge] = own * combine(multipliers)
        return priced

    def link_edges(self, node_at, position):
        """`node_at` maps a link's end to its node, or to None."""
        edges = {}
        for link in self.links:
            nodes = node_at(link.start), node_at(link.end)
            multiplier = self.costs.get(link.label, 1)
            if None in nodes or multiplier == math.inf:
                continue
            points = [link.start, link.end, *map(position, nodes)]
            if self.forbids(points, points).any():
                continue
            cost = multiplier * (
                math.dist(link.start, link.end) if link.cost is None else link.cost
            )
            for edge in [nodes, nodes[::-1]] if link.bidirectional else [nodes]:
                edges[edge] = min(cost, edges.get(edge, math.inf))
        return edges

    def edges(self, ground_edges, node_at, position):
        edges = self.priced(ground_edges, position)
        for edge, cost in self.link_edges(node_at, position).items():
            edges[edge] = min(cost, edges.get(edge, math.inf))
        return edges

    def install(self, nav, rng):
        """Returns a profile. Each cost is registered, or is the profile's and shadows another."""
        nav.modifier_conflict = self.conflict
        own_costs = {}
        for label, cost in self.costs.items():
            if rng.random() < 0.5:
                own_costs[label], cost = cost, rng.choice(MULTIPLIERS)
            nav.register_material_cost(label, cost)
        for zone in self.zones:
            if zone.label in ("block", "avoid"):
                nav.add_blocker(zone.box, mode=zone.label)
            else:
                nav.add_modifier(zone.box, zone.label)
        for link in self.links:
            nav.add_link(**attrs.asdict(link))
        return zn.AgentProfile(costs=own_costs)


def random_box(rng, extent, *, is_thin=False):
    center = rng.uniform(0, 1, 3) * extent
    size = rng.uniform(0.05, 0.6, 3) * np.maximum(extent, 2)
    if is_thin:
        size[rng.choice([0, 2])] = 0.1
    if rng.random() < 0.3:  # Faces through cells' centres and edges' midpoints.
        center, size = center.round(), np.maximum(size.round(), 1)
    yaw = rng.choice([0, 0, 90, rng.uniform(0, 360)])
    return zn.Box.around(center if rng.random() < 0.5 else center[::2], size, yaw)


def random_world(rng, points, conflict):
    """Links start and end near `points`, and some start where another ends."""
    extent = np.ptp(points, axis=0)
    world = World(
        conflict=conflict, costs={label: rng.choice(MULTIPLIERS) for label in LABELS[:-1]}
    )
    for _ in range(rng.choice([0, 2, 8])):
        label = str(rng.choice([*LABELS, "block", "avoid"]))
        world.zones.append(Zone(random_box(rng, extent, is_thin=label == "block"), label))
    for _ in range(rng.choice([0, 1, 4, 14])):
        start, end = (
            tuple(point + rng.choice([0, 0.2]) * rng.uniform(-1, 1, 3))
            for point in rng.choice(points, 2)
        )
        if world.links and rng.random() < 0.4:
            start = world.links[-1].end
        label, cost = rng.choice([None, *LABELS]), rng.choice([None, 0, 0.1, 5])
        world.links.append(Link(start, end, label, cost, rng.random() < 0.5))
    return world
