"""Which doors, corridors, bridges and stairs a bake leaves open, at any heading and offset."""

import itertools
import math

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.navmesh import yards
from tests.navmesh.yards import Placing, box, floor


def door(width, side, rng, thickness=None):
    half = (thickness or rng.choice([0.001, 0.12, 0.5])) / 2
    walls = [box(-half, 0, -side, half, 3, -width / 2), box(-half, 0, width / 2, half, 3, side)]
    return [floor(-side, -side, side, side), *walls], 0


def framed_door(width, side, rng):
    """It has a lintel just overhead, a threshold, and skirting that sticks out."""
    parts, _ = door(width, side, rng, 0.2)
    parts += [box(-0.1, 1.96, -side, 0.1, 3, side), box(-0.15, 0, -width, 0.15, 0.15, width)]
    return [
        *parts,
        *(box(-0.2, 0, z, 0.2, 0.1, z + side) for z in (-side - width / 2, width / 2)),
    ], 0


def door_on_a_slope(width, side, rng):
    (ground, *walls), _ = door(width, side, rng)
    rise_x, rise_z = rng.uniform(-0.5, 0.5, 2)
    ground[0][:, 1] = rise_x * (ground[0][:, 0] + 0.75 * side) + rise_z * ground[0][:, 2]
    for corners, _ in walls:
        corners[:, 1] = np.where(corners[:, 1], 20, -20)
    return [ground, *walls], 1.5 * side * rise_x


def corridor(width, side, rng):
    return door(width, side, rng, side)


def bent_corridor(width, side, rng):
    """It turns twice, between walls that are single sheets."""
    half, far = width / 2, side / 2

    def sheet(x, z, far_x, far_z):
        corners = np.array([(x, 0, z), (x, 3, z), (far_x, 3, far_z), (far_x, 0, far_z)])
        return corners, np.array([(0, 1, 2), (0, 2, 3)])

    walls = [sheet(-half, -side, -half, far - half), sheet(half, side, half, half - far)]
    walls += [sheet(half, -side, half, -far - half), sheet(-half, side, -half, far + half)]
    walls += [
        sheet(-half, far + half, half, far + half),
        sheet(-half, -far - half, half, -far - half),
    ]
    return [floor(-side, -side, side, side), *walls], 0


def bridge(width, side, rng):
    banks = [floor(-side, -side, -side / 2, side), floor(side / 2, -side, side, side)]
    return [*banks, floor(-side / 2, -width / 2, side / 2, width / 2)], 0


def ramp(width, side, rng):
    height = side * rng.uniform(0.3, 0.95)
    (near, far, slope), _ = bridge(width, side, rng)
    far[0][:, 1] = slope[0][2:, 1] = height
    return [near, far, slope], height


def stairs(width, side, rng):
    """Each step is a block, and the first few can be stepped off sideways onto nothing."""
    steps, rise = int(side / rng.uniform(0.36, 0.45)), rng.uniform(0.15, 0.24)
    xs = np.linspace(-side / 2, side / 2, steps + 1)
    flight = [
        box(xs[step], -1, -width / 2, xs[step + 1], (step + 1) * rise, width / 2)
        for step in range(steps)
    ]
    banks = [floor(-side, -side, -side / 2, side), floor(side / 2, -side, side, side, steps * rise)]
    return [*banks, *flight], steps * rise


def open_stairs(width, side, rng):
    """Its treads are thin, barely over a cell deep, and have no risers."""
    steps, rise = int(side / 0.31), rng.uniform(0.15, 0.22)
    xs = np.linspace(-side / 2, side / 2, steps + 1)
    heights = rise * np.arange(1, steps + 1)
    treads = [
        box(x, y - 0.04, -width / 2, far_x, y, width / 2)
        for x, far_x, y in zip(xs, xs[1:], heights, strict=False)
    ]
    banks = [floor(-side, -side, side, side), floor(side / 2, -side, side, side, heights[-1])]
    return [*banks, *treads], heights[-1]


def stairs_in_a_yard(width, side, rng):
    parts, height = stairs(width, side, rng)
    return [*parts, floor(-side / 2, -side, side / 2, side)], height


def stairwell(width, side, rng):
    parts, height = stairs(width, side, rng)
    walls = [box(-side / 2, 0, z, side / 2, 9, z + 0.1) for z in (-width / 2 - 0.1, width / 2)]
    return [*parts, *walls], height


def between_obstacles(width, side, rng):
    near = [
        zn.Box((-0.3, 0, z), (0.3, 2, z + 2 * side)) for z in (-2 * side - width / 2, width / 2)
    ]
    return [floor(-side, -side, side, side), *near], 0


def between_pillars(width, side, rng):
    """Round obstacles stand in a wide gate."""
    parts, _ = door(width + 2, side, rng, 0.1)
    return [*parts, *(zn.Circle((0, z * (width / 2 + 0.6)), 0.6) for z in (-1, 1))], 0


