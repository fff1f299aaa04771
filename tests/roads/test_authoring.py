import math

import numpy as np
import pytest

import zeronav_async as zn
from zeronav_async import roads

from .streets import build, crossroads, network, straight


def test_the_defaults_make_a_road_of_eight_metres(nav):
    assert dict(roads.DEFAULTS) | {"collider": dict(roads.DEFAULTS["collider"])} == {
        "lanes": (1, 1),
        "lane_width": 3.5,
        "shoulder": 0.5,
        "width": None,
        "speed_limit": 13.9,
        "access": "open",
        "layer": 0,
        "bank": 0,
        "elevation": "terrain",
        "smoothing": 16,
        "lift": 0,
        "conform": True,
        "bed": 0.06,
        "falloff": 8,
        "skirt": 0.8,
        "resolution": 2,
        "uv_scale": None,
        "material": "default",
        "tint": (0.2, 0.2, 0.2),
        "collider": {"friction": 1.0},
    }
    assert straight(nav).edge("ab").width == 8


def test_an_edge_reads_its_own_settings_then_the_networks_then_the_defaults(nav):
    net = straight(nav, speed_limit=20, lane_width=3)
    net.set_edge("ab", speed_limit=30, lanes=(2, 2))
    edge = net.edge("ab")
    assert (edge.speed_limit, edge.width, edge.settings["shoulder"]) == (30, 13, 0.5)
    net.set_edge("ab", clear=["speed_limit"])
    assert (net.edge("ab").speed_limit, net.edge("ab").lanes) == (20, (2, 2))


def test_what_is_for_the_engine_passes_through(nav):
    collider = {"friction": 0.4, "layers": [1, 2]}
    net = straight(nav, material="[b]asphalt", tint=None, collider=collider)
    collider["friction"] = 9
    surface = net.surfaces()["ab"]
    assert (surface.material, surface.tint) == ("[b]asphalt", None)
    assert surface.collider == {"friction": 0.4, "layers": [1, 2]}
    net.set_edge("ab", collider=False, tint=(1, 0, 0))
    build(nav, net)
    assert (net.surfaces()["ab"].collider, net.surfaces()["ab"].tint) == (False, (1, 0, 0))


def test_ids_are_shared_by_nodes_and_edges_and_never_collide(nav):
    net = roads.RoadNetwork(nav)
    given = [
        net.add_node((0, 0), id="e1"),
        net.add_node((50, 0), id=7),
        net.add_node((9, 60), id="n1"),
    ]
    made = [net.add_node((90, 90)), net.add_edge("e1", 7), net.add_edge(7, "n1")]
    assert len(set(given + made)) == 6
    assert (net.node_ids(), net.edge_ids()) == ([*given, made[0]], made[1:])
    for taken in (7, "7", made[1]):
        with pytest.raises(zn.NavError, match="is taken"):
            net.add_node((1, 1), id=taken)


def test_removing_a_node_takes_its_edges_along(nav):
    net = crossroads(nav)
    net.remove_node("w")
    assert (net.edge_ids(), net.node("o").edges) == (["oe", "no", "os"], ("no", "oe", "os"))
    assert net.lane("wo:+1").next  # Until the next build.
    net.remove_node("o")
    build(nav, net)
    assert (net.edge_ids(), net.lane_ids(), len(net.surfaces())) == ([], [], 0)


def test_an_edge_has_a_length_before_it_is_built_and_a_span_after(nav):
    net = roads.RoadNetwork(nav)
    edge = net.add_edge(net.add_node((0, 0, 0)), net.add_node((30, 0, 40)))
    assert (net.edge(edge).length, net.edge(edge).span) == (pytest.approx(50), None)
    with pytest.raises(zn.NotReady, match="not built yet"):
        net.sample(edge, 5)
    assert crossroads(nav).edge("oe").span == pytest.approx((8, 100))


def test_a_node_keeps_the_fields_that_are_not_set(nav):
    net = straight(nav)
    net.set_node("a", junction_radius=12, elevation="points")
    net.move_node("a", (1, 2, 3))
    assert net.node("a") == roads.Node("a", zn.Vec3(1, 2, 3), "points", 12, ("ab",))
    net.set_node("a", elevation=None)
    assert (net.node("a").elevation, net.node("a").junction_radius) == (None, 12)


