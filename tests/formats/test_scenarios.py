import pytest

import zeronav_async as zn
from zeronav_async.formats import load_grid, load_scenarios

from .samples import SAMPLES


def problems(file):
    return [(each.start, each.goal, each.length) for each in load_scenarios(file)]


def test_flat_points_are_column_then_row(saved):
    assert problems(saved(".scen", SAMPLES[".scen"])) == [
        ((0, 1), (3, 2), 3.41421),
        ((2, 2), (1, 2), 1.0),
    ]


@pytest.mark.parametrize("name", ["a.3dmap\n", "2 big ships.3dmap\n", ""])
def test_voxel_points_are_x_y_z_with_or_without_the_maps_name(saved, name):
    assert problems(saved(".3dscen", SAMPLES[".3dscen"].replace("a.3dmap\n", name))) == [
        ((0, 1, 2), (2, 0, 3), 2.73205081),
        ((0, 0, 0), (1, 0, 0), 1.0),
    ]


def test_a_scenario_is_frozen(saved):
    with pytest.raises(AttributeError):
        load_scenarios(saved(".scen", SAMPLES[".scen"]))[0].length = 0


def test_a_header_alone_is_no_problems(saved):
    assert problems(saved(".scen", "version 1.0\n")) == []


@pytest.mark.parametrize(
    "row",
    [
        b"0\tmy level 2\t4\t3\t0\t1\t3\t2\t3.41421",
        b"0 my maps/level 2.map 4 3 0 1 3 2 3.41421",
        b"0\tcaf\xe9; old, big.map\t4\t3\t0\t1\t3\t2\t3.41421",
        b"0;a.map;4;3;0;1;3;2;3,41421;;",
        b'"0","a.map","4","3","0","1","3","2","3.41421"',
    ],
)
def test_names_and_spreadsheet_habits_do_not_shift_the_columns(saved, row):
    assert problems(saved(".scen", b"version 1\n" + row)) == [((0, 1), (3, 2), 3.41421)]


@pytest.mark.parametrize(
    ("suffix", "text", "line", "cause"),
    [
        (".scen", "version 2\n", 1, "version 1"),
        (".scen", "version 1\n\n0 a.map 4 3 0 1 3 2\n", 3, "this line has 8"),
        (".scen", "version 1\n0 a.map 4 3 0 1 3 2 3 7\n", 2, "this line has 10"),
        (".scen", "version 1\n0 my a.map 4 3 0 1 3 2\n", 2, "the width must be"),
        (".scen", "version 1\n0 a.map 4 3 0 -1 3 2 3\n", 2, "the start row must be"),
        (".scen", "version 1\n0 a.map 4 3 0 1 3 2 nan\n", 2, "finite"),
        (".scen", "version 1\n0 a.map 4 3 0 1 3 2 1e999\n", 2, "finite"),
        (".scen", "version 1\n0 a.map 4 3 0 1 3 2 1,414\n", 2, "write 1.414 or 1414"),
        (".3dscen", "version 1\na.3dmap\n0 0 0 1 1 1\n", 3, "this line has 6"),
        (".3dscen", "version 1\n0 0 0 1 x 1 2 1\n", 2, "the goal y must be"),
    ],
)
def test_a_broken_problem_names_its_line_and_cause(saved, suffix, text, line, cause):
    with pytest.raises(zn.FormatError, match=cause) as caught:
        load_scenarios(saved(suffix, text))
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("map_name", "suffix", "shape", "count"),
    [
        ("den312d.map", ".scen", (81, 65), 320),
        ("brc202d.map", ".scen", (481, 530), 2519),
        ("Berlin_0_512.map", ".scen", (512, 512), 1870),
        ("A1.3dmap", ".3dscen", (390, 255, 896), 10_000),
    ],
)
def test_real_problems_fit_their_real_maps(data, nav, map_name, suffix, shape, count):
    grid = load_grid(data / "grids" / map_name)
    scenarios = load_scenarios(data / "grids" / (map_name + suffix))
    assert (grid.walkable.shape, len(scenarios)) == (shape, count)
    assert all(grid.walkable[grid.index_of(each.start)] for each in scenarios)
    for each in sorted(scenarios, key=lambda each: each.length)[100:120]:
        assert nav.find_path(grid, each.start, each.goal).length == pytest.approx(each.length, 1e-5)
