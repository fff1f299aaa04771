import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh.grounds import baked, built, floor, streamed, wall_in, yard
from tests.worlds import finish, settle, wall_at
from zeronav_async._navmesh.provider import GeometryProvider

WEST, EAST = (2, 4), (22, 4)


@pytest.fixture
def hall(nav):
    return yard(nav, 24, 8)


def test_ends_snap_by_the_radius_and_two_and_a_half_cells_and_most_of_the_height(nav, hall):
    assert nav.find_path(hall, (2, 1.4, 4), (22, -1.3, 4))
    assert nav.find_path(hall, (2, 1.7, 4), EAST).reason == "start_off_graph"
    edge = nav.find_nearest_point(built(nav, hall), (30, 4)).x
    assert nav.find_path(hall, WEST, (edge + 1.35, 4))
    assert nav.find_path(hall, WEST, (edge + 1.45, 4)).reason == "goal_off_graph"
    assert nav.find_path(hall, WEST, (edge + 3, 4), snap=3.1)


def test_partial_ends_nearest_the_goal(nav, hall):
    beyond = nav.find_path(hall, WEST, (40, 4), partial=True)
    assert (beyond.status, beyond.reason) == ("partial", "goal_off_graph")
    assert beyond.points[-1, ::2] == pytest.approx((23.4, 4), abs=0.25)
    nav.add_blocker(wall_at(12))
    cut_off = nav.find_path(hall, WEST, EAST, partial=True)
    assert (cut_off.status, cut_off.reason) == ("partial", "unreachable")
    assert cut_off.points[-1, ::2] == pytest.approx((11.55, 4), abs=0.01)


def test_spacing_and_limits(nav, hall):
    assert len(nav.find_path(hall, WEST, EAST, spacing=1).points) == 21
    assert len(nav.find_path(hall, WEST, WEST).points) in (1, 2)
    assert nav.find_path(hall, WEST, EAST, max_cost=20)
    assert nav.find_path(hall, WEST, EAST, max_cost=19).reason == "too_costly"
    assert nav.find_path(hall, WEST, EAST, max_expanded=1).reason == "search_limit"
    short = nav.find_path(hall, WEST, EAST, max_cost=9, partial=True)
    assert (short.status, short.cost) == ("partial", pytest.approx(9))


def test_a_batch_answers_each_pair(nav, hall):
    results = finish(nav, nav.compute_paths(hall, [WEST, WEST], [EAST, (50, 50)]))
    assert [result.reason for result in results] == [None, "goal_off_graph"]


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("is_batch", [False, True])
@pytest.mark.parametrize("late", [0, 1])
def test_a_timeout_ends_the_wait_for_a_late_sector(stepped, partial, is_batch, late):
    mesh, _ = streamed(stepped, zn.NotReady, lambda key: key[0] == late)
    options = {"timeout": 2, "partial": partial}
    if is_batch:
        (result,) = finish(stepped, stepped.compute_paths(mesh, [WEST], [EAST], **options))
    else:
        result = finish(stepped, stepped.create_path(mesh, **options).compute(WEST, EAST))
    assert (result.reason, result.has_path) == ("timed_out", partial and late == 1)
    assert stepped.time < 2.3
    assert mesh.statistics().sectors_pinned == 0


def test_a_timeout_ends_the_wait_in_whichever_frame_it_falls():
    for frames in range(1, 60):
        with zn.Runtime(budget_steps=1) as nav:
            mesh, _ = streamed(nav, zn.NotReady)
            job = nav.compute_paths(mesh, [WEST], [EAST], timeout=frames / 60)
            assert finish(nav, job)[0].reason == "timed_out"
            assert nav.time * 60 < frames + 8


def test_point_queries_raise_until_the_sectors_are_built(nav, hall):
    queries = [
        lambda: nav.find_nearest_point(hall, EAST),
        lambda: nav.find_nearest_point(hall, EAST, reachable_from=WEST),
        lambda: nav.line_of_sight(hall, WEST, EAST),
        lambda: nav.slide(hall, WEST, EAST),
        lambda: nav.random_point(hall),
        lambda: nav.random_point(hall, reachable_from=WEST),
    ]
    for query in queries:
        with pytest.raises(zn.NotReady):
            query()
    assert (nav.idle, baked(hall)) == (True, 0)
    built(nav, hall)
    assert all(query() for query in queries)


