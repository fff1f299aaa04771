import itertools
import math
import random

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from zeronav_async.roads import LanePosition

from .streets import build, crossroads, length_of, network, straight, town


def test_the_distance_left_over_carries_into_the_next_lane(nav):
    net = network(nav, {"a": (0, 0), "b": (50, 0), "c": (53, 0), "d": (90, 0)}, ["ab", "bc", "cd"])
    ahead = net.look_ahead(LanePosition("ab:+1", 45), 20)
    assert np.allclose([ahead, ahead.position, ahead.direction], [(65, 0, 1.75)] * 2 + [(1, 0, 0)])
    assert (ahead.lane, ahead.distance) == ("cd:+1", pytest.approx(12))


def test_it_goes_straightest_and_counts_the_curve(nav):
    net = crossroads(nav)
    for metres in (5, 12, 20, 40):
        assert np.allclose(net.look_ahead(("wo:+1", 82), metres), (metres - 18, 0, 1.75))


def test_many_small_steps_come_as_far_as_one_large(nav):
    net = town(nav, 6)
    start = place = LanePosition(net.lane_ids()[3], 0)
    for _ in range(300):
        ahead = net.look_ahead(place, 1.7)
        place = LanePosition(ahead.lane, ahead.distance)
    assert np.allclose(ahead, net.look_ahead(start, 510))
    assert ahead.lane != start.lane


def test_it_turns_at_a_dead_end_and_stops_where_no_lane_goes_on(nav):
    assert np.allclose(straight(nav).look_ahead(("ab:+1", 190), 23.5), (190, 0, -1.75))
    assert np.allclose(straight(nav, lanes=(1, 0)).look_ahead((190, 0), 50), (200, 0, 0))


def test_choose_picks_among_the_next_lanes(nav):
    net, offered = crossroads(nav), []

    def choose(ids):
        offered.append(sorted(ids))
        return "no:-1"

    assert net.look_ahead(("wo:+1", 80), 60, choose=choose).lane == "no:-1"
    assert offered == [["no:-1", "oe:+1", "os:+1"]]
    with pytest.raises(zn.NavError, match="choose must return one of"):
        net.look_ahead(("wo:+1", 80), 60, choose=lambda ids: "wo:-1")


@pytest.mark.parametrize("seed", range(4))
def test_with_a_route_it_follows_the_route_to_its_end(nav, seed):
    net, rng = town(nav, seed), np.random.default_rng(seed)
    ends = [[LanePosition(str(id), 9) for id in rng.choice(net.lane_ids(), 2)] for _ in range(20)]
    routes = [(start, route) for start, goal in ends if (route := net.route(start, goal))]
    assert len(routes) > 3
    for start, route in routes:
        assert np.allclose(net.look_ahead(start, route.length + 50, route=route), route.points[-1])
        for count in range(20, len(route.points), 17):
            ahead = net.look_ahead(start, length_of(route.points[:count]), route=route)
            assert ahead.lane in route.lanes
            assert math.dist(ahead, route.points[count - 1]) < 3.5
            assert shapely.LineString(route.points[:, ::2]).distance(shapely.Point(ahead.xz)) < 0.2


def test_a_route_that_comes_back_to_its_first_lane_is_followed_both_times(nav):
    net = straight(nav)
    route = net.route(("ab:+1", 100), ("ab:+1", 40))
    assert route.lanes == ("ab:+1", "ab:-1", "ab:+1")
    assert net.look_ahead(("ab:+1", 100), 30, route=route).x == pytest.approx(130)
    assert net.look_ahead(("ab:+1", 30), 30, route=route).x == pytest.approx(40)


