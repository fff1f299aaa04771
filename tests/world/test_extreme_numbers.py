"""The largest and smallest numbers that are accepted give answers, not crashes or hangs."""

import itertools
import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.worlds import KINDS, corridor, open_grid, settle, walked, wall_at

HUGE = sys.float_info.max
ENDS = ((0, 0), (9, 0))
kinds = pytest.mark.parametrize("kind", KINDS)

coordinates = st.sampled_from([0, 3, 4.5, 9, 5e-324, 1e19, 1e154, -1e200, HUGE, -HUGE])
points = st.tuples(coordinates, coordinates) | st.tuples(coordinates, coordinates, coordinates)
costs = st.sampled_from([0, 5e-324, 1, 1e100, math.inf])
distances = st.sampled_from([0, 1, 1e200, HUGE])


@pytest.mark.parametrize("kind", [*KINDS, "voxels"])
@settings(max_examples=60)
@given(st.data())
@pytest.mark.slow
def test_any_mixture_ends_in_an_answer(kind, data):
    draw, nav = data.draw, zn.Runtime(budget_steps=50)
    graph = zn.GridGraph(np.ones((3, 5, 10))) if kind == "voxels" else corridor(kind)
    options = {"partial": True, "smooth": True, "snap": draw(distances), "spacing": HUGE}
    path = walked(nav, graph, *ENDS, **options)
    nav.register_material_cost("odd", draw(costs))
    for _ in range(draw(st.integers(1, 5))):
        owner = draw(st.none() | st.builds(SimpleNamespace, position=points, yaw=coordinates))
        corners = np.array([draw(points)[:2], draw(points)[:2]], float)
        box = zn.Box(corners.min(axis=0), corners.max(axis=0))
        nav.add_modifier(box, "odd", owner=owner)
        if kind != "callbacks":  # Its own `nearest` cannot round infinity.
            ends, cost = (draw(points), draw(points)), draw(st.none() | costs)
            nav.add_link(*ends, label="odd", cost=cost, radius=draw(distances), owner=owner)
    path.position = start = draw(points)
    settle(nav)
    goal = draw(points)
    for result in [nav.find_path(graph, a, b, **options) for a, b in [(start, goal), ENDS]]:
        assert np.isfinite(result.points).all()
        assert math.isfinite(result.cost) == result.has_path
    nearest = nav.find_nearest_point(graph, goal)
    assert nearest is None or 0 <= nearest.x <= 9
    assert nav.line_of_sight(graph, start, goal) in (True, False)
    if kind in ("grid", "voxels"):
        for a in start, ENDS[0]:
            hits = nav.raycast(graph, a, goal), nav.nearest_wall(graph, a, draw(distances))
            assert all(np.isfinite(np.hstack(tuple(hit))).all() for hit in hits if hit)
            assert np.isfinite(nav.slide(graph, a, goal)).all()


@kinds
def test_a_box_as_large_as_a_float_holds_everything(nav, kind):
    blocker = nav.add_blocker(zn.Box((-HUGE, -HUGE), (HUGE, HUGE)))
    assert nav.find_path(corridor(kind), *ENDS).reason == "start_blocked"
    blocker.box = zn.Box.around((0, 0), (HUGE, HUGE), 30)
    assert nav.find_path(corridor(kind), *ENDS).reason == "start_blocked"


def test_boxes_carried_past_infinity_hide_no_others(nav):
    grid, owner = corridor(), SimpleNamespace(position=(HUGE, HUGE), yaw=30)
    for x in range(1, 9):
        nav.add_blocker(wall_at(x + 0.5))
        nav.add_blocker(zn.Box((HUGE / 2, 0), (HUGE, 1)), owner=owner)
    sights = [nav.line_of_sight(grid, (x, 0), (x + 1, 0)) for x in range(9)]
    assert sights == [True] + [False] * 8


@pytest.mark.parametrize(("smooth", "partial"), list(itertools.product([False, True], repeat=2)))
def test_a_world_in_which_nothing_costs_anything(nav, smooth, partial):
    grid = open_grid(40, costs=0)
    for ends in [((5, 5), (9, 9)), ((9, 9), (5, 5)), ((5, 5), (5, 5))]:
        nav.add_link(*ends, cost=0)
    result = nav.find_path(grid, (0, 0), (39, 20), smooth=smooth, partial=partial, max_cost=0)
    assert (result.status, result.cost) == ("success", 0)


def test_a_link_carried_past_infinity_is_merely_unused(nav):
    owner = SimpleNamespace(position=(HUGE, 0))
    nav.add_link((0, 0), (HUGE, 0), radius=HUGE, owner=owner)
    assert [nav.find_path(corridor(kind), *ENDS).cost for kind in KINDS] == [9] * 3
