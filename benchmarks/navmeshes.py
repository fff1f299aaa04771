"""Bakes beside Recast, a square kilometre, and memory on a long walk through a streamed world.

The peer is `recast_peer.cpp`, which needs Debian's librecast-dev.
"""

import gc
import itertools
import json
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np

import zeronav_async as zn
from zeronav_async import formats

from .harness import (
    NoDataError,
    Row,
    cpu_ms,
    data_file,
    frame_limits,
    frames_until_idle,
    resident_megabytes,
    with_peak,
)
from .landscape import hills, landscape

LEVELS = ["dungeon", "nav_test", "undulating"]
CONFIG = zn.NavMeshConfig(
    agent_radius=0.6, agent_height=2, max_step=0.9, cell_size=0.3, cell_height=0.2, sector_size=14.4
)
"""The peer's settings."""

CELL_SIZES = [0.3, 0.15]
ROUNDS, BAKES = 7, 5
SMALL_SIDE, LARGE_SIDE = 320, 1000
MAX_GROWTH = 1.25
"""Of the cost of a square metre, between those two sides: room for the machine's drift."""

EDITS = 200
FURTHER_RUNTIMES = 40
WALK_METRES = 5000


def compiled_peer(folder: str) -> Path:
    source, program = Path(__file__).with_name("recast_peer.cpp"), Path(folder, "recast_peer")
    command = ["c++", "-O2", "-std=c++17", "-o", program, source, "-lRecast", "-lDetour"]
    if subprocess.run(command, capture_output=True).returncode:
        raise NoDataError("the peer does not compile; run `apt-get install librecast-dev`")
    return program


def bake(
    geometry: tuple, config: zn.NavMeshConfig = CONFIG
) -> tuple[zn.Runtime, zn.NavMesh, float]:
    """The milliseconds are from triangles to the last sector, in frames of 1 ms."""
    started = time.perf_counter()
    nav = zn.Runtime(1.0)
    nav.add_geometry(*geometry)
    mesh = nav.add_navmesh(config)
    nav.run_until(mesh.build())
    return nav, mesh, (time.perf_counter() - started) * 1000


def level(name: str) -> tuple:
    return formats.load_mesh(data_file(f"meshes/{name}.obj"))


def bake_frames(names: list[str], cell_sizes: list[float]) -> list[float]:
    frames = []
    for name, cell_size in itertools.product(names, cell_sizes):
        nav = zn.Runtime(1.0)
        nav.add_geometry(*level(name))
        nav.add_navmesh(attrs.evolve(CONFIG, cell_size=cell_size)).build()
        frames += frames_until_idle(nav)
    return frames


def compare(name: str, cell_size: float, peer: Path) -> Row:
    geometry, config = level(name), attrs.evolve(CONFIG, cell_size=cell_size)
    command = [peer, data_file(f"meshes/{name}.obj"), "", str(cell_size)]
    rounds = []
    for _ in range(ROUNDS):  # The peer reports its best of five, so we take ours.
        theirs = json.loads(subprocess.check_output(command))
        _, mesh, ms = min((bake(geometry, config) for _ in range(BAKES)), key=lambda run: run[2])
        rounds.append((ms / theirs["bake_ms"], ms, theirs["bake_ms"]))
    ratio, ms, their_ms = statistics.median_low(rounds)
    area = mesh.statistics().area / theirs["area"]
    return Row(
        f"Bake `{name}`, {cell_size:g} m cells",
        f"{ms:.0f} ms",
        "no slower",
        ratio <= 1 and 0.9 <= area <= 1.12,
        peer=f"Recast {their_ms:.0f} ms",
        ratio=f"{ratio:.2f} of its time",
        megabytes=with_peak(bake_frames, [name], [cell_size])[1],
        method=f"median of {ROUNDS} bests of five, in 1 ms frames; {area:.2f} of its area",
    )


class Scale(NamedTuple):
    """Of one world. The times are thread CPU time, in milliseconds."""

    sectors: int
    megabytes: float
    bake_frames: list[float]
    edit_frames: list[float]
    statistics_ms: float
    collection_ms: tuple[float, float]
    """Of a full garbage collection, before the bake and after it."""


def at_scale(side: float) -> Scale:
    """Bake it all, then carve a crate here and there. The garbage collector is on."""
    nav, before = zn.Runtime(1.0), resident_megabytes()
    for geometry in landscape(side):
        nav.add_geometry(*geometry)
    mesh = nav.add_navmesh()
    bare_collection_ms, job = cpu_ms(gc.collect), mesh.build()
    baking = frames_until_idle(nav)
    megabytes, editing = resident_megabytes() - before, []
    for x, z in np.random.default_rng(1).uniform(0, side, (EDITS, 2)):
        editing.append(cpu_ms(nav.add_obstacle, zn.Box((x, z), (x + 2, z + 2))))
        editing += frames_until_idle(nav)
    collection_ms = bare_collection_ms, cpu_ms(gc.collect)
    return Scale(job.result(), megabytes, baking, editing, cpu_ms(mesh.statistics), collection_ms)


