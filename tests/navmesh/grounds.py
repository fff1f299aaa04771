"""Floors, sources and ways to run them, for tests of what surrounds the bake."""

import numpy as np

import zeronav_async as zn

SMALL = zn.NavMeshConfig(sector_size=8, cell_size=0.4)
"""Sectors that bake in few steps. The agent's radius is one cell."""


def floor(x, z, far_x, far_z, y=0.0):
    corners = [(x, y, z), (x, y, far_z), (far_x, y, far_z), (far_x, y, z)]
    return corners, [(0, 1, 2), (0, 2, 3)]


def under(box):
    return floor(box.min.x, box.min.z, box.max.x, box.max.z)


def yard(nav, width=24, depth=24, **options):
    nav.add_geometry(*floor(0, 0, width, depth))
    return nav.add_navmesh(SMALL, **options)


def built(nav, mesh, box=None):
    nav.run_until(mesh.build(box), dt=1 / 60)
    return mesh


def wall_in(nav, x, z, far_x, far_z):
    """Obstacles all round a room."""
    for low, high in [
        ((x, z), (far_x, z + 0.5)),
        ((x, far_z - 0.5), (far_x, far_z)),
        ((x, z), (x + 0.5, far_z)),
        ((far_x - 0.5, z), (far_x, far_z)),
    ]:
        nav.add_obstacle(zn.Box(low, high))


def baked(mesh):
    return mesh.statistics().sectors_baked


def is_same(mesh, other):
    return all(map(np.array_equal, mesh.triangles(), other.triangles()))


def pass_time(nav, seconds, dt=0.05):
    for _ in range(round(seconds / dt)):
        nav.tick(dt)
        for _ in range(10_000):
            if nav.idle or not nav.tick(0).steps:
                break


def tick_until(nav, is_reached, dt=0):
    for _ in range(20_000):
        if is_reached():
            return
        nav.tick(dt)
    raise AssertionError("it never happened")


class Source:
    """Endless flat ground. It raises `error` for the sectors that `fails` picks."""

    def __init__(self, nav, error=None, fails=lambda key: True):
        self.nav, self.error, self.fails = nav, error, fails
        self.calls = []

    def __call__(self, box):
        key = (int(box.center.x // 8), int(box.center.z // 8))
        self.calls.append((key, self.nav.time))
        if self.error is not None and self.fails(key):
            raise self.error("no ground yet")
        return under(box)


def streamed(nav, *arguments, max_sectors=None):
    source = Source(nav, *arguments)
    return nav.add_navmesh(SMALL, source=source, max_sectors=max_sectors), source
