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
from .harness import Row, data_file, frame_limits, frames_until_idle, with_peak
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


def field_times() -> list[Row]:
    grid, nav = world(False)[0], zn.Runtime(math.inf)
    points = open_points(grid, POINTS)
    started = time.thread_time()
    field = nav.run_until(nav.flow_field(grid, points[0]))
    made = f"{(time.thread_time() - started) * 1000:.0f} ms"
    rows = [Row(f"A flow field over {grid.walkable.sum():,} open cells", made, method="one goal")]
    for ask in (field.cost, field.direction):
        many = min(timeit.repeat(lambda ask=ask: ask(points), number=1, repeat=9)) / POINTS
        one = min(timeit.repeat(lambda ask=ask: ask((500, 500)), number=1000, repeat=9)) / 1000
        times = f"{many * 1e9:.0f} ns in bulk, {one * 1e6:.1f} µs alone"
        method = f"{POINTS:,} scattered points, and one; best of 9"
        rows.append(Row(f"A flow field's `{ask.__name__}` at a point", times, method=method))
    return rows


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
        ground = "costs of 1 to 4" if weighted else "even"
        work = f"A flow field to {goals:,} of 1024² cells, {ground}"
        for budget_ms in (2.0, 0.5):
            frames, megabytes = with_peak(life_of_a_field, weighted, goals, budget_ms)
            yield frame_limits(work, frames, budget_ms, megabytes)
    rows, megabytes = with_peak(field_times)
    yield from (row._replace(megabytes=megabytes) for row in rows)
    (small, count, _), _ = with_peak(cover_time, 1)
    (large, _, triangles), megabytes = with_peak(cover_time, 10)
    yield Row(
        f"Cover within {COVER_RADIUS} m, among {triangles:,} triangles",
        f"{large:.2f} ms",
        f"{MAX_WORLD_RATIO} times the time",
        large / small <= MAX_WORLD_RATIO,
        f"ourselves in one `dungeon`, {small:.2f} ms",
        f"{large / small:.2f} times the time",
        megabytes,
        f"median of 300 `find_cover` calls, which give {count:.0f} points on average",
    )
