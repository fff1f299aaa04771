"""The drop and jump links that a bake makes."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.navmesh import grounds, yards
from tests.navmesh.yards import Placing, box, floor
from tests.worlds import recorded
from zeronav_async import formats
from zeronav_async._navmesh.graph import store_of

NO_LINKS = zn.AgentProfile(costs={"drop": math.inf, "jump": math.inf})
CONFIG = zn.NavMeshConfig(sector_size=8, max_drop=3, max_jump=2)

TERRACE = [floor(0, 0, 24, 8), box(0, 0, 0, 8, 2, 8)]
TOP, BELOW = (2, 2, 4), (20, 0, 4)
CHASM = [floor(0, 0, 7.3, 8), floor(8.8, 0, 16, 8)]
NEAR, FAR = (2, 0, 4), (14, 0, 4)


def world(parts, config=CONFIG, nav=None, placing=None):
    nav = nav or zn.Runtime(math.inf)
    for part in parts:
        nav.add_geometry(*part, owner=placing)
    return nav, nav.add_navmesh(config)


def rows_of(mesh):
    sectors = sorted(store_of(mesh).sectors.items())
    return np.concatenate([sector.baked.links for _, sector in sectors if sector.baked])


def labels(result):
    return [waypoint.label for waypoint in result.waypoints if waypoint.link is not None]


def ruins(seed, side=24):
    """Platforms of many heights, most of them on a yard, and some walls."""
    rng, parts = np.random.default_rng(seed), [floor(0, 0, side, side * 0.6)]
    for _ in range(14):
        x, z = rng.uniform(0, side, 2)
        size, height = rng.uniform(2, 7, 2), rng.choice([0.3, 1, 1.2, 2, 3.5])
        parts.append(
            yards.block((x, height / 2, z), (size[0], height, size[1]), rng.uniform(0, 90))
        )
    for x, z in rng.uniform(0, side, (5, 2)):
        parts.append(yards.block((x, 3, z), (5, 6, 0.2), rng.uniform(0, 180)))
    return parts


def test_a_drop_leads_down_a_ledge_and_not_up():
    nav, mesh = world(TERRACE)
    result = nav.find_path(mesh, TOP, BELOW)
    (before, landing), link = result.waypoints[1:3], result.waypoints[2].link
    assert (landing.action, landing.label, link.kind) == ("custom", "drop", "drop")
    assert (link.start, link.end, link.bidirectional) == (before.position, landing.position, False)
    assert (link.start.x, link.start.y, link.end.y) == pytest.approx((7.6, 2, 0))
    assert 8.4 <= link.end.x <= 8.8
    assert result.cost == pytest.approx(result.length)
    assert nav.find_path(mesh, BELOW, TOP).reason == "unreachable"


def test_a_jump_leads_across_a_gap_both_ways():
    nav, mesh = world(CHASM)
    for ends in (NEAR, FAR), (FAR, NEAR):
        result = nav.find_path(mesh, *ends)
        assert [(w.action, w.label) for w in result.waypoints if w.link] == [("jump", "jump")]
        assert result.cost < 12.3


@pytest.mark.parametrize(
    ("parts", "ends", "settings"),
    [
        (TERRACE, (TOP, BELOW), {}),
        (CHASM, (NEAR, FAR), {}),
        (TERRACE, (TOP, BELOW), {"max_jump": 3}),
        (CHASM, (NEAR, FAR), {"max_drop": 3}),
    ],
)
def test_each_kind_is_made_only_if_asked_for(parts, ends, settings):
    nav, mesh = world(parts, zn.NavMeshConfig(**settings))
    assert nav.find_path(mesh, *ends).reason == "unreachable"
    assert not len(rows_of(mesh))


def crosses(seed, scene):
    """`scene(radius, cell)` gives its parts, two ends and the settings."""
    rng = np.random.default_rng(seed)
    cell = rng.choice([0.1, 0.2, 0.3])
    radius, placing = cell * rng.choice([1, 2, rng.uniform(0.5, 3)]), Placing.random(rng, cell)
    parts, ends, settings = scene(radius, cell)
    config = zn.NavMeshConfig(
        agent_radius=radius, cell_size=cell, sector_size=32 * cell, **settings
    )
    nav, mesh = world(parts, config, placing=placing)
    result = nav.find_path(mesh, *placing.of(ends))
    assert result.reason in (None, "unreachable")
    return bool(result)


def gap(more):
    def scene(radius, cell):
        far = 1.7 + more * cell
        parts = [floor(-4, -2, 0, 2), box(far, -1, -2, far + 4, 0, 2)]
        return parts, [(-2, 0, 0), (far + 2, 0, 0)], {"max_jump": 1.7}

    return scene


def ledge(more):
    def scene(radius, cell):
        parts = [floor(-4, -2, 5, 2), box(-4, 0, -2, 0, 2.5 + more, 2)]
        return parts, [(-2, 2.5 + more, 0), (3, 0, 0)], {"max_drop": 2.5}

    return scene


def stepping_stone(radius, cell):
    half = radius + 1.5 * cell
    stone = floor(1.5, 0.7 - half, 1.5 + 2 * half, 0.7 + half)
    parts = [floor(-4, -5, 0, 5), stone, floor(3 + 2 * half, -5, 7 + 2 * half, 5)]
    return parts, [(-2, 0, 0), (5 + 2 * half, 0, 0)], {"max_jump": 1.6}


def corner_to_corner(radius, cell):
    parts = [floor(-4, -4, 0, 0), floor(1, 1, 5, 5)]
    return parts, [(-2, 0, -2), (3, 0, 3)], {"max_jump": 2}


def window(width_for, x):
    """A wall with a hole in it stands at the ledge, or out in the gap."""

    def scene(radius, cell):
        half = width_for(radius, cell) / 2
        walls = [box(x, -3, -5, x + 0.1, 5, -half), box(x, -3, half, x + 0.1, 5, 5)]
        parts = [floor(-4, -3, 0, 3), floor(1.6, -3, 6, 3), *walls]
        return parts, [(-2, 0, 0), (4, 0, 0)], {"max_jump": 2}

    return scene


def beam(height):
    def scene(radius, cell):
        parts = [
            floor(-4, -2, 0, 2),
            floor(1.6, -2, 6, 2),
            box(0.7, height, -9, 0.75, height + 0.05, 9),
        ]
        return parts, [(-2, 0, 0), (4, 0, 0)], {"max_jump": 2}

    return scene


def cliff(radius, cell):
    """It leans, and is too steep to walk."""
    face = floor(0, -2, 1, 2)
    face[0][:2, 1] = 2.4
    return (
        [floor(-4, -2, 0, 2, 2.4), face, floor(1, -2, 6, 2)],
        [(-2, 2.4, 0), (4, 0, 0)],
        {"max_drop": 2.5},
    )


def balcony(radius, cell):
    return [floor(-4, -2, 0, 2, 3), floor(-4, -2, 5, 2)], [(-2, 3, 0), (-2, 0, 0)], {"max_drop": 3}


def shaft(radius, cell):
    """The floor below is in reach, but only through a slot that the body does not fit."""
    parts = [floor(-4, -2, 0, 2, 5), floor(1.8 * radius, -2, 5, 2, 2.2), box(-4, 2.5, -2, 0, 5, 2)]
    parts += [box(1.8 * radius, 2.2, -2, 5, 9, 2), floor(-4, -2, 5, 2)]
    return parts, [(-2, 5, 0), (3, 0, 0)], {"max_drop": 6}


def wide(radius, cell):
    return 2 * (radius + cell)


def narrow(radius, cell):
    return 1.95 * radius


SCENES = {
    "a gap of max_jump": (gap(0), True),
    "a gap half a cell wider": (gap(0.5), False),
    "a ledge of max_drop": (ledge(0), True),
    "a ledge a little higher": (ledge(0.01), False),
    "a small stone": (stepping_stone, True),
    "from corner to corner": (corner_to_corner, True),
    "a door at the ledge": (window(wide, -0.1), True),
    "a window in the gap": (window(wide, 0.7), True),
    "a narrow door at the ledge": (window(narrow, -0.1), False),
    "a narrow window in the gap": (window(narrow, 0.7), False),
    "a beam overhead": (beam(1.81), True),
    "a beam at head height": (beam(1.7), False),
    "a rail": (beam(0.9), False),
    "a leaning cliff": (cliff, True),
    "a balcony": (balcony, True),
    "a narrow shaft": (shaft, False),
}


@pytest.mark.parametrize("name", SCENES)
def test_links_are_made_within_the_limits_where_the_body_has_room(name):
    scene, is_crossed = SCENES[name]
    assert [seed for seed in range(24) if crosses(seed, scene) != is_crossed] == []


@pytest.mark.parametrize("seed", range(4))
def test_no_link_passes_a_wall_or_breaks_a_limit(seed):
    nav, mesh = world(parts := ruins(seed))
    rows = rows_of(grounds.built(nav, mesh))
    assert set(rows[:, 6]) == {0, 1}
    depths = rows[:, 1] - rows[:, 4]
    assert (depths[rows[:, 6] == 0] > 0.5).all()
    assert -0.51 < depths.min() <= depths.max() <= 3.01
    lines = shapely.linestrings(rows[:, [0, 2, 3, 5]].reshape(-1, 2, 2))
    strips = shapely.buffer(lines, 0.39, cap_style="flat")
    for vertices, _ in parts[1:]:
        is_higher = vertices[:, 1].max() > rows[:, [1, 4]].max(axis=1) + 0.81
        solid = shapely.MultiPoint(vertices[:, ::2]).convex_hull
        assert not shapely.intersects(strips[is_higher], solid).any()


def test_nobody_jumps_to_cut_the_corner_of_a_pit():
    rim = [floor(0, 0, 16, 3), floor(0, 13, 16, 16), floor(0, 3, 3, 13), floor(13, 3, 16, 13)]
    for yaw in (0, 20, 45):
        nav, mesh = world(rim, placing=Placing((0, 0, 0), yaw))
        assert not len(rows_of(grounds.built(nav, mesh)))


@pytest.mark.parametrize("name", ["dungeon", "nav_test"])
def test_on_a_real_level_no_link_passes_through_a_triangle(data, name):
    vertices, triangles = level = formats.load_mesh(data / "meshes" / f"{name}.obj")
    nav, mesh = world([level], zn.NavMeshConfig(max_drop=4, max_jump=3))
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)

    def is_hit(start, end):
        sides = [
            np.cross(q - start, p - start) @ (end - start) for p, q in ((a, b), (b, c), (c, a))
        ]
        is_between = (normals * (start - a)).sum(axis=1) * (normals * (end - a)).sum(axis=1) < 0
        return (is_between & (np.abs(np.sign(sides).sum(axis=0)) == 3)).any()

    rows, up = rows_of(grounds.built(nav, mesh)), np.array([0, 1, 0])
    assert len(rows) > 10
    for start, end in rows[:: len(rows) // 60 + 1, :6].reshape(-1, 2, 3):
        above = np.array([end[0], max(start[1], end[1]), end[2]])
        assert not is_hit(start + 1.2 * up, above + 1.2 * up)
        assert not is_hit(end + 0.8 * up, above + 1.5 * up)


@pytest.mark.parametrize("seed", range(6))
def test_searches_take_them_just_as_they_take_the_users_own(seed):
    rng = np.random.default_rng(seed)
    costs = [{}, {"jump": 4}, {"drop": 0.3}, {"drop": math.inf}, {"mud": 3}, {}][seed]
    profile = zn.AgentProfile(costs=costs)
    nav, mesh = world(ruins(seed))
    other, plain = world(ruins(seed), zn.NavMeshConfig(sector_size=8))
    grounds.built(other, plain)
    blocker_and_radius = shapely.box(14.7, 1.7, 16.5, 19.5)
    for row in rows_of(grounds.built(nav, mesh)):
        if seed > 3 and blocker_and_radius.intersects(shapely.LineString([row[:3:2], row[3:6:2]])):
            continue
        start, end = (
            other.find_nearest_point(plain, at, max_distance=0.3) for at in (row[:3], row[3:6])
        )
        label = ["drop", "jump"][int(row[6])]
        other.add_link(start, end, label=label, bidirectional=False, radius=0.01)
    starts, goals = np.array([nav.random_point(mesh, rng=rng) for _ in range(120)]).reshape(
        2, -1, 3
    )
    for each in (nav, other) if seed > 3 else ():
        each.add_modifier(zn.Box((3, 3), (14, 9)), "mud")
        each.add_blocker(zn.Box((15.1, 2.1), (16.1, 19.1)))
        each.add_link(starts[0], goals[1], cost=1)
    wanted = other.run_until(other.compute_paths(plain, starts, goals, profile=profile))
    assert sum(bool(labels(result)) for result in wanted) > 3
    for _ in range(2):  # The second time there is a path table.
        batch = nav.run_until(nav.compute_paths(mesh, starts, goals, profile=profile))
        singles = [
            nav.find_path(mesh, *ends, profile=profile) for ends in zip(starts, goals, strict=True)
        ]
        assert [result.reason for result in batch] == [result.reason for result in wanted]
        assert [r.cost for r in batch] == pytest.approx(
            [r.cost for r in wanted], rel=0.02 if seed == 4 else 1e-3
        )
        assert [r.waypoints for r in batch] == [r.waypoints for r in singles]
        nav.run_until_idle()


def test_the_path_table_does_not_hide_a_jump_that_cuts_a_detour_short():
    nav, mesh = world([*CHASM, floor(0, 8, 16, 12)])
    grounds.built(nav, mesh)
    for _ in range(40):
        detour = nav.find_path(mesh, NEAR, FAR, profile=NO_LINKS)
    nav.run_until_idle()
    assert nav.find_path(mesh, NEAR, FAR, profile=NO_LINKS).cost == pytest.approx(detour.cost)
    assert nav.find_path(mesh, NEAR, FAR).cost < 12.3 < detour.cost


def test_what_can_be_reached_follows_their_direction():
    nav, mesh = world(TERRACE)
    grounds.built(nav, mesh)
    for start, heights in (TOP, {0, 2}), (BELOW, {0}):
        points = [nav.random_point(mesh, rng=seed, reachable_from=start) for seed in range(30)]
        assert {round(point.y) for point in points} == heights
    assert nav.find_path(mesh, BELOW, TOP, partial=True).points[-1, 1] == 0
    assert nav.find_path(mesh, TOP, BELOW, max_cost=10).reason == "too_costly"
    assert not nav.line_of_sight(mesh, TOP, BELOW)


@pytest.mark.parametrize(
    ("close", "cause"),
    [
        (lambda nav: nav.add_obstacle(zn.Box((8.1, -1, -1), (8.2, 3, 9))), "link"),
        (lambda nav: nav.add_geometry(*box(8.1, -1, -1, 8.2, 3, 9)), "link"),
        (lambda nav: nav.add_obstacle(zn.Box((8.8, 0, -1), (12, 3, 9))), "sector"),
        (lambda nav: nav.add_blocker(zn.Box((9, -1), (10, 9))), "blocker"),
        (lambda nav: nav.add_blocker(zn.Box((8.1, -1), (8.2, 9))), "blocker"),
    ],
)
def test_a_live_path_is_blocked_with_its_link_and_found_again(nav, close, cause):
    _, mesh = world(CHASM, nav=nav)
    path = nav.create_path(mesh, auto_repath=True)
    blocks = recorded(path.blocked)
    assert nav.run_until(path.compute(NEAR, FAR))
    handle = close(nav)
    assert not nav.find_path(mesh, NEAR, FAR)
    nav.run_until_idle()
    assert (blocks[0].cause, path.status) == (cause, "no_path")
    handle.remove()
    nav.run_until_idle()
    assert labels(path.result) == ["jump"]


@pytest.mark.parametrize("x", [7.6, 9.5, 11.5])
def test_a_shut_window_stops_a_jump_anywhere_on_its_way_but_lava_does_not(nav, x):
    config = zn.NavMeshConfig(sector_size=8, max_jump=6)
    _, mesh = world([floor(0, 0, 7, 8), floor(12, 0, 16, 8)], config, nav)
    window, path = zn.Box((x, -1), (x + 0.05, 9)), nav.create_path(mesh)
    nav.register_material_cost("lava", math.inf)
    nav.add_modifier(window, "lava")
    nav.add_blocker(zn.Box((7.5, -3, -1), (11.5, -1, 9)))
    assert nav.run_until(path.compute(NEAR, FAR))
    assert not nav.find_path(mesh, NEAR, FAR, exclude=window)
    pane = nav.add_blocker(window, condition=lambda who: not who.traits)
    nav.run_until_idle()
    assert path.is_blocked
    assert nav.find_path(mesh, NEAR, FAR).reason == "unreachable"
    assert nav.find_path(mesh, NEAR, FAR, zn.AgentProfile(traits={"ghost": True}))
    pane.blocked = False
    nav.run_until_idle()
    assert not path.is_blocked
    assert nav.find_path(mesh, NEAR, FAR)


def test_a_blocker_in_the_air_stops_the_fall_of_a_drop(nav):
    _, mesh = world([floor(0, 0, 24, 8), box(0, 0, 0, 8, 2.9, 8)], nav=nav)
    assert nav.find_path(mesh, (2, 2.9, 4), BELOW)
    nav.add_blocker(zn.Box((8, 2.1, -1), (12, 2.3, 9)))
    assert not nav.find_path(mesh, (2, 2.9, 4), BELOW)


def test_a_live_path_outlasts_a_rebuild_but_not_a_ban_on_its_label(nav):
    _, mesh = world(CHASM, nav=nav)
    path = nav.create_path(mesh)
    (link,) = [w.link for w in nav.run_until(path.compute(NEAR, FAR)).waypoints if w.link]
    nav.add_obstacle(zn.Box((6, 0, 7), (7, 1, 8)))
    nav.run_until_idle()
    assert (path.status, link.is_attached(mesh), link.graphs) == ("success", True, (mesh,))
    nav.register_material_cost("jump", math.inf)
    nav.run_until_idle()
    assert path.status == "blocked"


def test_one_cannot_be_edited():
    nav, mesh = world(CHASM)
    link = nav.find_path(mesh, NEAR, FAR).waypoints[2].link
    assert isinstance(link, zn.Link)
    for edit in (link.remove, link.invalidate, lambda: setattr(link, "cost", 3)):
        with pytest.raises(zn.NavError, match="give its label a cost"):
            edit()


@pytest.mark.parametrize("is_listening", [False, True])
def test_an_agent_drops_and_jumps(nav, is_listening):
    _, mesh = world([*CHASM, box(0, 0, 0, 4, 2, 8)], nav=nav)
    agent, kinds = nav.create_agent(mesh, (1, 2, 4), speed=6), []
    if is_listening:
        agent.link_reached.connect(
            lambda at: (kinds.append(at.kind), agent.finish_link_traversal())
        )
    assert nav.run_until(agent.move_to(FAR), dt=1 / 30) == "arrived"
    assert kinds == ["drop", "jump"] * is_listening
    assert math.dist(agent.position, FAR) < 0.3


def test_a_search_of_a_streamed_world_jumps_from_sector_to_sector(nav):
    def source(area):
        xs = range(math.floor(area.min.x / 8) * 8, math.ceil(area.max.x), 8)
        return [floor(x + 0.8, 1, x + 7.2, 7) for x in xs]

    mesh = nav.add_navmesh(CONFIG, source=source, max_sectors=12)
    path = nav.create_path(mesh)
    assert labels(nav.run_until(path.compute((4, 4), (68, 4)))) == ["jump"] * 8
    nav.run_until_idle()
    assert path.status == "success"


def test_they_depend_on_neither_the_budget_the_workers_nor_the_order_of_edits():
    nav, mesh = world(ruins(1))
    nav.add_obstacle(crate := zn.Box((6, 0, 6), (9, 4, 9)))
    wanted = rows_of(grounds.built(nav, mesh))
    with ThreadPoolExecutor(2) as pool:
        for other in (zn.Runtime(budget_steps=50), zn.Runtime(executor=pool)):
            _, mesh = world(ruins(1)[::-1], nav=other)
            assert not np.array_equal(rows_of(grounds.built(other, mesh)), wanted)
            other.add_obstacle(crate)
            assert np.array_equal(rows_of(grounds.built(other, mesh)), wanted)
            other.close()


def test_a_batch_on_workers_takes_them():
    nav, mesh = world(ruins(0))
    grounds.built(nav, mesh)
    ends = np.array([nav.random_point(mesh, rng=seed) for seed in range(120)]).reshape(2, -1, 3)
    wanted = [nav.find_path(mesh, *pair) for pair in zip(*ends, strict=True)]
    with ThreadPoolExecutor(2) as pool, zn.Runtime(executor=pool) as other:
        mesh = grounds.built(*world(ruins(0), nav=other))
        results = other.run_until(other.compute_paths(mesh, *ends))
    assert any(map(labels, results))
    assert [(r.cost, labels(r)) for r in results] == [(r.cost, labels(r)) for r in wanted]


def test_a_saved_mesh_keeps_them(tmp_path):
    nav, mesh = world(ruins(3))
    grounds.built(nav, mesh).save(tmp_path / "ruins.znav")
    other = zn.Runtime()
    loaded = other.load_navmesh(tmp_path / "ruins.znav")
    pairs = np.array([nav.random_point(mesh, rng=seed) for seed in range(80)]).reshape(-1, 2, 3)
    ours = [other.find_path(loaded, *ends) for ends in pairs]
    theirs = [nav.find_path(mesh, *ends) for ends in pairs]
    assert {label for result in ours for label in labels(result)} == {"drop", "jump"}
    assert [(r.cost, labels(r)) for r in ours] == [(r.cost, labels(r)) for r in theirs]


@pytest.mark.parametrize(
    ("obstacle", "is_stopped"),
    [
        (zn.Box((8.1, -1, -1), (8.2, 3, 9)), True),
        (zn.Polygon([(8.1, -1), (8.2, -1), (8.1, 9)]), True),
        (zn.Box((8.1, -3, -1), (8.2, 0, 9)), False),
        (zn.Box((8.1, 1.8, -1), (8.2, 3, 9)), False),
        (zn.Circle((8, 4), 0.5), False),
    ],
)
def test_an_obstacle_in_the_gap_stops_them_on_a_loaded_mesh_too(
    nav, tmp_path, obstacle, is_stopped
):
    _, mesh = world(CHASM, nav=nav)
    grounds.built(nav, mesh).save(tmp_path / "chasm.znav")
    meshes = mesh, nav.load_navmesh(tmp_path / "chasm.znav")
    paths = [nav.create_path(each) for each in meshes]
    assert all(nav.run_until(path.compute((2, 1), (14, 1))) for path in paths)
    handle = nav.add_obstacle(obstacle)
    assert [not nav.find_path(each, NEAR, FAR) for each in meshes] == [is_stopped] * 2
    nav.run_until_idle()
    assert [path.status == "blocked" for path in paths] == [is_stopped] * 2
    handle.remove()
    assert all(nav.find_path(each, FAR, NEAR) for each in meshes)


def test_a_level_in_centimetres_answers_like_one_in_metres():
    lengths = {"agent_radius": 0.4, "agent_height": 1.8, "max_step": 0.5, "cell_size": 0.2}
    lengths |= {"cell_height": 0.1, "sector_size": 8, "max_drop": 3, "max_jump": 2}
    points, answers = np.random.default_rng(0).uniform(0, (24, 2, 24), (14, 3)), []
    for unit in (1, 100):
        config = zn.NavMeshConfig(**{name: length * unit for name, length in lengths.items()})
        nav, mesh = world([(vertices * unit, faces) for vertices, faces in ruins(2)], config)
        grounds.built(nav, mesh)
        results = [nav.find_path(mesh, *ends) for ends in itertools.permutations(points * unit, 2)]
        cover = mesh.find_cover(np.array([12, 0, 7]) * unit, np.array([0, 9, 0]) * unit, 9 * unit)
        answers.append(
            (
                [result.reason for result in results] + [point.kind for point in cover],
                [result.cost / unit for result in results] + [mesh.statistics().area / unit**2],
                np.array([(*point, point.height) for point in cover]) / unit,
            )
        )
    assert {None, "unreachable", "start_off_graph", "high"} <= set(answers[0][0])
    assert answers[1][0] == answers[0][0]
    assert answers[1][1] == pytest.approx(answers[0][1], rel=2e-3)
    assert answers[1][2] == pytest.approx(answers[0][2], abs=0.01)
