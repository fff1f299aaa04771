"""Road builds against SUMO's netconvert, edits against whole builds, routes against scipy."""

import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import zeronav_async as zn
from zeronav_async import formats, roads

from .harness import (
    Row,
    data_file,
    frame_limits,
    frames_until_idle,
    in_fresh_process,
    peak_megabytes,
)

ROUNDS = 3
ROUTES = 1000


def andorra(nav: zn.Runtime) -> roads.RoadNetwork:
    latitude, longitude, step = 42.55, 1.55, 1 / 1200
    w = 1 - 0.00669437999014 * math.sin(math.radians(latitude)) ** 2
    east = math.radians(6378137) * math.cos(math.radians(latitude)) / w**0.5
    north = math.radians(6378137) * (1 - 0.00669437999014) / w**1.5
    terrain = formats.load_terrain(
        data_file("roads/andorra_height.png"),
        spacing=(east * step, north * step),
        origin=(east * (1.40 - longitude), 0, north * (latitude - 42.70)),
    )
    plan = formats.load_osm(data_file("roads/andorra.osm"), origin=(latitude, longitude))
    return roads.RoadNetwork.from_plan(nav, plan, terrain=terrain)


def streets(nav: zn.Runtime, size: int, spacing: float = 80) -> roads.RoadNetwork:
    """A grid of streets on hills that are sampled every 2 m."""
    steps = np.arange(-40, size * spacing, 2.0)
    heights = 6 * np.sin(steps / 70) * np.cos(steps / 90)[:, None]
    terrain = roads.Terrain(heights, origin=(-40, 0, -40), spacing=2)
    plan = roads.procedural.grid(size, size, spacing=spacing, jitter=spacing / 10)
    return roads.RoadNetwork.from_plan(nav, plan, terrain=terrain)


def city(nav: zn.Runtime) -> roads.RoadNetwork:
    return streets(nav, 88, spacing=50)


def frames_of_builds(make: Callable, budget_ms: float) -> list[float]:
    """The first build, one that replaces it, and taking it down."""
    nav = zn.Runtime(budget_ms)
    net = make(nav)
    frames = []
    for start in (net.build, lambda: net.build(all=True), net.destroy):
        job = start()
        frames += frames_until_idle(nav)
        job.result()
    return frames


def seconds_for_andorra() -> tuple[float, float, float]:
    nav = zn.Runtime()
    started = time.perf_counter()
    net = andorra(nav)
    loaded = time.perf_counter()
    nav.run_until(net.build())
    return loaded - started, time.perf_counter() - loaded, peak_megabytes()


def seconds_for_netconvert() -> float:
    import sumo  # noqa: PLC0415 - a peer

    program = Path(sumo.SUMO_HOME) / "bin" / "netconvert"
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["--osm-files", data_file("roads/andorra.osm"), "-o", f"{folder}/andorra.xml"]
        started = time.perf_counter()
        subprocess.run([program, *arguments, "-X", "never"], check=True, capture_output=True)
        return time.perf_counter() - started


def edit_costs() -> tuple[float, float, float]:
    """Seconds: a whole build of 32 by 32, and moving a node there and among 10 by 10."""
    nav = zn.Runtime(math.inf)

    def timed(net: roads.RoadNetwork) -> float:
        started = time.perf_counter()
        net.build()
        nav.run_until_idle()
        return time.perf_counter() - started

    large, small = streets(nav, 32), streets(nav, 10)
    whole, _ = timed(large), timed(small)
    moves: dict[roads.RoadNetwork, list[float]] = {large: [], small: []}
    for column, row in np.ndindex(6, 6):
        for net, times in moves.items():
            node = net.node(f"g{column + 2}_{row + 2}")
            net.move_node(node.id, (node.position.x + 5, node.position.z - 3))
            times.append(timed(net))
    return whole, statistics.median(moves[large]), statistics.median(moves[small])


def route_costs() -> tuple[float, float]:
    """Mean seconds for a route with its points, and for scipy's Dijkstra from the same lane."""
    from scipy.sparse import csr_array  # noqa: PLC0415 - a peer
    from scipy.sparse.csgraph import dijkstra  # noqa: PLC0415

    nav = zn.Runtime()
    net = andorra(nav)
    nav.run_until(net.build())
    ids, sources, targets, costs = roads.lanes.arcs(net)
    ends = sources.astype(np.int32), targets.astype(np.int32)
    graph = csr_array((costs, ends), shape=(len(ids), len(ids)))
    ours = theirs = 0.0
    for start, goal in np.random.default_rng(0).integers(len(ids), size=(ROUTES, 2)):
        started = time.perf_counter()
        route = net.route(roads.LanePosition(ids[start], 0), roads.LanePosition(ids[goal], 0))
        between = time.perf_counter()
        truth = dijkstra(graph, indices=start)[goal]
        ours, theirs = ours + between - started, theirs + time.perf_counter() - between
        if not math.isclose(math.inf if route is None else route.cost, truth):
            raise AssertionError("a route's cost is not scipy's")
    return ours / ROUTES, theirs / ROUTES


def run() -> Iterator[Row]:
    data_file("roads")
    for make, name in ((andorra, "Andorra"), (city, "15,312 streets")):
        for budget_ms in (2.0, 0.5):
            frames = in_fresh_process(frames_of_builds, make, budget_ms)
            yield frame_limits(f"{name}: build, rebuild, destroy", frames, budget_ms)
    rounds = [
        (*in_fresh_process(seconds_for_andorra), seconds_for_netconvert()) for _ in range(ROUNDS)
    ]
    loading, building, megabytes, peer = map(statistics.median, zip(*rounds, strict=True))
    yield Row(
        "Andorra's build, against netconvert",
        f"{building / peer:.2f} times: {building:.2f} s and {peer:.2f} s; with loading "
        f"{(loading + building) / peer:.2f} times; {megabytes:.0f} MB",
        "3 times",
        loading + building < 3 * peer,
    )
    whole, large, small = in_fresh_process(edit_costs)
    yield Row(
        "Moving a node among 32 by 32, against a whole build",
        f"{large / whole:.2%}: {large * 1000:.1f} ms and {whole:.2f} s",
        "2%",
        large <= 0.02 * whole,
    )
    yield Row(
        "The same, against 10 by 10", f"{large / small:.2f} times", "2 times", large <= 2 * small
    )
    ours, theirs = in_fresh_process(route_costs)
    yield Row(
        "A route across Andorra, against scipy's Dijkstra",
        f"{ours / theirs:.2f} times: {ours * 1e6:.0f} and {theirs * 1e6:.0f} µs",
        "1 time",
        ours < theirs,
    )
