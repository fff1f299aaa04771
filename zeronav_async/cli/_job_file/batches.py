"""The starts and goals of a batch: from a scenario file, or drawn with a seed."""

import bisect
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._navmesh.config import NavMeshConfig
from ...formats import load_scenarios
from ...formats._polygons import normals_of
from .._worlds.grid import GridWorld
from .._worlds.mesh import MeshWorld
from .._worlds.roads import RoadWorld
from .._worlds.world import Spot, World
from .mistakes import JobFileError
from .plan import Fields
from .schema.requests import RandomSource, ScenarioSource

CHUNK_CELLS = 4096


class Problem(NamedTuple):
    """In metres. `number` is its place in its source, from 1."""

    number: int
    start: Spot
    goal: Spot
    length: float | None = None


def scenario_problems(source: ScenarioSource, world: World, folder: Path) -> list[Problem]:
    if not isinstance(world, GridWorld):
        raise JobFileError("a scenario file names cells, so its graph must be a grid")
    scenarios = load_scenarios(folder / source.file)
    if not scenarios:
        raise JobFileError("the file holds no problems")
    if (dimensions := len(scenarios[0].start)) != len(world.size):
        raise JobFileError(
            f"the problems are in {dimensions}D, but the graph is {world.describe()}"
        )
    return [
        Problem(
            number,
            world.center_of(scenario.start),
            world.center_of(scenario.goal),
            scenario.length * world.graph.voxel_size if source.check_lengths else None,
        )
        for number, scenario in itertools.islice(enumerate(scenarios, 1), 0, None, source.every)
    ]


def random_problems(source: RandomSource, world: World, geometry: list[Fields]) -> list[Problem]:
    """A seed must draw the same points in every release.

    `Random.random` is the one draw that Python promises never to change, and NumPy's generators
    promise none.
    """
    rng = random.Random(source.seed)
    if isinstance(world, MeshWorld):
        spots = _random_ground(world.config, geometry, rng)
    elif isinstance(world, GridWorld):
        spots = _random_cells(world, rng)
    elif isinstance(world, RoadWorld):  # As points, since an edit may take a node away.
        spots = _random_among(_node_points(world), rng)
    else:
        spots = _random_among(list(world.nodes), rng)
    return [Problem(number, next(spots), next(spots)) for number in range(1, source.count + 1)]


def _random_ground(
    config: NavMeshConfig, geometry: list[Fields], rng: random.Random
) -> Iterator[Spot]:
    """From the triangles, evenly as seen from above. The baked mesh may differ between releases."""
    from .shapes import placed_corners  # noqa: PLC0415 - only for navmeshes

    used = (placed_corners(fields) for fields in geometry if _is_baked_into(fields, config))
    corners = np.concatenate([np.empty((0, 3, 3)), *used])
    normals = normals_of(corners)
    least_rise = np.linalg.norm(normals, axis=1) * math.cos(math.radians(config.max_slope))
    is_ground = (normals[:, 1] > 0) & (normals[:, 1] >= least_rise)
    if not is_ground.any():
        raise JobFileError("the navmesh's geometry has no ground to draw")
    corners, area_so_far = corners[is_ground], np.cumsum(normals[is_ground, 1])
    while True:
        a, b, c = corners[np.searchsorted(area_so_far, rng.random() * area_so_far[-1])]
        low, high = sorted((rng.random(), rng.random()))
        yield tuple((a + (b - a) * low + (c - a) * (1 - high)).tolist())


def _is_baked_into(geometry: Fields, config: NavMeshConfig) -> bool:
    is_in_layers = config.layers is None or geometry["layer"] in config.layers
    is_in_graphs = geometry["graphs"] is None or config.name in geometry["graphs"]
    return bool(geometry["enabled"]) and is_in_layers and is_in_graphs


def _node_points(world: RoadWorld) -> list[Spot]:
    return [tuple(map(float, node["position"])) for node in world.spec["nodes"]]


def _random_among(spots: Sequence[Spot], rng: random.Random) -> Iterator[Spot]:
    while True:
        yield spots[int(rng.random() * len(spots))]


def _random_cells(world: GridWorld, rng: random.Random) -> Iterator[Spot]:
    """Centres of open cells, each as likely as any other."""
    # Counted by chunk, since a list of every open cell would take eight times the grid's memory.
    flags = world.open_cells.ravel()
    chunks = [flags[first : first + CHUNK_CELLS] for first in range(0, flags.size, CHUNK_CELLS)]
    open_before = [0, *itertools.accumulate(int(np.count_nonzero(chunk)) for chunk in chunks)]
    if not open_before[-1]:
        raise JobFileError("the graph has no open cell to draw")
    while True:
        rank = int(rng.random() * open_before[-1])
        chunk = bisect.bisect_right(open_before, rank) - 1
        place = chunk * CHUNK_CELLS + np.flatnonzero(chunks[chunk])[rank - open_before[chunk]]
        *layer, row, column = map(int, np.unravel_index(place, world.open_cells.shape))
        yield world.center_of((column, *layer, row))