def loading_rows(side: float) -> list[Row]:
    """Bake and save it, and load it into one runtime after another."""
    nav = zn.Runtime(math.inf)
    for geometry in landscape(side):
        nav.add_geometry(*geometry)
    mesh = nav.add_navmesh()
    bake_ms = cpu_ms(nav.run_until, mesh.build())
    first, *further = (zn.Runtime() for _ in range(1 + FURTHER_RUNTIMES))
    with tempfile.TemporaryDirectory() as folder:
        mesh.save(file := Path(folder, "level.znav"))
        first_ms, before = cpu_ms(first.load_navmesh, file), resident_megabytes()
        further_ms = statistics.median(cpu_ms(each.load_navmesh, file) for each in further)
        megabytes, size = (resident_megabytes() - before) / len(further), file.stat().st_size
    return [
        Row(
            f"Load that 1 km² from a file of {size / 1e6:.0f} MB",
            f"{first_ms:.0f} ms",
            "a twentieth of the bake",
            first_ms <= bake_ms / 20,
            peer=f"its bake {bake_ms / 1000:.1f} s",
            ratio=f"1/{bake_ms / first_ms:.0f} of its time",
            method="thread CPU time, with every check; the file is in the system's cache",
        ),
        Row(
            "Load it into a further runtime",
            f"{further_ms:.0f} ms, {megabytes:.1f} MB kept",
            method=f"median time and mean memory of {FURTHER_RUNTIMES}",
        ),
    ]


def scale_rows() -> Iterator[Row]:
    small, _ = with_peak(at_scale, SMALL_SIDE)
    large, peak = with_peak(at_scale, LARGE_SIDE)
    work = (LARGE_SIDE / SMALL_SIDE) ** 2
    seconds, small_seconds = (sum(each.bake_frames) / 1000 for each in (large, small))
    time_growth, memory_growth = seconds / small_seconds, large.megabytes / small.megabytes
    yield Row(
        f"Bake 1 km² of hills and houses, {large.sectors:,} sectors",
        f"{seconds:.1f} s, {large.megabytes:.0f} MB kept",
        "grows as the work",
        max(time_growth, memory_growth) <= MAX_GROWTH * work,
        peer=f"{SMALL_SIDE} m square {small_seconds:.2f} s, {small.megabytes:.0f} MB",
        ratio=f"{time_growth:.1f} and {memory_growth:.1f} times, for {work:.1f} times the ground",
        megabytes=peak,
        method="default settings; the memory includes the triangles",
    )
    yield frame_limits("Baking that 1 km²", large.bake_frames, 1.0)
    edit_ms, small_edit_ms = (sum(each.edit_frames) / EDITS for each in (large, small))
    yield Row(
        "Carve an obstacle out of it",
        f"{edit_ms:.1f} ms; `statistics()` {large.statistics_ms * 1000:.0f} µs",
        "does not grow",
        edit_ms <= MAX_GROWTH * small_edit_ms,
        peer=f"{SMALL_SIDE} m square {small_edit_ms:.1f} ms",
        ratio=f"{edit_ms / small_edit_ms:.2f} of its time",
        method=f"mean of {EDITS}, from the call to the last sector",
    )
    yield frame_limits("Carving those obstacles", large.edit_frames, 1.0)
    yield Row(
        "A full garbage collection beside it",
        f"{large.collection_ms[1]:.0f} ms",
        peer=f"before the bake {large.collection_ms[0]:.0f} ms",
        method="without `gc.freeze()`; outside the frame limits",
    )


def rolling_ground(box: zn.Box) -> tuple[np.ndarray, np.ndarray]:
    return hills(*(np.arange(box.min[axis] // 2 * 2, box.max[axis] + 2, 2) for axis in (0, 2)))


def long_walk() -> tuple[list[float], list[float], int]:
    """A volume and a live path go along. Returns frames, memory at each km, and sectors baked."""
    nav = zn.Runtime(1.0)
    mesh = nav.add_navmesh(source=rolling_ground, max_sectors=64)
    volume, path = nav.add_prebuild((0, 0, 0), (40, 5, 40)), nav.create_path(mesh)
    frames, megabytes = [], []
    for metres in range(5, WALK_METRES + 1, 5):
        volume.center = (metres, 0, 0)
        path.compute((metres, 0), (metres + 30, 10))
        frames += frames_until_idle(nav)
        if path.status != "success" or mesh.statistics().sectors_resident > 64:
            raise AssertionError(f"at {metres} m: {path.result}, {mesh.statistics()}")
        if metres % 1000 == 0:
            megabytes.append(resident_megabytes())
    return frames, megabytes, mesh.statistics().sectors_baked


def run() -> Iterator[Row]:
    yield from scale_rows()
    yield from with_peak(loading_rows, LARGE_SIDE)[0]
    (frames, megabytes, baked), peak = with_peak(long_walk)
    yield frame_limits("A streamed walk of 5 km", frames, 1.0)
    yield Row(
        "Its memory, with `max_sectors=64`",
        f"{megabytes[0]:.1f} MB at 1 km, {megabytes[-1]:.1f} MB at 5 km",
        "within 2 MB",
        megabytes[-1] - megabytes[0] < 2,
        megabytes=peak,
        method=f"{baked:,} sectors baked",
    )
    data_file("meshes")
    frames, peak = with_peak(bake_frames, LEVELS, CELL_SIZES)
    yield frame_limits("Baking the three levels at both cell sizes", frames, 1.0, peak)
    with tempfile.TemporaryDirectory() as folder:
        peer = compiled_peer(folder)
        for cell_size, name in itertools.product(CELL_SIZES, LEVELS):
            yield compare(name, cell_size, peer)
