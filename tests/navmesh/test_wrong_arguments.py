import math

import pytest

import zeronav_async as zn
from tests.navmesh.grounds import SMALL, baked, built, floor, streamed, yard
from tests.worlds import settle

CORNERS, TRIANGLES = floor(0, 0, 8, 8)
DART = [(0, 0, 0), (0, 0, 8), (1, 0, 1), (8, 0, 0)]
BOX = zn.Box((1, 1), (2, 2))
HUGE = zn.Box((-1e300, -1e300), (1e300, 1e300))

WRONG = [
    ("vertices", lambda nav, mesh: nav.add_geometry([(0, 0)], [])),
    ("vertices", lambda nav, mesh: nav.add_geometry([(0, math.nan, 0)] * 4, TRIANGLES)),
    ("vertices", lambda nav, mesh: nav.add_geometry([(1e300, 0, 0)] * 4, TRIANGLES)),
    ("triangles", lambda nav, mesh: nav.add_geometry(CORNERS, [(0, 1, 4)])),
    ("triangles", lambda nav, mesh: nav.add_geometry(CORNERS, [(0, 1, -1)])),
    ("material", lambda nav, mesh: nav.add_geometry(CORNERS, TRIANGLES, material=3)),
    ("layer", lambda nav, mesh: nav.add_geometry(CORNERS, TRIANGLES, layer=None)),
    ("owner", lambda nav, mesh: nav.add_geometry(CORNERS, TRIANGLES, owner=3)),
    ("config", lambda nav, mesh: nav.add_navmesh("human")),
    ("source", lambda nav, mesh: nav.add_navmesh(source=3)),
    ("max_sectors", lambda nav, mesh: nav.add_navmesh(max_sectors=0)),
    ("polygons", lambda nav, mesh: nav.add_navmesh_from_polygons(CORNERS, [])),
    ("polygons", lambda nav, mesh: nav.add_navmesh_from_polygons([], [(0, 1, 2)])),
    ("polygons", lambda nav, mesh: nav.add_navmesh_from_polygons(CORNERS, [(0, 1)])),
    (
        r"polygons\[0\] is not convex",
        lambda nav, mesh: nav.add_navmesh_from_polygons(DART, [(0, 1, 2, 3)]),
    ),
    ("polygons", lambda nav, mesh: nav.add_navmesh_from_polygons(CORNERS, [(0, 0, 0)])),
    (r"\[1\] overlaps", lambda nav, mesh: nav.add_navmesh_from_polygons(CORNERS, [(0, 1, 2)] * 2)),
    ("box", lambda nav, mesh: nav.add_obstacle((1, 1))),
    ("move_threshold", lambda nav, mesh: nav.add_obstacle(BOX, move_threshold=-1)),
    ("cooldown", lambda nav, mesh: nav.add_obstacle(BOX, cooldown=math.nan)),
    ("center", lambda nav, mesh: nav.add_prebuild((math.inf, 0), (1, 1))),
    ("half_extents", lambda nav, mesh: nav.add_prebuild((0, 0), (-1, 1))),
    ("half_extents", lambda nav, mesh: nav.add_prebuild((0, 0), (1e300, 1e300))),
    ("navmesh", lambda nav, mesh: nav.add_prebuild((0, 0), (1, 1), navmesh="giant")),
    ("refresh", lambda nav, mesh: nav.add_prebuild((0, 0), (1, 1), refresh=-1)),
    ("retry", lambda nav, mesh: nav.add_prebuild((0, 0), (1, 1), retry=3)),
    ("priority", lambda nav, mesh: nav.add_prebuild((0, 0), (1, 1), priority="now")),
    ("factor", lambda nav, mesh: zn.RetryPolicy(factor=0.5)),
    ("max_attempts", lambda nav, mesh: zn.RetryPolicy(max_attempts=0)),
    ("box", lambda nav, mesh: mesh.build(HUGE)),
    ("group", lambda nav, mesh: mesh.build(group=[])),
    ("box", lambda nav, mesh: mesh.invalidate((1, 1))),
    ("point", lambda nav, mesh: mesh.sector_state("here")),
    ("graph", lambda nav, mesh: zn.Runtime().find_path(mesh, (1, 1), (2, 2))),
]


@pytest.mark.parametrize(("name", "call"), WRONG)
def test_a_wrong_argument_is_named_and_changes_nothing(nav, name, call):
    mesh = built(nav, yard(nav, 8, 8))
    settle(nav)
    with pytest.raises(zn.NavError, match=name):
        call(nav, mesh)
    assert nav.idle
    assert (mesh.sector_state((4, 4)), baked(mesh)) == ("ready", 1)


@pytest.mark.parametrize("far", [1e9, -1e300, 1.7e308])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_points_beyond_every_sector_are_off_the_mesh(nav, far, is_streamed):
    mesh = streamed(nav)[0] if is_streamed else yard(nav, 8, 8)
    nav.add_link((4, 0, 4), (far, 0, far))
    nav.add_obstacle(zn.Box.around((far, far), (1, 1), 30))
    nav.add_geometry(CORNERS, TRIANGLES).position = (far, far, far)
    volume = nav.add_prebuild((far, far), (1, 1), retry=zn.RetryPolicy(max_errors=1))
    settle(nav)
    assert volume.status in ("ready", "failed")
    assert nav.find_path(mesh, (2, 2), (far, far)).reason == "goal_off_graph"
    assert nav.find_path(mesh, (2, far, 2), (4, 4)).reason == "start_off_graph"
    assert not nav.line_of_sight(mesh, (2, 2), (far, 2))
    assert nav.raycast(mesh, (far, far), (2, 2)).distance == 0
    assert nav.find_path(mesh, (2, 2), (6, 6))


@pytest.mark.parametrize("add", ["add_obstacle", "add_blocker"])
def test_a_box_with_one_endless_side_keeps_its_other(nav, add):
    mesh = built(nav, yard(nav, 24, 8))
    getattr(nav, add)(zn.Box((-1e300, -1e300), (12, 1e300)))
    settle(nav)
    assert not nav.find_path(mesh, (2, 4), (22, 4))
    assert nav.find_path(mesh, (14, 4), (22, 4))


def test_a_floor_of_the_largest_size_is_searched_but_not_built_whole(nav):
    nav.add_geometry(*floor(-1e7, -1e7, 1e7, 1e7))
    mesh = nav.add_navmesh(SMALL)
    assert nav.find_path(mesh, (9e6, 4), (9e6 + 20, 4)).cost == pytest.approx(20)
    with pytest.raises(ValueError, match="sectors"):
        mesh.build()
    mesh.invalidate(HUGE)
    assert mesh.sector_state((9e6 + 4, 4)) == "rebuilding"
