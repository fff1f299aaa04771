"""Whole `find_path` calls against the other Python pathfinders, on the same problems.

pyastar2d and tcod cut corners, and pyastar2d prices a diagonal as 1, so their paths differ.
Each library's grid is built beforehand.
"""

import math
import statistics
import time
from collections.abc import Callable, Iterator

import nano_astar
import numpy as np
import pyastar2d
import tcod.path

import zeronav_async as zn
from zeronav_async import formats

from .harness import Row, data_file

LARGE_MAPS = ["brc202d", "Berlin_0_512", "16room_000", "maze512-8-0", "TheFrozenSea"]
PROBLEMS = 150
TARGET = 5

Cell = tuple[int, int]
Solver = Callable[[Cell, Cell], object]


def peers(walkable: np.ndarray) -> dict[str, Solver]:
    """Each takes `(row, column)`."""
    weights = np.where(walkable, 1, np.inf).astype(np.float32)
    walls = (~walkable).astype(np.uint8)
    tcod_search = tcod.path.AStar(walkable.astype(np.int8), diagonal=math.sqrt(2))
    return {
        "pyastar2d": lambda a, b: pyastar2d.astar_path(weights, a, b, allow_diagonal=True),
        "nano-astar": lambda a, b: nano_astar.astar(walls, a, b),
        "tcod": lambda a, b: tcod_search.get_path(*a, *b),
    }


def mean_ms(solve: Solver, problems: list[tuple[Cell, Cell]]) -> float:
    started = time.perf_counter()
    answers = [solve(start, goal) for start, goal in problems]
    elapsed = time.perf_counter() - started
    if any(answer is None for answer in answers):
        raise AssertionError("a problem was left unsolved")
    return elapsed * 1000 / len(problems)


def compare(name: str) -> tuple[Row, float]:
    grid = formats.load_grid(data_file(f"grids/{name}.map"))
    scenarios = formats.load_scenarios(data_file(f"grids/{name}.map.scen"))
    sample = [scenarios[i] for i in np.linspace(0, len(scenarios) - 1, PROBLEMS).astype(int)]
    problems = [(tuple(map(int, s.start)), tuple(map(int, s.goal))) for s in sample]
    nav = zn.Runtime()
    ours = mean_ms(lambda a, b: nav.find_path(grid, a, b) or None, problems)
    flipped = [(start[::-1], goal[::-1]) for start, goal in problems]
    theirs = {peer: mean_ms(solve, flipped) for peer, solve in peers(grid.walkable).items()}
    ratio = min(theirs.values()) / ours
    times = ", ".join(f"{peer} {ms:.1f}" for peer, ms in theirs.items())
    return Row(name, f"{ours:.3f} ms a query ({times}): {ratio:.1f} times as fast"), ratio


def run() -> Iterator[Row]:
    ratios = []
    for name in LARGE_MAPS:
        row, ratio = compare(name)
        ratios.append(ratio)
        yield row
    mean = statistics.geometric_mean(ratios)
    yield Row("Geometric mean", f"{mean:.1f} times as fast", f"{TARGET} times", mean >= TARGET)