KINDS = [
    *(framed_door, door_on_a_slope, open_stairs, between_pillars),
    *(door, corridor, bent_corridor, bridge, ramp),
    *(stairs, stairs_in_a_yard, stairwell, between_obstacles),
]


def is_open(kind, seed, width_for):
    rng = np.random.default_rng(seed)
    cell = rng.choice([0.1, 0.15, 0.2, 0.25, 0.3])
    radius = cell * rng.choice([0.5, 1, 2, 3, rng.uniform(0.5, 4)])
    side = 4 * radius + 8 * cell + 1
    parts, height = kind(width_for(radius, cell), side, rng)
    # A corner of four sectors lies near the middle of the passage.
    placing = Placing.random(rng, cell)
    nav = zn.Runtime(math.inf)
    for part in parts:
        if isinstance(part, zn.Box | zn.Circle):
            nav.add_obstacle(part, owner=placing)
        else:
            nav.add_geometry(*part, owner=placing)
    config = zn.NavMeshConfig(agent_radius=radius, cell_size=cell, sector_size=40 * cell)
    start, goal = placing.of([(-0.75 * side, 0, 0), (0.75 * side, height, 0)])
    result = nav.find_path(nav.add_navmesh(config), start, goal)
    assert result.reason in (None, "unreachable")
    return bool(result)


@pytest.mark.parametrize("kind", KINDS)
def test_a_passage_two_cells_wider_than_the_agent_is_open(kind):
    shut = [seed for seed in range(60) if not is_open(kind, seed, lambda r, cell: 2 * (r + cell))]
    assert shut == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_passage_narrower_than_the_agent_is_shut(kind):
    assert [seed for seed in range(40) if is_open(kind, seed, lambda r, _: 1.99 * r)] == []


@pytest.mark.parametrize("seed", range(12))
def test_the_outline_keeps_the_true_radius_from_walls_to_within_the_cells(seed):
    rng = np.random.default_rng(seed)
    cell, radius = rng.choice([0.1, 0.2, 0.25]), rng.uniform(0.4, 0.9)
    vertices, _ = geometry = yards.random_yard(rng, side=16, walls=8)
    _, mesh = yards.baked(geometry, agent_radius=radius, cell_size=cell)
    ground = shapely.MultiPoint(vertices[:4, ::2]).convex_hull
    blocks = vertices[4:].reshape(-1, 8, 3)
    free = ground - shapely.union_all([shapely.MultiPoint(b[:, ::2]).convex_hull for b in blocks])
    surface = yards.surface_of(mesh)
    assert free.buffer(-(radius - 0.501 * cell)).covers(surface)
    assert surface.buffer(1.06 * cell).covers(free.buffer(-(radius + 1.7 * cell)))


@pytest.mark.parametrize("seed", range(4))
def test_the_same_places_are_joined_however_small_the_sectors(seed):
    rng = np.random.default_rng(seed)
    geometry = yards.random_yard(rng, side=14, walls=22)
    worlds = [yards.baked(geometry, sector_size=size) for size in (1.6, 48)]
    points = yards.points_on(yards.surface_of(worlds[1][1]).buffer(-0.25), rng, 12)
    pairs = list(itertools.combinations(points, 2))
    small, large = ([bool(nav.find_path(mesh, *ends)) for ends in pairs] for nav, mesh in worlds)
    assert len(pairs) > 20
    assert small == large


@pytest.mark.parametrize("unit", [1, 100])
def test_ends_and_agents_may_be_as_far_from_the_mesh_in_any_unit(unit):
    lengths = {"agent_radius": 0.4, "agent_height": 1.8, "max_step": 0.5, "cell_size": 0.2}
    lengths |= {"cell_height": 0.1, "sector_size": 16}
    nav, mesh = yards.baked(
        floor(0, 0, 20 * unit, 20 * unit), **{name: each * unit for name, each in lengths.items()}
    )
    corner = np.array([20, 0, 20]) * unit
    starts = np.array([(0, 0, 0), (-0.49, 0, 5), (5, 1.49, 5), (-0.51, 0, 5), (5, 1.51, 5)]) * unit
    assert [bool(nav.find_path(mesh, at, corner)) for at in starts] == [True] * 3 + [False] * 2
    agent = nav.create_agent(mesh, starts[2], speed=9 * unit)
    assert nav.run_until(agent.move_to(corner * 0.9), dt=0.05) == "arrived"


def test_a_cell_with_very_many_triangles_counts_as_wholly_wall():
    """Looking closely at each of them would take longer than a step."""
    pickets = [box(5.19, 0, z, 5.195, 2, z + 0.004) for z in np.arange(0, 4, 0.01)]
    _, mesh = yards.baked(yards.joined([floor(0, 0, 5.4, 4), *pickets]))
    assert yards.surface_of(mesh).bounds[2] == pytest.approx(4.6, abs=1e-5)
