"""Memory and frames on a map of 89 million voxels."""

import math
from collections.abc import Iterator

import zeronav_async as zn
from zeronav_async import formats

from .harness import Row, data_file, frame_limits, frames_until_idle, with_peak

PROBLEMS = 40
MAX_MEGABYTES = 1000
BUDGET_MS = 2.0


def solve_sample() -> tuple[list[float], int]:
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
    return frames, right


def run() -> Iterator[Row]:
    data_file("grids")
    (frames, right), megabytes = with_peak(solve_sample)
    work = "Paths on `A1`, 89 million voxels"
    yield Row(
        work,
        f"{sum(frames) / PROBLEMS:.0f} ms, {right} at the published length",
        f"all {PROBLEMS}, in {MAX_MEGABYTES:,} MB",
        right == PROBLEMS and megabytes < MAX_MEGABYTES,
        megabytes=megabytes,
        method=f"one `compute_paths` of {PROBLEMS} problems, evenly drawn from the scenarios",
    )
    yield frame_limits(work, frames, BUDGET_MS, megabytes)
