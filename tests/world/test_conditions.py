import pytest

import zeronav_async as zn
from tests.worlds import KINDS, corridor, finish, rough_grid, settle, walked, wall_at

ENDS = ((0, 0), (9, 0))
SWIMMER = zn.AgentProfile(traits={"swims": True})
WALKER = zn.AgentProfile(traits={"swims": False})


@pytest.mark.parametrize("kind", KINDS)
def test_a_condition_picks_the_profiles(nav, kind):
    graph = corridor(kind)
    nav.add_blocker(wall_at(4), condition=lambda profile: not profile.traits["swims"])
    assert [bool(nav.find_path(graph, *ENDS, who)) for who in (SWIMMER, WALKER)] == [True, False]
    nav.add_link(*ENDS, cost=1, condition=lambda profile: not profile.traits["swims"])
    assert [nav.find_path(graph, *ENDS, who).cost for who in (SWIMMER, WALKER)] == [9, 1]


def test_a_condition_is_asked_once_a_search_and_never_of_none(stepped):
    grid, asked = rough_grid(), []
    stepped.add_link((0, 0), (3, 3), cost=0, condition=lambda who: asked.append(who) or True)
    stepped.add_blocker(wall_at(60), condition=asked.append, graphs=[grid, rough_grid()])
    path = stepped.create_path(grid, smooth=True)
    for searches in (1, 2):
        job = path.compute((0, 0), (127, 127))
        stepped.tick(0)
        stepped.add_blocker(zn.Box((0, 100), (1, 101)))  # So that the result is checked too.
        assert finish(stepped, job)
        assert asked == [zn.AgentProfile()] * 2 * searches


@pytest.mark.parametrize("is_link", [True, False])
def test_a_live_path_hears_of_a_new_answer_through_invalidate(nav, is_link):
    is_stormy = False
    if is_link:
        handle = nav.add_link(*ENDS, cost=1, condition=lambda _: not is_stormy)
    else:
        handle = nav.add_blocker(wall_at(4), condition=lambda _: is_stormy)
    path = walked(nav, corridor(), *ENDS)
    for is_stormy in (True, False):
        handle.invalidate()
        settle(nav)
        assert path.is_blocked == is_stormy


def test_a_condition_that_raises_fails_its_own_search_only(nav):
    grid = corridor()
    nav.add_link(*ENDS, cost=1, condition=lambda profile: profile.traits["swims"])
    broken, sound = nav.create_path(grid), nav.create_path(grid, SWIMMER)
    job = broken.compute(*ENDS)
    sound.compute(*ENDS)
    settle(nav)
    assert (broken.status, sound.status) == ("failed", "success")
    with pytest.raises(KeyError, match="swims"):
        job.result()
    with pytest.raises(KeyError, match="swims"):
        nav.find_path(grid, *ENDS)


def test_a_condition_that_raises_in_a_check_fails_its_own_path_only(nav, caplog):
    grid = corridor()
    broken, sound = (walked(nav, grid, *ENDS, who) for who in (None, SWIMMER))
    door = nav.add_blocker(wall_at(4), condition=lambda profile: profile.traits["swims"])
    settle(nav)
    assert (broken.status, sound.status, len(caplog.records)) == ("failed", "blocked", 1)
    door.remove()
    broken.set_target(ENDS[1])
    settle(nav)
    assert (broken.status, sound.status) == ("success", "success")


def test_a_condition_may_edit_the_world(nav):
    def vanish(_):
        door.remove()
        return True

    path = walked(nav, corridor(), *ENDS)
    door = nav.add_blocker(wall_at(4), condition=vanish)
    settle(nav)
    assert (path.status, door.enabled) == ("success", False)
