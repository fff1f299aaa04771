"""Many goals, reach and tables on navmeshes, against shapely's visibility graph."""

import math

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.goals.test_against_dijkstra import SEEDS
from tests.navmesh import yards
from tests.navmesh.grounds import built, floor, yard
from tests.worlds import finish


def furnished(seed):
    rng = np.random.default_rng(seed)
    nav, mesh = yards.baked(yards.random_yard(rng))
    return rng, nav, mesh, yards.surface_of(mesh)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cheapest_goal_and_the_table_are_scipys(seed):
    rng, nav, mesh, surface = furnished(seed)
    points = yards.points_on(surface, rng, 46)
    truth, starts, goals = yards.visibility_costs(surface, points)[:6, 6:], points[:6], points[6:]
    np.testing.assert_allclose(
        finish(nav, nav.compute_costs(mesh, starts, goals)), truth, atol=1e-4
    )
    for count in (1, 2, 5, 40):
        results = finish(nav, nav.compute_paths(mesh, starts, zn.AnyOf(goals[:count])))
        for start, result, row in zip(starts, results, truth, strict=True):
            assert result.cost == pytest.approx(row[:count].min(), abs=1e-4)
            assert nav.is_reachable(mesh, start, goals[count - 1]) == (row[count - 1] < math.inf)
            if result:
                assert result.points[-1, ::2] == pytest.approx(goals[result.goal_index])
                assert result.nodes is None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_ends_at_the_cheapest_point_within_reach(seed):
    rng, nav, mesh, surface = furnished(seed)
    starts, within = yards.points_on(surface, rng, 6), rng.uniform(1.6, 4)
    goals = rng.uniform(*np.reshape(surface.bounds, (2, 2)), (1 + seed % 2, 2))
    reach = shapely.union_all(shapely.buffer(shapely.points(goals), within, quad_segs=12))
    rim = np.unique(shapely.get_coordinates(reach & surface), axis=0)
    truth = yards.visibility_costs(surface, np.vstack([starts, rim]))[:6, 6:].min(axis=1)
    for start, least in zip(starts, truth, strict=True):
        result = nav.find_path(mesh, start, zn.AnyOf(goals), within=within)
        if np.linalg.norm(goals - start, axis=1).min() <= within:
            assert (result.cost, len(result.points)) == (0, 1)
        elif result:
            # The truth knows the rim only at some points.
            assert least - within * 0.07 <= result.cost <= least + 1e-4
            assert math.dist(result.points[-1, ::2], goals[result.goal_index]) <= within + 1e-6
            assert surface.buffer(1e-5).covers(shapely.LineString(result.points[:, ::2]))
        else:
            assert least == math.inf


@pytest.mark.parametrize("seed", SEEDS)
def test_among_zones_and_links_it_is_the_best_of_single_searches(seed):
    rng, nav, mesh, surface = furnished(seed)
    nav.register_material_cost("mud", rng.choice([0.5, 3]))
    for a, b, c, d in yards.points_on(surface, rng, 12).reshape(-1, 4, 2):
        nav.add_blocker(zn.Box.around(a, rng.uniform(0.2, 7, 2)))
        nav.add_modifier(zn.Box.around(b, rng.uniform(2, 9, 2)), "mud")
        nav.add_link(c, d, cost=rng.choice([None, 1]), bidirectional=False)
    low, high = np.reshape(surface.bounds, (2, 2))
    for options in ({}, {"snap": 3}, {"within": 2}, {"max_cost": 6}, {"partial": True}):
        for start in yards.points_on(surface, rng, 4):
            goals = rng.uniform(low - 4, high + 4, (rng.choice([2, 9]), 2))
            singles = [nav.find_path(mesh, start, goal, **options) for goal in goals]
            result = nav.find_path(mesh, start, zn.AnyOf(goals), **options)
            assert bool(result) == any(singles)
            if result:
                least = min(single.cost for single in singles if single)
                assert result.cost == pytest.approx(least, rel=4e-3)
                assert singles[result.goal_index].cost == pytest.approx(least, rel=4e-3)
            elif result.has_path:
                gaps = np.linalg.norm([each.points[-1, ::2] for each in singles] - goals, axis=1)
                gap = math.dist(result.points[-1, ::2], goals[result.goal_index])
                assert gap == pytest.approx(gaps.min(), abs=1e-4)


def test_each_goal_is_the_highest_floor_that_can_be_reached(nav):
    mesh = yard(nav)
    nav.add_geometry(*floor(6, 6, 12, 12, 3))
    built(nav, mesh)
    result = nav.find_path(mesh, (2, 2), zn.AnyOf([(20, 20), (9, 9)]))
    assert result.goal_index == 1
    assert result.points[-1] == pytest.approx((9, 0, 9), abs=0.11)
    assert nav.find_path(mesh, (2, 2), zn.AnyOf([(20, 20), (9, 3, 9)])).goal_index == 0


def test_reach_is_measured_in_space_from_a_goal_with_a_height(nav):
    mesh = built(nav, yard(nav))
    ground = nav.find_nearest_point(mesh, (2, 12)).y
    assert nav.find_path(mesh, (2, 12), (20, ground + 4, 12), within=5).cost == pytest.approx(15)
    assert nav.find_path(mesh, (2, 12), (20, 12), within=5).cost == pytest.approx(13)
    assert nav.find_path(mesh, (2, 12), (20, 9, 12), within=5).reason == "goal_off_graph"


def test_far_goals_have_no_sector_baked(nav):
    boxes = []

    def source(box):
        boxes.append(box)
        return floor(box.min.x, box.min.z, box.max.x, box.max.z)

    mesh = nav.add_navmesh(zn.NavMeshConfig(sector_size=8), source=source)
    goals = [(500.0 * n, 4) for n in range(1, 20)] + [(9, 4), (12, 4), (4, 14), (4, -9)]
    assert nav.find_path(mesh, (4, 4), zn.AnyOf(goals)).goal_index == 19
    assert max(box.max.x for box in boxes) < 100
