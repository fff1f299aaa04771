import itertools
import math

import numpy as np
import pytest
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn
from zeronav_async import formats, roads
from zeronav_async.roads import LanePosition

from .streets import build, bypass, crossroads, edges_of, length_of, straight, town

WEST, EAST = (-50, 1.75), (250, 1.75)


def assert_costs_equal_scipys(net, by, pairs):
    ids, sources, targets, costs = roads.lanes.arcs(net, by)
    graph = csr_array((costs, (sources, targets)), shape=(len(ids), len(ids)))
    found = 0
    for start, goal in np.random.default_rng(0).integers(len(set(ids)), size=(pairs, 2)):
        route = net.route(LanePosition(ids[start], 0), LanePosition(ids[goal], 0), by=by)
        truth = dijkstra(graph, indices=start)[np.array(ids) == ids[goal]].min()
        if start == goal and net.edge(net.lane(ids[goal]).edge).settings["access"] == "closed":
            continue
        assert (math.inf if route is None else route.cost) == pytest.approx(truth)
        if route is not None:
            found += 1
            assert (route.lanes[0], route.lanes[-1]) == (ids[start], ids[goal])
            assert route.length == pytest.approx(length_of(route.points))
            for a, b in itertools.pairwise(map(net.lane, route.lanes)):
                assert b.id in a.next or (a.edge, a.direction) == (b.edge, b.direction)
    assert found > pairs / 8


@pytest.mark.parametrize("by", ["distance", "time"])
@pytest.mark.parametrize("seed", range(3))
def test_costs_equal_scipys(nav, seed, by):
    assert_costs_equal_scipys(town(nav, seed), by, 80)


@pytest.mark.parametrize(("name", "drive"), [("leeds", "left"), ("andorra", "right")])
def test_costs_equal_scipys_on_real_streets(nav, data, name, drive):
    plan = formats.load_osm(data / "roads" / f"{name}.osm")
    net = roads.RoadNetwork.from_plan(nav, plan, drive=drive, skirt=0)
    build(nav, net)
    assert_costs_equal_scipys(net, "time", 60)


def test_by_time_takes_the_faster_route(nav):
    net = bypass(nav)
    shortest, quickest = net.route(WEST, EAST), net.route(WEST, EAST, by="time")
    assert shortest.lanes == ("wa:+1", "ab:+1", "be:+1")
    assert (shortest.length, shortest.cost) == pytest.approx((300, 300))
    assert edges_of(quickest) == ["wa", "ac", "cb", "be"]
    assert quickest.cost < 300 / 13.9 < quickest.length / 13.9
    assert np.allclose(quickest.points[[0, -1]], [(-50, 0, 1.75), (250, 0, 1.75)])


def test_a_one_way_street_is_not_driven_backwards(nav):
    net = straight(nav, lanes=(1, 0))
    assert net.route((20, 0), (150, 0)).length == pytest.approx(130)
    assert net.route((150, 0), (20, 0)) is None
    assert nav.find_path(net, (150, 0), (20, 0)).reason == "unreachable"


def test_a_point_on_the_centreline_or_in_a_junction_may_take_any_lane(nav):
    net = crossroads(nav)
    assert net.route((-20, 0), (-70, 0)).lanes == ("wo:-1",)
    assert net.route((-70, 0), (-20, 0)).lanes == ("wo:+1",)
    for node in "wens":
        there, back = net.node(node).position, net.node("o").position
        for route in (net.route(back, there), net.route(there, back)):
            assert (len(route.lanes), route.length) == (1, pytest.approx(100.2, abs=0.1))
    assert net.route((1, 1), (-2, -3)).length == pytest.approx(5)


def test_a_route_to_its_own_start_has_no_length(nav):
    route = straight(nav).route((30, 2), (30, 2))
    assert (route.lanes, route.length, len(route.points)) == (("ab:+1",), 0, 1)


def test_a_change_of_lane_costs_a_little_and_is_gradual(nav):
    route = straight(nav, lanes=(3, 1)).route(("ab:+1", 10), ("ab:+3", 110))
    assert (route.lanes, route.cost) == (("ab:+1", "ab:+3"), pytest.approx(110))
    assert np.abs(np.diff(route.points[:, 2])).max() < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_path_in_slices_is_the_route(nav, stepped, seed):
    net = town(stepped, seed)
    rng = np.random.default_rng(seed)
    for start, goal in rng.uniform(0, 320, (10, 2, 2)):
        result = stepped.run_until(stepped.create_path(net, by="time").compute(start, goal), dt=0)
        assert result.route == net.route(start, goal, by="time")
        assert result.route == nav.find_path(net, start, goal, by="time").route
        if result:
            assert (result.cost, result.length) == (result.route.cost, result.route.length)
            assert np.array_equal(result.points, result.route.points)


def test_a_modifier_counts_for_the_length_inside_it(nav):
    net = bypass(nav)
    nav.register_material_cost("jam", 10)
    jam = nav.add_modifier(zn.Box((50.5, -9), (60.5, 9)), "jam")
    assert net.route(WEST, EAST).cost == pytest.approx(390)
    jam.box = zn.Box((-3, -9), (60, 3))
    assert net.route(WEST, EAST, profile=zn.AgentProfile(costs={"jam": 1.5})).cost == pytest.approx(
        331.5
    )
    assert "ac" in edges_of(net.route(WEST, EAST))


def test_a_cheap_zone_draws_the_route_from_afar(nav):
    net = bypass(nav)
    nav.register_material_cost("free", 0.05)
    nav.add_modifier(zn.Box((-100, 20), (300, 400)), "free")
    assert "cb" in edges_of(net.route(WEST, EAST))


