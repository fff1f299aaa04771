from types import SimpleNamespace

import pytest

import zeronav_async as zn
from tests.worlds import corridor, events_of, open_grid, settle, walked

ENDS = ((0, 0), (9, 0))
CRATE = zn.Box.around((0, 0, 0), (1, 1, 1))


def test_a_blocker_follows_its_owner_until_it_is_removed(nav):
    cart = SimpleNamespace(position=(4, 5, 0))
    blocker = nav.add_blocker(CRATE, owner=cart)
    path = walked(nav, corridor(), *ENDS)
    events = events_of(path)
    settle(nav)
    assert not path.stale
    cart.position = (4, 0, 0)
    settle(nav)
    assert (events, blocker.box, blocker.world_box.center) == (["blocked"], CRATE, (4, 0, 0))
    blocker.remove()
    cart.position = (5, 0, 0)
    settle(nav)
    assert events == ["blocked", "unblocked"]


def test_a_gate_swings_about_its_owner(nav):
    hinge = SimpleNamespace(position=(4, 2), yaw=0)
    nav.add_blocker(zn.Box((0, -0.05), (3, 0.05)), owner=hinge)
    path = walked(nav, corridor(), *ENDS)
    for hinge.yaw, is_blocked in [(90, True), (-90, False), (60, True), (30, False)]:
        settle(nav)
        assert path.is_blocked == is_blocked


def test_a_link_is_carried_and_turned(nav):
    grid, owner = open_grid(9), SimpleNamespace(position=(4, 0, 4), yaw=0)
    nav.add_link((0, 0, 0), (4, 0, 0), cost=1, owner=owner)
    for owner.yaw, goal in [(0, (8, 4)), (90, (4, 0))]:
        nav.tick()
        assert nav.find_path(grid, (4, 4), goal).cost == 1


def crowd(nav, count):
    owners = [SimpleNamespace(position=(x, 5)) for x in range(count)]
    blockers = [nav.add_blocker(CRATE, owner=owner) for owner in owners]
    for x, owner in enumerate(owners):
        owner.position = (x, 9)
    return lambda: sum(blocker.world_box.center.z == 9 for blocker in blockers)


def test_many_owners_are_followed_in_turn_and_leave_room_for_jobs(stepped):
    moved = crowd(stepped, 1000)
    job = stepped.create_path(corridor()).compute(*ENDS)
    stepped.tick(0)
    assert job.done
    assert 0 < moved() < 1000
    for _ in range(20):
        stepped.tick(0)
    assert moved() == 1000


def test_run_until_idle_leaves_no_owner_behind(stepped):
    moved = crowd(stepped, 1000)
    stepped.run_until_idle(dt=0)
    assert moved() == 1000


def test_a_broken_owner_is_logged_once_and_its_handle_stays(nav, caplog):
    cart = SimpleNamespace(position=(4, 0))
    blocker = nav.add_blocker(CRATE, owner=cart)
    del cart.position
    for _ in range(3):
        nav.tick()
    assert (len(caplog.records), blocker.world_box.center.x) == (1, 4)
    cart.position = (6, 0)
    nav.tick()
    assert blocker.world_box.center.x == 6


@pytest.mark.anyio
async def test_an_idle_running_runtime_still_follows_owners(nav):
    cart, path = SimpleNamespace(position=(4, 5)), nav.create_path(corridor())
    async with nav.running(hz=1000):
        await path.compute_async(*ENDS)
        nav.add_blocker(CRATE, owner=cart)
        await nav.sleep(0.005)
        cart.position = (4, 0)
        assert (await path.blocked.wait()).source.owner is cart
