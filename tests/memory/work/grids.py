import contextlib
import copy

import numpy as np

import zeronav_async as zn
from tests.memory.work.parts import ENDS, costs_on, furnish
from tests.navmesh import grounds
from tests.worlds import open_grid, rough_grid


def grid_paths(nav):
    furnish(nav)
    return costs_on(nav, zn.GridGraph(np.ones((64, 64), bool)), 6, smooth=True)


def rough_grid_paths(nav):
    return costs_on(nav, rough_grid(), 70)


def guided_paths_after_edits(nav):
    furnish(nav)
    grid, corners = rough_grid(), ([(0, 0)] * 10, [(127, 127)] * 10)
    grid.set_walkable(np.s_[64, 8:], False)

    def ask():
        nav.run_until(nav.compute_paths(grid, *corners), dt=0.1)
        nav.run_until_idle(dt=0.1)
        grid.set_walkable((64, 100), True)
        return round(nav.find_path(grid, (0, 0), (127, 127)).cost, 6)

    return ask


def paths_over_cheap_ground(nav):
    grid = open_grid(64)
    grid.set_cost(np.s_[10:14, 5:20], 0.5)
    return costs_on(nav, grid, 6)


def wide_paths_among_voxels(nav):
    furnish(nav)
    walkable = np.ones((3, 24, 24), bool)
    walkable[:, 8:16, 18] = False
    profile = zn.AgentProfile(radius=1)
    return costs_on(nav, zn.GridGraph(walkable), 2, profile=profile, snap=3, partial=True)


def hexagons_with_thin_walls(nav):
    furnish(nav)
    board = zn.HexGraph(np.ones((30, 30), bool), step_cost="enter")

    def ask():
        board.set_passable((2, 2), (2, 3), False)
        board.set_passable((3, 2), (2, 3), False, one_way=True)
        twin, wide = copy.copy(board), zn.AgentProfile(radius=0.8)
        return nav.find_path(twin, (1, 1), (22, 2), wide).cost, twin.costs.sum()

    return ask


def flow(nav):
    grid = rough_grid()
    return lambda: nav.run_until(nav.flow_field(grid, (5, 5)), dt=0.1).cost(ENDS[0]).tolist()


def many_goals(nav):
    furnish(nav)
    grid, goals = open_grid(40), zn.AnyOf(ENDS[1])
    grid.set_walkable((5, 5), False)
    return lambda: (
        nav.find_path(grid, (39, 39), goals, within=1, partial=True).goal_index,
        nav.run_until(nav.compute_costs(grid, ENDS[0, :2], ENDS[1, :9]), dt=0.1).tolist(),
        nav.run_until(nav.compute_range(grid, (5, 5), 9), dt=0.1).path_to((9, 9)).cost,
    )


def grid_points(nav):
    furnish(nav)
    grid, profile = open_grid(24), zn.AgentProfile(radius=1)
    return lambda: (
        nav.find_nearest_point(grid, (11.5, 2), profile=profile),
        nav.find_nearest_point(grid, (11.5, 2), reachable_from=(1, 1)),
        nav.random_point(grid, rng=1),
        nav.line_of_sight(grid, (1, 1), (20, 1)),
        nav.raycast(grid, *ENDS[:, :9]),
        nav.slide(grid, *ENDS[:, :9]).tolist(),
        nav.nearest_wall(grid, ENDS[0, :9], 30),
        nav.random_point(grid, near=(9, 3), radius=6, rng=1),
    )


def grid_edits(nav):
    """Under a live path, which must hear of them."""
    grid = open_grid(24)
    nav.add_link((11, 12), (13, 12))
    path = nav.create_path(grid)
    nav.run_until(path.compute((2, 2), (22, 2)), dt=0.1)

    def ask():
        try:
            grid.set_walkable(np.s_[:, 12], False)
            grid.set_cost(np.s_[:, 5], 3)
            grid.set_material(np.s_[:, 7], "mud")
        finally:
            nav.run_until_idle(dt=0.1)
            assert path.status in ("success" if grid.walkable[2, 12] else "blocked", "failed")
        return nav.find_path(grid, (2, 2), (22, 2)).cost

    return ask


def waypoint_paths(nav):
    furnish(nav)
    positions = np.argwhere(np.ones((8, 8))) * 3
    edges = np.argwhere(np.abs(positions[:, None] - positions).sum(axis=2) == 3)
    return lambda: costs_on(nav, zn.WaypointGraph(positions, edges), 2, snap=3)()


def callback_paths(nav):
    furnish(nav)
    graph = zn.CallbackGraph(
        lambda at: [((at[0] + x, at[1] + z), 1) for x, z in [(1, 0), (-1, 0), (0, 1), (0, -1)]],
        lambda at: at,
        nearest=lambda point: (round(point.x), round(point.z)),
    )
    return lambda: nav.find_path(graph, (8, 12), (15, 12)).cost


def walk_together(nav, graph):
    """Two head-on beside a wall, and one that is carried off and takes a link."""
    with contextlib.ExitStack() as stack:
        stack.callback(lambda: np.testing.assert_equal(len(nav.agent_positions()), 0))
        agents, journeys = [], []
        for start, goal in [((2, 1), (8, 1)), ((8, 1), (2, 1)), ((6, 12), (18, 12))]:
            agents.append(nav.create_agent(graph, start, acceleration=50))
            stack.callback(agents[-1].remove)
            journeys.append(agents[-1].move_to(goal))
        for frame in range(300):
            if frame == 2:
                gate = nav.add_blocker(zn.Box((5, -9), (5.1, 9)), condition=lambda profile: False)
                stack.callback(gate.remove)
                agents[2].teleport((7, 13))
            try:
                nav.tick(0.1)
            except MemoryError as error:
                raise AssertionError("a tick has raised") from error
            if all(journey.done for journey in journeys):
                break
        states = [journey.result() for journey in journeys]
        assert states.count("arrived") >= 2
        if "failed" in states:
            raise MemoryError
        return states


def grid_crowd(nav):
    furnish(nav)
    grid = open_grid(24)
    grid.set_walkable(np.s_[6:, 12], False)
    return lambda: walk_together(nav, grid)


def mesh_crowd(nav):
    furnish(nav)
    mesh = grounds.built(nav, grounds.yard(nav))
    return lambda: walk_together(nav, mesh)


WORK = [
    grid_paths,
    rough_grid_paths,
    guided_paths_after_edits,
    paths_over_cheap_ground,
    wide_paths_among_voxels,
    flow,
    many_goals,
    grid_points,
    grid_edits,
    hexagons_with_thin_walls,
    waypoint_paths,
    callback_paths,
    grid_crowd,
    mesh_crowd,
]
