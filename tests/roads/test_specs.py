import copy
import json

import pytest

import zeronav_async as zn
from zeronav_async import roads

from .streets import build, crossroads, figure_of_eight, town


def described(net):
    return dict(net.surfaces()), [net.lane(id) for id in net.lane_ids()]


def varied(nav):
    net = crossroads(nav, drive="left", tint=None, collider={"restitution": 0.1})
    net.set_node("o", junction_radius=11)
    net.set_node("e", position=(100, 4, 0), elevation="points")
    net.set_edge(
        "wo", points=[(-60, 9), (-30, 1, 4)], bank=[0, 3, -3, 0], collider=False, width=None
    )
    net.add_edge("n", net.add_node((70, -90), id=12), id=13, elevation="span", material="é\n")
    build(nav, net)
    return net


@pytest.mark.parametrize("make", [varied, figure_of_eight, lambda nav: town(nav, 3, size=3)])
def test_a_spec_survives_json_and_rebuilds_the_same_network(nav, make):
    net = make(nav)
    spec = json.loads(json.dumps(net.spec(), allow_nan=False))
    assert (spec, spec["version"]) == (net.spec(), 1)
    terrains = [
        roads.Terrain(t.base_heights, origin=t.origin, spacing=t.spacing) for t in net.terrains
    ]
    twin = roads.RoadNetwork(nav, terrain=terrains, speed_limit=1)
    twin.apply(spec)
    build(nav, twin)
    assert twin.spec() == spec
    assert described(twin) == described(net)


def test_applying_changes_only_what_differs(nav):
    net = varied(nav)
    spec = net.spec()
    net.apply(spec)
    assert build(nav, net).edges == 0
    spec["edges"][1]["speed_limit"] = 5
    net.apply(spec)
    assert (build(nav, net).edges, net.lane("oe:+1").speed_limit) == (1, 5)


def test_applying_removes_what_the_spec_lacks_and_may_turn_a_node_into_an_edge(nav):
    net = crossroads(nav)
    nodes = [{"id": "wo", "position": [0, 50]}, {"id": "e", "position": [90, 50]}]
    net.apply({"version": 1, "nodes": nodes, "edges": [{"id": "o", "nodes": ["wo", "e"]}]})
    events = []
    net.rebuilt.connect(events.append)
    build(nav, net)
    assert (sorted(net.node_ids()), net.lane_ids()) == (["e", "wo"], ["o:+1", "o:-1"])
    assert (events[0].changed, sorted(events[0].removed)) == (("o",), ["no", "oe", "os", "wo"])
    assert net.surfaces()["o"].kind == "edge"


def test_a_spec_shares_nothing_with_its_network(nav):
    net = varied(nav)
    spec = net.spec()
    kept = copy.deepcopy(spec)
    net.apply(spec)
    spec["settings"]["collider"]["restitution"] = 5
    spec["edges"][0]["points"][0][0] = 5
    assert net.spec() == kept


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda spec: spec.update(version=2), "version is 2, but this release reads 1"),
        (lambda spec: spec.pop("version"), "version is None"),
        (lambda spec: spec.pop("edges"), "edges must be a list"),
        (lambda spec: spec.update(setings={}), "did you mean 'settings'"),
        (lambda spec: spec.update(drive=3), "drive must be one of"),
        (lambda spec: spec["settings"].update(width=-1), "the spec: width must be from"),
        (lambda spec: spec["nodes"].append(3), r"nodes\[5\]: it must be a dict"),
        (lambda spec: spec["nodes"].pop(), r"edges\[3\] \('os'\): 's' is no node of the spec"),
        (lambda spec: spec["nodes"][4].pop("position"), r"nodes\[4\] \('s'\): position must be"),
        (lambda spec: spec["nodes"][4].update(position=[0, 0]), "'os' would have no length"),
        (lambda spec: spec["edges"][3].update(id="w"), "'w' is used twice"),
        (lambda spec: spec["edges"][3].pop("id"), r"edges\[3\]: id must be"),
        (lambda spec: spec["edges"][3].update(nodes=["o"]), "ids of two nodes"),
        (lambda spec: spec["edges"][3].update(nodes=["o", "wo"]), "'wo' is no node"),
        (lambda spec: spec["edges"][3].update(lane=[1, 1]), "did you mean 'lanes'"),
        (lambda spec: spec["edges"][3].update(points="far"), "points"),
        (lambda spec: spec["edges"][3].update(bank=[[1], [1, 2]]), "bank"),
    ],
)
def test_a_wrong_spec_is_refused_whole_with_its_cause(nav, spoil, cause):
    net = crossroads(nav)
    before, spec = net.spec(), net.spec()
    spec["nodes"][1]["position"] = [-120, 0]
    spec["settings"]["lanes"] = [2, 2]
    spoil(spec)
    with pytest.raises(zn.NavError, match=cause):
        net.apply(spec)
    assert net.spec() == before
    assert build(nav, net).edges == 0


@pytest.mark.parametrize(
    ("good", "bad"),
    [({"lift": 1}, {"lift": True}), ({"lanes": [1, 1]}, {"lanes": [True, 1]})],
)
def test_a_wrong_setting_is_refused_after_a_right_one_that_equals_it(nav, good, bad):
    nodes = [{"id": id, "position": [50 * at, 0]} for at, id in enumerate("abc")]
    edges = [{"nodes": ["a", "b"], **good}, {"nodes": ["b", "c"], **bad}]
    with pytest.raises(TypeError, match=r"edges\[1\]"):
        roads.RoadNetwork.from_plan(nav, roads.Plan(nodes, edges))
