"""A call that overlaps another thread's use of the runtime is refused, and changes nothing."""

import inspect
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh.grounds import floor, yard
from tests.scheduling.jobs import calling, work
from tests.surface.listing import members
from tests.worlds import open_grid
from zeronav_async import roads

BOX = zn.Box((3, 3), (4, 4))

FOR_ANY_THREAD = {
    "FlowField.cost",
    "FlowField.direction",
    "GridGraph.cell_box",
    "GridGraph.center_of",
    "GridGraph.index_of",
    "NavAgent.data",  # It is the user's own, and the runtime never reads it.
    "Runtime.call_soon_threadsafe",
    "Terrain.height_at",
}


def on_another_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def during_a_tick(nav, function):
    return nav.run_until(nav.submit(calling(lambda: on_another_thread(function))), dt=0)


def is_refused(function, *args):
    try:
        function(*args)
    except zn.NavError as error:
        return "call_soon_threadsafe" in str(error)
    except (TypeError, AttributeError):
        return False
    return False


def one_of_each(nav):
    grid, terrain = open_grid(8), roads.Terrain(np.zeros((4, 4)))
    return [
        nav,
        grid,
        terrain,
        roads.RoadNetwork(nav, terrain=terrain),
        yard(nav),
        nav.create_path(grid),
        nav.create_agent(grid, (1, 1)),
        nav.create_follower([(0, 0), (5, 5)], 1),
        nav.run_until(nav.flow_field(grid, (1, 1))),
        nav.add_blocker(BOX),
        nav.add_modifier(BOX, "mud"),
        nav.add_link((0, 0), (5, 5)),
        nav.add_obstacle(BOX),
        nav.add_geometry(*floor(0, 0, 1, 1)),
        nav.add_prebuild((0, 0), (1, 1)),
    ]


def test_every_method_and_setter_is_refused_before_it_looks_at_its_arguments(nav):
    calls = {}
    for thing in one_of_each(nav):
        for name, member in members(type(thing)).items():
            label = f"{type(thing).__name__}.{name}"
            if hasattr(member, "__set__") and getattr(member, "fset", True):
                calls[label] = (setattr, thing, name, object())
            elif (
                inspect.isfunction(member)
                and name[0] != "_"
                and not inspect.iscoroutinefunction(member)
            ):
                calls[label] = (getattr(thing, name),)
    assert len(calls) > 120
    allowed = during_a_tick(nav, lambda: {key for key in calls if not is_refused(*calls[key])})
    assert allowed <= FOR_ANY_THREAD


def test_jobs_signals_and_readings_that_write_are_refused_too(nav):
    job, path = nav.sleep(5), nav.create_path(open_grid(8))
    terrain = roads.Terrain(np.zeros((4, 4)))
    roads.RoadNetwork(nav, terrain=terrain)
    calls = [
        job.cancel,
        lambda: job.finished.connect(print),
        lambda: path.next_waypoint,
        lambda: path.position,
        lambda: terrain.heights,
    ]
    assert during_a_tick(nav, lambda: [is_refused(call) for call in calls]) == [True] * 5
    assert not job.done


def test_any_thread_may_read_and_hand_over_a_call(nav):
    agent, calls = nav.create_agent(open_grid(8), (1, 2)), []

    def look():
        nav.call_soon_threadsafe(calls.append, "called")
        return agent.position, agent.state, nav.time

    assert during_a_tick(nav, look) == ((1, 0, 2), "idle", 0)
    nav.tick()
    assert calls == ["called"]


def test_a_blocking_search_keeps_other_threads_out_as_a_tick_does(nav):
    grid, refusals = open_grid(8), []
    nav.diagnostics.search_ended.connect(
        lambda _: refusals.append(on_another_thread(is_refused, nav.tick))
    )
    nav.find_path(grid, (0, 0), (7, 7))
    assert (refusals, nav.statistics().frames) == ([True], 0)


def test_a_runtime_can_be_handed_from_thread_to_thread_even_after_an_error(nav):
    grid = open_grid(8)
    with pytest.raises(ValueError, match="start"):
        nav.find_path(grid, "here", (7, 7))
    job = on_another_thread(nav.submit, work(3, "value"))
    on_another_thread(grid.set_walkable, (3, 3), False)
    assert nav.run_until(job) == "value"


def test_a_shared_grid_is_read_by_all_but_edited_only_while_no_runtime_is_in_use(nav):
    grid, other = open_grid(8), zn.Runtime()
    for runtime in (other, nav):
        runtime.find_path(grid, (0, 0), (1, 1))
    assert during_a_tick(nav, lambda: other.find_path(grid, (0, 0), (7, 0)).cost) == 7
    assert during_a_tick(nav, lambda: is_refused(grid.set_walkable, (3, 3), False))
    assert grid.walkable.all()
    other.tick()  # The refused edit had taken its guard, and has given it back.
    during_a_tick(nav, lambda: open_grid(8).set_walkable((3, 3), False))


def test_a_runtime_stays_whole_while_two_threads_contend_for_it():
    nav, grid, made = zn.Runtime(), open_grid(32), []
    together = threading.Barrier(2)

    def play(row):
        together.wait()
        refusals = 0
        for _ in range(200_000):
            try:
                made.append(nav.create_path(grid).compute((0, row), (31, row)))
                grid.set_cost((20, 20), 1 + len(made) % 2)
                nav.tick(0.01)
            except zn.NavError:
                refusals += 1
            if len(made) >= 300:
                break
        return refusals

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as pool:
            assert sum(pool.map(play, (1, 2)))
    finally:
        sys.setswitchinterval(interval)
    nav.run_until_idle()
    assert {job.result().cost for job in made} == {31}


def test_a_guarded_method_passes_for_a_plain_one(nav):
    double = mock.create_autospec(zn.Runtime, instance=True)
    double.sleep(1)
    with pytest.raises(TypeError, match="seconds"):
        double.sleep()
    assert list(inspect.signature(nav.sleep).parameters) == ["seconds"]
    assert pickle.loads(pickle.dumps(zn.Runtime.tick))(nav, dt=0.5).frame == 1
    with pytest.raises(TypeError, match="self"):
        zn.Runtime.tick()
    with pytest.raises(TypeError, match="ThreadGuard"):
        zn.Runtime.tick(mock.Mock())
