"""Crowds against pyrvo, which wraps the RVO2 library, and crowds under a budget."""

import math
import time
from collections.abc import Iterator

import numpy as np

import zeronav_async as zn

from .harness import Row, cpu_ms, frame_limits, in_fresh_process, peak_megabytes, with_peak

DT = 1 / 60
RADIUS, SPEED, SPACING = 0.4, 5.0, 2.0
FRAMES = 300


def field(nav: zn.Runtime, size: int, kind: str) -> zn.Graph:
    if kind == "grid":
        return zn.GridGraph(np.ones((size, size), bool))
    corners = [(-1, 0, -1), (size, 0, -1), (size, 0, size), (-1, 0, size)]
    nav.add_geometry(corners, [(0, 2, 1), (0, 3, 2)])
    mesh = nav.add_navmesh()
    nav.run_until(mesh.build(), dt=0)
    return mesh


def crowd(count: int) -> tuple[int, np.ndarray, np.ndarray]:
    """The side of a field, and for each agent a start on a lattice and another's start as goal."""
    side, rng = math.ceil(math.sqrt(count)), np.random.default_rng(0)
    starts = 2 + SPACING * np.array(list(np.ndindex(side, side)))[:count]
    starts += rng.uniform(-0.3, 0.3, starts.shape)
    return int(side * SPACING) + 4, starts, rng.permutation(starts)


def under_way(count: int, kind: str) -> zn.Runtime:
    size, starts, goals = crowd(count)
    nav = zn.Runtime(math.inf)
    graph = field(nav, size, kind)
    for start, goal in zip(starts, goals, strict=True):
        nav.create_agent(graph, start, radius=RADIUS, speed=SPEED).move_to(goal)
    nav.run_until_idle(dt=0)
    return nav


def against_pyrvo(count: int, kind: str) -> tuple[float, float, float]:
    """Mean seconds for a whole tick and for the peer's step alone, in turns, and our megabytes."""
    nav, (_, starts, goals) = under_way(count, kind), crowd(count)
    nav.tick(DT)
    megabytes = peak_megabytes()
    import pyrvo  # noqa: PLC0415 - a peer

    peer = pyrvo.RVOSimulator(DT, 4 * RADIUS + SPEED, 10, 1.0, 0.2, RADIUS, SPEED)
    for start in starts:
        peer.add_agent(tuple(start))
    ours = theirs = 0.0
    for frame in range(FRAMES):
        if frame % 10 == 0:
            places = np.array([peer.get_agent_position(at).to_tuple() for at in range(count)])
            ways = goals - places
            ways *= SPEED / np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), SPEED)
            for index, way in enumerate(ways.tolist()):
                peer.set_agent_pref_velocity(index, tuple(way))
        started = time.thread_time()
        nav.tick(DT)
        between = time.thread_time()
        peer.do_step()
        ours, theirs = ours + between - started, theirs + time.thread_time() - between
    return ours / FRAMES, theirs / FRAMES, megabytes


def under_budget(count: int, kind: str) -> tuple[list[float], int]:
    """Frames while all are sent off at once and sent on as they arrive, and the searches done."""
    size, starts, goals = crowd(count)
    nav, rng = zn.Runtime(2.0), np.random.default_rng(1)
    graph = field(nav, size, kind)
    for start, goal in zip(starts, goals, strict=True):
        agent = nav.create_agent(graph, start, radius=RADIUS, speed=SPEED)
        agent.state_changed.connect(
            lambda state, agent=agent: state == "arrived" and agent.move_to(rng.choice(goals))
        )
        agent.move_to(goal)
    searches = []
    nav.diagnostics.search_ended.connect(lambda result: searches.append(bool(result)))
    frames = [cpu_ms(nav.tick, DT) for _ in range(6 * FRAMES)]
    if len(searches) <= count or not all(searches) or nav.tick(DT).pending > count / 100:
        raise AssertionError("the searches did not keep up")
    return frames, len(searches)


def run() -> Iterator[Row]:
    for kind in ("grid", "navmesh"):
        ours, theirs, peak = in_fresh_process(against_pyrvo, 5000, kind)
        yield Row(
            f"A frame of 5,000 avoiding agents on a {kind}",
            f"{ours * 1000:.1f} ms",
            "1.5 times as fast",
            theirs >= 1.5 * ours,
            f"pyrvo, {theirs * 1000:.1f} ms",
            f"{theirs / ours:.2f} times as fast",
            peak,
            f"{FRAMES} frames in turns; ours a whole tick, pyrvo avoidance alone and no walls",
        )
        (frames, searches), peak = with_peak(under_budget, 1000, kind)
        work = f"1,000 agents on a {kind}, {searches:,} searches"
        yield frame_limits(work, frames, 2.0, peak)
