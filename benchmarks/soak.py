"""The tests' soak at full length: every check of the short form, and memory besides."""

import gc
import sys
from collections.abc import Iterator

import anyio

import zeronav_async as zn
from tests.soak.running import soak

from .harness import Row, resident_megabytes, with_peak

ROUNDS, FRAMES = 20, 10_000
WARM_UP_ROUNDS = 4
MOST_GROWTH = 0.05


def long_run() -> tuple[list[float], list[int], int]:
    """Megabytes and Python's blocks after each round, and the jobs that ended."""
    megabytes, blocks = [], []

    def measure() -> None:
        gc.collect()
        megabytes.append(resident_megabytes())
        blocks.append(sys.getallocatedblocks())

    nav = zn.Runtime(budget_steps=20, max_jobs=200)
    run = anyio.run(soak, nav, 0, FRAMES, ROUNDS, measure)
    return megabytes[WARM_UP_ROUNDS - 1 :], blocks[WARM_UP_ROUNDS - 1 :], run.endings


def run() -> Iterator[Row]:
    (megabytes, blocks, jobs), peak = with_peak(long_run)
    growth = max(megabytes[-1] / megabytes[0], blocks[-1] / blocks[0]) - 1
    yield Row(
        f"Memory over {ROUNDS * FRAMES:,} frames of everything at once",
        f"{megabytes[0]:.1f} MB, then {megabytes[-1]:.1f} MB",
        f"within {MOST_GROWTH:.0%}",
        growth <= MOST_GROWTH,
        megabytes=peak,
        method=f"after {WARM_UP_ROUNDS * FRAMES:,} frames and at the end. Python's blocks: "
        f"{blocks[-1] / blocks[0] - 1:+.1%}. Each of {jobs:,} jobs ended once",
    )
