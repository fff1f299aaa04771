import math
import subprocess
import sys
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh.grounds import SMALL, baked, built, floor, is_same, tick_until, yard
from tests.navmesh.yards import block
from tests.worlds import finish, recorded, settle, walked


def test_layers_and_graphs_choose_a_navmeshs_geometry(nav):
    everything = yard(nav, 8, 8)
    plain = nav.add_navmesh(attrs.evolve(SMALL, name="plain", layers=["default"]))
    bridge = nav.add_geometry(*floor(8, 0, 16, 8), layer="bridges")

    def crossings():
        settle(nav)
        return [bool(nav.find_path(mesh, (2, 4), (14, 4))) for mesh in (everything, plain)]

    assert crossings() == [True, False]
    bridge.layer = "default"
    assert crossings() == [True, True]
    bridge.graphs = [plain]
    assert crossings() == [False, True]
    bridge.remove()
    assert crossings() == [False, False]


def test_a_material_is_priced_without_a_bake(nav):
    mesh = yard(nav, 8, 8)
    swamp = nav.add_geometry(*floor(8, 0, 16, 8), material="swamp")
    path = walked(nav, mesh, (2, 4), (14, 4))
    nav.register_material_cost("swamp", 3)
    assert nav.find_path(mesh, (2, 4), (14, 4)).cost == pytest.approx(6 + 18, rel=0.02)
    dry = zn.AgentProfile(costs={"swamp": math.inf})
    assert nav.find_path(mesh, (2, 4), (14, 4), dry).reason == "goal_blocked"
    nav.register_material_cost("swamp", math.inf)
    settle(nav)
    assert (path.status, baked(mesh)) == ("blocked", 2)
    swamp.material = None
    settle(nav)
    assert path.status == "success"


def test_geometry_moves_with_its_fields_and_its_owner(nav):
    mesh = nav.add_navmesh(SMALL)
    ship = SimpleNamespace(position=(0, 0, 0), yaw=0)
    deck = nav.add_geometry(*floor(0, 0, 12, 4), owner=ship)
    assert nav.find_path(mesh, (1, 2), (11, 2))
    ship.position, ship.yaw = (40, 5, 0), 90
    settle(nav)
    assert nav.find_path(mesh, (1, 2), (11, 2)).reason == "start_off_graph"
    assert nav.find_path(mesh, (42, 5, -1), (42, 5, -11))
    deck.position = (0, 10, 0)
    settle(nav)
    assert nav.find_path(mesh, (42, -1), (42, -11)).points[0, 1] == pytest.approx(15, abs=0.11)


def test_each_configuration_has_its_own_clearance(nav):
    small = yard(nav)
    large = nav.add_navmesh(attrs.evolve(SMALL, name="large", agent_radius=1.6))
    nav.add_obstacle(zn.Box((11, -1), (13, 11)))
    nav.add_obstacle(zn.Box((11, 13), (13, 25)))
    assert nav.find_path(small, (4, 12), (20, 12))
    assert nav.find_path(large, (4, 12), (20, 12)).reason == "unreachable"
    with pytest.raises(ValueError, match="radius"):
        nav.create_path(small, zn.AgentProfile(radius=1))


def test_a_sector_passes_through_its_states_and_is_swapped_whole(stepped):
    mesh = yard(stepped, 8, 8)
    changes = recorded(mesh.sector_changed)
    assert mesh.sector_state((4, 4)) == "absent"
    built(stepped, mesh)
    stepped.add_geometry(*block((4, 1, 4), (0.5, 2, 2)))
    while mesh.sector_state((4, 4)) == "rebuilding":
        assert stepped.line_of_sight(mesh, (1, 4), (7, 4))
        stepped.tick(0)
    assert not stepped.line_of_sight(mesh, (1, 4), (7, 4))
    settle(stepped)
    states = [change.state for change in changes]
    assert states == ["queued", "building", "ready", "rebuilding", "ready"]
    assert changes[0].box == zn.Box((0, 0), (8, 8))


def test_edits_during_a_build_cause_one_more(stepped):
    stepped.add_geometry(*floor(0, 0, 16, 16))
    mesh = stepped.add_navmesh()
    job = mesh.build()
    tick_until(stepped, lambda: mesh.sector_state((4, 4)) == "building")
    for x in (3, 6, 9):
        stepped.add_obstacle(zn.Box.around((x, 8), (1, 1)))
    settle(stepped)
    assert (job.result(), baked(mesh)) == (1, 2)
    assert is_same(mesh, built(stepped, stepped.add_navmesh()))


