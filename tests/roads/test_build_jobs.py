"""What a build redoes, and how its job behaves."""

from collections import namedtuple

import anyio
import numpy as np
import pytest

from zeronav_async import roads

from .scenes import built, example, hills, random_network, star
from .snapshots import differences, fresh_snapshot, snapshot


def chain(nav, terrain=None):
    """A street of junctions 0 to 6, each with a side road."""
    net = roads.RoadNetwork(nav, terrain=terrain)
    for node in range(7):
        net.add_node((70 * node - 210, 0), id=node)
        net.add_edge(node, net.add_node((70 * node - 210, 70)), id=f"side{node}")
        if node:
            net.add_edge(node - 1, node, id=f"to{node}")
    return net


def small(nav):
    return star(nav, [0, 100, 200], length=50, terrain=hills(size=140))


def edit(net):
    net.move_node("hub", (6, -4))
    net.remove_node("end2")
    net.add_edge("end0", "end1", id="end2", lanes=(2, 1))


def events_of(net):
    events = []
    net.rebuilt.connect(events.append)
    return events


def test_an_event_lists_hundreds_of_ids_as_they_were_given(nav):
    net = roads.RoadNetwork(nav)
    ids = [2**63 + number if number % 2 else f"é{number}" for number in range(600)]
    for row, id in enumerate(ids):
        net.add_edge(net.add_node((0, 20 * row)), net.add_node((5, 20 * row)), id=id)
    events = events_of(net)
    nav.run_until(net.build())
    nav.run_until(net.destroy())
    assert events == [roads.Rebuilt(tuple(ids), (), ()), roads.Rebuilt((), tuple(ids), ())]
    assert events[0].changed == events[1].removed == tuple(ids)


def test_an_edit_redoes_only_what_it_reaches(nav):
    net = built(chain(nav, hills(size=480)))
    before, events = dict(net.surfaces()), events_of(net)
    net.move_node(3, (5, -12))
    job = net.build()
    nav.run_until_idle()
    reached = {2, 3, 4, "to2", "to3", "to4", "to5", "side2", "side3", "side4"}
    assert {id for id in before if net.surfaces()[id] is not before[id]} == reached
    assert (set(events[0].changed), events[0].removed) == (reached, ())
    assert (job.result().edges, job.result().junctions, job.result().lanes) == (7, 3, 14)


def test_moving_a_dead_end_straight_on_leaves_its_junction_s_other_edges(nav):
    net = built(chain(nav, hills(size=480)))
    net.move_node(net.edge("side3").nodes[1], (0, 90))
    assert nav.run_until(net.build()).edges == 1


def test_a_build_with_nothing_to_do_redoes_nothing_unless_asked(nav):
    net = built(small(nav))
    before = dict(net.surfaces())
    net.apply(net.spec())
    report = nav.run_until(net.build())
    assert (report.edges, report.junctions, report.texels, report.triangles) == (0, 0, 0, 0)
    assert all(net.surfaces()[id] is surface for id, surface in before.items())
    report = nav.run_until(net.build(all=True))
    assert (report.edges, report.junctions, report.texels) == (3, 1, 0)
    assert dict(net.surfaces()) == before


def test_surfaces_once_fetched_outlive_later_builds(nav):
    net = built(small(nav))
    old, expected = net.surfaces(), dict(built(small(nav)).surfaces())
    edit(net)
    net.build()
    net.destroy()
    nav.run_until_idle()
    assert dict(old) == expected
    with pytest.raises(KeyError, match="no surface"):
        net.surfaces()["hub"]


def test_queries_see_the_last_whole_build_at_every_step(stepped):
    net = built(small(stepped))
    stepped.run_until_idle(dt=0)

    def seen():
        return snapshot(net), net.nearest((9, 3)), net.ground_height(9, 3), net.sample(0, 20)

    before = seen()
    edit(net)
    job, progress = net.build(), []
    while not job.done:
        assert seen() == before
        progress.append(job.progress)
        stepped.tick(0)
    assert len(set(progress)) > 5
    assert differences(snapshot(net), fresh_snapshot(net)) == []


