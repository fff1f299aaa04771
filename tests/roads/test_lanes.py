import itertools

import numpy as np
import pytest

import zeronav_async as zn
from zeronav_async import roads

from .streets import build, crossroads, length_of, network, straight, town


@pytest.mark.parametrize(("drive", "side"), [("right", 1), ("left", -1)])
def test_forward_lanes_keep_to_the_driving_side(nav, drive, side):
    net = straight(nav, drive=drive)
    assert net.lane_ids() == ["ab:+1", "ab:-1"]
    forward, back = net.lane("ab:+1"), net.lane("ab:-1")
    assert (forward.edge, forward.direction, forward.index, forward.width) == ("ab", 1, 1, 3.5)
    assert (forward.offset, back.offset, back.direction) == (1.75 * side, -1.75 * side, -1)
    assert (forward.length, forward.speed_limit) == (pytest.approx(200), 13.9)
    assert np.allclose(net.lane_point("ab:+1", 30), [(30, 0, 1.75 * side), (1, 0, 0)])
    assert np.allclose(net.lane_point("ab:-1", 30), [(170, 0, -1.75 * side), (-1, 0, 0)])


@pytest.mark.parametrize(
    ("settings", "offsets"),
    [
        ({"lanes": (1, 0)}, {"+1": 0}),
        ({"lanes": (0, 2)}, {"-1": 1.75, "-2": -1.75}),
        ({"lanes": (2, 1)}, {"+1": 0, "+2": 3.5, "-1": -3.5}),
        ({"lanes": (2, 2), "width": 10, "shoulder": 1}, {"+1": 1, "+2": 3, "-1": -1, "-2": -3}),
    ],
)
def test_lanes_share_the_width_and_count_outwards(nav, settings, offsets):
    net = straight(nav, **settings)
    assert {id[3:]: net.lane(id).offset for id in net.lane_ids()} == pytest.approx(offsets)
    for suffix, offset in offsets.items():
        assert net.lane_point(f"ab:{suffix}", 50).position.z == pytest.approx(offset)


def test_a_lane_leads_on_to_one_lane_of_each_other_edge(nav):
    lane = crossroads(nav).lane("wo:+1")
    assert sorted(lane.next) == ["no:-1", "oe:+1", "os:+1"]
    assert lane.prev == ("wo:-1",)
    assert lane.length == pytest.approx(92)


def test_only_a_lane_that_arrives_at_a_junction_has_a_stop_line(nav):
    net = crossroads(nav)
    assert np.allclose(net.lane("wo:+1").stop_line, [(-8, 0, 0), (-8, 0, 3.5)])
    assert np.allclose(net.lane("oe:-1").stop_line, [(8, 0, 0), (8, 0, -3.5)])
    assert net.lane("wo:-1").stop_line is None


def test_lanes_join_in_order_and_are_clamped(nav):
    nodes = {"a": (0, 0), "b": (100, 0), "c": (200, 10), "d": (300, 0)}
    net = network(nav, nodes, {"ab": {"lanes": (3, 1)}, "bc": {"lanes": (2, 2)}, "dc": {}})
    assert [net.lane(f"ab:+{n}").next for n in (1, 2, 3)] == [("bc:+1",), ("bc:+2",), ("bc:+2",)]
    assert net.lane("dc:-1").prev == ("bc:+1", "bc:+2")
    assert net.lane("bc:-2").prev == ()
    for id in ("ab:+1", "ab:+3", "bc:+2", "bc:-2", "dc:+1"):
        lane = net.lane(id)
        end, start = net.lane_point(id, lane.length), net.lane_point(lane.next[0], 0)
        assert np.allclose(end.position, start.position, atol=1e-9)
        assert lane.stop_line is None


def test_u_turns_happen_only_at_dead_ends(nav):
    assert straight(nav, lanes=(1, 2)).lane("ab:+1").next == ("ab:-1", "ab:-2")
    assert straight(nav, lanes=(1, 0)).lane("ab:+1").next == ()
    net = town(nav, 1)
    for lane in map(net.lane, net.lane_ids()):
        node = net.edge(lane.edge).nodes[lane.direction > 0]
        if len(net.node(node).edges) > 1:
            assert lane.edge not in [net.lane(id).edge for id in lane.next]


