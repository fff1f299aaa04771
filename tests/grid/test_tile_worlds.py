"""Hexagons, thin walls, ledges, entering costs and footprints, with all else, against scipy."""

import itertools
import math

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn
from tests.grid.test_lived_in import SEEDS, check
from tests.grid.tile_worlds import LAYOUTS, TileWorld
from tests.worlds import finish, short_steps
from zeronav_async._grid import landmark_cache

SQUARE_SHAPES = [(1, 36, 36), (1, 9, 70), (3, 8, 35), (1, 12, 12), (1, 40, 14), (5, 6, 7)]
HEX_SHAPES = [(1, 35, 35), (1, 8, 68), (1, 11, 10)]


@pytest.fixture(autouse=True)
def _small_grids_get_landmarks(monkeypatch):
    monkeypatch.setattr(landmark_cache, "SHEETS", range(10**6))
    monkeypatch.setattr(landmark_cache, "STILL_SEARCHES", 1)


def world_of(seed):
    """Every other world is of hexagons."""
    rng, number = np.random.default_rng(seed), seed // 2
    if seed % 2:
        return TileWorld(rng, zn.Runtime(), HEX_SHAPES[number % 3], LAYOUTS[number % 4])
    return TileWorld(rng, zn.Runtime(), SQUARE_SHAPES[number % 6])


def any_profile(world):
    rng = world.rng
    return zn.AgentProfile(
        rng.choice([None, None, None, 0.7, 1.2]),
        {"lava": 0.25} if rng.random() < 0.2 else {},
        footprint=1 if world.layout else rng.choice([1, 1, 2, 2, 3, 4]),
    )


def edit(world, count):
    world.points = world.centers
    for _ in range(count):
        world.edit()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_is_scipys(seed):
    world = world_of(seed)
    rng, nav, profiles = world.rng, world.nav, [any_profile(world), any_profile(world)]
    for edits in (rng.choice([0, 12]), 2, 6):
        edit(world, edits)
        profile = rng.choice(profiles)
        choices = {"partial": True, "snap": 2.3, "max_cost": rng.uniform(0, 60), "smooth": True}
        options = {name: value for name, value in choices.items() if rng.random() < 0.25}
        truth = world.truth(profile)
        allowed = world.points[truth.can_stand] if truth.can_stand.any() else world.points
        starts = rng.choice(allowed, 16)
        goals = np.concatenate([rng.choice(world.points, 4), rng.choice(allowed, 12)])
        with short_steps(rng.choice([40, 7000])):
            batch = finish(nav, nav.compute_paths(world.grid, starts, goals, profile, **options))
        nav.run_until_idle(dt=0)
        for start, goal, result in zip(starts, goals, batch, strict=True):
            check(world, truth, result, start, goal, options)
            single = nav.find_path(world.grid, start, goal, profile, **options)
            check(world, truth, single, start, goal, options)


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_a_flow_field_has_the_costs_towards_its_goals(seed):
    world = world_of(seed)
    edit(world, 10)
    truth = world.truth(profile := any_profile(world))
    goals = world.rng.permutation(np.flatnonzero(truth.can_stand))[:2]
    field = finish(world.nav, world.nav.flow_field(world.grid, world.points[goals], profile))
    expected = dijkstra(truth.matrix.T, indices=goals, min_only=True)
    assert field.cost(world.points) == pytest.approx(expected)
    moving = (expected > 0) & (expected < math.inf)
    assert np.linalg.norm(field.direction(world.points)[moving], axis=1) == pytest.approx(1)


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_a_live_path_is_blocked_exactly_when_one_of_its_steps_has_gone(seed):
    world = world_of(seed)
    rng, nav, profile = world.rng, world.nav, any_profile(world)
    truth = world.truth(profile)
    allowed = world.points[truth.can_stand] if truth.can_stand.any() else world.points
    paths = [nav.create_path(world.grid, profile) for _ in range(30)]
    for path in paths:
        finish(nav, path.compute(*rng.choice(allowed, 2)))
    for _ in range(len(world.cells) // 40):
        world.edit_side()
    nav.run_until_idle(dt=0)
    edges = world.truth(profile).edges
    for path in paths:
        if len(cells := [world.number_of(point) for point in path.result.points]) > 1:
            is_whole = all(step in edges for step in itertools.pairwise(cells))
            assert (path.status == "success") == is_whole