@pytest.mark.parametrize("call", ["build", "destroy"])
def test_cancelling_at_any_step_leaves_the_last_build_and_spoils_no_later_one(stepped, call):
    finished = small(stepped)
    before = snapshot(built(finished))
    edit(finished)
    after = snapshot(built(finished))
    for steps in range(1000):
        net = built(small(stepped))
        stepped.run_until_idle(dt=0)
        events = events_of(net)
        edit(net)
        job = getattr(net, call)()
        for _ in range(steps):
            stepped.tick(0)
        if not job.cancel():
            break
        stepped.run_until_idle(dt=0)
        assert (differences(snapshot(net), before), events) == ([], [])
        assert differences(snapshot(built(net)), after) == []
    assert 3 < steps < 999


def test_edits_during_a_build_are_kept_for_the_next(stepped):
    net = small(stepped)
    expected, job = fresh_snapshot(net), net.build()
    stepped.tick(0)
    edit(net)
    stepped.run_until(job, dt=0)
    assert differences(snapshot(net), expected) == []
    assert differences(snapshot(built(net)), fresh_snapshot(net)) == []


def test_calls_share_a_job_until_it_would_miss_an_edit(stepped):
    net = small(stepped)
    first = net.build()
    net.move_node("hub", (1, 1))
    assert net.build() is first
    stepped.tick(0)
    assert net.build() is first
    edit(net)
    second = net.build()
    assert second is not first
    assert net.build(all=True) is second
    first.cancel()
    stepped.run_until(second, dt=0)
    assert differences(snapshot(net), fresh_snapshot(net)) == []


def test_builds_and_removals_run_in_the_order_asked_whatever_their_priority(stepped):
    net = small(stepped)
    events = events_of(net)
    jobs = [net.build(priority="low"), net.destroy(), net.build(priority="high")]
    stepped.run_until_idle(dt=0)
    assert [job.result().edges for job in jobs] == [3, 0, 3]
    assert [(len(one.changed), len(one.removed)) for one in events] == [(4, 0), (0, 4), (4, 0)]
    assert differences(snapshot(net), fresh_snapshot(net)) == []


def test_a_long_edge_is_built_in_many_steps(stepped):
    def steps(length):
        job = star(stepped, [0], length=length).build()
        return next(count for count in range(10**6) if stepped.tick(0) and job.done)

    assert 10 * max(steps(100), 1) < steps(20_000)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_build_can_be_awaited(nav, backend):
    async def main():
        async with nav.running():
            return await random_network(nav, 1).build()

    assert anyio.run(main, backend=backend).edges > 5


@pytest.mark.parametrize(
    "parts", [lambda all: all.values(), lambda all: [all]], ids=["each", "all"]
)
def test_surfaces_make_a_walkable_navmesh(nav, parts):
    net = built(example(nav, hills(size=480)))
    for part in parts(net.surfaces()):
        nav.add_geometry(part)
    start, goal = net.sample("ab", 180).position, net.sample("bd", 40).position
    mesh = nav.add_navmesh()
    result = nav.find_path(mesh, start, goal)
    assert result.status == "success"
    assert 50 < result.length < 80


def test_a_named_tuple_with_both_arrays_is_one_surface_not_two(nav):
    floor = namedtuple("Floor", "vertices triangles")(np.eye(3), [(0, 1, 2)])
    assert nav.add_geometry(floor).triangles.tolist() == [[0, 1, 2]]


def test_new_ground_is_built_on_even_if_the_build_that_it_joined_is_cancelled(nav):
    terrain = roads.Terrain(np.zeros((40, 40)), spacing=4)
    net = roads.RoadNetwork.from_plan(nav, roads.procedural.grid(2, 1), terrain=terrain)
    nav.run_until(net.build())
    net.build(group="guest")
    terrain.reload(terrain.base_heights + 5)
    nav.cancel_group("guest")
    nav.run_until_idle()
    assert net.sample("e1", 50).position.y == pytest.approx(5)


def test_a_shared_build_takes_the_higher_priority(stepped):
    net = roads.RoadNetwork.from_plan(stepped, roads.procedural.grid(2, 1))
    other = stepped.submit(None for _ in range(25))
    job = net.build(priority="low")
    assert net.build(priority="high") is job
    stepped.tick(0)
    assert (job.status != "pending", other.status) == (True, "pending")
