"""Flow fields: their costs against scipy's, and their life as snapshots."""

import gc
import math
import weakref

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests import oracle
from tests.world.test_against_dijkstra import conflicts, grid_case, seeds, voxel_case
from tests.worlds import (
    corridor,
    drawn,
    finish,
    open_grid,
    rough_grid,
    settle,
    short_steps,
    wall_at,
)
from zeronav_async import formats

STILL = (0, 0, 0)


def field_of(nav, *arguments, **options):
    return finish(nav, nav.flow_field(*arguments, **options))


def cells_in(grid):
    shape = (1, *grid.walkable.shape)[-3:]
    return np.argwhere(np.ones(shape))[:, [2, 0, 1]]


def ticked(nav, frames):
    for _ in range(frames):
        nav.tick(0)


@settings(max_examples=150)
@given(st.sampled_from([grid_case, voxel_case]), conflicts, seeds)
def test_costs_are_dijkstras_and_directions_follow_a_cheapest_way(make, conflict, seed):
    rng = np.random.default_rng(seed)
    case, nav = make(rng, conflict), zn.Runtime(budget_steps=3)
    profile = attrs.evolve(case.world.install(nav, rng), radius=case.radius)
    cells = [tuple(cell) for cell in cells_in(case.graph).tolist()]
    goals = {
        goal
        for goal in (cells[index] for index in rng.integers(len(cells), size=rng.integers(1, 6)))
        if goal in case.positions and not case.world.forbids([goal], [goal])[0]
    }
    edges = case.world.edges(case.edges, case.node_at, case.positions.get)
    backwards = {(b, a): cost for (a, b), cost in edges.items()}
    truth = oracle.cheapest_costs(backwards | {("goal", goal): 0 for goal in goals}, "goal")
    with short_steps():
        field = field_of(nav, case.graph, list(goals), profile)
    expected = [truth.get(cell, math.inf) for cell in cells]
    np.testing.assert_allclose(field.cost(cells), expected, rtol=1e-9)

    cheapest_ways = {cell: [] for cell in cells}
    for (a, b), cost in edges.items():
        if a != b and b in truth and truth[b] + cost <= truth[a] * (1 + 1e-9):
            cheapest_ways[a].append(np.subtract(b, a) / math.dist(a, b))
    for cell, direction in zip(cells, field.direction(cells), strict=True):
        ways = [STILL] if cell in goals or cell not in truth else cheapest_ways[cell]
        assert any(math.dist(direction, way) < 1e-12 for way in ways)


def test_costs_on_a_real_map_are_the_published_lengths(nav, data):
    grid = formats.load_grid(data / "grids" / "brc202d.map")
    for problem in formats.load_scenarios(data / "grids" / "brc202d.map.scen")[::500]:
        cost = field_of(nav, grid, problem.goal).cost(problem.start)
        assert cost == pytest.approx(problem.length, rel=1e-5)


