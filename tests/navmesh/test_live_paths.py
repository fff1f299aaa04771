from types import SimpleNamespace

import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh.grounds import SMALL, baked, built, floor, pass_time, yard
from tests.worlds import events_of, recorded, settle, walked, wall_at

WEST, EAST = (2, 4), (22, 4)


@pytest.fixture
def hall(nav):
    return built(nav, yard(nav, 24, 8))


@pytest.mark.parametrize(("add", "cause"), [("add_blocker", "blocker"), ("add_obstacle", "sector")])
def test_a_door_behind_then_ahead_then_open(nav, hall, add, cause):
    path = walked(nav, hall, WEST, EAST)
    events, cuts = events_of(path), recorded(path.blocked)
    path.position = (10, 4)
    getattr(nav, add)(wall_at(6, 0.5))
    settle(nav)
    assert events == []
    door = getattr(nav, add)(wall_at(14, 0.5))
    settle(nav)
    assert (path.status, path.stale) == ("blocked", False)
    assert (cuts[0].index, cuts[0].cause, cuts[0].source) == (1, cause, door)
    door.remove()
    settle(nav)
    assert (events, path.status, path.stale) == (["blocked", "unblocked"], "success", True)


def test_ground_that_goes_blames_the_mesh_and_no_bystander(nav):
    mesh = nav.add_navmesh(SMALL)
    parts = [nav.add_geometry(*floor(x, 0, x + 8, 24)) for x in (0, 8, 16)]
    nav.add_obstacle(zn.Box.around((20, 4), (1, 1)))
    path = walked(nav, mesh, (2, 2), (22, 22))
    cuts = recorded(path.blocked)
    parts[1].enabled = False
    settle(nav)
    assert [(cut.cause, cut.source) for cut in cuts] == [("sector", mesh)]


@pytest.mark.parametrize("seed", range(8))
def test_an_obstacle_elsewhere_in_the_sector_leaves_a_path_that_hugs_walls(nav, seed):
    rng = np.random.default_rng(seed)
    nav.add_geometry(*floor(0, 0, 32, 16))
    mesh = nav.add_navmesh()
    for x in (8, 16, 24):
        nav.add_obstacle(zn.Box.around((x, 8), rng.uniform(2, 5, 2), rng.uniform(0, 90)))
    paths = [walked(nav, mesh, (2, z), (30, 16 - z), spacing=0.25) for z in (6, 7, 8, 9, 10)]
    points = np.concatenate([path.result.points[:, ::2] for path in paths])
    for spot in rng.uniform(1, (31, 15), (12, 2)):
        if np.linalg.norm(points - spot, axis=1).min() > 1.6:
            nav.add_obstacle(zn.Box.around(spot, (0.8, 0.8)))
            settle(nav)
            assert [path.status for path in paths] == ["success"] * 5
    assert baked(mesh) > 2


def test_auto_repath_goes_round_an_obstacle_and_waits_out_a_wall(nav, hall):
    path = walked(nav, hall, WEST, EAST, auto_repath=True)
    nav.add_obstacle(zn.Box.around((12, 4), (2, 2)))
    settle(nav)
    assert path.status == "success"
    assert path.result.cost > 20.1
    wall = nav.add_obstacle(wall_at(18, 1))
    settle(nav)
    assert path.status == "no_path"
    wall.remove()
    settle(nav)
    assert path.status == "success"


def test_auto_repath_finds_ground_that_is_added_where_no_sector_was(nav, hall):
    path = walked(nav, hall, WEST, (30, 4), auto_repath=True)
    assert path.result.reason == "goal_off_graph"
    nav.add_geometry(*floor(24, 0, 32, 8))
    settle(nav)
    assert path.status == "success"


def test_the_same_target_is_free_and_a_first_bake_makes_nothing_stale(nav):
    path = nav.create_path(yard(nav, 24, 8))
    events = events_of(path)
    for _ in range(5):
        path.set_target(EAST, WEST)
        settle(nav)
    assert (events, path.stale) == (["updated"], False)
    path.set_target((20, 6))
    settle(nav)
    assert path.waypoints[-1].position.xz == (20, 6)


def test_an_edit_at_any_step_of_a_search_is_not_missed():
    for steps in range(0, 40, 2):
        with zn.Runtime(budget_steps=1) as nav:
            path = nav.create_path(yard(nav, 24, 8))
            path.compute(WEST, EAST)
            for _ in range(steps):
                nav.tick(0)
            nav.add_obstacle(wall_at(5, 1))
            settle(nav)
            assert path.status in ("blocked", "no_path")


def test_an_obstacle_is_carved_again_past_its_threshold_and_after_its_cooldown(nav, hall):
    cart = SimpleNamespace(position=(12, 0, 4))
    nav.add_obstacle(zn.Box.around((0, 0), (1, 1)), owner=cart, cooldown=1)

    def bakes_after(z, seconds):
        cart.position = (12, 0, z)
        pass_time(nav, seconds)
        return baked(hall) - 3

    assert bakes_after(4, 0.1) == 1
    assert bakes_after(4.4, 0.1) == 1
    assert bakes_after(4.8, 0.1) == 2  # Small moves add up.
    assert bakes_after(2, 0.5) == 2
    assert nav.line_of_sight(hall, (2, 2), (22, 2))
    assert bakes_after(2, 0.6) == 3
    assert not nav.line_of_sight(hall, (2, 2), (22, 2))


def test_an_obstacle_that_is_removed_in_its_cooldown_goes_at_once_and_for_good(nav, hall):
    obstacle = nav.add_obstacle(wall_at(6, 1))
    obstacle.box = wall_at(12, 1)
    obstacle.box = wall_at(18, 1)
    obstacle.remove()
    settle(nav)
    assert nav.line_of_sight(hall, WEST, EAST)
    pass_time(nav, 1)
    assert nav.line_of_sight(hall, WEST, EAST)
