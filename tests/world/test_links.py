import math

import numpy as np
import pytest

import zeronav_async as zn
from tests.worlds import KINDS, corridor, drawn, settle, walked, wall_at

kinds = pytest.mark.parametrize("kind", KINDS)
ENDS = ((0, 0), (9, 0))


@pytest.mark.parametrize("kind", list(zn.LinkKind))
def test_the_far_waypoint_says_how_to_get_there_either_way(nav, kind):
    grid = drawn("..#..")
    link = nav.add_link((1, 0), (3, 0), label="gap", kind=kind.value)
    walk, taken = ("walk", None, None), ("jump" if kind == "jump" else "custom", "gap", link)
    for ends in [((0, 0), (4, 0)), ((4, 0), (0, 0))]:
        waypoints = nav.find_path(grid, *ends).waypoints
        assert [(w.action, w.label, w.link) for w in waypoints] == [walk, walk, taken, walk]


@kinds
def test_a_disabled_link_is_not_used(nav, kind):
    graph, link = corridor(kind), nav.add_link(*ENDS, cost=1)
    assert nav.find_path(graph, *ENDS).cost == 1
    link.enabled = False
    assert (nav.find_path(graph, *ENDS).cost, link.is_attached(graph)) == (9, True)


@kinds
def test_a_blocker_stops_a_link_only_at_its_ends(nav, kind):
    graph = corridor(kind)
    nav.add_link((1, 0), (7, 0), cost=1)
    door = nav.add_blocker(wall_at(4))
    assert nav.find_path(graph, *ENDS).cost == 4
    for x in (7, 8.5):
        door.box = wall_at(x)
        assert nav.find_path(graph, *ENDS).reason == "unreachable"


@kinds
def test_a_one_way_link_costs_its_length_times_its_label(nav, kind):
    graph, profile = corridor(kind), zn.AgentProfile(costs={"zip": 0.5})
    nav.add_link(*ENDS, label="zip", bidirectional=False)
    assert nav.find_path(graph, *ENDS, profile).cost == 4.5
    assert nav.find_path(graph, *ENDS[::-1], profile).cost == 9


@kinds
def test_an_end_beyond_its_radius_leaves_the_link_unused(nav, kind):
    graph, link = corridor(kind), nav.add_link((0, 0, 0), (9, 2, 0), cost=1)
    assert (link.is_attached(graph), nav.find_path(graph, *ENDS).cost) == (False, 9)
    link.radius = 2
    assert (link.is_attached(graph), nav.find_path(graph, *ENDS).cost) == (True, 1)


def test_a_ladder_joins_floors_once_the_upper_one_is_there(nav):
    walkable = np.zeros((5, 1, 3), bool)
    walkable[0] = True
    grid = zn.GridGraph(walkable)
    ladder = nav.add_link((0, 0, 0), (0, 4, 0), kind="ladder")
    assert nav.find_path(grid, (2, 0, 0), (2, 4, 0)).reason == "goal_blocked"
    assert not ladder.is_attached(grid)
    grid.set_walkable(4, True)
    assert nav.find_path(grid, (2, 0, 0), (2, 4, 0)).cost == 8


@kinds
@pytest.mark.parametrize(
    ("field", "value", "status"),
    [
        ("bidirectional", False, "blocked"),
        ("cost", math.inf, "blocked"),
        ("start", (1, 0), "blocked"),
        ("graphs", [], "blocked"),
        ("condition", lambda profile: False, "blocked"),
        ("cost", 100, "success"),
        ("start", (0.2, 0), "success"),
        ("kind", "door", "success"),
    ],
)
def test_an_edit_blocks_a_path_only_if_the_link_no_longer_serves(nav, kind, field, value, status):
    link = nav.add_link(*ENDS, cost=1)
    path = walked(nav, corridor(kind), *ENDS[::-1])
    setattr(link, field, value)
    settle(nav)
    assert path.status == status
    path.advance(1)
    settle(nav)
    assert path.status == "success"
