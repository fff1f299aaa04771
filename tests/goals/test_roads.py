"""Many goals, reach, tables and ranges on roads, against scipy on the lanes."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn
from tests.roads.streets import crossroads, straight, town
from tests.worlds import finish
from zeronav_async import roads
from zeronav_async.roads import LanePosition


def lanes_of(net, by):
    ids, sources, targets, costs = roads.lanes.arcs(net, by)
    matrix = csr_array((costs, (sources, targets)), shape=(len(ids), len(ids)))
    return [LanePosition(id, 0) for id in ids], dijkstra(matrix)


@pytest.mark.parametrize(("seed", "by"), [(0, "distance"), (1, "time"), (2, "time")])
def test_goals_tables_and_ranges_are_scipys(nav, seed, by):
    net, rng = town(nav, seed), np.random.default_rng(seed)
    places, truth = lanes_of(net, by)
    points = np.array([net.lane_point(place.lane, 0)[0] for place in places])
    starts, goals = rng.choice(len(places), 8), rng.choice(len(places), 45)
    job = nav.compute_costs(net, [places[a] for a in starts], [places[b] for b in goals], by=by)
    np.testing.assert_allclose(finish(nav, job), truth[np.ix_(starts, goals)])
    for start, count in zip(starts, (1, 2, 2, 3, 5, 9, 20, 45), strict=True):
        some = goals[:count]
        result = nav.find_path(net, places[start], zn.AnyOf(places[b] for b in some), by=by)
        assert result.cost == pytest.approx(truth[start, some].min())
        assert nav.is_reachable(net, places[start], places[some[-1]]) == (
            truth[start, some[-1]] < math.inf
        )
        if result:
            assert result.route.lanes[-1] == places[some[result.goal_index]].lane
            assert result.nodes is None

        most = rng.uniform(100, 400) if by == "distance" else rng.uniform(8, 30)
        found = finish(nav, nav.compute_range(net, places[start], most, by=by))
        numbers = np.linalg.norm(found.points[:, None] - points, axis=2).argmin(axis=1)
        assert (numbers[0], found.nodes) == (start, None)
        assert sorted(numbers) == np.flatnonzero(truth[start] <= most).tolist()
        np.testing.assert_allclose(found.costs, truth[start, numbers])
        assert found.path_to(places[numbers[-1]]).route.cost == pytest.approx(found.costs[-1])


@pytest.mark.parametrize("seed", range(2))
def test_among_zones_and_links_every_answer_is_that_of_single_routes(nav, seed):
    net, rng = town(nav, seed, 4), np.random.default_rng(seed)
    nav.register_material_cost("jam", 4)
    lanes = [net.lane(place.lane) for place in lanes_of(net, "distance")[0]]

    def on_a_lane():
        lane = lanes[rng.integers(len(lanes))]
        return net.lane_point(lane.id, rng.uniform(0, lane.length))[0]

    for _ in range(3):
        nav.add_blocker(zn.Circle(on_a_lane().xz, 3))
        nav.add_modifier(zn.Circle(on_a_lane().xz, 30), "jam")
        nav.add_link(on_a_lane(), on_a_lane(), cost=20)
    starts, goals = rng.uniform(0, 240, (5, 2)), rng.uniform(0, 240, (7, 2))
    for options in ({}, {"within": 25}, {"max_cost": 150}):
        singles = np.array(
            [[nav.find_path(net, a, b, **options).cost for b in goals] for a in starts]
        )
        np.testing.assert_allclose(
            finish(nav, nav.compute_costs(net, starts, goals, **options)), singles
        )
        results = finish(nav, nav.compute_paths(net, starts, zn.AnyOf(goals), **options))
        for result, row in zip(results, singles, strict=True):
            assert result.cost == pytest.approx(row.min())
            assert not result or row[result.goal_index] == pytest.approx(row.min())


def test_a_route_ends_where_it_first_comes_within_reach(nav):
    net = town(nav, 3, 4)
    places, truth = lanes_of(net, "distance")
    samples = [
        (number, distance, *net.lane_point(place.lane, distance)[0].xz)
        for number, place in enumerate(places)
        for distance in np.linspace(0, net.lane(place.lane).length, 300)
    ]
    numbers, distances, *position = np.array(samples).T
    rng = np.random.default_rng(0)
    for start, goal in zip(rng.choice(len(places), 20), rng.uniform(0, 240, (20, 2)), strict=True):
        is_near = np.hypot(*(np.array(position).T - goal).T) <= 45
        least = (truth[start, numbers.astype(int)] + distances)[is_near].min()
        result = nav.find_path(net, places[start], goal, within=45)
        assert result.cost == pytest.approx(least, abs=0.35)
        assert not result or math.dist(result.points[-1, ::2], goal) <= 45 + 1e-9


def test_a_goal_in_the_starts_own_junction_competes_with_the_others(nav):
    net = crossroads(nav)
    assert nav.find_path(net, (1, 1), zn.AnyOf([(60, 2), (-2, -3)])).goal_index == 1
    assert nav.find_path(net, (1, 1), (30, 0), within=40).cost == 0
    table = finish(nav, nav.compute_costs(net, [(1, 1)], [(-2, -3), (1, 1), (60, 2)]))
    assert table[0] == pytest.approx([5, 0, nav.find_path(net, (1, 1), (60, 2)).cost])


def test_a_partial_route_comes_nearest_to_any_goal(nav):
    net = straight(nav, lanes=(1, 0))
    nav.add_blocker(zn.Box((100, -9), (110, 9)))
    result = nav.find_path(net, (50, 0), zn.AnyOf([(10, 0), (120, 0)]), partial=True)
    assert (result.status, result.goal_index) == ("partial", 1)
    assert 90 < result.points[-1, 0] <= 100


def test_a_vehicles_own_blocker_does_not_hold_it(nav):
    net = crossroads(nav)
    free = finish(nav, nav.compute_range(net, (-50, 1.75), 80))
    nav.add_blocker(zn.Box.around((-50, 1.75), (5, 2)))
    found = finish(nav, nav.compute_range(net, (-50, 1.75), 80))
    assert len(free.costs) >= 4
    assert np.array_equal(found.costs, free.costs)
    assert found.path_to((10, 1.75)).cost == pytest.approx(60)
    assert found.path_to((90, 1.75)).reason == "too_costly"
