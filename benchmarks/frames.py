"""Frames under a burst: the longest problems of a 1024² map, all asked for in one frame."""

import math
import statistics
from collections.abc import Iterator

import numpy as np

import zeronav_async as zn
from zeronav_async import formats

from .harness import Row, data_file, frame_limits, frames_until_idle, in_fresh_process

REQUESTS = 500
MAX_SLICING_COST = 0.05


def world(weighted: bool) -> tuple[zn.GridGraph, list]:
    grid = formats.load_grid(data_file("grids/TheFrozenSea.map"))
    if weighted:
        costs = np.random.default_rng(0).uniform(1, 4, grid.walkable.shape)
        grid = zn.GridGraph(grid.walkable, costs=costs)
    problems = formats.load_scenarios(data_file("grids/TheFrozenSea.map.scen"))
    return grid, sorted(problems, key=lambda problem: problem.length)[-REQUESTS:]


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
    for turn, first in enumerate(range(0, REQUESTS, share)):
        for nav in (sliced, whole) if turn % 2 else (whole, sliced):
            totals[nav] += math.fsum(answer(nav, grid, problems[first : first + share]))
    return totals[sliced] / totals[whole] - 1


def run() -> Iterator[Row]:
    data_file("grids")
    for weighted in (False, True):
        work = f"{REQUESTS} requests on {'weighted' if weighted else 'even'} ground"
        for budget_ms in (2.0, 0.5):
            yield frame_limits(work, in_fresh_process(burst, weighted, budget_ms), budget_ms)
        runs = 1 if weighted else 5
        cost = statistics.median(in_fresh_process(slicing_cost, weighted) for _ in range(runs))
        yield Row(f"{work}, cost of slicing", f"{cost:+.1%}", "+5%", cost <= MAX_SLICING_COST)