def test_the_nearest_point_keeps_to_its_distance_and_out_of_blockers(nav, hall):
    built(nav, hall)
    assert nav.find_nearest_point(hall, (12, 5, 4), max_distance=4) is None
    nav.add_blocker(wall_at(12, 2))
    assert nav.find_nearest_point(hall, (12.5, 4)).xz == pytest.approx((13.4, 4), abs=0.01)


def test_random_points_are_even_and_keep_to_what_can_be_reached(nav):
    mesh = yard(nav, 24, 24)
    nav.add_geometry(*floor(40, 0, 64, 24))
    wall_in(nav, 2, 2, 8, 8)
    built(nav, mesh)
    rng = np.random.default_rng(0)
    assert 120 < sum(nav.random_point(mesh, rng=rng).x > 32 for _ in range(300)) < 190
    inside = [nav.random_point(mesh, rng=rng, reachable_from=(5, 5)) for _ in range(20)]
    assert all(map(zn.Box((2.5, 2.5), (7.5, 7.5)).contains, inside))
    assert len(set(inside)) == 20


def test_find_path_bakes_what_it_needs_and_runs_no_other_job(nav):
    mesh = yard(nav, 80, 8)
    other = nav.submit(step for step in [None])
    build = mesh.build()
    assert nav.find_path(mesh, WEST, EAST)
    assert (baked(mesh), other.status, build.status) == (3, "pending", "pending")
    assert finish(nav, build) == baked(mesh) == 10


def test_find_path_works_inside_a_job_and_a_handler(stepped):
    mesh, results = yard(stepped, 80, 8), []

    def work():
        yield
        results.append(stepped.find_path(mesh, (60, 4), (78, 4)))

    def handle(change):
        if change.state == "building" and change.key == (0, 0):
            results.append(stepped.find_path(mesh, WEST, EAST))

    mesh.sector_changed.connect(handle)
    stepped.submit(work(), priority="high")
    mesh.build()
    settle(stepped)
    assert [result.status for result in results] == ["success"] * 2
    assert baked(mesh) == 10


def test_the_nearest_point_is_found_without_looking_at_geometry_far_away(nav, monkeypatch):
    nav.add_obstacle(zn.Box((10, 10), (14, 14)))
    mesh = built(nav, yard(nav))
    far = {nav.add_geometry(*floor(900, 900, 908, 908)) for _ in range(20)}
    looked_at, uses = set(), GeometryProvider.uses
    monkeypatch.setattr(
        GeometryProvider, "uses", lambda *both: looked_at.add(both[1].handle) or uses(*both)
    )
    assert nav.find_nearest_point(mesh, (12, 13)).xz == pytest.approx((12, 14.4))
    assert nav.find_path(mesh, (2, 2), (12, 13), partial=True).status == "partial"
    assert not far & looked_at
    built(nav, mesh)
    assert nav.find_nearest_point(mesh, (-5e6, 5)).x == pytest.approx(0.4)
    assert nav.find_nearest_point(mesh, (904, 1e9)).z == pytest.approx(907.6)


def test_a_goal_far_outside_the_world_takes_in_little_geometry_in_a_step(stepped, monkeypatch):
    for x, z in np.ndindex(20, 20):
        stepped.add_geometry(*floor(8 * x, 8 * z, 8 * x + 8, 8 * z + 8))
    stepped.add_geometry(*floor(-100, 0, -92, 8), layer="decor")
    stepped.add_obstacle(zn.Box((-60, 0), (-50, 8)))
    mesh = stepped.add_navmesh(zn.NavMeshConfig(sector_size=8, cell_size=0.4, layers="default"))
    looks, uses, frames = [], GeometryProvider.uses, stepped._scheduler.frames
    monkeypatch.setattr(
        GeometryProvider, "uses", lambda *both: looks.append(frames.frame) or uses(*both)
    )
    result = finish(stepped, stepped.create_path(mesh, partial=True).compute((4, 4), (-900, 4)))
    assert result.points[-1] == pytest.approx((0.4, 0, 4))
    assert np.bincount(looks).max() < 40
    assert min(mesh._store.sectors) == (0, 0)
