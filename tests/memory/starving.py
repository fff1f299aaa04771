"""Run under `failing_allocator.cpp`: one kind of work, with one allocation after another failing.

Each try is a process of its own, so that a crash is reported like any other fault.
"""

import ctypes
import faulthandler
import logging
import os
import sys
import traceback

import numpy as np

import zeronav_async as zn
from tests.navmesh import grounds, yards
from tests.soak.scene import streets
from tests.worlds import rough_grid

HANG_SECONDS = 20
ENDS = np.random.default_rng(0).uniform(1, 23, (2, 70, 2))
allocations_left = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations_left")


def furnish(nav):
    nav.register_material_cost("road", 0.5)
    nav.add_modifier(zn.Box((2, 8), (8, 14)), "road")
    nav.add_blocker(zn.Box((11, -1), (12, 5)))
    nav.add_link((9, 12), (15, 12), cost=2)


def walled_yard(nav):
    nav.add_geometry(*yards.block((12, 1, 12), (4, 2, 14), 20))
    return grounds.yard(nav)


def costs_on(nav, graph, count, **options):
    def ask():
        job = nav.compute_paths(graph, *ENDS[:, :count], **options)
        return [round(result.cost, 6) for result in nav.run_until(job, dt=0.1)]

    return ask


def bake(nav):
    mesh = walled_yard(nav)
    return lambda: grounds.built(nav, mesh).triangles()[0].tolist()


def mesh_paths(nav):
    return costs_on(nav, grounds.built(nav, walled_yard(nav)), 70)


def weighted_mesh_paths(nav):
    furnish(nav)
    return costs_on(nav, grounds.built(nav, walled_yard(nav)), 4, partial=True, max_cost=500)


def grid_paths(nav):
    furnish(nav)
    return costs_on(nav, zn.GridGraph(np.ones((64, 64), bool)), 6, smooth=True)


def rough_grid_paths(nav):
    return costs_on(nav, rough_grid(), 70)


def flow(nav):
    grid = rough_grid()
    return lambda: nav.run_until(nav.flow_field(grid, (5, 5)), dt=0.1).cost(ENDS[0]).tolist()


def road_build(nav):
    net = streets(nav)

    def ask():
        nav.run_until(net.build(), dt=0.1)
        return net.route((5, 0), (70, 60)).cost, net.terrains[0].heights.tolist()

    return ask


WORK = [bake, mesh_paths, weighted_mesh_paths, grid_paths, rough_grid_paths, flow, road_build]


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
    chosen = np.unique(np.geomspace(1, count, tries).round().astype(int)).tolist()
    faults = [failing for failing in chosen if not is_survived(work, failing, truth)]
    print(
        f"{work.__name__}: {len(chosen)} of {count} allocations; not survived: {faults}", flush=True
    )
    return not faults


if __name__ == "__main__":
    logging.disable()
    verdicts = [survives_all(work, int(sys.argv[1])) for work in WORK]
    sys.exit(not all(verdicts))
