import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.worlds import finish, open_grid, random_cell, random_walls, rough_grid


def random_index(rng, shape):
    match rng.integers(5):
        case 0:
            return tuple(rng.integers(-np.array(shape), shape).tolist())
        case 1:
            return tuple(
                slice(*rng.integers(side, size=2), rng.choice([1, 2, -1])) for side in shape
            )
        case 2:
            return rng.random(shape) < 0.1
        case 3:
            return tuple(rng.integers(side, size=5) for side in shape)
        case _:
            return (..., rng.integers(shape[-1]))


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.sampled_from([(9, 70), (30, 20), (3, 8, 8), (1, 12, 12)]))
def test_an_edited_grid_answers_as_a_fresh_one(seed, shape):
    rng = np.random.default_rng(seed)
    walkable, costs = random_walls(rng, shape), np.ones(shape)
    options = {"connectivity": rng.choice([6, 26]), "cut_corners": rng.random() < 0.3}
    grid, nav = zn.GridGraph(walkable, **options), zn.Runtime()
    for _ in range(8):
        where = random_index(rng, shape)
        if rng.random() < 0.7:
            walkable[where] = value = rng.random() < 0.5
            grid.set_walkable(where, value)
        else:
            costs[where] = value = rng.choice([0.1, 1, 1, 5, math.inf])
            grid.set_cost(where, value)
        assert np.array_equal(grid.walkable, walkable)
        fresh = zn.GridGraph(walkable, costs=costs, **options)
        for _ in range(5):
            ends = random_cell(rng, shape), random_cell(rng, shape)
            ours, theirs = nav.find_path(grid, *ends), nav.find_path(fresh, *ends)
            assert (ours.reason, ours.cost) == (theirs.reason, pytest.approx(theirs.cost))


def test_large_edits_take_a_value_for_each_cell(nav):
    rng = np.random.default_rng(1)
    walkable, costs = rng.random((150, 200)) > 0.1, rng.uniform(1, 3, (150, 200))
    walkable[:2] = walkable[-2:] = True
    grid = zn.GridGraph(np.zeros((150, 200)))
    grid.set_walkable(..., walkable)
    grid.set_cost(np.s_[::-1], costs[::-1])
    expected = nav.find_path(zn.GridGraph(walkable, costs=costs), (0, 0), (199, 149))
    assert expected
    assert nav.find_path(grid, (0, 0), (199, 149)).cost == expected.cost


def test_a_search_in_flight_keeps_the_costs_that_it_began_with(stepped):
    grid = rough_grid()
    before = stepped.find_path(grid, (0, 0), (127, 127))
    job = stepped.create_path(grid).compute((0, 0), (127, 127))
    stepped.tick(0)
    grid.set_cost(np.s_[:, 60:], 0.01)
    assert stepped.find_path(grid, (0, 0), (127, 127)).cost < before.cost / 2
    assert finish(stepped, job).cost == before.cost


def test_jumping_comes_back_when_costs_are_even_again(nav):
    grid = open_grid(200)
    grid.set_cost(np.s_[::2], 0.5)
    assert nav.find_path(grid, (0, 0), (199, 50)).expanded > 199
    grid.set_cost(np.s_[::2], 1)
    assert nav.find_path(grid, (0, 0), (199, 50)).expanded < 10


def test_the_arrays_are_copied_and_the_view_is_read_only(nav):
    walkable, costs = np.ones((1, 3), bool), np.ones((1, 3))
    grid = zn.GridGraph(walkable, costs=costs)
    walkable[0, 1], costs[0, 1] = False, 9
    assert nav.find_path(grid, (0, 0), (2, 0)).cost == 2
    view = grid.walkable
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    grid.set_walkable((0, 1), False)
    assert view.tolist() == [[True, False, True]]


@pytest.mark.parametrize(
    ("method", "where", "value", "named"),
    [
        ("set_walkable", (9, 0), False, "where"),
        ("set_walkable", (0, 0, 0), False, "where"),
        ("set_walkable", ([0, 9], [1, 1]), False, "where"),
        ("set_walkable", (0.5, 1), False, "where"),
        ("set_walkable", None, False, "where"),
        ("set_walkable", 0, [False, False], "value"),
        ("set_walkable", 0, "no", "value"),
        ("set_walkable", 0, math.nan, "value"),
        ("set_cost", 0, [5, -1, 5], "value"),
        ("set_cost", 0, [5, math.nan, 5], "value"),
        ("set_cost", 0, None, "value"),
        ("set_cost", "row", 5, "where"),
    ],
)
def test_a_wrong_edit_changes_nothing(nav, method, where, value, named):
    grid = open_grid(3)
    with pytest.raises(zn.NavError, match=named):
        getattr(grid, method)(where, value)
    assert grid.walkable.all()
    assert nav.find_path(grid, (0, 0), (2, 0)).cost == 2
