"""Frames under a burst: the longest problems of a 1024² map, all asked for in one frame."""

import math
import statistics
from collections.abc import Iterator

import numpy as np

import zeronav_async as zn
from zeronav_async import formats

from .harness import Row, data_file, frame_limits, frames_until_idle, in_fresh_process, with_peak

REQUESTS = {False: 500, True: 100}
"""By whether the ground is weighted, where each takes over twenty times as long."""

MAX_SLICING_COST = 0.05
RUNS = 3


def world(weighted: bool) -> tuple[zn.GridGraph, list]:
    grid = formats.load_grid(data_file("grids/TheFrozenSea.map"))
    if weighted:
        costs = np.random.default_rng(0).uniform(1, 4, grid.walkable.shape)
        grid = zn.GridGraph(grid.walkable, costs=costs)
    problems = formats.load_scenarios(data_file("grids/TheFrozenSea.map.scen"))
    return grid, sorted(problems, key=lambda problem: problem.length)[-REQUESTS[weighted] :]


def answer(nav: zn.Runtime, grid: zn.GridGraph, problems: list) -> list[float]:
    jobs = [nav.create_path(grid).compute(problem.start, problem.goal) for problem in problems]
    frames = frames_until_idle(nav)
    if not all(job.result() for job in jobs):
        raise AssertionError("a request was left unanswered")
    return frames


def burst(weighted: bool, budget_ms: float) -> list[float]:
    return answer(zn.Runtime(budget_ms), *world(weighted))


def slicing_cost(weighted: bool) -> float:
    """The time in 2 ms frames over that in one endless frame, less 1.

    The two take turns on small shares of the problems, so that the machine's drift hits both.
    """
    grid, problems = world(weighted)
    sliced, whole = zn.Runtime(2.0), zn.Runtime(math.inf)
    totals = {sliced: 0.0, whole: 0.0}
    share = 2 if weighted else 25
    for turn, first in enumerate(range(0, len(problems), share)):
        for nav in (sliced, whole) if turn % 2 else (whole, sliced):
            totals[nav] += math.fsum(answer(nav, grid, problems[first : first + share]))
    return totals[sliced] / totals[whole] - 1


def run() -> Iterator[Row]:
    data_file("grids")
    for weighted in (False, True):
        ground = "costs of 1 to 4" if weighted else "even"
        work = f"The {REQUESTS[weighted]} longest problems of `TheFrozenSea` at once, {ground}"
        for budget_ms in (2.0, 0.5):
            frames, megabytes = with_peak(burst, weighted, budget_ms)
            yield frame_limits(work, frames, budget_ms, megabytes)
        cost = statistics.median(in_fresh_process(slicing_cost, weighted) for _ in range(RUNS))
        yield Row(
            f"Slicing those into frames of 2 ms, {ground}",
            f"{cost:+.1%}",
            f"{MAX_SLICING_COST:+.0%}",
            cost <= MAX_SLICING_COST,
            method=f"against one endless frame, in turns; median of {RUNS}",
        )
