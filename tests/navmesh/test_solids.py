"""There is no floor inside a closed solid, and all other floor stays."""

import itertools
import logging
import math
import pickle

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.navmesh import grounds, yards
from tests.navmesh.yards import box, floor, joined
from zeronav_async._navmesh import provider
from zeronav_async._navmesh.bake import pipeline
from zeronav_async._scheduling.blocking import run_inline

GROUND = floor(0, 0, 24, 24)
ROCK = box(6, 0, 6, 12, 4, 12)
INSIDE = (9, 0, 9)


def turned_over(part):
    return part[0], part[1][:, ::-1]


def without(part, *faces):
    """The faces of a box are -X, +X, -Y, +Y, -Z and +Z."""
    return part[0], np.delete(part[1].reshape(6, 2, 3), faces, axis=0).reshape(-1, 3)


def unwelded(part, rng, jitter=0.0):
    corners = rng.permutation(part[0][part[1]]).reshape(-1, 3)
    corners += rng.uniform(-jitter, jitter, corners.shape)
    return corners, np.arange(len(corners)).reshape(-1, 3)


def tiled(side, tile):
    corners = itertools.product(range(0, side, tile), repeat=2)
    return joined([floor(x, z, x + tile, z + tile) for x, z in corners])


def has_floor(mesh, point):
    vertices, triangles = mesh.triangles()
    corners = vertices[triangles]
    level = corners[np.abs(corners[:, :, 1] - point[1]).max(axis=1) < 0.3]
    return bool(shapely.intersects_xy(shapely.polygons(level[:, :, ::2]), point[0], point[2]).any())


def baked(*parts, **options):
    nav = zn.Runtime(math.inf)
    for part in parts:
        nav.add_geometry(*part, **options)
    return grounds.built(nav, nav.add_navmesh(grounds.SMALL))


def with_a_t_junction():
    """The top's diagonal is split on one side only."""
    vertices, triangles = ROCK
    a, b, c = triangles[6]
    halves = [(a, b, 8), (8, b, c)]
    vertices = np.vstack([vertices, (vertices[a] + vertices[c]) / 2])
    return vertices, np.vstack([np.delete(triangles, 6, axis=0), halves])


SOLIDS = {
    "standing": [ROCK],
    "sunk": [box(6, -2, 6, 12, 4, 12)],
    "larger than a sector": [box(1, 0, 1, 23, 4, 23)],
    "overlapping": [box(5, 0, 5, 11, 4, 11), box(7, -1, 7, 13, 6, 13)],
    "overlapping with edges in common": [ROCK, box(6, 0, 6, 12, 7, 12), box(6, 0, 6, 15, 4, 12)],
    "twice over": [ROCK, ROCK],
    "side by side": [ROCK, box(12, 0, 6, 18, 4, 12), box(6, 0, 12, 12, 4, 18)],
    "stacked": [box(6, -1, 6, 12, 2.5, 12), box(6, 2.5, 6, 12, 5, 12)],
    "one in another": [ROCK, box(7, -1, 7, 11, 3, 11)],
    "with a T-junction": [with_a_t_junction()],
    "in a room with inward faces": [ROCK, turned_over(box(0, 0, 0, 24, 9, 24))],
    "under a sheet": [ROCK, floor(0, 0, 24, 24, 7)],
}


@pytest.mark.parametrize("name", SOLIDS)
def test_a_solid_has_no_floor_inside_however_its_triangles_are_given(name):
    rng, parts = np.random.default_rng(0), SOLIDS[name]
    meshes = [
        baked(GROUND, *parts),
        baked(joined([GROUND, *parts])),
        baked(unwelded(joined([GROUND, *parts]), rng)),
        baked(unwelded(joined([GROUND, *parts]), rng, jitter=1e-5)),
        baked(unwelded(joined([tiled(24, 6), *parts]), rng)),  # It shares edges with the ground.
    ]
    assert [has_floor(mesh, INSIDE) for mesh in meshes] == [False] * 5
    top = max(vertices[:, 1].max() for vertices, _ in parts if vertices[:, 1].max() < 8)
    assert all(has_floor(mesh, (9, top, 9)) for mesh in meshes)
    assert has_floor(baked(GROUND, *parts, hollow=True), INSIDE)


ROOMS = {
    "inward faces": [turned_over(ROCK)],
    "faces both ways": [ROCK, turned_over(ROCK)],
    "a room in a shell": [box(5, -1, 5, 13, 5, 13), turned_over(ROCK)],
    "a side missing": [without(ROCK, 0)],
    "two opposite sides missing": [without(ROCK, 0, 1)],
    "thick walls and a roof": [
        box(6, 0, 6, 7, 3, 12),
        box(11, 0, 6, 12, 3, 12),
        box(6, 3, 6, 12, 4, 12),
    ],
    "sheets for storeys": [turned_over(floor(6, 6, 12, 12, -0.3)), floor(6, 6, 12, 12, 3)],
    "a solid overhead": [box(6, 2, 6, 12, 6, 12)],
    "a solid underfoot": [box(6, -4, 6, 12, 0, 12)],
}


@pytest.mark.parametrize("name", ROOMS)
def test_what_is_not_a_solid_keeps_its_floor(name):
    parts, rng = [GROUND, *ROOMS[name]], np.random.default_rng(0)
    assert has_floor(baked(*parts), INSIDE)
    assert has_floor(baked(unwelded(joined(parts), rng)), INSIDE)


