"""What the runtime costs before any real work is done."""

import gc
import itertools
import statistics
import subprocess
import sys
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np

import zeronav_async as zn

from .harness import Row, in_fresh_process, with_peak

BULK = 1000
SCHEDULING = {
    "An empty tick": 5,
    "A job from submit to result, by `run_until`": 15,
    "The same by `tick`": 15,
    f"The same, {BULK:,} at a time": 15,
}
"""Each with its limit in microseconds."""

TIME_IMPORT = """
import time, numpy
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""


def microseconds(*calls: Callable[[], object], number: int = 1000) -> list[float]:
    """For each, the median of rounds in which they take turns. The collector stays on."""
    rounds = [
        [timeit.timeit(call, gc.enable, time.thread_time, number) for call in calls]
        for _ in range(21)
    ]
    return [statistics.median(times) / number * 1e6 for times in zip(*rounds, strict=True)]


def import_ms(statement: str) -> float:
    command = [sys.executable, "-c", TIME_IMPORT.format(statement)]
    return 1000 * statistics.median(float(subprocess.check_output(command)) for _ in range(9))


def queued_megabytes(count: int) -> float:
    nav, grid = zn.Runtime(), zn.GridGraph(np.ones((1024, 1024), bool))
    tracemalloc.start()
    for index in range(count):
        nav.create_path(grid).compute((index % 1024, 0), (1023, index % 1024))
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return used / 1e6


def one_step() -> Iterator[None]:
    return
    yield


def scheduling_us() -> list[float]:
    nav = zn.Runtime()

    def polled() -> None:
        job = nav.submit(one_step())
        nav.tick()
        job.result()

    def in_bulk() -> None:
        jobs = [nav.submit(one_step()) for _ in range(BULK)]
        nav.run_until_idle()
        for job in jobs:
            job.result()

    singly = microseconds(nav.tick, lambda: nav.run_until(nav.submit(one_step())), polled)
    return [*singly, microseconds(in_bulk, number=1)[0] / BULK]


def short_path_us() -> list[float]:
    """By `find_path` on a small grid and on a large one, and by a `Path` on the large one."""
    nav = zn.Runtime()
    small, large = (zn.GridGraph(np.ones((side, side), bool)) for side in (32, 1024))
    path = nav.create_path(large)
    problems = itertools.cycle([((x, z), (x + 2, z + 1)) for x, z in np.ndindex(30, 30)])

    def computed() -> None:
        job = path.compute(*next(problems))
        while not job.done:
            nav.tick()

    return microseconds(
        lambda: nav.find_path(small, *next(problems)),
        lambda: nav.find_path(large, *next(problems)),
        computed,
    )


def run() -> Iterator[Row]:
    method = "median of 21 rounds of 1,000"
    figures, peak = with_peak(scheduling_us)
    for (work, limit), us in zip(SCHEDULING.items(), figures, strict=True):
        yield Row(work, f"{us:.1f} µs", f"{limit} µs", us < limit, megabytes=peak, method=method)
    (small, large, computed), peak = with_peak(short_path_us)
    yield Row(
        "A path of three cells on a grid of 1024², by `find_path`",
        f"{large:.1f} µs",
        "at most 1.2 times",
        large < 1.2 * small,
        f"ourselves on 32², {small:.1f} µs",
        f"{large / small:.2f} times",
        peak,
        method,
    )
    yield Row("The same by `Path.compute` and a tick", f"{computed:.1f} µs", method=method)
    megabytes = in_fresh_process(queued_megabytes, 10_000)
    work = "10,000 queued requests and their paths"
    yield Row(work, f"{megabytes:.1f} MB", "20 MB", megabytes < 20, method="tracemalloc")
    for statement in ("import zeronav_async", "from zeronav_async import GridGraph, Runtime"):
        ms = import_ms(statement)
        yield Row(f"`{statement}`", f"{ms:.0f} ms", "100 ms", ms < 100, method="after numpy")