def test_slicing_changes_nothing(stepped):
    grid, goals = rough_grid(64), [(3, 5), (60, 40)]
    whole = field_of(zn.Runtime(math.inf), grid, goals)
    with short_steps():
        job, progress = stepped.flow_field(grid, goals), []
        while not job.done:
            stepped.tick(0)
            progress.append(job.progress)
    assert len(progress) > 500
    assert 0.3 < progress[len(progress) // 2] < 0.7
    cells = cells_in(grid)
    assert np.array_equal(job.result().cost(cells), whole.cost(cells))
    assert np.array_equal(job.result().direction(cells), whole.direction(cells))


def test_many_goals_are_taken_in_over_many_steps(stepped):
    job = stepped.flow_field(open_grid(2), np.zeros((50_000, 2)))
    ticked(stepped, 100)
    assert not job.done
    assert finish(stepped, job).cost((1, 0)) == 1


def test_directions_lead_to_a_goal_over_ground_that_costs_nothing(nav):
    field = field_of(nav, open_grid(12, costs=0), (7, 3))
    cells = cells_in(open_grid(12))
    for _ in range(144):
        cells = cells + np.sign(field.direction(cells))
    assert (cells == (7, 0, 3)).all()


def test_one_point_gives_plain_values_and_many_give_arrays(nav):
    field = field_of(nav, drawn("..#."), (0, 0))
    for point in [(1, 0), [1.2, 0, -0.3], np.array([1, 0]), zn.Vec3(1, 0, 0)]:
        assert (type(field.cost(point)), field.cost(point)) == (float, 1)
        assert (type(field.direction(point)), field.direction(point)) == (zn.Vec3, (-1, 0, 0))
    points = [(0, 0), (1, 0, 0), (2, 0), (3, 0), (-0.6, 0), (1, 0.6, 0), (1e300, -1e300)]
    assert field.cost(points).tolist() == [0, 1] + [math.inf] * 5
    assert field.direction(points).tolist() == [[0, 0, 0], [-1, 0, 0]] + [[0, 0, 0]] * 5
    for count in (0, 1, 2, 3):
        many = np.ones((2, count), np.float32).T * (1, 0)
        assert (field.cost(many).shape, field.direction(many).shape) == ((count,), (count, 3))
    assert field.cost([]).dtype == field.direction([]).dtype == np.float64


def test_points_fall_into_the_cells_that_paths_start_from(nav):
    rng = np.random.default_rng(1)
    grid = zn.GridGraph(rng.random((3, 5, 6)) < 0.8, origin=(10, -2, 3), voxel_size=0.5)
    field = field_of(nav, grid, (11, 4))
    points = rng.integers(-3, 14, (300, 3)) * 0.25 + grid.origin  # Many on faces between cells.
    for given_points in (points, points[:, ::2]):
        costs = [nav.find_path(grid, point, (11, 4)).cost for point in given_points]
        assert np.isfinite(costs).sum() > 20
        np.testing.assert_allclose(field.cost(given_points), costs)


def test_a_goal_in_a_wall_is_led_to_and_one_off_the_grid_is_ignored(nav):
    grid = drawn("..##")
    assert field_of(nav, grid, [(2, 0), (9, 9)]).cost(cells_in(grid)).tolist() == [
        2,
        1,
        0,
        math.inf,
    ]
    for goals in [(9, 9), []]:
        assert np.isinf(field_of(nav, grid, goals).cost(cells_in(grid))).all()


def test_a_goal_beside_a_thin_door_stays_on_its_own_side(nav):
    nav.add_blocker(wall_at(4.2))
    field = field_of(nav, corridor(), (4.4, 0))
    assert field.cost([(4, 0), (5, 0), (7, 0)]).tolist() == [math.inf, 0, 2]


def test_a_one_way_link_is_taken_in_its_own_direction_only(nav):
    grid = drawn("..#..")
    nav.add_link((1, 0), (4, 0), cost=7, bidirectional=False)
    field = field_of(nav, grid, (3, 0))
    assert field.cost(cells_in(grid)).tolist() == [9, 8, math.inf, 0, 1]
    assert field.direction((1, 0)) == (1, 0, 0)
    assert field_of(nav, grid, (0, 0)).cost((4, 0)) == math.inf


def test_conditions_are_asked_of_the_profile(nav):
    grid = corridor()
    nav.add_blocker(wall_at(4.5), condition=lambda profile: "ghost" not in profile.traits)
    nav.add_link((9, 0), (0, 0), cost=20, condition=lambda profile: "wings" in profile.traits)
    profiles = [None, *(zn.AgentProfile(traits={name: True}) for name in ("ghost", "wings"))]
    costs = [field_of(nav, grid, (0, 0), profile).cost((9, 0)) for profile in profiles]
    assert costs == [math.inf, 9, 20]


EDITS = {
    "wall": (lambda nav, grid: grid.set_walkable((0, 4), False), math.inf),
    "cost": (lambda nav, grid: grid.set_cost((0, 4), 3), 11),
    "blocker": (lambda nav, grid: nav.add_blocker(wall_at(4.5)), math.inf),
    "link": (lambda nav, grid: nav.add_link((9, 0), (0, 0), cost=2), 2),
    "label": (lambda nav, grid: nav.register_material_cost("mud", 2), 18),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_makes_it_stale_and_shows_only_after_a_refresh(nav, name):
    grid, (edit, cost) = corridor(), EDITS[name]
    grid.set_material(..., "mud")
    field = field_of(nav, grid, (0, 0))
    nav.add_blocker(wall_at(2), graphs=[corridor()])
    assert not field.stale
    edit(nav, grid)
    settle(nav)
    assert (field.stale, field.cost((9, 0))) == (True, 9)
    assert finish(nav, field.refresh()) is field
    assert (field.stale, field.cost((9, 0))) == (False, cost)


def test_the_highest_floor_is_the_snapshots_own(nav):
    grid = zn.GridGraph(np.ones((3, 1, 4), bool), connectivity=6)
    field = field_of(nav, grid, (0, 0, 0))
    grid.set_walkable(2, False)
    assert field.cost((3, 0)) == 5
    assert finish(nav, field.refresh()).cost((3, 0)) == 4


def test_edits_during_the_search_leave_it_whole_and_stale(stepped):
    grid = open_grid(128)
    job = stepped.flow_field(grid, (0, 0))
    ticked(stepped, 3)
    grid.set_walkable(np.s_[:, 100], False)
    stepped.add_blocker(wall_at(110))
    field = finish(stepped, job)
    assert (field.stale, field.cost((127, 0))) == (True, 127)


def test_the_old_snapshot_answers_until_the_new_one_is_whole(stepped):
    grid = open_grid(128)
    field = field_of(stepped, grid, (0, 0))
    grid.set_cost(..., 2)
    job, seen = field.refresh(), []
    while not job.done:
        seen.append(tuple(field.cost([(1, 0), (127, 0)])))
        stepped.tick(0)
    assert len(seen) > 10
    assert set(seen) == {(1, 127)}
    assert field.cost([(1, 0), (127, 0)]).tolist() == [2, 254]


def test_refreshes_share_a_job_unless_it_has_missed_an_edit(stepped):
    grid = open_grid(128)
    field = field_of(stepped, grid, (0, 0))
    first = field.refresh()
    grid.set_cost(..., 2)
    assert field.refresh() is first
    ticked(stepped, 3)
    assert field.refresh() is first
    grid.set_cost(..., 3)
    second = field.refresh()
    assert second is not first
    assert (finish(stepped, first).cost((5, 0)), field.stale) == (10, True)
    assert field.refresh() is second
    assert (finish(stepped, second).cost((5, 0)), field.stale) == (15, False)


def test_a_refresh_that_was_overtaken_does_not_bring_back_the_past(stepped):
    grid = open_grid(128)
    field = field_of(stepped, grid, (0, 0), priority="low")
    slow = field.refresh()
    ticked(stepped, 3)
    grid.set_cost(..., 3)
    finish(stepped, field.refresh(priority="high"))
    assert not slow.done
    assert (finish(stepped, slow).cost((5, 0)), field.stale) == (15, False)


def test_a_cancelled_refresh_leaves_the_field_as_it_was(stepped):
    grid = open_grid(128)
    field = field_of(stepped, grid, (0, 0), group="red")
    grid.set_cost(..., 2)
    field.refresh()
    ticked(stepped, 3)
    assert stepped.cancel_group("red") == 1
    assert (field.stale, field.cost((5, 0))) == (True, 5)
    assert finish(stepped, field.refresh()).cost((5, 0)) == 10


def test_a_field_pins_neither_cells_nor_links(nav):
    grid, other = corridor(), corridor()
    nav.add_blocker(wall_at(8.5))
    link = nav.add_link((0, 0), (5, 0), cost=1, graphs=[grid, other])
    field = field_of(nav, grid, (0, 0))
    assert grid._data.cells.readers == 0
    link.remove()
    reference = weakref.ref(other)
    del link, other
    gc.collect()
    assert reference() is None
    assert field.cost((5, 0)) == 1


@pytest.mark.parametrize("ending", ["refreshed", "dropped"])
def test_a_large_snapshot_is_freed_over_several_frames(stepped, ending):
    field = field_of(stepped, open_grid(400), (0, 0))
    open_list = field._table.open_list
    if ending == "refreshed":
        finish(stepped, field.refresh())
    else:
        del field
    assert stepped.find_path(corridor(), (0, 0), (1, 0))
    sizes = [open_list.nbytes]
    while not stepped.idle:
        stepped.tick(0)
        sizes.append(open_list.nbytes)
    assert sizes[0] > 2_000_000
    assert sizes[-1] < 10_000
    assert np.diff(sizes).min() >= -(1 << 19)


def test_a_cancelled_search_is_freed_over_several_frames(stepped):
    job = stepped.flow_field(open_grid(400), (0, 0))
    while job.progress < 0.9:
        stepped.tick(0)
    job.cancel()
    stepped.run_until_idle(dt=0)
    assert stepped.statistics().jobs["freeing"].steps > 2


def test_memory_follows_what_can_reach_a_goal(nav):
    walkable = np.ones((2048, 2048), bool)
    walkable[20] = walkable[:, 20] = False
    grid = zn.GridGraph(walkable)
    field = field_of(nav, grid, (0, 0))
    assert np.isinf(field.cost(np.arange(21, 2048)[:, None] * (1, 1))).all()
    assert field._table.open_list.nbytes < 300_000


def test_a_field_outlives_its_runtime():
    with zn.Runtime() as nav:
        field = field_of(nav, open_grid(400), (0, 0))
        job = field.refresh()
        nav.tick(0, budget_ms=0)
    assert (job.status, field.cost((9, 0))) == ("cancelled", 9)
    with pytest.raises(zn.NavError, match="closed"):
        field.refresh()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("grid", corridor("callbacks")),
        ("grid", None),
        ("goals", None),
        ("goals", 3),
        ("goals", (1, math.nan)),
        ("goals", (1, 2, 3, 4)),
        ("goals", [(1, 2), (3,)]),
        ("profile", "tank"),
        ("profile", zn.AgentProfile(radius=1000)),
        ("priority", "now"),
        ("group", []),
    ],
)
def test_a_wrong_argument_is_named_and_queues_nothing(nav, name, value):
    with pytest.raises(zn.NavError, match=name):
        nav.flow_field(**{"grid": corridor(), "goals": (0, 0), name: value})
    assert nav.idle


@pytest.mark.parametrize(
    "points",
    [None, "ab", np.array(1.0), (1,), (0, math.inf), np.zeros((2, 4)), [(0, 0), (math.nan, 0)]],
)
def test_wrong_points_are_named(nav, points):
    field = field_of(nav, corridor(), (0, 0))
    for ask in (field.cost, field.direction):
        with pytest.raises(zn.NavError, match="points"):
            ask(points)
