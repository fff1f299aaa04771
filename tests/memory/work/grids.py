import numpy as np

import zeronav_async as zn
from tests.memory.work.parts import ENDS, costs_on, furnish
from tests.worlds import rough_grid


def grid_paths(nav):
    furnish(nav)
    return costs_on(nav, zn.GridGraph(np.ones((64, 64), bool)), 6, smooth=True)


def rough_grid_paths(nav):
    return costs_on(nav, rough_grid(), 70)


def flow(nav):
    grid = rough_grid()
    return lambda: nav.run_until(nav.flow_field(grid, (5, 5)), dt=0.1).cost(ENDS[0]).tolist()


WORK = [grid_paths, rough_grid_paths, flow]
