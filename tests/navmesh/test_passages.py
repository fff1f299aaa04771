"""Which doors, corridors, bridges and stairs a bake leaves open, at any heading and offset."""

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


KINDS = [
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
        if isinstance(part, zn.Box):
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


def test_a_cell_with_very_many_triangles_counts_as_wholly_wall():
    """Looking closely at each of them would take longer than a step."""
    pickets = [box(5.19, 0, z, 5.195, 2, z + 0.004) for z in np.arange(0, 4, 0.01)]
    _, mesh = yards.baked(yards.joined([floor(0, 0, 5.4, 4), *pickets]))
    assert yards.surface_of(mesh).bounds[2] == pytest.approx(4.6, abs=1e-5)