@pytest.mark.parametrize("is_built", [True, False])
def test_a_split_makes_a_node_there_and_keeps_the_shape(nav, is_built):
    curve = {"points": [(70, 4, 50), (130, 2, -20)], "bank": [0, 5, -5, 0], "elevation": "points"}
    net = network(nav, {"a": (0, 0, 0), "b": (200, 0, 30)}, {"ab": curve | {"lanes": (2, 1)}})
    length = net.edge("ab").length
    before = [net.sample("ab", s) for s in np.linspace(0, length, 40)]
    there = net.sample("ab", 100).position
    if not is_built:
        nav.run_until(net.destroy())
    node = net.split_edge("ab", 100)
    build(nav, net)
    first, last = map(net.edge, net.edge_ids())
    assert (first.id, first.nodes, last.nodes, last.lanes) == (
        "ab",
        ("a", node),
        (node, "b"),
        (2, 1),
    )
    assert math.dist(net.node(node).position, there) < 0.02
    assert (first.length, last.length) == pytest.approx((100, length - 100), abs=0.05)
    for sample in before:
        near = net.nearest(sample.position)
        assert abs(near.offset) + near.distance < 0.1
        assert net.sample(near.edge, near.s).bank == pytest.approx(sample.bank, abs=0.1)


def test_a_straight_edge_is_split_without_new_points(nav):
    net = straight(nav)
    assert net.node(net.split_edge("ab", 80, id="m", edge_id="mb")).position == pytest.approx(
        (80, 0, 0)
    )
    assert net.edge("mb").nodes == ("m", "b")
    assert [net.edge(id).points for id in net.edge_ids()] == [(), ()]


def test_a_plan_is_added_beside_what_is_there(nav):
    net = roads.RoadNetwork.from_plan(nav, roads.procedural.grid(2, 2), speed_limit=9)
    plan = roads.procedural.grid(2, 2, origin=(500, 0))
    plan.edges[0]["lanes"] = [1, 0]
    nodes, edges = net.add_plan(plan, lanes=(2, 2))
    assert (len(net.node_ids()), len(net.edge_ids())) == (8, 8)
    assert [net.node(id).position.xz for id in nodes] == [tuple(n["position"]) for n in plan.nodes]
    assert [net.edge(id).lanes for id in edges] == [(1, 0), (2, 2), (2, 2), (2, 2)]
    assert all(set(net.edge(id).nodes) < set(nodes) for id in edges)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda net: net.add_node((0, math.nan)), "position must be finite"),
        (lambda net: net.add_node((0, 1e9)), "position must be within"),
        (lambda net: net.add_node((0, 0), id=1.5), "id must be"),
        (lambda net: net.add_node((0, 0), elevation="span"), "terrain, points or None"),
        (lambda net: net.add_node((0, 0), elevation=np.zeros(3)), "terrain, points or None"),
        (lambda net: net.add_node((0, 0), junction_radius=-1), "junction_radius"),
        (lambda net: net.add_edge("w", "x"), "b is 'x', which is no node"),
        (lambda net: net.add_edge("wo", "e"), "a is 'wo', which is no node"),
        (lambda net: net.add_edge("w", "w"), "a loop needs points"),
        (lambda net: net.add_edge("w", "n", points=[(1, math.inf)]), r"points\[0\]"),
        (lambda net: net.add_edge("w", "n", points=(1, 2, 3)), r"points\[0\] must be a point"),
        (lambda net: net.add_edge("w", "n", points=[(5e6, 0)]), "km long"),
        (lambda net: net.add_edge("w", "n", lanes=(0, 0)), "at least one lane"),
        (lambda net: net.add_edge("w", "n", lanes=2), r"\(forward, backward\)"),
        (lambda net: net.add_edge("w", "n", lanes=(1.5, 1)), "whole number"),
        (lambda net: net.add_edge("w", "n", speedLimit=3), "did you mean 'speed_limit'"),
        (lambda net: net.add_edge("w", "n", speed_limit=0), "speed_limit must be from"),
        (lambda net: net.add_edge("w", "n", width=1), "no room for lanes"),
        (lambda net: net.add_edge("w", "n", lane_width=150), "limit is 200 m"),
        (lambda net: net.add_edge("w", "n", bank=[1, 2, 3]), "3 angles, but the edge has 2"),
        (lambda net: net.add_edge("w", "n", bank=90), "bank must be from"),
        (lambda net: net.add_edge("w", "n", resolution=0), "resolution"),
        (lambda net: net.add_edge("w", "n", elevation="air"), "elevation must be one of"),
        (lambda net: net.add_edge("w", "n", tint="red"), "tint must be"),
        (lambda net: net.add_edge("w", "n", collider={"a": object()}), "JSON can hold"),
        (lambda net: net.move_node("w", (0, 5, 0)), "'wo' would have no length"),
        (lambda net: net.move_node("x", (0, 0)), "no node"),
        (lambda net: net.set_node("w", radius=3), "unknown option 'radius'"),
        (lambda net: net.set_edge("wo", width=9, falloff=-1), "falloff"),
        (lambda net: net.set_edge("wo", clear=["widht"]), "did you mean 'width'"),
        (lambda net: net.set_edge("wo", width=9, clear="width"), "both given and in clear"),
        (lambda net: net.remove_edge("w"), "no edge"),
        (lambda net: net.remove_node("wo"), "no node"),
        (lambda net: net.split_edge("wo", 100), "only between its ends"),
        (lambda net: net.split_edge("wo", -3), "only between its ends"),
        (lambda net: net.add_plan(roads.procedural.grid(), lanes=(0, 0)), "at least one lane"),
        (lambda net: net.split_edge("wo", 9, id="x", edge_id="x"), "is taken"),
        (lambda net: net.add_plan([]), "plan must be a dict"),
    ],
)
def test_a_wrong_edit_is_refused_whole_with_its_cause(nav, edit, cause):
    net = crossroads(nav)
    spec = net.spec()
    with pytest.raises(zn.NavError, match=cause):
        edit(net)
    assert net.spec() == spec
    assert build(nav, net).edges == 0