def test_a_build_reports_progress_and_bakes_only_what_is_due(stepped):
    mesh = yard(stepped)
    for _ in range(10):
        stepped.add_geometry(*floor(0, 0, 24, 24))
    job, fractions = mesh.build(), set()
    while not job.done:
        stepped.tick(0)
        fractions.add(job.progress)
    assert (job.result(), max(fractions)) == (9, 1)
    assert fractions == {count / 9 for count in range(10)}
    assert baked(built(stepped, mesh)) == 9
    mesh.invalidate(zn.Box((11, 11), (13, 13)))
    assert baked(built(stepped, mesh)) == 10


def test_a_cancelled_build_stops_baking(stepped):
    mesh = yard(stepped, 80, 80)
    job = mesh.build()
    tick_until(stepped, lambda: baked(mesh) == 2)
    job.cancel()
    settle(stepped)
    assert baked(mesh) <= 3
    assert (mesh.statistics().sectors_pinned, mesh.sector_state((60, 20))) == (0, "absent")


@pytest.mark.parametrize("seed", range(6))
def test_an_edited_mesh_equals_a_fresh_one(stepped, seed):
    rng = np.random.default_rng(seed)
    mesh, handles = yard(stepped), []
    mesh.build()
    for _ in range(30):
        x, z = rng.uniform(2, 18, 2)
        box = zn.Box.around((x, z), rng.uniform(0.5, 4, 2), rng.uniform(0, 90))
        choice = rng.integers(4) if handles else 0
        if choice == 0:
            handles.append(stepped.add_obstacle(box, move_threshold=0, cooldown=0))
        elif choice == 1:
            platform = floor(x, z, x + 4, z + 4, rng.uniform(0, 3))
            handles.append(stepped.add_geometry(*platform, material=rng.choice(["a", "b"])))
        elif choice == 2:
            handles.pop(rng.integers(len(handles))).remove()
        elif isinstance(handles[-1], zn.Obstacle):
            handles[-1].box = box
        else:
            handles[-1].position = (rng.uniform(-2, 2), 0, rng.uniform(-2, 2))
        for _ in range(rng.integers(12)):
            stepped.tick(0)
    settle(stepped)
    assert is_same(mesh, built(stepped, stepped.add_navmesh(SMALL)))


def test_a_removed_navmesh_blocks_its_paths_and_fails_its_searches(stepped):
    mesh = yard(stepped, 80, 8, max_sectors=20)
    path = walked(stepped, mesh, (2, 4), (12, 4))
    jobs = [stepped.create_path(mesh).compute((2, 4), (78, 4)), mesh.build()]
    stepped.tick(0)
    mesh.remove()
    mesh.remove()
    settle(stepped)
    assert (path.status, mesh.statistics().sectors_resident) == ("blocked", 0)
    for call in (*(job.result for job in jobs), mesh.build, lambda: stepped.create_path(mesh)):
        with pytest.raises(zn.NavError, match="removed"):
            call()


CORNERS = [(x, 0, z) for z in (0, 10, 20) for x in (0, 10, 20)]
ELL = [(0, 3, 4, 1), (1, 4, 5, 2), (3, 6, 7, 4)]


@pytest.mark.parametrize("turn", [1, -1])
def test_a_mesh_made_elsewhere_is_searched_as_it_is(nav, turn):
    mesh = nav.add_navmesh_from_polygons(CORNERS, [polygon[::turn] for polygon in ELL])
    nav.add_geometry(*block((10, 1, 10), (8, 2, 8)))
    mesh.invalidate()
    assert finish(nav, mesh.build()) == 0
    path = walked(nav, mesh, (18, 8), (8, 18))
    assert path.result.points.tolist() == [[18, 0, 8], [10, 0, 10], [8, 0, 18]]
    assert (mesh.statistics().area, baked(mesh)) == (pytest.approx(300), 0)
    door = nav.add_blocker(zn.Box((-1, 14), (11, 14.1)))
    settle(nav)
    assert path.status == "blocked"
    assert nav.find_path(mesh, (18, 8), (8, 18)).reason == "unreachable"
    door.remove()
    settle(nav)
    assert path.status == "success"


def test_a_runtime_lists_its_navmeshes_in_order_until_they_are_removed(nav):
    assert nav.navmeshes == ()
    first = nav.add_navmesh()
    nav.add_navmesh_from_polygons(CORNERS, ELL)
    last = nav.add_navmesh(SMALL)
    with pytest.raises(zn.NavError):
        nav.add_navmesh_from_polygons(CORNERS, [])
    _, imported, _ = nav.navmeshes
    assert nav.navmeshes == (first, imported, last)
    assert imported.statistics().area == pytest.approx(300)
    first.remove()
    imported.remove()
    assert nav.navmeshes == (last,)


def test_listing_no_navmeshes_loads_no_kernel_of_theirs():
    script = "import sys, zeronav_async as zn; zn.Runtime().navmeshes; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "zeronav_async._runtime" in modules
    assert "zeronav_async._navmesh" not in modules
