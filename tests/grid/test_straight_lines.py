"""`line_of_sight` and `smooth`, against shapely."""

import itertools
import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests import oracle
from tests.oracle_world import World, Zone, random_box
from tests.worlds import drawn, open_grid

SIDE = 10
seeds = st.integers(0, 2**32).map(np.random.default_rng)


def squares(mask):
    z, x = np.nonzero(mask)
    return shapely.box(x - 0.5, z - 0.5, x + 0.5, z + 0.5)


@settings(max_examples=60)
@given(seeds, st.sampled_from([0, 0, 0.8]))
def test_a_line_is_clear_exactly_when_it_touches_nothing(rng, radius):
    walkable = rng.random((SIDE, SIDE)) > 0.06
    world = World([Zone(random_box(rng, np.array([SIDE, 0, SIDE]), is_thin=True), "block")])
    origin, size = np.array([-40, 3, 7]), 0.25
    nav, plain = zn.Runtime(), zn.Runtime()
    world.install(nav, rng)
    grid, scaled = zn.GridGraph(walkable), zn.GridGraph(walkable, origin=origin, voxel_size=size)
    walls = squares(~(walkable & oracle.eroded(walkable, radius)))
    for _ in range(25):
        ends = rng.uniform(-0.5, SIDE - 0.5, (2, 3)) * (1, 0, 1)
        if rng.random() < 0.6:  # Centres, faces and corners.
            ends = (ends * 2).round() / 2
        is_clear = not (shapely.distance(shapely.linestrings(ends[:, ::2]), walls) < 1e-9).any()
        profile = zn.AgentProfile(radius * size)
        assert plain.line_of_sight(scaled, *(origin + size * ends), profile) == is_clear
        is_clear &= not world.forbids(*ends)[0]
        assert nav.line_of_sight(grid, *ends, zn.AgentProfile(radius)) == is_clear


def test_sight_through_voxels(nav):
    walkable = np.ones((3, 3, 3), bool)
    walkable[1, 1, 1] = False
    grid = zn.GridGraph(walkable)
    assert not nav.line_of_sight(grid, (0, 0, 0), (2, 2, 2))
    assert nav.line_of_sight(grid, (0, 0, 0), (2, 2, 0))
    assert nav.line_of_sight(grid, (0, 0), (2, 2))
    assert not nav.line_of_sight(grid, (0, 0, 0), (0, 3, 0))


@settings(max_examples=60)
@given(seeds)
def test_a_smoothed_line_costs_what_lies_along_it(rng):
    costs = np.kron(rng.choice([1, 1, 1, 4], (SIDE // 2,) * 2), np.ones((2, 2)))
    nav, grid = zn.Runtime(), open_grid(SIDE, costs=costs)
    # Faces on the cells' own, so that a single step's midpoint never decides.
    low = rng.integers(SIDE, size=2) - 0.5
    zone = Zone(zn.Box(low, low + 3), "road")
    has_zone = rng.random() < 0.5
    if has_zone:
        nav.add_modifier(zone.box, "road")
    profile = zn.AgentProfile(costs={"road": 0.5})
    cells = squares(np.ones_like(costs))
    rates = costs.ravel() * np.where(has_zone & shapely.contains(zone.footprint(), cells), 0.5, 1)
    for start, goal in rng.integers(SIDE, size=(6, 2, 2)):
        plain, result = (nav.find_path(grid, start, goal, profile, smooth=on) for on in (0, 1))
        least = most = 0
        for a, b in itertools.pairwise(result.points[:, ::2]):
            along = shapely.length(shapely.intersection(shapely.linestrings([a, b]), cells)) @ rates
            # A single step keeps the price that the search gave it.
            is_rim = has_zone and zone.footprint().boundary.intersects(shapely.Point((a + b) / 2))
            slack = 2 if is_rim and np.abs(a - b).max() == 1 else 1
            least, most = least + along / slack, most + along
        assert least - 1e-9 <= result.cost <= min(most, plain.cost) + 1e-9


def test_open_ground_is_crossed_in_one_line(nav):
    result = nav.find_path(open_grid(50), (0, 3), (49, 20), smooth=True)
    assert len(result.points) == 2
    assert result.cost == pytest.approx(math.hypot(49, 17))


def test_no_line_slips_between_walls_that_touch_at_a_corner(nav):
    grid = drawn("...... ...... ...#.. ..#... ...... ......")
    result = nav.find_path(grid, (0, 0), (5, 5), smooth=True)
    assert not nav.line_of_sight(grid, (0, 0), (5, 5))
    line = shapely.linestrings(result.points[:, ::2])
    assert shapely.distance(line, squares(~grid.walkable)).min() > 0.01


def test_smoothing_does_not_drag_a_path_through_mud(nav):
    mud = zn.Box((3, -1), (5, 4))
    nav.add_modifier(mud, "mud")
    nav.register_material_cost("mud", 100)
    result = nav.find_path(open_grid(20), (0, 0), (19, 0), smooth=True)
    assert result.cost == pytest.approx(result.length)
    assert (
        shapely.linestrings(result.points[:, ::2]).intersection(shapely.box(3, -1, 5, 4)).length
        < 1e-6
    )
