"""Run under `failing_allocator.cpp`: one kind of work, with one allocation after another failing.

Each try is a process of its own, so that a crash is reported like any other fault.
By hand, where a number of TRIES above the count tries every allocation:

    c++ -shared -fPIC -o failing.so tests/memory/failing_allocator.cpp -ldl
    LD_PRELOAD=./failing.so OPENBLAS_NUM_THREADS=1 python -m tests.memory.starving TRIES [NAME ...]
"""

import ctypes
import faulthandler
import logging
import os
import sys
import traceback

import numpy as np

import zeronav_async as zn
from tests.memory.work import grids, navmeshes, roads, world

HANG_SECONDS = 20
WORK = [*grids.WORK, *navmeshes.WORK, *roads.WORK, *world.WORK]
allocations_left = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations_left")


def attempt(work, failing, truth=None):
    """Returns the answer, and the number of allocations. A second try must give the truth."""
    nav = zn.Runtime(budget_steps=50)
    ask = work(nav)
    allocations_left.value = failing
    try:
        answer = ask()
        nav.run_until_idle(dt=0.1)
    except MemoryError:
        answer = truth
    count, allocations_left.value = failing - allocations_left.value, 0
    assert truth is None or answer == truth == ask()
    return answer, count


def is_survived(work, failing, truth):
    if (child := os.fork()) == 0:
        try:
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            sys.unraisablehook = lambda swallowed: (print(swallowed, flush=True), os._exit(1))
            attempt(work, failing, truth)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def survives_all(work, tries):
    truth, count = attempt(work, 10**9)
    spread = np.geomspace(1, count, tries).round() if tries < count else np.arange(count) + 1
    chosen = np.unique(spread.astype(int)).tolist()
    faults = [failing for failing in chosen if not is_survived(work, failing, truth)]
    print(
        f"{work.__name__}: {len(chosen)} of {count} allocations; not survived: {faults}", flush=True
    )
    return not faults


if __name__ == "__main__":
    logging.disable()
    tries, *names = sys.argv[1:]
    chosen = [{work.__name__: work for work in WORK}[name] for name in names] or WORK
    verdicts = [survives_all(work, int(tries)) for work in chosen]
    sys.exit(not all(verdicts))