@pytest.mark.parametrize("seed", range(10))
def test_the_floor_is_just_what_lies_outside_all_solids(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.uniform((2, 6, 2), (11, 9, 11), (7, 3))
    rocks = [
        yards.block(rng.uniform((0, 1, 0), (24, 3, 24)), size, rng.uniform(0, 90)) for size in sizes
    ]
    _, mesh = yards.baked(unwelded(joined([GROUND, *rocks]), rng))
    taken = shapely.union_all([shapely.MultiPoint(rock[:, ::2]).convex_hull for rock, _ in rocks])
    free, surface = shapely.box(0, 0, 24, 24) - taken, yards.surface_of(mesh)
    assert free.covers(surface)
    assert surface.buffer(0.22).covers(free.buffer(-0.75))


def test_hollow_can_be_set_and_a_solid_moved(nav):
    mesh, rock = grounds.yard(nav), nav.add_geometry(*ROCK)
    assert not has_floor(grounds.built(nav, mesh), INSIDE)
    rock.hollow = True
    assert has_floor(grounds.built(nav, mesh), INSIDE)
    rock.hollow, rock.position = False, (9, 0, 0)
    assert has_floor(grounds.built(nav, mesh), INSIDE)
    assert not has_floor(mesh, (18, 0, 9))


def over(part, area):
    corners = part[0][part[1]][:, :, ::2]
    is_over = (corners.max(axis=1) >= area.min.xz) & (corners.min(axis=1) <= area.max.xz)
    return part[0], part[1][is_over.all(axis=1)]


@pytest.mark.parametrize("is_filtered", [False, True])
def test_a_source_may_give_a_solid_whole_or_only_the_triangles_over_the_sector(nav, is_filtered):
    level = joined([GROUND, box(3, 0, 3, 13, 4, 13)])
    mesh = nav.add_navmesh(
        grounds.SMALL, source=lambda area: over(level, area) if is_filtered else level
    )
    assert grounds.is_same(grounds.built(nav, mesh, zn.Box((0, 0), (24, 24))), baked(level))
    assert not has_floor(mesh, INSIDE)


def test_a_door_in_another_sector_opens_a_building_from_a_source(nav):
    vertices, triangles = box(2, 0, 2, 22, 4, 9)
    level = joined([GROUND, (vertices, np.delete(triangles, 3, axis=0))])  # Half a wall is gone.
    mesh = nav.add_navmesh(grounds.SMALL, source=lambda _: level)
    assert nav.find_path(mesh, (23, 0, 12), (4, 0, 4))


def test_a_worker_in_another_process_knows_the_solids(monkeypatch):
    def bake_from_a_pickle(bake_input):
        sent = pickle.loads(pickle.dumps(run_inline(pipeline.packed(bake_input))))
        yield None
        return pipeline.bake_at_once([sent])[0]

    level = joined([tiled(24, 1), ROCK])
    here = baked(level)
    monkeypatch.setattr(provider, "bake_in_steps", bake_from_a_pickle)
    assert grounds.is_same(baked(level), here)
    assert not has_floor(here, INSIDE)


# A bake that finds no floor

Z_UP = (GROUND[0][:, [0, 2, 1]], GROUND[1][:, ::-1])


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([turned_over(GROUND)], "face down"),
        ([Z_UP], "along Z"),
        ([box(0, 0, 0, 20, 20, 0.3)], "along Z"),
        ([(GROUND[0] / 100, GROUND[1])], "only 0.24 across"),
        ([floor(0, 0, 30, 0.6)], "same scale"),
        ([(np.array([(0, 0, 0), (0, 9, 9), (9, 9, 0)]), [(0, 1, 2)])], "max_slope"),
    ],
)
def test_a_bake_without_floor_logs_the_cause_once(caplog, nav, parts, cause):
    for part in parts:
        nav.add_geometry(*part)
    mesh = grounds.built(nav, nav.add_navmesh(grounds.SMALL))
    mesh.invalidate()
    grounds.built(nav, mesh)
    assert [(each.levelno, cause in each.message) for each in caplog.records] == [
        (logging.WARNING, True)
    ]


def test_a_search_that_meets_only_faces_that_point_down_logs_it_too(caplog, nav):
    mesh = nav.add_navmesh(source=lambda _: turned_over(floor(-99, -99, 99, 99)))
    assert nav.find_path(mesh, (2, 2), (9, 9)).reason == "start_off_graph"
    assert "face down" in caplog.text


def test_sectors_without_floor_are_no_cause_for_a_warning(caplog, nav):
    nav.add_geometry(*turned_over(floor(0, 0, 8, 8, 3)))
    nav.add_geometry(*box(0, 0, 20, 8, 5, 20.2))
    nav.add_geometry(*floor(40, 40, 48, 48))
    mesh = nav.add_navmesh(grounds.SMALL)
    grounds.built(nav, mesh, zn.Box((-50, -50), (-20, -20)))
    assert not nav.find_path(mesh, (4, 20), (5, 20))
    grounds.built(nav, mesh)
    grounds.built(
        nav,
        nav.add_navmesh(source=lambda _: None, config=zn.NavMeshConfig(layers=())),
        zn.Box((0, 0), (9, 9)),
    )
    assert caplog.records == []
