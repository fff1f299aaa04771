"""Bakes and paths beside Recast and Detour, and memory on a long walk through a streamed world.

The peer is `recast_peer.cpp`, which needs Debian's librecast-dev.
"""

import csv
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import zeronav_async as zn
from zeronav_async import formats

from .harness import NoDataError, Row, data_file, frame_limits, frames_until_idle, in_fresh_process

LEVELS = ["dungeon", "nav_test", "undulating"]
CONFIG = zn.NavMeshConfig(
    agent_radius=0.6, agent_height=2, max_step=0.9, cell_size=0.3, cell_height=0.2, sector_size=14.4
)
"""The peer's settings."""

ROUNDS, BAKES = 5, 5
MAX_BAKE_RATIO = 1.5
WALK_METRES = 5000


def compiled_peer(folder: str) -> Path:
    source, program = Path(__file__).with_name("recast_peer.cpp"), Path(folder, "recast_peer")
    command = ["c++", "-O2", "-std=c++17", "-o", program, source, "-lRecast", "-lDetour"]
    if subprocess.run(command, capture_output=True).returncode:
        raise NoDataError("the peer does not compile; run `apt-get install librecast-dev`")
    return program


def bake(geometry: tuple) -> tuple[zn.Runtime, zn.NavMesh, float]:
    """The milliseconds are from triangles to the last sector, in frames of 1 ms."""
    started = time.perf_counter()
    nav = zn.Runtime(1.0)
    nav.add_geometry(*geometry)
    mesh = nav.add_navmesh(CONFIG)
    nav.run_until(mesh.build())
    return nav, mesh, (time.perf_counter() - started) * 1000


def bake_frames() -> list[float]:
    frames = []
    for name in LEVELS:
        nav = zn.Runtime(1.0)
        nav.add_geometry(*formats.load_mesh(data_file(f"meshes/{name}.obj")))
        nav.add_navmesh(CONFIG).build()
        frames += frames_until_idle(nav)
    return frames


def compare(name: str, peer: Path) -> Iterator[Row]:
    level, pairs = data_file(f"meshes/{name}.obj"), data_file(f"meshes/{name}.pairs.csv")
    geometry = formats.load_mesh(level)
    rounds = []
    for _ in range(ROUNDS):  # The peer reports its best of five, so we take ours.
        theirs = json.loads(subprocess.check_output([peer, level, pairs]))
        nav, mesh, ms = min((bake(geometry) for _ in range(BAKES)), key=lambda run: run[2])
        rounds.append((ms / theirs["bake_ms"], ms, theirs["bake_ms"]))
    ratio, ms, their_ms = statistics.median_low(rounds)
    times = f"{ms:.0f} ms, Recast {their_ms:.0f} ms: {ratio:.2f} times"
    yield Row(f"{name}, bake", times, f"{MAX_BAKE_RATIO} times", ratio <= MAX_BAKE_RATIO)
    area = mesh.statistics().area / theirs["area"]
    yield Row(f"{name}, area", f"{area:.3f} of Recast's", "0.9 to 1.12", 0.9 <= area <= 1.12)
    if pairs.exists():
        yield from compare_paths(name, nav, mesh, pairs, theirs)


def compare_paths(
    name: str, nav: zn.Runtime, mesh: zn.NavMesh, pairs: Path, theirs: dict
) -> Iterator[Row]:
    ends = np.array(
        [row[:6] for row in list(csv.reader(pairs.read_text().splitlines()))[1:]], float
    )
    lengths = np.array(theirs["lengths"])
    results = nav.run_until(nav.compute_paths(mesh, ends[:, :3], ends[:, 3:]))
    agreeing = sum(
        bool(ours) == (length >= 0) for ours, length in zip(results, lengths, strict=True)
    )
    yield Row(
        f"{name}, reachability",
        f"{agreeing} of {len(ends)} pairs agree",
        "99%",
        agreeing >= 0.99 * len(ends),
    )
    ratio = np.mean(
        [
            ours.length / length
            for ours, length in zip(results, lengths, strict=True)
            if ours and length > 0
        ]
    )
    yield Row(f"{name}, mean length", f"{ratio:.3f} of Detour's", "1.02", bool(ratio <= 1.02))
    reachable = ends[lengths >= 0]
    started = time.perf_counter()
    nav.run_until(nav.compute_paths(mesh, reachable[:, :3], reachable[:, 3:]))
    each = (time.perf_counter() - started) / len(reachable) * 1e6
    yield Row(f"{name}, a path", f"{each:.0f} µs, Detour {theirs['query_us']:.1f} µs")


def rolling_ground(box: zn.Box) -> tuple[np.ndarray, np.ndarray]:
    xs, zs = (np.arange(box.min[axis] // 2 * 2, box.max[axis] + 2, 2) for axis in (0, 2))
    x, z = np.meshgrid(xs, zs)
    vertices = np.stack([x, np.sin(x / 9) * np.cos(z / 7), z], axis=-1).reshape(-1, 3)
    first = (np.arange(len(zs) - 1)[:, None] * len(xs) + np.arange(len(xs) - 1)).reshape(-1, 1)
    corners = np.array([0, len(xs), 1, 1, len(xs), len(xs) + 1])
    return vertices, (first + corners).reshape(-1, 3)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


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
    data_file("meshes")
    with tempfile.TemporaryDirectory() as folder:
        peer = compiled_peer(folder)
        for name in LEVELS:
            yield from compare(name, peer)
    yield frame_limits("Baking the three levels", in_fresh_process(bake_frames), 1.0)
    frames, megabytes, baked = in_fresh_process(long_walk)
    yield frame_limits("A streamed walk of 5 km", frames, 1.0)
    growth = megabytes[-1] - megabytes[0]
    memory = (
        f"{megabytes[0]:.1f} MB at 1 km, {megabytes[-1]:.1f} MB at 5 km, {baked:,} sectors baked"
    )
    yield Row("Its memory, with `max_sectors=64`", memory, "within 2 MB", growth < 2)
