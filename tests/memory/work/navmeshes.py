from tests.memory.work.parts import costs_on, furnish
from tests.navmesh import grounds, yards


def walled_yard(nav):
    nav.add_geometry(*yards.block((12, 1, 12), (4, 2, 14), 20))
    return grounds.yard(nav)


def bake(nav):
    mesh = walled_yard(nav)
    return lambda: grounds.built(nav, mesh).triangles()[0].tolist()


def mesh_paths(nav):
    return costs_on(nav, grounds.built(nav, walled_yard(nav)), 70)


def weighted_mesh_paths(nav):
    furnish(nav)
    return costs_on(nav, grounds.built(nav, walled_yard(nav)), 4, partial=True, max_cost=500)


WORK = [bake, mesh_paths, weighted_mesh_paths]
