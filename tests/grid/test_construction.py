import math

import numpy as np
import pytest

import zeronav_async as zn
from tests.worlds import open_grid

FLAT = np.ones((2, 3), bool)


@pytest.mark.parametrize(
    ("walkable", "options", "named"),
    [
        ([True, False], {}, "walkable"),
        ([[True], [True, False]], {}, "walkable"),
        (["..", ".#"], {}, "walkable"),
        (np.ones((0, 3)), {}, "walkable"),
        ([[1.0, math.nan]], {}, "walkable"),
        (np.broadcast_to(True, (100_000, 100_000)), {}, "larger cells"),
        (FLAT, {"costs": np.ones((3, 2))}, "costs"),
        (FLAT, {"costs": [[1, 1, 1], [1, -2, 1]]}, r"costs holds -2 at \(1, 1\)"),
        (FLAT, {"costs": math.nan}, "costs"),
        (FLAT, {"voxel_size": 0}, "voxel_size"),
        (FLAT, {"voxel_size": math.inf}, "voxel_size"),
        (FLAT, {"origin": (0, math.nan, 0)}, "origin"),
        (FLAT, {"connectivity": 5}, "connectivity"),
        (np.ones((2, 2, 2)), {"connectivity": 8}, "connectivity"),
        (FLAT, {"cut_corners": "no"}, "cut_corners"),
    ],
)
def test_wrong_arguments_are_named(walkable, options, named):
    with pytest.raises(zn.NavError, match=named) as caught:
        zn.GridGraph(walkable, **options)
    assert isinstance(caught.value, ValueError)


def test_any_memory_order_reads_the_same(nav):
    rng = np.random.default_rng(0)
    walkable, costs = rng.random((20, 30)) > 0.1, rng.uniform(1, 2, (20, 30))
    walkable[0] = walkable[-1] = True
    plain = nav.find_path(zn.GridGraph(walkable, costs=costs), (0, 0), (29, 19))
    other = zn.GridGraph(np.asfortranarray(walkable * 7), costs=costs.astype(">f8", order="F"))
    assert plain
    assert nav.find_path(other, (0, 0), (29, 19)) == plain


def test_the_predicate_is_asked_once_of_each_centre():
    asked = []

    def is_low(x, y, z):
        asked.append((x, y, z))
        return y < 21

    grid = zn.GridGraph.from_predicate((3, 2, 1), is_low, origin=(10, 20, 30), voxel_size=2)
    assert sorted(asked) == [(x, y, 30) for x in (10, 12, 14) for y in (20, 22)]
    assert grid.walkable.tolist() == [[[True] * 3], [[False] * 3]]


@pytest.mark.parametrize(
    ("size", "options", "named"),
    [((2, 2), {}, "size"), ((2, 0, 2), {}, "size"), ((2, 1, 2), {"voxel": 1}, "voxel_size")],
)
def test_a_wrong_predicate_grid_is_refused_before_any_call(size, options, named):
    with pytest.raises(zn.NavError, match=named):
        zn.GridGraph.from_predicate(size, lambda *_: pytest.fail("it was called"), **options)


def test_points_and_indices_convert_both_ways():
    grid = zn.GridGraph(np.ones((2, 3, 4)), origin=(10, 0, -10), voxel_size=2)
    assert grid.index_of((16.9, 1.1, -8.5)) == (1, 1, 3)
    assert grid.cell_box((1, 1, 3)) == zn.Box((15, 1, -9), (17, 3, -7))
    assert open_grid(4).index_of((3, 1)) == (1, 3)
    with pytest.raises(zn.NavError, match="outside"):
        grid.index_of((8.9, 0, -10))
    with pytest.raises(IndexError, match="index"):
        grid.cell_box((2, 0, 0))


def test_a_point_without_a_height_is_on_the_highest_open_cell(nav):
    walkable = np.ones((4, 1, 2), bool)
    walkable[2:, 0, 0] = False
    result = nav.find_path(zn.GridGraph(walkable), (0, 0), (1, 0))
    assert result.points[[0, -1]].tolist() == [[0, 1, 0], [1, 3, 0]]
