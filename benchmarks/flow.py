"""Flow fields on a 1024² map, and queries for cover."""

import math
import statistics
import time
import timeit
from collections.abc import Iterator

import numpy as np

import zeronav_async as zn
from zeronav_async import formats

from .frames import world
from .harness import Row, data_file, frame_limits, frames_until_idle, in_fresh_process
from .navmeshes import CONFIG

POINTS = 100_000
MANY_GOALS = 10_000
COVER_RADIUS = 10
MAX_WORLD_RATIO = 1.5


def open_points(grid: zn.GridGraph, count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(np.argwhere(grid.walkable)[:, ::-1], count).astype(float)


def life_of_a_field(weighted: bool, goals: int, budget_ms: float) -> list[float]:
    """It is made, refreshed and dropped, so the frames include the freeing of two snapshots."""
    grid, nav = world(weighted)[0], zn.Runtime(budget_ms)
    job = nav.flow_field(grid, open_points(grid, goals))
    frames = frames_until_idle(nav)
    job.result().refresh()
    frames += frames_until_idle(nav)
    del job
    return frames + frames_until_idle(nav)


def field_times() -> Iterator[Row]:
    grid, nav = world(False)[0], zn.Runtime(math.inf)
    points = open_points(grid, POINTS)
    field = nav.run_until(nav.flow_field(grid, points[0]))
    seconds = min(timeit.repeat(lambda: nav.run_until(field.refresh()), number=1, repeat=3))
    yield Row(f"A field over {grid.walkable.sum():,} open cells", f"{seconds * 1000:.0f} ms")
    for ask in (field.cost, field.direction):
        many = min(timeit.repeat(lambda ask=ask: ask(points), number=1, repeat=9)) / POINTS
        one = min(timeit.repeat(lambda ask=ask: ask((500, 500)), number=1000, repeat=9)) / 1000
        times = f"{many * 1e9:.0f} ns each among {POINTS:,}, {one * 1e6:.1f} µs alone"
        yield Row(f"`{ask.__name__}` of a point", times)


def cover_time(copies: int) -> tuple[float, float, int]:
    """The median milliseconds, the mean number of points, and the triangles of the world."""
    vertices, triangles = formats.load_mesh(data_file("meshes/dungeon.obj"))
    shifts = [(200 * x, 0, 200 * z) for x in range(copies) for z in range(copies)]
    nav = zn.Runtime()
    nav.add_geometry(
        np.concatenate([vertices + shift for shift in shifts]),
        np.concatenate([triangles + index * len(vertices) for index in range(len(shifts))]),
    )
    mesh = nav.add_navmesh(CONFIG)
    nav.run_until(mesh.build(zn.Box(vertices.min(axis=0) - 30, vertices.max(axis=0) + 30)))
    corners = mesh.triangles()[0]
    times, counts = [], []
    for near, threat in np.random.default_rng(0).choice(corners, (300, 2)):
        started = time.perf_counter()
        counts.append(len(mesh.find_cover(near, threat, COVER_RADIUS)))
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times), statistics.mean(counts), len(shifts) * len(triangles)


def run() -> Iterator[Row]:
    data_file("grids")
    for weighted, goals in [(False, 1), (True, 1), (True, MANY_GOALS)]:
        work = f"A field to {goals:,} of 1024² {'weighted' if weighted else 'even'} cells"
        for budget_ms in (2.0, 0.5):
            frames = in_fresh_process(life_of_a_field, weighted, goals, budget_ms)
            yield frame_limits(work, frames, budget_ms)
    yield from field_times()
    (small, count, _), (large, _, triangles) = cover_time(1), cover_time(10)
    yield Row(f"Cover within {COVER_RADIUS} m in dungeon", f"{small:.2f} ms for {count:.0f} points")
    yield Row(
        f"The same among {triangles:,} triangles",
        f"{large:.2f} ms: {large / small:.2f} times",
        f"{MAX_WORLD_RATIO} times",
        large / small <= MAX_WORLD_RATIO,
    )
