from types import SimpleNamespace

import numpy as np

import zeronav_async as zn
from tests.memory.work.parts import costs_on, furnish

COUNT = 24


def zones_and_links(nav):
    """An edit that fails is made again, which would do nothing if it had been half made."""
    grid = zn.GridGraph(np.ones((32, 32), bool))
    nav.register_material_cost("mud", 1.01)
    furnish(nav)
    costs = costs_on(nav, grid, 6)
    handles = []

    def ask():
        while len(handles) < COUNT:
            x = len(handles) % 29
            box = zn.Box((x, 0), (x + 1, 30))
            handles.append(
                nav.add_modifier(box, "mud") if x % 2 else nav.add_link((x, 0), (x, 9), cost=8)
            )
        for index, handle in enumerate(handles[:8]):
            if isinstance(handle, zn.Modifier):
                handle.box = zn.Box((0, index), (30, index + 1))
            else:
                handle.end = (index % 29, 20)
        for handle in handles[8:20]:
            handle.remove()
        return costs(), len(nav._world.handles)

    return ask


def live_paths(nav):
    grid = zn.GridGraph(np.ones((8, 32), bool))
    door = nav.add_blocker(zn.Box((10, -1), (11, 9)), blocked=False)
    paths = [nav.create_path(grid) for _ in range(COUNT)]

    def ask():
        door.blocked = False
        jobs = [path.compute((0, index % 8), (20, 0)) for index, path in enumerate(paths)]
        nav.run_until_idle(dt=0.1)
        door.blocked = True
        nav.run_until_idle(dt=0.1)
        statuses = [path.status for path in paths]
        assert statuses.count("blocked") + statuses.count("failed") == COUNT, set(statuses)
        if "failed" in statuses:
            assert statuses.count("failed") == 1
            raise MemoryError
        return [job.result().cost for job in jobs]

    return ask


def moving_blocker(nav):
    grid, cart = zn.GridGraph(np.ones((8, 32), bool)), SimpleNamespace(position=(10, 30))
    nav.add_blocker(zn.Box((0, -1), (1, 9)), owner=cart)
    paths = [nav.create_path(grid) for _ in range(COUNT)]

    def ask():
        cart.position = (10, 30)
        nav.run_until_idle(dt=0.1)
        jobs = [path.compute((0, index % 8), (20, 0)) for index, path in enumerate(paths)]
        nav.run_until_idle(dt=0.1)
        for x in (30, 10, 10.2):
            cart.position = (x, 0)
            nav.run_until_idle(dt=0.1)
        assert {path.status for path in paths} <= {"blocked", "failed"}
        if any(path.status == "failed" for path in paths):
            raise MemoryError
        return [job.result().cost for job in jobs]

    return ask


def shapes(nav):
    grid = zn.GridGraph(np.ones((24, 24), bool))
    mesh = nav.add_navmesh_from_outline([(0, 0), (24, 0), (24, 24), (0, 24)], agent_radius=0.3)
    blocker = nav.add_blocker(zn.Circle((5, 5), 1))

    def ask():
        blocker.box = zn.Polygon([(8, 4), (16, 4), (16, 20), (14, 20), (14, 6), (8, 6)])
        options = {"exclude": [zn.Circle((12, 2), 1.5)], "smooth": True}
        costs = [nav.find_path(graph, (10, 9), (20, 9), **options).cost for graph in (grid, mesh)]
        return costs, nav.slide(mesh, (13.9, 9), (20, 2))

    return ask


WORK = [zones_and_links, live_paths, moving_blocker, shapes]
