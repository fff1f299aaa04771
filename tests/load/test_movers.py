"""Things that move starve nothing, and an edit costs what it touches."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.agents.scenes import NEAR_DOOR, Yard, outline
from tests.worlds import open_grid, recorded, settle, walked

DT = 1 / 60
CART = zn.Box((-0.6, -0.6), (0.6, 0.6))
both_kinds = pytest.mark.parametrize("kind", ["grid", "navmesh"])


def circling(nav, homes, radius=3):
    """Add a cart for each home, and return what moves them all and ticks."""
    carts = [SimpleNamespace(position=(x + radius, z)) for x, z in homes]
    for cart in carts:
        nav.add_blocker(CART, owner=cart)

    def frames(count=1):
        for _ in range(count):
            for cart, (x, z) in zip(carts, homes, strict=True):
                cart.position = (x + radius * math.cos(nav.time), z + radius * math.sin(nav.time))
            nav.tick(DT)

    return frames


def searches(nav):
    return nav.statistics().jobs["path"].succeeded


@both_kinds
def test_moving_blockers_do_not_starve_searches(kind):
    def frames_until_all_set_off(movers):
        yard, rng = Yard(kind, size=(80, 80), budget_steps=20), np.random.default_rng(0)
        agents = [yard.agent((2, z)) for z in np.linspace(2, 78, 200)]
        for agent in agents:
            agent.move_to((78, rng.uniform(2, 78)))
        frames = circling(yard.nav, rng.uniform(10, 70, (movers, 2)).tolist())
        for frame in range(1000):
            frames()
            if not (agents := [agent for agent in agents if agent.state == "waiting"]):
                return frame
        return math.inf

    assert frames_until_all_set_off(30) <= 2 * frames_until_all_set_off(0) + 10


@both_kinds
@pytest.mark.parametrize("seed", range(3))
def test_paths_among_movers_are_blocked_exactly_when_one_is_on_them(kind, seed):
    yard, rng = Yard(kind, size=(40, 40)), np.random.default_rng(seed)
    nav, body = yard.nav, 0.4 if kind == "navmesh" else 0
    paths = [walked(nav, yard.graph, *rng.uniform(2, 38, (2, 2))) for _ in range(90)]
    carts = [SimpleNamespace(position=rng.uniform(0, 40, 2)) for _ in range(8)]
    for cart in carts:
        nav.add_blocker(CART, owner=cart)
    for _ in range(150):
        for cart in carts:
            cart.position = cart.position + rng.normal(0, rng.choice([0.2, 0.2, 0.2, 5]), 2)
        for index in rng.integers(len(paths), size=rng.choice([0, 1, 80], p=[0.5, 0.45, 0.05])):
            paths[index].compute(*rng.uniform(2, 38, (2, 2)))
        settle(nav)
        reach = 0.6 + body
        boxes = [shapely.box(*(cart.position - reach), *(cart.position + reach)) for cart in carts]
        solid = shapely.union_all(boxes)
        core, fringe = solid.buffer(-1e-3), solid.buffer(1e-3)
        for path in (path for path in paths if len(path.result.points) > 1):
            line = shapely.LineString(path.result.points[:, ::2])
            assert core.intersects(line) <= path.is_blocked <= fringe.intersects(line)


def test_blocked_comes_soon_among_many_paths_and_movers():
    nav, grid, rng = zn.Runtime(budget_steps=40), open_grid(200), np.random.default_rng(0)
    paths = [nav.create_path(grid) for _ in range(2000)]
    for path in paths:
        path.compute(*rng.integers(200, size=(2, 2)))
    settle(nav)
    frames = circling(nav, rng.uniform(0, 200, (200, 2)).tolist())
    truck = SimpleNamespace(position=(-9, -9))
    nav.add_blocker(CART, owner=truck)
    frames(60)
    for path in [path for path in paths if not path.is_blocked][:10]:
        truck.position = path.result.points[-1]
        events = recorded(path.blocked)
        was_blocked = path.is_blocked
        frames(5)
        assert path.is_blocked
        assert events or was_blocked


@both_kinds
@pytest.mark.parametrize("partial", [False, True])
def test_a_path_at_a_shut_gate_searches_again_only_when_that_could_help(kind, partial):
    yard = Yard(kind, [(10, 0, 11, 2), (10, 5, 11, 20)])
    nav = yard.nav
    gate, other_door = nav.add_blocker(NEAR_DOOR), nav.add_blocker(zn.Box((2, 17), (3, 18)))
    path = walked(nav, yard.graph, (2, 3), (18, 3), auto_repath=True, partial=partial)
    frames = circling(nav, [(4, 12), (16, 12)], radius=2)

    def play():
        for _ in range(10):
            other_door.blocked = not other_door.blocked
            nav.add_modifier(zn.Box((1, 1), (2, 2)), "mud").remove()
            spark = nav.add_blocker(zn.Box((15, 17), (16, 18)))
            frames(3)
            spark.remove()

    play()
    before = searches(nav)
    play()
    assert (searches(nav), path.result.reason, path.stale) == (before, "unreachable", False)
    gate.blocked = False
    frames(5)
    assert path.status == "success"


@both_kinds
def test_a_path_wakes_when_the_mover_in_its_way_leaves(kind):
    yard = Yard(kind, [(10, 0, 11, 2), (10, 5, 11, 20)])
    nav, troll = yard.nav, SimpleNamespace(position=(10.5, 3.5))
    nav.add_blocker(zn.Box((-1, -3), (1, 3)), owner=troll)
    path = walked(nav, yard.graph, (2, 3), (18, 3), auto_repath=True)
    frames = circling(nav, [(4, 14)], radius=2)
    for frame in range(60):
        troll.position = (10.5, 3.5 + min(frame, 20) / 100)
        frames()
    before = searches(nav)
    frames(30)
    assert (searches(nav), path.status) == (before, "no_path")
    troll.position = (10.5, 15)
    frames(5)
    assert path.status == "success"


@both_kinds
def test_an_agent_walks_on_towards_a_far_mover_and_goes_round_it(kind):
    yard = Yard(kind, size=(60, 20))
    agent, cart = yard.agent((2, 10.5)), SimpleNamespace(position=(50, 16))
    blocker = yard.nav.add_blocker(zn.Box((-1, -2), (1, 2)), owner=cart)
    journey, states = agent.move_to((58, 10.5)), recorded(agent.state_changed)
    for frame in range(2000):
        cart.position = (50, max(16 - frame / 10, 10.5 + math.sin(frame / 20) / 2))
        yard.tick(DT)
        assert not outline(blocker.world_box).contains(shapely.Point(agent.position.xz))
        assert searches(yard.nav) == 1 or agent.position.x > 40
        if journey.done:
            break
    assert (journey.result(), states) == ("arrived", ["moving", "arrived"])
    assert searches(yard.nav) < 10


@both_kinds
def test_no_edit_is_paid_for_by_each_profile_outside_the_budget(kind, monkeypatch):
    yard, asked = Yard(kind, size=(40, 40), budget_steps=2), []
    for index in range(300):
        profile = zn.AgentProfile(0.3 + index / 3000, {"mud": 2 + index}, {"id": index})
        yard.agent((2 + index % 20, 2 + index // 20), profile=profile)
    navigator = yard.agents[0].path._tracker.navigator
    surface, refreshed = navigator.surface, []
    monkeypatch.setattr(
        navigator, "surface", lambda *a, **k: refreshed.append(1) or surface(*a, **k)
    )
    door = yard.nav.add_blocker(zn.Box((30, 30), (31, 31)), condition=asked.append)
    yard.tick()
    assert (len(refreshed), 0 < len(asked) < 100) == (1, True)
    for frame in range(20):
        door.box = zn.Box((30, 30 + frame / 9), (31, 35))
        yard.tick()
    assert len(refreshed) == 1
    door.blocked = False
    door.blocked = True
    yard.tick()
    assert sorted(profile.traits["id"] for profile in asked) == list(range(300))


@both_kinds
def test_an_agent_at_a_door_hears_of_a_new_condition_before_the_others(kind):
    yard, is_locked = Yard(kind, size=(40, 40), budget_steps=1), False
    door = yard.nav.add_blocker(zn.Box((30, -1), (30.2, 41)), condition=lambda _: is_locked)
    agent = yard.agent((25, 30), speed=20, acceleration=math.inf, avoidance=False)
    for index in range(600):
        yard.agent((2, 2), profile=zn.AgentProfile(traits={"id": index}), avoidance=False)
    agent.move_to((38, 30))
    yard.until(lambda: agent.position.x > 28.8)
    assert agent.position.x < 29.6
    is_locked = True
    door.invalidate()
    for _ in range(10):
        yard.tick()
    assert agent.position.x < 30
