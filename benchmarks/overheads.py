"""What the runtime costs before any real work is done."""

import statistics
import subprocess
import sys
import timeit
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np

import zeronav_async as zn

from .harness import Row

TIME_IMPORT = """
import time, numpy
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""


def microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=2000, repeat=7)) / 2000 * 1e6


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


def short_path_us(side: int) -> float:
    nav, grid = zn.Runtime(), zn.GridGraph(np.ones((side, side), bool))
    middle = side // 2
    return microseconds(lambda: nav.find_path(grid, (middle, middle), (middle + 2, middle + 1)))


def run() -> Iterator[Row]:
    for statement in ("import zeronav_async", "from zeronav_async import GridGraph, Runtime"):
        ms = import_ms(statement)
        yield Row(f"`{statement}`, after numpy", f"{ms:.0f} ms", "100 ms", ms < 100)
    megabytes = queued_megabytes(10_000)
    yield Row(
        "10,000 queued requests and their paths", f"{megabytes:.1f} MB", "20 MB", megabytes < 20
    )
    small, large = short_path_us(32), short_path_us(1024)
    times = f"{large:.1f} µs on 1024², {small:.1f} µs on 32²"
    yield Row("A path of three cells", times, "within 20%", large < 1.2 * small)
    yield Row("An empty tick", f"{microseconds(zn.Runtime().tick):.1f} µs")
