import math

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.navmesh import grounds, yards
from tests.navmesh.test_levels import SETTINGS
from zeronav_async import formats
from zeronav_async._navmesh.search.surface_tiles import SurfaceTiles

from .scenes import DT, FAR_DOOR, NEAR_DOOR, WALL, Yard, heard, line_of, outline, record, strides


def under_way(kind, x, drive="transform", **settings):
    yard = Yard(kind, WALL, **settings)
    agent = yard.agent((2.5, 3.5), drive=drive)
    job = agent.move_to((18.5, 3.5))
    yard.until(lambda: agent.position.x > x)
    return yard, agent, job


def test_it_takes_another_path_when_a_door_closes_ahead(kind, drive):
    yard, agent, job = under_way(kind, 6, drive)
    states = heard(agent.state_changed)
    yard.nav.add_blocker(NEAR_DOOR)
    track = yard.finish(job)
    assert states == ["waiting", "moving", "arrived"]
    assert line_of(track).crosses(outline(FAR_DOOR))
    assert yard.holds(track)


def test_it_ignores_a_door_that_closes_behind_it(kind, drive):
    yard, agent, job = under_way(kind, 12, drive)
    states, paths = heard(agent.state_changed), heard(agent.path.updated)
    yard.nav.add_blocker(NEAR_DOOR)
    yard.finish(job)
    assert (states, paths) == (["arrived"], [])


@pytest.mark.parametrize("dt", [DT, 2])
def test_it_fails_when_there_is_no_path_and_cuts_through_no_door(kind, drive, dt):
    yard, agent, job = under_way(kind, 9.7, drive, budget_steps=1)
    yard.nav.add_blocker(NEAR_DOOR)
    yard.nav.add_blocker(FAR_DOOR)
    track = yard.finish(job, dt=dt, seconds=1000)
    assert job.result() == agent.state == "failed"
    assert track[:, 0, 0].max() < 10.4


def test_it_steps_out_of_a_door_that_closes_on_it(kind, drive):
    yard, agent, job = under_way(kind, 9.5, drive)
    gate = zn.Box((9.2, 1), (11.8, 6))
    yard.nav.add_blocker(gate)
    track = yard.finish(job)
    assert job.result() == agent.state == "arrived"
    assert line_of(track).crosses(outline(FAR_DOOR))
    assert strides(track).max() < 1.5


def test_it_steps_out_again_after_a_journey_that_failed(kind):
    yard, agent, job = under_way(kind, 9.5)
    gate = yard.nav.add_blocker(zn.Box((9.2, 0), (11.8, 20)))
    yard.finish(job)
    assert job.result() == "failed"
    gate.box = zn.Box((7.8, 0), (11.8, 20))
    yard.finish(agent.move_to((2, 2)))
    assert agent.state == "arrived"


@pytest.mark.parametrize(("door_x", "state"), [(7.6, "arrived"), (3, "failed")])
def test_it_does_not_step_out_through_a_wall(kind, door_x, state):
    yard = Yard(kind, [(10, 0, 11, 20)])
    agent = yard.agent((9.5, 10.5))
    yard.nav.add_blocker(zn.Box((door_x, 6), (10, 15)))
    yard.finish(agent.move_to((2, 2)))
    assert agent.state == state
    assert agent.position.x < 10


@pytest.mark.parametrize("x", [6, 12], ids=["under", "ahead"])
def test_it_gets_round_a_new_obstacle(kind, x, drive):
    yard = Yard(kind)
    agent = yard.agent((2.5, 10.5), drive=drive)
    job = agent.move_to((18.5, 10.5))
    yard.until(lambda: agent.position.x > 5.5)
    if kind == "grid":
        yard.graph.set_walkable(np.s_[8:13, x - 1 : x + 1], False)
    else:
        yard.nav.add_obstacle(zn.Box((x - 1, 0, 8), (x + 1, 3, 13)))
    yard.nav.run_until_idle(dt=0)
    track = yard.finish(job, seconds=8)
    assert job.result() == "arrived"
    assert not line_of(track).intersects(shapely.box(x - 1, 8, x + 1, 13).buffer(-1e-6))


def test_rebuilds_that_change_nothing_do_not_hold_it_up():
    yard, agent, job = under_way("mesh", 6, budget_steps=20)
    states, baked = heard(agent.state_changed), yard.graph.statistics().sectors_baked
    yard.until(lambda: yard.graph.invalidate() or job.done, seconds=3.2)
    assert yard.graph.statistics().sectors_baked > baked + 3
    assert states == ["arrived"]


def test_it_fails_when_its_navmesh_is_removed(caplog):
    yard, agent, job = under_way("mesh", 6)
    yard.graph.remove()
    yard.finish(job, seconds=1)
    assert job.result() == agent.state == "failed"
    yard.nav.close()  # Or the cause is logged whenever the collector comes.
    assert "this navmesh was removed" in caplog.text
    caplog.clear()


