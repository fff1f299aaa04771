"""However a network came to be as it is, it is built the same."""

import contextlib
import copy

import numpy as np
import pytest

import zeronav_async as zn

from .measures import texels
from .scenes import hills, random_network, random_settings
from .snapshots import differences, fresh_snapshot, snapshot


class Editor:
    """Random edits, close enough together for junctions to merge and part."""

    def __init__(self, net, seed, pitch):
        self.net, self.rng, self.pitch = net, np.random.default_rng(seed), pitch
        self.specs, self.free_ids = [net.spec()], []

    def edit(self):
        edits = [self.move, self.move, self.set_node, self.add_edge, self.add_edge, self.add_spur]
        edits += [self.restyle, self.bend, self.split, self.remove_edge, self.remove_node]
        if len(self.net.edge_ids()) < 3:
            return self.go_back()
        with contextlib.suppress(ValueError):  # Such as a loop that loses its points.
            self.pick([*edits, self.go_back, self.make_span, self.make_rule, self.forbid])()
        return self.specs.append(self.net.spec())

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def near(self, node, reach):
        x, y, z = self.net.node(node).position + self.rng.normal(0, (reach, 1, reach))
        return self.pick([(x, z), (x, y, z)])

    def node(self):
        return self.pick(self.net.node_ids())

    def edge(self):
        return self.pick(self.net.edge_ids())

    def old_id(self):
        """Of a node or of an edge, for either."""
        return self.free_ids.pop() if self.free_ids else None

    def move(self):
        self.net.move_node(self.node(), self.near(self.node(), self.pitch / 3))

    def set_node(self):
        elevation, radius = self.pick([None, "points", "terrain"]), self.pick([None, 12, 30])
        self.net.set_node(self.node(), elevation=elevation, junction_radius=radius)

    def add_edge(self):
        self.net.add_edge(self.node(), self.node(), id=self.old_id(), **random_settings(self.rng))

    def add_spur(self):
        node = self.node()
        self.net.add_edge(node, self.net.add_node(self.near(node, 10), id=self.old_id()))

    def restyle(self):
        extra = [{"conform": False}, {"conform": True}, {"bed": 0.4}, {"skirt": 0}, {"tint": None}]
        extra += [{"layer": layer} for layer in (1, 2, -1)]
        self.net.set_edge(self.edge(), **random_settings(self.rng), **self.pick(extra))

    def make_span(self):
        for edge in self.net.node(self.node()).edges:
            self.net.set_edge(edge, elevation="span")

    def make_rule(self):
        self.net.set_edge(self.edge(), access=self.pick(["open", "destination", "closed"]))
        self.net.set_node(self.node(), barrier=self.pick([False, True]))

    def forbid(self):
        edge = self.edge()
        before, after = (self.net.node(node) for node in self.net.edge(edge).nodes)
        edges = [self.pick(before.edges), edge, self.pick(after.edges)]
        self.net.forbid_turn(*edges[: self.pick([2, 3])], via=before.id)

    def bend(self):
        edge = self.edge()
        points = [self.near(node, self.pitch / 4) for node in self.net.edge(edge).nodes]
        self.net.set_edge(edge, points=points[: self.rng.integers(3)])

    def split(self):
        self.net.split_edge(self.edge(), self.rng.uniform(0, self.pitch / 2))

    def remove_edge(self):
        self.free_ids.append(self.edge())
        self.net.remove_edge(self.free_ids[-1])

    def remove_node(self):
        self.free_ids.append(self.node())
        self.net.remove_node(self.free_ids[-1])

    def go_back(self):
        self.net.apply(copy.deepcopy(self.pick(self.specs)))


class Host:
    """Keeps its own copy of the surfaces and the ground, from the events alone."""

    def __init__(self, net):
        self.net, self.terrain = net, net.terrains[0]
        self.surfaces, self.heights = {}, self.terrain.heights.copy()
        net.rebuilt.connect(self.follow)

    def follow(self, event):
        surfaces = self.net.surfaces()
        for id in event.removed:
            del self.surfaces[id]
        self.surfaces.update({id: surfaces[id] for id in event.changed})
        places = texels(self.terrain)
        for box in event.terrain_boxes:
            inside = ((places >= box.min) & (places <= box.max)).all(axis=2)
            self.heights[inside] = self.terrain.heights[inside]

    def check(self):
        surfaces = self.net.surfaces()
        assert self.surfaces.keys() == surfaces.keys()
        assert len(surfaces) == len(self.surfaces)
        assert [id for id in surfaces if surfaces[id] is not self.surfaces[id]] == []
        assert np.array_equal(self.heights, self.terrain.heights)


def run_edits(seed, rounds):
    pitch, spacing = [(30, 2), (60, 3), (45, 15)][seed % 3]
    with zn.Runtime(budget_steps=(1, 7, 1000, 3)[seed % 4]) as nav:
        net = random_network(nav, seed, hills(seed, size=180, spacing=spacing), pitch=pitch)
        editor, host = Editor(net, seed, pitch), Host(net)
        for _ in range(rounds):
            for _ in range(editor.rng.integers(1, 4)):
                editor.edit()
                if editor.rng.random() < 0.3:
                    job = net.destroy() if editor.rng.random() < 0.1 else net.build()
                    for _ in range(editor.rng.integers(12)):
                        nav.tick(0)
                    if editor.rng.random() < 0.6:
                        job.cancel()
            net.build()
            nav.run_until_idle(dt=0)
            assert differences(snapshot(net), fresh_snapshot(net)) == []
            host.check()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_any_run_of_edits_gives_a_fresh_build_and_a_host_can_follow_it(seed):
    run_edits(seed, 12)
