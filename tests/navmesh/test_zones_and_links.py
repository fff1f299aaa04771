import math

import pytest

import zeronav_async as zn
from tests.navmesh.grounds import SMALL, baked, built, floor, pass_time, streamed, yard
from tests.worlds import recorded, settle, walked, wall_at

WEST, EAST = (2, 4), (22, 4)


@pytest.fixture
def hall(nav):
    return built(nav, yard(nav, 24, 8))


def test_a_modifier_prices_the_length_inside_it(nav, hall):
    nav.register_material_cost("mud", 3)
    nav.register_material_cost("ice", 2)
    nav.add_modifier(wall_at(8, 4), "mud")
    nav.add_modifier(wall_at(9, 2), "ice")
    for conflict, cost in [("multiply", 16 + 6 + 12), ("max", 16 + 12), ("first", 16 + 12)]:
        nav.modifier_conflict = conflict
        assert nav.find_path(hall, WEST, EAST).cost == pytest.approx(cost, rel=0.005)
    assert baked(hall) == 3


@pytest.mark.parametrize("x", [8, 12.13])
def test_a_thin_door_toggles_without_a_bake(nav, hall, x):
    door = nav.add_blocker(wall_at(x))
    for is_shut in (True, False, True):
        door.blocked = is_shut
        settle(nav)
        assert bool(nav.find_path(hall, WEST, EAST)) != is_shut
        assert nav.line_of_sight(hall, WEST, EAST) != is_shut
    assert baked(hall) == 3


def test_avoid_costs_and_keeps_the_agents_radius(nav, hall):
    nav.add_blocker(wall_at(12, 1.2), mode="avoid")
    assert nav.find_path(hall, WEST, EAST).cost == pytest.approx(18 + 2 * 10, rel=0.005)


def test_conditions_choose_who_is_stopped_and_who_may_pass(nav, hall):
    nav.add_blocker(wall_at(12), condition=lambda who: not who.traits.get("key"))
    nav.add_link((10, 4), (14, 4), cost=9, condition=lambda who: who.traits.get("agile"))
    costs = [
        nav.find_path(hall, WEST, EAST, zn.AgentProfile(traits={trait: True})).cost
        for trait in ("key", "agile", "neither")
    ]
    assert costs == pytest.approx([20, 25, math.inf])


def test_exclude_forbids_one_path_alone(nav, hall):
    assert nav.find_path(hall, WEST, EAST, exclude=[wall_at(12)]).reason == "unreachable"
    assert nav.find_path(hall, WEST, EAST).cost == pytest.approx(20)


def test_an_end_in_a_blocker_is_blocked_unless_it_snaps_out(nav, hall):
    nav.add_blocker(zn.Box((0, 0), (3, 8)))
    assert nav.find_path(hall, WEST, EAST).reason == "start_blocked"
    assert nav.find_path(hall, EAST, WEST).reason == "goal_blocked"
    assert nav.find_path(hall, WEST, EAST, snap=2).points[0, 0] == pytest.approx(3.4, abs=0.01)


def test_a_zone_on_one_floor_leaves_the_other_open(nav):
    mesh = yard(nav, 24, 8)
    nav.add_geometry(*floor(0, 0, 24, 8, y=3))
    nav.add_blocker(zn.Box((12, 0, -1), (12.1, 2, 9)))
    assert not nav.find_path(mesh, (2, 0, 4), (22, 0, 4))
    assert nav.find_path(mesh, (2, 3, 4), (22, 3, 4))
    nav.add_link((4, 0, 4), (4, 3, 4), kind="ladder")
    nav.add_link((20, 3, 4), (20, 0, 4), kind="drop", bidirectional=False)
    assert nav.find_path(mesh, (2, 0, 4), (22, 0, 4)).cost == pytest.approx(26)
    assert not nav.find_path(mesh, (22, 0, 4), (2, 0, 4))


def test_a_link_that_is_disabled_or_ends_in_a_blocker_blocks_its_path(nav, hall):
    nav.add_blocker(wall_at(12))
    link = nav.add_link((10, 0, 4), (14, 0, 4))
    path = walked(nav, hall, WEST, EAST)
    events = recorded(path.blocked)
    link.enabled = False
    settle(nav)
    assert not nav.find_path(hall, WEST, EAST)
    link.enabled = True
    settle(nav)
    crate = nav.add_blocker(zn.Box.around((14, 4), (1, 1)))
    settle(nav)
    assert not nav.find_path(hall, WEST, EAST)
    assert [(event.index, event.source) for event in events] == [(2, link), (2, crate)]


def test_a_teleporter_behind_the_start_is_taken(nav):
    mesh = yard(nav, 80, 8)
    nav.add_link((2, 0, 4), (76, 0, 4), cost=1)
    assert nav.find_path(mesh, (12, 4), (70, 4)).cost == pytest.approx(17)


@pytest.mark.parametrize("end", [(42, 4), (42, 0, 4)])
def test_a_link_attaches_to_ground_that_is_added_later(nav, hall, end):
    link = nav.add_link((22, 0, 4), end)
    assert not link.is_attached(hall)
    assert nav.find_path(hall, WEST, EAST)
    nav.add_geometry(*floor(40, 0, 48, 8))
    assert link.is_attached(hall)
    assert nav.find_path(hall, WEST, (46, 4))


def test_a_link_attaches_once_its_sector_stops_failing(nav):
    mesh, source = streamed(nav, OSError, lambda key: key[0] > 5)
    nav.add_link((4, 4), (84, 4), cost=1)
    assert nav.find_path(mesh, (2, 4), (6, 4))
    source.error = None
    nav.add_prebuild((84, 4), (1, 1))
    pass_time(nav, 0.1)
    assert nav.find_path(mesh, (2, 4), (86, 4)).cost == pytest.approx(5)


def test_a_far_link_causes_no_bake(nav):
    nav.add_geometry(*floor(0, 0, 400, 8))
    mesh = nav.add_navmesh(SMALL)
    nav.add_link((200, 0, 4), (300, 0, 4))
    assert nav.find_path(mesh, (2, 4), (6, 4))
    assert baked(mesh) == 1