@pytest.mark.parametrize("goal", [(1.75, -50), (50, 1.75), (-1.75, 50)])
@pytest.mark.parametrize("by_lane", [False, True])
def test_a_driver_steers_through_a_junction_without_leaving_the_road(nav, goal, by_lane):
    net = crossroads(nav)
    route = net.route((-50, 1.75), goal)
    position = route.points[0].copy()
    for _ in range(230):
        near = net.nearest(position, lanes=route.lanes)
        assert near.on_surface
        start = LanePosition(near.lane, near.lane_distance) if by_lane else near
        direction = np.subtract(net.look_ahead(start, 5, route=route), position)
        position += direction / max(np.linalg.norm(direction), 0.5) * 0.5
    assert np.allclose(position, route.points[-1])


@pytest.mark.parametrize(
    ("start", "goal"),
    [
        ((-50, 2), (3, 3)),
        ((-3, -3), (50, 2)),
        ((-3, 1), (4, -2)),
        ((-50, 2), (-51, 2)),
        ((-50, 2), (-70, 2)),
    ],
)
def test_a_driver_gets_from_the_very_start_of_a_route_to_its_very_goal(nav, start, goal):
    net = crossroads(nav)
    route = net.route(start, goal)
    position, driven = route.points[0].copy(), 0
    while math.dist(position, route.points[-1]) > 1e-6 and driven < route.length + 1:
        ahead = net.look_ahead(net.nearest(position, lanes=route.lanes), 4, route=route)
        direction = np.subtract(ahead, position)
        assert np.linalg.norm(direction) < 6
        position += direction / max(np.linalg.norm(direction), 0.25) * 0.25
        driven += 0.25
    assert np.allclose(position, route.points[-1])
    assert driven == pytest.approx(route.length, abs=15)


def test_a_point_that_is_given_back_keeps_to_the_turn_that_was_chosen(nav):
    net, rng = town(nav, 2), random.Random(0)
    ahead, seen = net.look_ahead((net.lane_ids()[0], 0), 0), set()
    for _ in range(2000):
        ahead, before = net.look_ahead(ahead, 0.25, choose=rng.choice), ahead
        assert math.dist(ahead, before) <= 0.25 + 1e-9
        seen.add(ahead.lane)
    assert len(seen) > 3


def test_an_old_route_steers_along_the_roads_as_they_are_now(nav):
    net = crossroads(nav)
    route = net.route((-50, 1.75), (-1.75, 80))
    net.move_node("s", (40, 100))
    build(nav, net)
    ahead = net.look_ahead(("wo:+1", 80), 60, route=route)
    assert ahead.lane == "os:+1"
    assert net.nearest(ahead).on_surface


@pytest.mark.parametrize("metres", [-1, math.nan, math.inf, 1e9, "far"])
def test_a_wrong_distance_is_refused(nav, metres):
    with pytest.raises(zn.NavError, match="metres"):
        straight(nav).look_ahead((0, 0), metres)


def test_a_paths_result_serves_as_its_route(nav):
    net, start = crossroads(nav), (-50, 1.75)
    result = nav.find_path(net, start, (-1.75, 80))
    assert np.allclose(net.look_ahead(start, 500, route=result), result.points[-1])


def walked(net, start, route, metres, step=0.5):
    points = [net.look_ahead(start, 0, route=route)]
    while len(points) * step < metres:
        points.append(net.look_ahead(points[-1], step, route=route))
    return points


def sideways(points):
    """The most that a line along X moves in Z for a metre."""
    steps = np.abs(np.diff(points, axis=0))
    return (steps[:, 2] / np.maximum(steps[:, 0], 1e-9)).max()


def two_lanes(nav):
    nodes = {"a": (0, 0), "b": (100, 0), "c": (103, 0), "d": (200, 0)}
    return network(nav, nodes, ["ab", "bc", "cd"], lanes=(2, 0))


