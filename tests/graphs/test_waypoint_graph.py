import math

import networkx as nx
import numpy as np
import pytest

import zeronav_async as zn
from tests.worlds import corridor, finish, walked

SQUARE = [(0, 0), (3, 0), (3, 4), (0, 4)]
RING = [(0, 1), (1, 2), (2, 3), (3, 0)]


def test_edges_cost_their_length_unless_told(nav):
    assert nav.find_path(zn.WaypointGraph(SQUARE, RING), 0, 3).cost == 4
    result = nav.find_path(zn.WaypointGraph(SQUARE, RING, costs=[1, 0, 1, math.inf]), 0, 3)
    assert (result.cost, result.length) == (2, 10)


def test_directed_edges_go_one_way(nav):
    graph = zn.WaypointGraph(SQUARE, RING, directed=True)
    assert [result.cost for result in finish(nav, nav.compute_paths(graph, [0, 3], [3, 0]))] == [
        10,
        4,
    ]


def test_a_point_means_the_nearest_node_within_the_longest_edge(nav):
    graph = zn.WaypointGraph(SQUARE, RING)
    assert nav.find_path(graph, (-1, 1), (3, 3.9, 0)).points.tolist() == [[0, 0, 0], [3, 0, 0]]
    assert nav.find_path(graph, 0, (3, 4.1, 0)).reason == "goal_off_graph"


def test_a_point_without_a_height_means_the_upper_floor(nav):
    graph = zn.WaypointGraph([(0, 0, 0), (0, 3, 0)], [(0, 1)])
    assert nav.find_path(graph, (0, 0), 0).points[0].tolist() == [0, 3, 0]


def test_a_live_path_takes_nodes_for_its_start_goal_and_position(nav):
    path = walked(nav, corridor("waypoints"), 0, 9)
    path.position = 4
    assert (path.position, path.next_waypoint.position) == ((4, 0, 0), (5, 0, 0))
    assert finish(nav, path.compute(2, 5)).cost == 3


def test_another_part_is_refused_without_a_search(nav):
    result = nav.find_path(zn.WaypointGraph(SQUARE, [(0, 1), (2, 3)]), 0, 3)
    assert (result.reason, result.expanded) == ("unreachable", 0)


def test_lone_nodes_loops_and_doubled_edges(nav):
    assert nav.find_path(zn.WaypointGraph([(1, 2)], []), 0, 0).cost == 0
    graph = zn.WaypointGraph([(0, 0), (0, 0)], [(0, 0), (0, 1), (1, 0)], costs=[0, 5, 2])
    assert nav.find_path(graph, 0, 1).cost == 2


def test_the_arrays_are_copied_and_the_views_are_read_only(nav):
    positions, edges, costs = np.array(SQUARE, float), np.array(RING), np.ones(4)
    graph = zn.WaypointGraph(positions, edges, costs=costs)
    positions[:] = edges[:] = costs[:] = 0
    result = nav.find_path(graph, 0, 1)
    assert (result.cost, result.length, graph.edges.tolist()[1]) == (1, 3, [1, 2])
    with pytest.raises(ValueError, match="read-only"):
        graph.positions[0] = 1


def test_a_long_search_is_sliced(stepped):
    result = finish(stepped, stepped.create_path(corridor("waypoints", 20_000)).compute(0, 19_999))
    assert (result.cost, result.frames > 20) == (19_999, True)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
def test_networkx_keys_weights_and_directions_are_kept(nav, kind):
    source = kind()
    source.add_nodes_from((key, {"pos": point}) for key, point in zip("abcd", SQUARE, strict=True))
    source.add_edges_from([("a", "b", {"weight": 1}), ("b", "c"), ("c", "d"), ("d", "a")])
    graph = zn.WaypointGraph.from_networkx(source)
    assert nav.find_path(graph, "a", "d").cost == (8 if source.is_directed() else 4)
    for wrong in ("e", [1, 2, 3, 4]):
        with pytest.raises(zn.NavError, match="goal"):
            nav.find_path(graph, "a", wrong)


@pytest.mark.parametrize(
    ("named", "call"),
    [
        ("positions", lambda: zn.WaypointGraph([], [])),
        ("positions", lambda: zn.WaypointGraph([(0, math.nan)], [])),
        ("positions", lambda: zn.WaypointGraph([(0, 1e308)], [])),
        ("edges", lambda: zn.WaypointGraph(SQUARE, [(0, 4)])),
        ("edges", lambda: zn.WaypointGraph(SQUARE, [(0, 1, 2.5)])),
        ("costs", lambda: zn.WaypointGraph(SQUARE, RING, costs=[1])),
        ("costs", lambda: zn.WaypointGraph(SQUARE, RING, costs=[1, 1, 1, -1])),
        ("networkx", lambda: zn.WaypointGraph.from_networkx({})),
        ("position", lambda: zn.WaypointGraph.from_networkx(nx.path_graph(2))),
        ("start", lambda: zn.Runtime().find_path(zn.WaypointGraph(SQUARE, RING), -1, 0)),
    ],
)
def test_wrong_arguments_are_named(named, call):
    with pytest.raises(zn.NavError, match=named):
        call()
