import os

import numpy as np
import pytest

from tests.oracle import assert_legal_walk
from zeronav_async import formats

FLAT_MAPS = ["den312d", "brc202d", "Berlin_0_512", "16room_000", "maze512-8-0", "TheFrozenSea"]


def assert_published_lengths(nav, grid, problems):
    assert problems
    for problem in problems:
        result = nav.find_path(grid, problem.start, problem.goal)
        assert result.cost == pytest.approx(problem.length, rel=1e-5), problem
        assert result.length == pytest.approx(result.cost)
        ends = result.points[[0, -1]][:, :: 2 if len(problem.start) == 2 else 1]
        assert np.array_equal(ends, [problem.start, problem.goal])
        assert_legal_walk(grid.walkable, result.points)


@pytest.mark.parametrize("name", FLAT_MAPS)
def test_every_problem_has_its_published_length(nav, data, name):
    grid = formats.load_grid(data / "grids" / f"{name}.map")
    problems = formats.load_scenarios(data / "grids" / f"{name}.map.scen")
    assert_published_lengths(nav, grid, problems)


def test_voxel_problems_have_their_published_length(nav, data):
    grid = formats.load_grid(data / "grids" / "A1.3dmap")
    problems = formats.load_scenarios(data / "grids" / "A1.3dmap.3dscen")
    assert_published_lengths(nav, grid, problems[: int(os.environ.get("ZERONAV_VOXEL_SAMPLE", 20))])