def test_a_node_takes_only_so_many_edges(nav):
    net = roads.RoadNetwork(nav)
    hub, rim = net.add_node((0, 0)), net.add_node((50, 0))
    for _ in range(64):
        net.add_edge(hub, rim)
    with pytest.raises(zn.NavError, match="more than 64 edge ends"):
        net.add_edge(hub, rim)
    net.set_edge("e1", width=9)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drive": "middle"}, "drive must be one of"),
        ({"terrain": np.zeros((4, 4))}, "must be a Terrain"),
        ({"bank": [1, 2]}, "one number"),
        ({"width": 0.5}, "no room for lanes"),
        ({"parent": 1}, "unknown option 'parent'"),
    ],
)
def test_a_wrong_network_is_refused(nav, options, cause):
    with pytest.raises(zn.NavError, match=cause):
        roads.RoadNetwork(nav, **options)


def test_the_ids_of_removed_roads_take_no_memory_once_built(nav):
    net = straight(nav)
    for count in range(20):
        node = net.add_node((count, 90))
        net.add_edge("a", node)
        build(nav, net)
        net.remove_node(node)
    build(nav, net)
    nav.run_until_idle()
    assert net._model.slot_count <= 9
    assert len(net._model.slots) == 3


@pytest.mark.parametrize(
    "refused",
    [
        lambda net: net.add_node((0, 1e9)),
        lambda net: net.add_edge("n1", "n1"),
        lambda net: net.split_edge("e1", 500),
        lambda net: net.add_plan(roads.procedural.grid(2, 1), width=0.5),
    ],
)
def test_a_refused_edit_uses_up_no_id(nav, refused):
    net = roads.RoadNetwork(nav)
    net.add_edge(net.add_node((0, 0)), net.add_node((50, 0)))
    with pytest.raises(ValueError, match=r"position|length|split|room"):
        refused(net)
    assert (net.add_node((0, 50)), net.add_edge("n1", "n3")) == ("n3", "e2")