def test_a_condition_that_raises_fails_only_its_own_agent(kind, caplog):
    yard, agent, job = under_way(kind, 6)
    other = yard.agent((2, 5), profile=zn.AgentProfile(traits={"stopped": False}))
    yard.nav.add_blocker(NEAR_DOOR, condition=lambda who: who.traits["stopped"])
    yard.finish(job, other.move_to((18, 5)))
    assert (agent.state, other.state) == ("failed", "arrived")
    assert "condition" in caplog.text
    caplog.clear()


def test_it_crosses_a_dungeon_while_doors_open_and_close(data):
    geometry = formats.load_mesh(data / "meshes" / "dungeon.obj")
    nav, mesh = yards.baked(geometry, budget_steps=50, **SETTINGS)
    pairs = np.genfromtxt(data / "meshes" / "dungeon.pairs.csv", delimiter=",", skip_header=1)
    pairs, rng = pairs[pairs[:, 6] == 1], np.random.default_rng(0)
    surface = yards.surface_of(mesh, below=math.inf).buffer(1e-3)
    searches = 0
    for pair in pairs[np.argsort(pairs[:, 7])[-60::15]]:
        way = nav.find_path(mesh, pair[:3], pair[3:6], spacing=1).points
        boxes = [zn.Box.around(point, (1, 3, 1)) for point in way[12:-12:12]]
        doors = [nav.add_blocker(box, blocked=False) for box in boxes]
        agent = nav.create_agent(mesh, pair[:3])
        job, paths = agent.move_to(pair[3:6]), heard(agent.path.updated)
        while agent.state != "arrived":
            assert nav.time < 400
            for door in doors:
                is_clear = math.dist(door.box.center, agent.position) > 2.5
                door.blocked = bool(is_clear and rng.random() < 0.2)
            job = agent.move_to(pair[3:6]) if job.done else job
            end = nav.time + 1
            track = record(nav, lambda end=end: nav.time > end)[:, 0]
            assert shapely.intersects_xy(surface, track[:, 0], track[:, 2]).all()
            assert strides(track[:, ::2]).max() <= 5 * DT + 1e-6
            for door in doors:
                assert not (door.blocked and (np.abs(track - door.box.center) < 1).all(1).any())
        assert math.dist(agent.position, pair[3:6]) < 1
        searches += len(paths)
        for handle in (agent, *doors):
            handle.remove()
    assert searches > 12


def test_a_crowd_pushes_nobody_through_a_door_that_closes_in_its_midst(kind, drive):
    yard = Yard(kind, WALL, budget_steps=2)
    places = [(2 + x, 1 + z) for x in range(5) for z in range(6)]
    jobs = [yard.agent((x, z), drive=drive).move_to((x + 12, z)) for x, z in places]
    yard.until(lambda: (yard.nav.agent_positions()[:, 0] > 11).sum() > 5)
    yard.nav.add_blocker(NEAR_DOOR)
    is_clear = np.abs(yard.nav.agent_positions()[:, 0] - 10.5) > 0.5
    track = yard.finish(*jobs)
    assert {job.result() for job in jobs} == {"arrived"}
    assert yard.holds(track)
    for way in track.swapaxes(0, 1)[is_clear]:
        assert not line_of(way).intersects(outline(NEAR_DOOR))


def observing_swaps(mesh):
    observers = (reference() for reference in mesh._store.mesh_swapped._entries.values())
    return [observer for observer in observers if isinstance(observer, SurfaceTiles)]


def test_an_edit_costs_nothing_for_each_sector_that_agents_have_met(stepped, monkeypatch):
    mesh = grounds.built(stepped, grounds.yard(stepped, 16, 16))
    agent = stepped.create_agent(mesh, (4, 4))
    (tiles,) = observing_swaps(mesh)
    for x in range(2, 400):
        tiles.add((x, 0))
    query_mesh = tiles.query_mesh
    del tiles
    with monkeypatch.context() as patch:
        patch.setattr(mesh._store, "sectors", None)
        stepped.add_blocker(zn.Box((12, 12), (13, 13)))
        stepped.tick(DT)
    assert [tiles.query_mesh for tiles in observing_swaps(mesh)] == [query_mesh]
    stepped.add_obstacle(zn.Box((1, 1), (2, 2)))
    stepped.run_until_idle()
    stepped.tick(DT)
    assert query_mesh.count >= 398
    stepped.register_material_cost("mud", 2)  # That outdates them all.
    stepped.tick(DT)
    stepped.run_until_idle()
    assert stepped.statistics().jobs["freeing"].steps > 4
    assert not query_mesh.owners
    assert stepped.run_until(agent.move_to((12, 4)), dt=DT) == "arrived"