def test_next_and_prev_agree(nav):
    net = town(nav, 2)
    lanes = [net.lane(id) for id in net.lane_ids()]
    onward = {(lane.id, id) for lane in lanes for id in lane.next}
    assert len(onward) > 100
    assert onward == {(id, lane.id) for lane in lanes for id in lane.prev}


def test_a_loop_leads_on_to_itself(nav):
    points = [(50, 30), (50, 90), (0, 120), (-50, 90), (-50, 30)]
    net = network(nav, {"a": (0, 0)}, {"aa": {"points": points}})
    assert [net.lane(id).next for id in net.lane_ids()] == [("aa:+1",), ("aa:-1",)]
    line = net.lane_path(["aa:+1"], closed=True)
    assert np.allclose(line[0], line[-1])
    assert length_of(line) == pytest.approx(net.lane("aa:+1").length)


def test_a_lane_path_has_the_curves_between_its_lanes(nav):
    line = crossroads(nav).lane_path(["wo:+1", "os:+1"])
    assert np.allclose(line[[0, -1]], [(-100, 0, 1.75), (-1.75, 0, 100)])
    curve = line[(line[:, 0] > -8) & (line[:, 2] < 8)]
    assert len(curve) > 3
    assert np.allclose(np.hypot(curve[:, 0] + 8, curve[:, 2] - 8), 6.25, atol=0.01)
    assert np.linalg.norm(np.diff(line, axis=0), axis=1).max() <= 2 + 1e-9


def test_a_closed_lane_path_goes_once_round_a_circuit(nav):
    net = roads.RoadNetwork.from_plan(nav, roads.procedural.circuit(seed=3), lanes=(1, 0))
    build(nav, net)
    ids = [net.lane_ids()[0]]
    while (following := net.lane(ids[-1]).next[0]) != ids[0]:
        ids.append(following)
    line = net.lane_path(ids, closed=True)
    assert np.allclose(line[0], line[-1])
    assert length_of(line) == pytest.approx(sum(net.edge(id).length for id in net.edge_ids()), 1e-3)


def test_a_lane_path_may_change_lane_but_not_jump(nav):
    net = crossroads(nav, lanes=(2, 2))
    line = net.lane_path(["wo:+1", "wo:+2", "oe:+2"])
    assert np.allclose(line[[0, -1], 2], (1.75, 5.25))
    assert np.abs(np.diff(line[:, 2])).max() < 0.5
    with pytest.raises(zn.NavError, match=r"'wo:\+1' does not lead on to 'oe:-1'"):
        net.lane_path(["wo:+1", "oe:-1"])
    with pytest.raises(zn.NavError, match="does not lead on"):
        net.lane_path(["wo:+1", "oe:+1"], closed=True)


def test_the_arcs_are_the_lanes_with_their_curves(nav):
    net = town(nav, 3, size=3)
    ids, sources, targets, costs = roads.lanes.arcs(net)
    arcs = {(ids[a], ids[b]): cost for a, b, cost in zip(sources, targets, costs, strict=True)}
    for lane in map(net.lane, ids):
        for id in lane.next:
            driven = length_of(net.lane_path([lane.id, id])) - net.lane(id).length
            assert arcs.pop((lane.id, id)) == pytest.approx(driven)
    assert arcs
    for a, b in itertools.starmap(lambda *pair: map(net.lane, pair), arcs):
        assert (a.edge, a.direction, abs(a.index - b.index)) == (b.edge, b.direction, 1)
    assert roads.lanes.lane_id("ab", -1, 2) == "ab:-2"


@pytest.mark.parametrize("id", ["ab:+2", "ab", "zz:+1", "a:+1", "ab:+01", ""])
def test_an_unknown_lane_is_refused(nav, id):
    with pytest.raises(KeyError, match="no lane of the last build"):
        straight(nav).lane(id)
