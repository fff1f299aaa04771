"""Small networks for the tests of lanes and routes."""

import numpy as np

from zeronav_async import roads


def build(nav, net):
    return nav.run_until(net.build(), dt=0)


def network(nav, nodes, edges, **options):
    """Built. An edge is named by its two nodes, as in "ab", and maps to its settings."""
    net = roads.RoadNetwork(nav, **options)
    for name, position in nodes.items():
        net.add_node(position, id=name)
    for name, settings in (edges if isinstance(edges, dict) else dict.fromkeys(edges)).items():
        net.add_edge(name[0], name[1], id=name, **(settings or {}))
    build(nav, net)
    return net


def straight(nav, **settings):
    return network(nav, {"a": (0, 0), "b": (200, 0)}, ["ab"], **settings)


def crossroads(nav, **settings):
    nodes = {"o": (0, 0), "w": (-100, 0), "e": (100, 0), "n": (0, -100), "s": (0, 100)}
    return network(nav, nodes, ["wo", "oe", "no", "os"], **settings)


def bypass(nav, **settings):
    """From `w` to `e`: straight through `a` and `b`, or round by `c` on faster roads."""
    nodes = {"w": (-100, 0), "a": (0, 0), "b": (200, 0), "e": (300, 0), "c": (100, 300)}
    fast = {"speed_limit": 80}
    return network(nav, nodes, {"wa": {}, "ab": {}, "be": {}, "ac": fast, "cb": fast}, **settings)


def figure_of_eight(nav):
    """One-way. The edge `cd` bridges `ab` at the origin, 6 m up."""
    nodes = {"a": (-60, 0, -60), "b": (60, 0, 60), "c": (60, 0, -60), "d": (-60, 0, 60)}
    edges = {
        "ab": {},
        "bc": {"points": [(120, 0, 70), (160, 0, 0), (120, 0, -70)]},
        "cd": {"points": [(0, 6, 0)], "elevation": "points", "conform": False},
        "da": {"points": [(-120, 0, 70), (-160, 0, 0), (-120, 0, -70)]},
    }
    return network(nav, nodes, edges, lanes=(1, 0))


def town(nav, seed, size=5):
    """A bent grid on hills, with one-ways, several lanes and many speed limits."""
    rng = np.random.default_rng(seed)
    x, z = np.meshgrid(*[np.arange(-60, 80 * size + 20, 10.0)] * 2)
    terrain = roads.Terrain(5 * np.sin(x / 70) * np.cos(z / 90), origin=(-60, 0, -60), spacing=10)
    plan = roads.procedural.grid(size, size, spacing=80, jitter=18, seed=seed)
    for edge in plan.edges:
        edge["lanes"] = [(1, 1), (1, 1), (2, 2), (1, 0), (0, 2), (3, 1)][rng.integers(6)]
        edge["speed_limit"] = float(rng.uniform(5, 30))
    plan["edges"] = [edge for edge in plan.edges if rng.random() < 0.85]
    net = roads.RoadNetwork.from_plan(nav, plan, terrain=terrain, drive=("right", "left")[seed % 2])
    build(nav, net)
    return net


def length_of(points):
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def edges_of(route):
    return list(dict.fromkeys(lane.partition(":")[0] for lane in route.lanes))
