"""Faults that users of other navmesh libraries report."""

import math

import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh.grounds import SMALL, baked, built, floor, wall_in, yard
from tests.worlds import finish, recorded, settle, walked


def test_a_query_in_the_first_frame_waits_and_succeeds(stepped):
    path = stepped.create_path(yard(stepped))
    job = path.compute((2, 2), (22, 20))
    stepped.tick(0)
    assert path.status == "computing"
    assert finish(stepped, job)


def test_an_open_floor_is_crossed_in_one_straight_line(nav):
    mesh = yard(nav)
    ends = np.random.default_rng(0).uniform(1, 23, (100, 2, 2))
    for start, goal in [*ends, ((8, 1), (8, 23)), ((8, 8), (16, 16)), ((1, 16), (23, 16))]:
        result = nav.find_path(mesh, start, goal)
        assert len(result.points) == 2
        assert result.cost == pytest.approx(math.dist(start, goal))


@pytest.mark.parametrize("far", [4992, -4992])
def test_the_diagonal_through_sector_corners_far_from_the_origin_is_straight(nav, far):
    nav.add_geometry(*floor(far, far, far + 48, far + 48))
    mesh = nav.add_navmesh()
    for a, b in [((2, 2), (46, 46)), ((46, 2), (2, 46))]:
        a, b = np.add(a, far), np.add(b, far)
        assert len(nav.find_path(mesh, a, b).points) == 2
        assert nav.line_of_sight(built(nav, mesh), a, b)


@pytest.mark.parametrize("order", [(), (4, 84), (84, 4)])
def test_a_link_across_ten_sectors_is_used_whichever_end_was_built_first(nav, order):
    nav.add_geometry(*floor(0, 0, 8, 8))
    nav.add_geometry(*floor(80, 0, 88, 8))
    mesh = nav.add_navmesh(SMALL)
    link = nav.add_link((6, 0, 4), (82, 0, 4), kind="jump", label="leap")
    for x in order:
        built(nav, mesh, zn.Box.around((x, 4), (1, 1)))
    result = nav.find_path(mesh, (2, 4), (86, 4))
    far_end = result.waypoints[2]
    assert (far_end.action, far_end.label, far_end.link) == ("jump", "leap", link)
    assert (result.cost, baked(mesh)) == (pytest.approx(84), 2)


def test_a_start_just_above_the_upper_floor_starts_on_it(nav):
    mesh = yard(nav)
    nav.add_geometry(*floor(0, 0, 24, 24, y=3))
    result = nav.find_path(mesh, (4, 3.3, 4), (20, 3, 20))
    assert result.points[:, 1] == pytest.approx([3, 3], abs=0.11)
    assert nav.find_path(mesh, (4, 3.3, 4), (20, 0, 20)).reason == "unreachable"


def test_the_nearest_point_reachable_from_the_floor_is_not_on_the_table(nav):
    mesh = yard(nav)
    nav.add_geometry(*floor(10, 10, 14, 14, y=1))
    built(nav, mesh)
    beside = (10.2, 1, 12)
    assert nav.find_nearest_point(mesh, beside).y == pytest.approx(1, abs=0.11)
    nearest = nav.find_nearest_point(mesh, beside, reachable_from=(2, 0, 2))
    assert nearest == pytest.approx((9.5, 0, 12), abs=0.45)


def test_a_small_edit_among_400_sectors_bakes_only_those_it_touches(stepped):
    mesh = built(stepped, yard(stepped, 160, 160))
    changes = recorded(mesh.sector_changed)
    stepped.add_obstacle(zn.Box.around((80, 84), (1, 1)))
    frame = stepped.tick(0).frame
    settle(stepped)
    assert {change.key for change in changes} == {(9, 10), (10, 10)}
    assert baked(mesh) == 402
    assert stepped.tick(0).frame - frame < 100


@pytest.mark.parametrize("smooth", [False, True])
def test_a_path_that_skirts_mud_is_not_straightened_through_it(nav, smooth):
    mesh = yard(nav)
    nav.register_material_cost("mud", 20)
    nav.add_modifier(zn.Box((8, 6), (16, 18)), "mud")
    result = nav.find_path(mesh, (2, 12), (22, 12), smooth=smooth, spacing=0.1)
    assert result.cost == pytest.approx(8 + 2 * math.hypot(6, 6), rel=0.02)
    assert not any(map(zn.Box((8.01, 6.01), (15.99, 17.99)).contains, result.points))


@pytest.mark.parametrize("is_endless", [False, True])
@pytest.mark.parametrize("is_blocking", [False, True])
@pytest.mark.parametrize(("room", "most"), [(5, 40), (28, 260)])
def test_a_walled_off_goal_is_refused_without_a_flood(nav, is_endless, is_blocking, room, most):
    nav.add_geometry(*floor(-400, -400, 400, 400))
    mesh = nav.add_navmesh(SMALL, source=(lambda box: None) if is_endless else None)
    wall_in(nav, 30, 30, 30 + room, 30 + room)
    ends = (2, 2), (30 + room / 2, 30 + room / 2)
    result = nav.find_path(mesh, *ends) if is_blocking else walked(nav, mesh, *ends).result
    assert result.reason == "unreachable"
    assert baked(mesh) < most


def test_a_walled_off_goal_on_a_built_mesh_costs_few_expansions(nav):
    wall_in(nav, 30, 30, 35, 35)
    mesh = built(nav, yard(nav, 200, 200))
    result = nav.find_path(mesh, (2, 2), (32.5, 32.5))
    assert result.reason == "unreachable"
    assert result.expanded < 625
