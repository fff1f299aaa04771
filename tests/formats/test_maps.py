import tracemalloc

import numpy as np
import pytest

import zeronav_async as zn
from zeronav_async.formats import load_grid

from .samples import SAMPLES

HEADER = "type octile\nheight 2\nwidth 3\nmap\n"


def test_a_map_is_indexed_by_row_then_column(saved):
    grid = load_grid(str(saved(".map", SAMPLES[".map"])))
    assert grid.walkable.tolist() == [[1, 0, 0, 1], [1, 0, 0, 1], [1, 1, 1, 1]]


def test_the_width_may_come_first(saved):
    assert load_grid(saved(".map", "width 3\nheight 1\nmap\n..@")).walkable.tolist() == [[1, 1, 0]]


def test_a_voxels_coordinates_are_the_points_own(saved, nav):
    grid = load_grid(saved(".3dmap", SAMPLES[".3dmap"]))
    assert grid.walkable.shape == (2, 4, 3)
    assert np.argwhere(~grid.walkable).tolist() == [[0, 2, 1], [1, 3, 2]]
    assert nav.find_path(grid, (0, 0, 0), (1, 0, 2)).reason == "goal_blocked"


@pytest.mark.parametrize("rest", ["", "\n", "\n \n\n"])
def test_a_voxel_map_may_be_all_open(saved, rest):
    assert load_grid(saved(".3dmap", "voxel 2 2 2" + rest)).walkable.all()


def test_options_go_to_the_grid(saved):
    grid = load_grid(saved(".map", SAMPLES[".map"]), connectivity=4, voxel_size=2, origin=(1, 2, 3))
    assert (grid.connectivity, grid.voxel_size, grid.origin) == (4, 2, (1, 2, 3))


def test_an_unknown_option_is_refused_with_the_nearest(saved):
    with pytest.raises(zn.NavError, match="did you mean 'connectivity'"):
        load_grid(saved(".map", SAMPLES[".map"]), conectivity=4)


@pytest.mark.parametrize(
    ("suffix", "text", "line", "cause"),
    [
        (".map", HEADER + "...\n..\n", 6, "2 cells, but the width is 3"),
        (".map", HEADER + "\n\n....\n...\n", 7, "4 cells"),
        (".map", HEADER + "...\n.#.\n", 6, "cell 2 of the row is '#'"),
        (".map", HEADER + "...\n", 5, "after 1 of its 2 rows"),
        (".map", HEADER + "...\n" * 3, 7, "more rows"),
        (".map", "type hex\n", 1, "type octile"),
        (".map", "height 2\nmap\n", 2, "no width"),
        (".map", "height 2\nheight 3\n", 2, "twice"),
        (".map", "height -2\n", 1, "whole number"),
        (".map", "height 0\nwidth 2\nmap\n", 2, "no cells"),
        (".map", "height 1\nwidth 2\n", None, "ends before"),
        (".3dmap", "2 2 2\n", 1, "voxel X Y Z"),
        (".3dmap", "voxel 2 2 2\n0 0 0\n\n0 1\n1 1 1 1\n", 4, "three whole numbers"),
        (".3dmap", "\nvoxel 2 2 2\n0 -1 0\n", 3, "'0 -1 0'"),
        (".3dmap", "voxel 2 2 2\n0 0.5 0\n", 2, "three whole numbers"),
        (".3dmap", "voxel 2 3 4\n1 2 3\n\n1 3 2\n", 4, "outside the size 2 x 3 x 4"),
    ],
)
def test_a_broken_map_names_its_file_line_and_cause(saved, suffix, text, line, cause):
    file = saved(suffix, text.replace("\n", "\r\n"))
    with pytest.raises(zn.FormatError, match=cause) as caught:
        load_grid(file)
    assert (caught.value.file, caught.value.line) == (str(file), line)


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".map", "height 1000000\nwidth 1000000\nmap\n.\n", "too large"),
        (".map", f"height {'9' * 5000}\n", "too large"),
        (".map", "height 20000\nwidth 20000\nmap\n", "after 0 of"),
        (".3dmap", "voxel 1000 1000 1000\n", "too large"),
        (".3dmap", "voxel 2000000 1 1\n", "too large"),
    ],
)
def test_a_claimed_size_allocates_nothing(saved, suffix, text, cause):
    file = saved(suffix, text)
    tracemalloc.start()
    try:
        with pytest.raises(zn.FormatError, match=cause):
            load_grid(file)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000
