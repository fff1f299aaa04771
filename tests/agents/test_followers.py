import numpy as np
import pytest
import shapely

import zeronav_async as zn
from zeronav_async import roads

from .scenes import heard

CORNER = [(0, 0), (3, 0), (3, 0), (3, 4)]


def test_what_is_left_over_at_a_point_goes_towards_the_next(nav):
    follower = nav.create_follower(CORNER, 2)
    nav.tick(2)
    assert (follower.position, follower.direction, follower.distance) == ((3, 0, 1), (0, 0, 1), 4)


def test_it_finishes_once_and_stays_at_the_end(nav):
    follower = nav.create_follower(CORNER, 7)
    ends = heard(follower.finished)
    for _ in range(10):
        assert (follower.done, ends) == (False, [])
        nav.tick(0.1, budget_ms=np.inf)
    assert (follower.done, ends) == (True, [follower])
    follower.speed = 3
    nav.tick(5)
    assert (follower.position, ends) == ((3, 0, 4), [follower])


def test_a_loop_closes_and_never_ends(nav):
    follower = nav.create_follower(CORNER, 1, loop=True)
    nav.tick(12 * 5 + 9.5)
    assert (follower.length, follower.done) == (12, False)
    assert follower.position == pytest.approx((1.5, 0, 2))


def test_its_speed_can_be_set(nav):
    follower = nav.create_follower(CORNER, 1)
    for speed, distance in [(1, 1), (0, 1), (4, 5), (100, 7)]:
        follower.speed = speed
        nav.tick(1)
        assert follower.distance == distance


def test_a_removed_one_stands_and_never_finishes(nav):
    follower = nav.create_follower(CORNER, 1)
    ends = heard(follower.finished)
    nav.tick(1)
    follower.remove()
    nav.tick(100)
    assert (follower.distance, ends) == (1, [])
    with pytest.raises(zn.NavError, match="removed"):
        follower.speed = 1


def test_one_point_is_finished_at_once(nav):
    follower = nav.create_follower([(1, 2, 3)], 0)
    ends = heard(follower.finished)
    nav.run_until(nav.sleep(0.1), dt=0.1)
    assert (follower.position, follower.direction, ends) == ((1, 2, 3), (0, 0, 0), [follower])


def test_it_keeps_its_speed_from_lane_to_lane(nav):
    network = roads.RoadNetwork.from_plan(nav, roads.procedural.grid(3, 3))
    nav.run_until(network.build())
    route = network.route((10, 2), (190, 198))
    follower, line = nav.create_follower(route, 30), shapely.LineString(route.points[:, ::2])
    assert len(route.lanes) > 2
    for second in range(1, int(line.length / 30) + 1):
        nav.tick(1)
        assert follower.position.xz == pytest.approx(line.interpolate(30 * second).coords[0])
