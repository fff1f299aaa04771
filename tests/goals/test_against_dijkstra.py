"""Many goals, reach, tables, ranges and fields on lived-in graphs, against scipy."""

import math
import os

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn
from tests.goals.scenes import KINDS, TOLERANCE, scenes
from tests.worlds import finish, short_steps

SEEDS = range(int(os.environ.get("ZERONAV_SEEDS", "6")))
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("seed", SEEDS)]


def any_options(scene, *names):
    rng = scene.rng
    choices = {
        "partial": True,
        "within": rng.choice([1, 1.5, 2.2, 7.3]),
        "max_cost": rng.uniform(0, 30),
        "snap": rng.choice([2.3, 6.1]),
    }
    if scene.kind == "callbacks":  # It finds nodes to snap to only along edges.
        del choices["snap"]
    return {name: choices[name] for name in names if name in choices and rng.random() < 0.35}


def check(scene, result, start, goals, options):
    if not scene.truth.can_stand[start]:
        assert options.get("snap") or result.reason == "start_blocked"
        return
    costs, most = scene.truth.costs_from([start]), options.get("max_cost", 1e300) * (1 + 1e-12)
    near = {name: options[name] for name in ("within", "snap") if name in options}
    ends = np.array([scene.ends_of(costs, goal, **near) for goal in goals])
    least = costs[ends.any(axis=0)].min(initial=math.inf)
    if result:
        numbers = scene.walked(result)
        assert numbers[0] == start
        assert ends[result.goal_index, numbers[-1]]
        assert result.cost == pytest.approx(least, rel=1e-9, abs=1e-12)
        assert least <= most
        return
    # A limit may hide whether a nearer node could be reached, and then no stand-in is taken.
    is_hidden = scene.world is None and {"snap", "max_cost"} <= options.keys()
    assert least > most or is_hidden
    assert result.reason == "too_costly" or least == math.inf
    assert result.reason != "goal_blocked" or not ends.any() or scene.kind == "callbacks"
    if not options.get("partial"):
        assert (result.status, result.goal_index, result.nodes) == ("no_path", None, ())
        return
    gaps = np.linalg.norm(scene.points[goals][:, None] - scene.points, axis=2)
    gaps[:, costs > most] = math.inf
    assert gaps[result.goal_index, scene.walked(result)[-1]] == pytest.approx(gaps.min())
    assert result.cost == pytest.approx(costs[gaps.min(axis=0) <= gaps.min() + TOLERANCE].min())


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_finds_the_cheapest_of_its_goals(kind, seed):
    for scene in scenes(kind, seed):
        rng, nav, points = scene.rng, scene.nav, scene.points
        for _ in range(4):
            options = any_options(scene, "partial", "within", "max_cost", "snap")
            starts = scene.allowed(6)
            goals = [scene.anywhere(count) for count in (1, 2, 3, 9, 25, 90)]
            if rng.random() < 0.4:  # They lie together, so that the search is a long one.
                order = np.linalg.norm(points - points[goals[0]], axis=1).argsort()
                goals = [rng.choice(order[: len(order) // 8 + 1], len(each)) for each in goals]
            wanted = [zn.AnyOf(points[each]) for each in goals]
            with short_steps(rng.choice([40, 7000])):
                job = nav.compute_paths(
                    scene.graph, points[starts], wanted, scene.profile, **options
                )
                batch = finish(nav, job)
            nav.run_until_idle(dt=0)
            for start, numbers, goal, result in zip(starts, goals, wanted, batch, strict=True):
                check(scene, result, start, numbers, options)
                single = nav.find_path(scene.graph, points[start], goal, scene.profile, **options)
                check(scene, single, start, numbers, options)


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_has_every_cost_and_reachability_agrees(kind, seed):
    for scene in scenes(kind, seed):
        nav, points, can_stand = scene.nav, scene.points, scene.truth.can_stand
        for count in (2, 9, 40):
            options = any_options(scene, "within", "max_cost", "snap")
            if scene.world is None and "snap" in options:
                options.pop("max_cost", None)
            starts, goals = scene.allowed(5), scene.anywhere(count)
            starts = starts[can_stand[starts]]
            with short_steps(scene.rng.choice([40, 7000])):
                job = nav.compute_costs(
                    scene.graph, points[starts], points[goals], scene.profile, **options
                )
                table = finish(nav, job)
            nav.run_until_idle(dt=0)
            most = options.pop("max_cost", math.inf)
            for start, row in zip(starts, table, strict=True):
                costs = scene.truth.costs_from([start])
                ends = [scene.ends_of(costs, goal, **options) for goal in goals]
                least = np.array([costs[each].min(initial=math.inf) for each in ends])
                np.testing.assert_allclose(row, np.where(least <= most, least, math.inf), 1e-9)
                for goal in goals[:6]:
                    verdict = nav.is_reachable(
                        scene.graph, points[start], points[goal], scene.profile
                    )
                    assert verdict is bool(can_stand[goal] and costs[goal] < math.inf)


def check_range(scene, found, costs, most):
    gaps = np.linalg.norm(found.points[:, None] - scene.points, axis=2)
    numbers = gaps.argmin(axis=1)
    assert gaps.min(axis=1).max() < TOLERANCE
    assert sorted(numbers) == np.flatnonzero(costs <= min(most, 1e300)).tolist()
    assert found.nodes == tuple(scene.names[number] for number in numbers)
    np.testing.assert_allclose(found.costs, costs[numbers], 1e-9)
    for goal in [*scene.rng.choice(numbers, 4), *scene.anywhere(3)]:
        result = found.path_to(scene.points[goal])
        assert bool(result) == (goal in numbers)
        if result:
            assert scene.walked(result)[:: max(len(result.points) - 1, 1)] in (
                [goal],
                [numbers[0], goal],
            )
            assert result.cost == pytest.approx(costs[goal])


@pytest.mark.parametrize("kind", KINDS)
def test_a_range_is_all_that_costs_no_more(kind, seed):
    for scene in scenes(kind, seed):
        for start, most in zip(scene.allowed(3), (0, 4.7, 21.3), strict=True):
            if scene.truth.can_stand[start]:
                with short_steps(scene.rng.choice([40, 7000])):
                    job = scene.nav.compute_range(
                        scene.graph, scene.points[start], most, scene.profile
                    )
                    found = finish(scene.nav, job)
                assert (found.costs[0], *found.points[0]) == pytest.approx(
                    (0, *scene.points[start])
                )
                check_range(scene, found, scene.truth.costs_from([start]), most)


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_flow_field_stops_at_its_limit(kind, seed):
    for scene in scenes(kind, seed):
        goals, most = scene.allowed(3), scene.rng.choice([6.3, 25.7, math.inf])
        if not scene.truth.can_stand[goals].all():
            continue
        with short_steps(scene.rng.choice([40, 7000])):
            job = scene.nav.flow_field(
                scene.graph, scene.points[goals], scene.profile, max_cost=most
            )
            field = finish(scene.nav, job)
        costs = dijkstra(scene.truth.matrix.T, indices=goals, min_only=True)
        costs[costs > most] = math.inf
        np.testing.assert_allclose(field.cost(scene.points), costs, 1e-9)
        directions, is_led = field.direction(scene.points), np.isinf(costs)
        is_led[goals] = True
        assert not directions[is_led].any()
        for (a, b), cost in scene.truth.edges.items():
            if a != b and costs[b] + cost <= costs[a] * (1 + 1e-9) < math.inf:
                way = scene.points[b] - scene.points[a]
                is_led[a] |= math.dist(directions[a], way / np.linalg.norm(way)) < TOLERANCE
        assert is_led.all()


@pytest.mark.parametrize("kind", KINDS[:4])
def test_a_unit_does_not_stand_in_its_own_way(kind, seed):
    scene = next(scenes(kind, seed))
    nav, grid, profile, (start,) = scene.nav, scene.graph, scene.profile, scene.allowed(1)
    if not scene.truth.can_stand[start]:
        return
    point, n = scene.points[start], profile.footprint
    *level, row, column = scene.names[start]
    under = (*level, *(slice(first - (n - 1) // 2, first + n // 2 + 1) for first in (row, column)))
    others = [point + (3, 0, 0), scene.points[scene.allowed(1)[0]]]  # noqa: RUF005 - it is an array
    finish(nav, nav.compute_range(grid, point, 9, profile))
    if seed % 2:
        nav.add_blocker(zn.Box.around(point, (n, 0.5, n)))
    else:
        grid.set_walkable(under, False)
    finish(nav, nav.compute_paths(grid, others, others[::-1], profile))
    with short_steps(scene.rng.choice([40, 7000])):
        found = finish(nav, nav.compute_range(grid, point, 12.3, profile))
        field = finish(nav, nav.flow_field(grid, point, profile))
    costs, back = scene.truth.costs_from([start]), dijkstra(scene.truth.matrix.T, indices=start)
    check_range(scene, found, costs, 12.3)
    np.testing.assert_allclose(field.cost(scene.points), back, 1e-9)
    assert nav.find_path(grid, point, others[1], profile).reason == "start_blocked"
