"""Memory and frames on a map of 89 million voxels."""

import math
from collections.abc import Iterator

import zeronav_async as zn
from zeronav_async import formats

from .harness import (
    Row,
    data_file,
    frame_limits,
    frames_until_idle,
    in_fresh_process,
    peak_megabytes,
)

PROBLEMS = 200
BUDGET_MS = 2.0


def solve_sample() -> tuple[list[float], int, float]:
    grid = formats.load_grid(data_file("grids/A1.3dmap"))
    problems = formats.load_scenarios(data_file("grids/A1.3dmap.3dscen"))
    problems = problems[:: len(problems) // PROBLEMS]
    nav = zn.Runtime(BUDGET_MS)
    job = nav.compute_paths(grid, [p.start for p in problems], [p.goal for p in problems])
    frames = frames_until_idle(nav)
    right = sum(
        math.isclose(result.cost, problem.length, rel_tol=1e-6)
        for result, problem in zip(job.result(), problems, strict=True)
    )
    return frames, right, peak_megabytes()


def run() -> Iterator[Row]:
    data_file("grids")
    frames, right, megabytes = in_fresh_process(solve_sample)
    work = f"{PROBLEMS} problems on A1"
    mean = f"{right} at the published length, {sum(frames) / PROBLEMS:.0f} ms a query"
    yield Row(work, mean, "all", right == PROBLEMS)
    yield Row(f"{work}, peak memory", f"{megabytes:.0f} MB", "1,000 MB", megabytes < 1000)
    yield frame_limits(work, frames, BUDGET_MS)