def test_a_route_changes_lane_round_what_blocks_one_lane(nav):
    net = straight(nav, lanes=(2, 0))
    boxes = [((50, -4), (52, 0)), ((140, 0), (142, 4))]
    for box in boxes:
        nav.add_blocker(zn.Box(*box))
    route = net.route(("ab:+1", 0), ("ab:+1", 200))
    assert (route.lanes, route.cost) == (("ab:+1", "ab:+2", "ab:+1"), pytest.approx(210))
    line = shapely.LineString(route.points[:, ::2])
    assert not any(line.intersects(shapely.box(*low, *high)) for low, high in boxes)
    assert net.look_ahead(("ab:+2", 45), 6, route=route).lane == "ab:+2"
    assert net.look_ahead(("ab:+2", 45), 96, route=route).lane == "ab:+1"


@pytest.mark.parametrize("seed", range(3))
def test_no_route_touches_a_blocker_and_none_is_cheaper_for_it(nav, seed):
    net, rng = town(nav, seed), np.random.default_rng(seed)
    pairs = [[LanePosition(str(id), 5) for id in rng.choice(net.lane_ids(), 2)] for _ in range(30)]
    before = [net.route(*pair) for pair in pairs]
    corners = [rng.choice(route.points)[::2] for route in before if route][:6]
    for corner in corners:
        nav.add_blocker(zn.Box(corner - 0.05, corner + 0.05))
    walls = shapely.union_all([shapely.box(*corner - 0.05, *corner + 0.05) for corner in corners])
    after = [
        (old, new) for old, pair in zip(before, pairs, strict=True) if (new := net.route(*pair))
    ]
    assert any(new.cost > old.cost + 1 for old, new in after)
    for old, new in after:
        assert not walls.intersects(shapely.LineString(new.points[:, ::2]))
        assert new.cost >= old.cost - 1


def test_forbidden_ends_are_blocked_unless_they_may_snap(nav):
    net = straight(nav, lanes=(1, 0))
    nav.add_blocker(zn.Box((0, -5), (21, 5)))
    assert nav.find_path(net, (15, 0), (90, 0)).reason == "start_blocked"
    assert nav.find_path(net, (90, 0), (15, 0)).reason == "goal_blocked"
    assert nav.find_path(net, (15, 0), (90, 0), snap=3).reason == "start_blocked"
    assert 21 < nav.find_path(net, (15, 0), (90, 0), snap=9).points[0, 0] <= 23


def test_a_partial_path_ends_as_near_as_it_gets(nav):
    net = straight(nav, lanes=(1, 0))
    shut = zn.Box((101, -5), (102, 5))
    result = nav.find_path(net, (10, 0), (190, 0), partial=True, exclude=shut)
    assert (result.status, result.reason) == ("partial", "unreachable")
    assert (result.points[-1, 0], result.cost) == pytest.approx((100, 90))
    assert nav.find_path(net, (50, 0), (10, 0), partial=True).points.tolist() == [[50, 0, 0]]


def test_limits_stop_a_search(nav):
    net = bypass(nav)
    assert nav.find_path(net, WEST, EAST, max_cost=299).reason == "too_costly"
    assert nav.find_path(net, WEST, EAST, max_cost=301)
    assert nav.find_path(net, WEST, EAST, max_expanded=1).reason == "search_limit"


def test_a_link_joins_lanes_wherever_its_ends_are(nav):
    net = straight(nav)
    net.add_edge(net.add_node((0, 500)), net.add_node((200, 500)), id="far")
    build(nav, net)
    assert net.route((10, 2), (150, 502)) is None
    ferry = nav.add_link((61, 3), (100, 503), cost=7, label="ferry")
    result = nav.find_path(net, (10, 2), (150, 502))
    assert ferry.is_attached(net)
    assert (result.route.lanes, result.cost) == (("ab:+1", "far:+1"), pytest.approx(51 + 7 + 50))
    (landing,) = (waypoint for waypoint in result.waypoints if waypoint.link is ferry)
    assert np.allclose(landing.position, (100, 0, 501.75))


def test_point_queries_answer_on_the_lanes(nav):
    net = crossroads(nav)
    assert np.allclose(nav.find_nearest_point(net, (-50, 30)), (-50, 0, 1.75))
    assert nav.find_nearest_point(net, (-50, 30), max_distance=20) is None
    assert nav.line_of_sight(net, (-50, 2), (50, -2))
    assert not nav.line_of_sight(net, (-50, 2), (2, 50))
    nav.add_blocker(zn.Box((-20, -5), (-19, 5)))
    assert not nav.line_of_sight(net, (-50, 2), (50, -2))
    anywhere = [nav.random_point(net, rng=seed) for seed in range(80)]
    assert {net.nearest(point).lane for point in anywhere} == set(net.lane_ids())
    for seed in range(20):
        point = nav.random_point(net, rng=seed, reachable_from=(-90, 2))
        assert net.route((-90, 2), point)
    assert nav.find_nearest_point(net, (50, 2), reachable_from=(-90, 2)).x == pytest.approx(-22)


def test_only_roads_are_measured_by_time(nav):
    with pytest.raises(zn.NavError, match="needs a road network"):
        nav.find_path(zn.GridGraph(np.ones((2, 2))), (0, 0), (1, 1), by="time")
    with pytest.raises(zn.NavError, match="by must be one of distance, time"):
        straight(nav).route((0, 0), (1, 1), by="speed")


def test_a_network_with_no_lanes_has_no_route(nav):
    net = roads.RoadNetwork(nav)
    assert nav.find_path(net, (0, 0), (1, 1)).reason == "start_off_graph"
    assert nav.random_point(net) is None
