"""A large bake on one worker and on two, on each kind of executor. It needs a quiet machine."""

import contextlib
import hashlib
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import NamedTuple

import zeronav_async as zn

from .harness import Row, frame_limits, with_peak
from .landscape import landscape

SIDE, WARM_UP_SIDE, GAME_SIDE = 640, 160, 480
ROUNDS = 5
LEAST_SPEED_UP = 1.6
FRAME_SECONDS = 1 / 60

Pool = Callable[[int], AbstractContextManager[Executor]]


class Run(NamedTuple):
    seconds: float
    ticking_seconds: float
    digest: str


def process_pool(workers: int) -> Executor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


@contextlib.contextmanager
def dask_cluster(workers: int) -> Iterator[Executor]:
    import distributed  # noqa: PLC0415 - or it would count towards the others' memory

    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Of its health page.
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


POOLS: dict[str, Pool] = {
    "threads": ThreadPoolExecutor,
    "processes": process_pool,
    "Dask workers": dask_cluster,
}


def world(executor: Executor | None, side: float) -> tuple[zn.Runtime, zn.NavMesh]:
    nav = zn.Runtime(1.0, executor=executor)
    for geometry in landscape(side):
        nav.add_geometry(*geometry)
    return nav, nav.add_navmesh()


def bake(executor: Executor | None, side: float = SIDE) -> Run:
    nav, mesh = world(executor, side)
    started, ticking_started = time.perf_counter(), time.thread_time()
    nav.run_until(mesh.build())
    seconds, ticking = time.perf_counter() - started, time.thread_time() - ticking_started
    surface = b"".join(array.tobytes() for array in mesh.triangles())
    return Run(seconds, ticking, hashlib.sha256(surface).hexdigest())


def on_workers(kind: str, workers: int) -> Run:
    with POOLS[kind](workers) as executor:
        bake(executor, WARM_UP_SIDE)  # Starting a worker is not baking.
        return bake(executor)


def game_frames(kind: str) -> list[float]:
    """At 60 Hz, from a cold start."""
    with POOLS[kind](2) as executor:
        nav, mesh = world(executor, GAME_SIDE)
        job, frames = mesh.build(), []
        while not job.done:
            started = time.thread_time()
            report = nav.tick(FRAME_SECONDS)
            frames.append((time.thread_time() - started) * 1000)
            time.sleep(max(FRAME_SECONDS - report.spent_ms / 1000, 0))
        return frames


def run() -> Iterator[Row]:
    alone = bake(None)
    for kind in POOLS:
        rounds = []
        for _ in range(ROUNDS):
            (one, _), (two, peak) = (with_peak(on_workers, kind, count) for count in (1, 2))
            if {one.digest, two.digest} != {alone.digest}:
                raise AssertionError(f"{kind} baked another mesh than the ticking thread")
            rounds.append((one.seconds / two.seconds, one, two, peak))
        ratio, one, two, peak = statistics.median_low(rounds)
        yield Row(
            f"Bake {SIDE} m square on two {kind}",
            f"{two.seconds:.2f} s",
            f"{LEAST_SPEED_UP} times as fast",
            ratio >= LEAST_SPEED_UP,
            peer=f"one {one.seconds:.2f} s, none {alone.seconds:.2f} s",
            ratio=f"{ratio:.2f} times as fast",
            megabytes=peak,
            method=f"identical meshes; {two.ticking_seconds:.2f} s on the ticking thread; "
            "our process's memory",
        )
        frames, peak = with_peak(game_frames, kind)
        yield frame_limits(f"Baking at 60 Hz on two {kind}", frames, 1.0, peak)
