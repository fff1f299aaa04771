import numpy as np
import pytest
from PIL import Image

import zeronav_async as zn
from zeronav_async.formats import load_terrain

STORED = np.array([[0, 100, 200], [1000, 1100, 60000]], np.uint16)


@pytest.fixture(params=["hills.png", "hills.npy"])
def file(request, tmp_path):
    Image.fromarray(STORED).save(tmp_path / "hills.png")
    np.save(tmp_path / "hills.npy", STORED)
    return tmp_path / request.param


def test_columns_run_along_x_and_rows_along_z_from_the_origin(file):
    terrain = load_terrain(file, spacing=(2, 5), origin=(10, 3, -20), scale=0.01)
    assert isinstance(terrain, zn.roads.Terrain)
    heights = [terrain.height_at(x, z) for x, z in [(10, -20), (13, -20), (10, -15), (14, -15)]]
    assert heights == pytest.approx([3, 4.5, 13, 603])
    assert terrain.height_at(15, -20) is None


def test_by_default_the_stored_values_are_metres(file):
    terrain = load_terrain(file, spacing=4)
    assert (terrain.spacing, terrain.origin) == ((4, 4), (0, 0, 0))
    assert terrain.base_heights.tolist() == STORED.tolist()


@pytest.mark.parametrize("name", ["spacing", "origin", "scale"])
def test_a_wrong_argument_is_named(file, name):
    with pytest.raises(zn.NavError, match=name):
        load_terrain(file, **{"spacing": 1, name: float("nan")})