@pytest.mark.parametrize(
    ("start", "goal"),
    [
        (("ab:+1", 5), ("cd:+2", 90)),
        (("ab:+1", 99), ("cd:+2", 90)),
        (("ab:+2", 99.9), ("bc:+1", 3)),
        (("ab:+1", 5), ("cd:+2", 0)),
        (("bc:+2", 0), ("cd:+1", 40)),
    ],
)
def test_a_route_and_the_point_ahead_glide_across_a_change_of_lane(nav, start, goal):
    net = two_lanes(nav)
    route = net.route(start, goal)
    points, ends = (
        walked(net, start, route, 220),
        [net.lane_point(*end)[0] for end in (start, goal)],
    )
    steepest = 1.51 * 3.5 / min(ends[1].x - ends[0].x, 25)
    for line in (route.points, np.array(points)):
        assert np.allclose(line[[0, -1]], ends)
        assert sideways(line) < steepest
    assert route.length == pytest.approx(length_of(route.points))
    for x, _, z in route.points.tolist():
        assert net.look_ahead(start, x - ends[0].x, route=route) == pytest.approx((x, 0, z))
    for one, other in itertools.pairwise(points[: int(2 * (ends[1].x - ends[0].x))]):
        assert np.dot(one.direction, np.subtract(other, one)) > 0.85 * math.dist(one, other)


@pytest.mark.parametrize(
    "lanes", [["ab:+1", "bc:+1", "cd:+1", "cd:+2"], ["ab:+1", "bc:+1", "cd:+2"]], ids=len
)
def test_a_plain_list_of_lanes_glides_too(nav, lanes):
    points = walked(two_lanes(nav), ("ab:+1", 90), lanes, 60)
    assert (points[0].z, points[-1].z) == pytest.approx((-1.75, 1.75))
    assert sideways(points) < 0.22


def test_a_line_along_lanes_glides_over_an_edge_too_short_for_the_change(nav):
    assert sideways(two_lanes(nav).lane_path(["ab:+1", "bc:+1", "bc:+2", "cd:+2"])) < 0.22


def test_a_change_of_lane_is_not_spread_into_a_blocker(nav):
    net = two_lanes(nav)
    nav.add_blocker(zn.Box((104, -3.5), (150, -0.5)))
    path = nav.create_path(net)
    result = nav.run_until(path.compute(("ab:+1", 99), ("cd:+2", 90)))
    nav.add_blocker(zn.Box((180, -3.5), (181, -0.5)))
    nav.run_until_idle()
    assert path.status == "success"
    assert (result.points[result.points[:, 0] >= 103, 2] == 1.75).all()


def test_a_route_that_only_moves_over_has_both_its_ends(nav):
    route = two_lanes(nav).route(("ab:+1", 10), ("ab:+2", 10))
    assert np.allclose(route.points, [(10, 0, -1.75), (10, 0, 1.75)])
    assert route.length == pytest.approx(3.5)


@pytest.mark.parametrize("seed", range(3))
def test_no_route_through_a_town_jumps_or_leaves_the_road(nav, seed):
    net, rng, changes = town(nav, seed), random.Random(seed), 0
    for _ in range(40):
        start, goal = (
            LanePosition(id, rng.choice([0, 3, 50])) for id in rng.sample(net.lane_ids(), 2)
        )
        route = net.route(start, goal)
        if route and route.length > 60:
            points = walked(net, start, route, route.length + 15)
            assert (
                max(map(math.dist, points, points[1:])) < 0.72
            )  # Two lanes at once, round a corner.
            assert np.allclose(points[-1], route.points[-1])
            assert max(net.nearest(point).distance for point in route.points) < 0.3
            changes += len(route.lanes) > len({lane[:-1] for lane in route.lanes})
    assert changes > 2


def test_the_lanes_of_a_route_are_looked_up_again_after_a_build(nav):
    net = two_lanes(nav)
    route = net.route(("ab:+1", 5), ("cd:+2", 90))
    assert net.nearest((180, 1.75), lanes=route.lanes).lane == "cd:+2"
    net.set_edge("cd", lanes=(1, 0))
    net.remove_edge("bc")
    build(nav, net)
    assert net.nearest((180, 1.75), lanes=route.lanes).lane != "cd:+2"
    assert net.look_ahead(("ab:+1", 5), 300, route=route).x == pytest.approx(100)
    assert net.look_ahead(("cd:+1", 5), 30, route=route) == pytest.approx((138, 0, 0))
