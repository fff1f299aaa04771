import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import zeronav_async as zn
from tests.worlds import KINDS, corridor, drawn, wall_at

kinds = pytest.mark.parametrize("kind", KINDS)


@kinds
def test_the_nearest_point_is_allowed_and_within_the_distance(nav, kind):
    graph, profile = corridor(kind), zn.AgentProfile(costs={"lava": math.inf})
    nav.add_modifier(wall_at(4, 3), "lava")
    assert nav.find_nearest_point(graph, (4.25, 0)) == zn.Vec3(4, 0, 0)
    assert nav.find_nearest_point(graph, (4.25, 0), profile=profile, max_distance=1.75).x == 6
    assert nav.find_nearest_point(graph, (4.25, 0), profile=profile, max_distance=1.7) is None
    options = {"profile": profile, "reachable_from": (0, 0)}
    assert nav.find_nearest_point(graph, (4.25, 0), **options).x == 2
    assert nav.find_nearest_point(graph, (4.25, 0), max_distance=2, **options) is None


@pytest.mark.parametrize("kind", ["grid", "waypoints"])
def test_where_nothing_is_allowed_there_is_no_point(nav, kind):
    graph = corridor(kind)
    nav.add_blocker(wall_at(0, 100))
    for start in (None, (0, 0)):
        assert nav.find_nearest_point(graph, (0, 0), reachable_from=start) is None
        assert nav.random_point(graph, reachable_from=start) is None


@pytest.mark.parametrize("kind", ["waypoints", "callbacks"])
def test_sight_between_nodes_needs_an_edge_that_is_not_cut(nav, kind):
    graph = corridor(kind)
    nav.add_blocker(wall_at(4.5))
    pairs = [(1, 2), (2, 2), (1, 3), (4, 5), ((50, 0), 9)]
    assert [nav.line_of_sight(graph, a, b) for a, b in pairs] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("kind", "start", "allowed"),
    [
        *((kind, None, [0, 1, 2, 3, 5, 6, 7, 8, 9]) for kind in KINDS[:2]),
        *((kind, (0, 0), [0, 1, 2, 3]) for kind in KINDS),
    ],
)
def test_random_points_are_even(nav, kind, start, allowed):
    graph, rng = corridor(kind), np.random.default_rng(0)
    nav.add_blocker(wall_at(4))
    counts = Counter(nav.random_point(graph, rng=rng, reachable_from=start).x for _ in range(900))
    assert sorted(counts) == allowed
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_the_few_open_cells_of_a_large_grid_are_found(nav):
    walkable = np.zeros((700, 700), bool)
    walkable[3, 699] = walkable[650, 64] = True
    grid = zn.GridGraph(walkable)
    assert {nav.random_point(grid, rng=seed).xz for seed in range(20)} == {(699, 3), (64, 650)}


@pytest.mark.parametrize("make", [int, random.Random, np.random.default_rng, np.random.RandomState])
def test_the_same_seed_gives_the_same_point(nav, make):
    grid = drawn("." * 5000)
    first, again, other = (nav.random_point(grid, rng=make(seed)) for seed in (1, 1, 2))
    assert first == again != other
