import math

import numpy as np
import pytest

import zeronav_async as zn
from tests.worlds import open_grid


class EngineVector:
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return (2, 1)[index]


@pytest.mark.parametrize(
    "goal",
    [
        (2, 1),
        [2.2, 0, 0.9],
        np.array([2, 1], "f4"),
        zn.Vec3(2, 0, 1),
        (np.int8(2), 1),
        EngineVector(),
    ],
)
def test_any_sequence_is_a_point(nav, goal):
    assert nav.find_path(open_grid(3), (0, 0), goal).waypoints[-1].position.xz == (2, 1)


@pytest.mark.parametrize(
    "goal",
    [
        None,
        3,
        "12",
        (1,),
        (1, 2, 3, 4),
        (1, math.nan),
        (math.inf, 1),
        ("1", 2),
        {0: 1, 1: 2},
        np.eye(2),
    ],
)
def test_what_is_no_point_is_refused_by_name(nav, goal):
    with pytest.raises(zn.NavError, match="goal"):
        nav.find_path(open_grid(3), (0, 0), goal)


def test_a_box_is_closed():
    box = zn.Box((0, 0, 0), (1, 2, 3))
    assert box.contains((1, 2, 3))
    assert not box.contains((1, 2.001, 3))
    assert (box.center, box.size) == ((0.5, 1, 1.5), (1, 2, 3))


def test_a_box_from_ground_points_has_every_height():
    box = zn.Box((0, 0), (1, 1))
    assert box.contains((1, -1e12, 0))
    assert zn.Box(box.min, box.max) == box == zn.Box.around((0.5, 0.5), (1, 1))
    assert zn.Box.around(box.center, box.size) == box


def test_yaw_turns_x_towards_minus_z():
    box = zn.Box.around((10, 0, 10), (6, 1, 0.2), yaw=45)
    assert box.contains((12, 8))
    assert not box.contains((12, 12))


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: zn.Box((1, 0), (0, 1)), "must not exceed"),
        (lambda: zn.Box((0, 0), (1, 1, 1)), "both"),
        (lambda: zn.Box.around((0, 0), (-1, 1)), "size"),
        (lambda: zn.Box.around((0, 0), (1, 1), math.inf), "yaw"),
    ],
)
def test_wrong_boxes_are_refused(make, named):
    with pytest.raises(zn.NavError, match=named):
        make()
