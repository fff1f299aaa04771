"""Lived-in graphs of every kind that has nodes, all seen by scipy in one way."""

import itertools
import math

import attrs
import numpy as np
import pytest

import zeronav_async as zn
from tests.grid.lived_in import PROFILES, LivedInGrid, Truth
from tests.grid.test_tile_worlds import any_profile
from tests.grid.tile_worlds import LAYOUTS, TileWorld
from tests.world.test_against_dijkstra import callback_case, waypoint_case

KINDS = ["squares", "voxels", "tiles", "hexagons", "waypoints", "callbacks"]
TOLERANCE = 1e-9


@attrs.define
class Scene:
    kind: str
    rng: np.random.Generator
    nav: zn.Runtime
    graph: zn.Graph
    profile: zn.AgentProfile
    points: np.ndarray
    truth: Truth
    names: list
    """They are what `nodes` gives for each point."""
    world: object = None

    def allowed(self, count):
        """Numbers of nodes at which one may stand, if there are any."""
        numbers = np.flatnonzero(self.truth.can_stand)
        return self.rng.choice(numbers if len(numbers) else len(self.points), count)

    def anywhere(self, count):
        return self.rng.choice(len(self.points), count)

    def ends_of(self, costs, goal, within=0, snap=None):
        """The nodes that meet a goal, for a start from which nodes have these costs."""
        gaps, can_stand = (
            np.linalg.norm(self.points - self.points[goal], axis=1),
            self.truth.can_stand,
        )
        ends = can_stand & (gaps <= within + TOLERANCE)
        if snap is not None and not can_stand[goal]:
            near = (costs < math.inf) & (gaps <= snap + TOLERANCE)
            ends |= near & (gaps <= gaps[near].min(initial=math.inf) + TOLERANCE)
        return ends

    def walked(self, result):
        """Check that a result's points and nodes are a walk at its cost, and return its nodes."""
        gaps = np.linalg.norm(result.points[:, None] - self.points, axis=2)
        assert gaps.min(axis=1).max() < TOLERANCE
        numbers = gaps.argmin(axis=1).tolist()
        assert result.nodes == tuple(self.names[number] for number in numbers)
        steps = [self.truth.edges[pair] for pair in itertools.pairwise(numbers)]
        assert result.cost == pytest.approx(sum(steps), rel=1e-9, abs=1e-12)
        assert result.length == pytest.approx(
            np.linalg.norm(np.diff(result.points, axis=0), axis=1).sum()
        )
        return numbers


def scenes(kind, seed):
    """Give a scene, and on a grid the same again after more edits."""
    rng, nav = np.random.default_rng([seed, KINDS.index(kind)]), zn.Runtime()
    if kind in ("waypoints", "callbacks"):
        yield node_scene(kind, rng, nav)
        return
    if kind == "squares":
        world = LivedInGrid(rng, nav, [(1, 40, 70), (1, 66, 36), (1, 3, 130)][seed % 3])
    elif kind == "voxels":
        world = LivedInGrid(rng, nav, [(3, 12, 36), (5, 7, 8)][seed % 2])
    else:
        shape = [(1, 20, 35), (1, 11, 10)][seed % 2]
        world = TileWorld(rng, nav, shape, LAYOUTS[seed // 2 % 4] if kind == "hexagons" else None)
    is_tiled = isinstance(world, TileWorld)
    profile = any_profile(world) if is_tiled else PROFILES[rng.choice([0, 0, 1, 2, 3, 4])]
    for edits in (rng.choice([0, 14]), 4):
        world.points = world.centers if is_tiled else world.points
        for _ in range(edits):
            world.edit()
        truth = world.truth(profile)
        names = [cell[-world.grid.walkable.ndim :] for cell in np.ndindex(world.shape)]
        yield Scene(kind, rng, nav, world.grid, profile, world.points, truth, names, world)


def node_scene(kind, rng, nav):
    case = (waypoint_case if kind == "waypoints" else callback_case)(rng, "multiply")
    profile, points = case.world.install(nav, rng), np.array(list(case.positions.values()))
    edges = case.world.edges(case.edges, case.node_at, case.positions.get)
    truth = Truth(edges, ~case.world.forbids(points, points))
    return Scene(kind, rng, nav, case.graph, profile, points, truth, list(range(len(points))))
