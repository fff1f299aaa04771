"""The starts and goals of a batch: from a scenario file, or drawn with a seed."""

import bisect
import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...formats import load_scenarios
from .._grid_world import GridWorld
from .._waypoint_world import WaypointWorld
from .._worlds import Spot, World
from .mistakes import JobFileError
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


def random_problems(source: RandomSource, world: World) -> list[Problem]:
    """A seed must draw the same points in every release.

    `Random.random` is the one draw that Python promises never to change, and NumPy's generators
    promise none.
    """
    rng = random.Random(source.seed)
    spots = _random_cells(world, rng) if isinstance(world, GridWorld) else _random_nodes(world, rng)
    return [Problem(number, next(spots), next(spots)) for number in range(1, source.count + 1)]


def _random_nodes(world: WaypointWorld, rng: random.Random) -> Iterator[Spot]:
    names = list(world.nodes)
    while True:
        yield names[int(rng.random() * len(names))]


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
