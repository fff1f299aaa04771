"""Crowds against pyrvo, which wraps the RVO2 library, and crowds under a budget."""

import math
import time
from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

import zeronav_async as zn

from .game import BLOCK, Town
from .harness import Row, cpu_ms, frame_limits, in_fresh_process, peak_megabytes, with_peak

DT = 1 / 60
RADIUS, SPEED, SPACING = 0.4, 5.0, 2.0
FRAMES = 300
CHASERS, PLAYERS, CHASE_DT = 500, 8, 1 / 20
SQUAD, MOST_FRAMES_TO_SET_OFF = 500, 5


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
    frames, backlogs = [], []
    for _ in range(6 * FRAMES):
        frames.append(cpu_ms(lambda: backlogs.append(nav.tick(DT).pending)))
    if len(searches) <= count or not all(searches) or np.median(backlogs[-FRAMES:]) > count / 100:
        raise AssertionError("the searches did not keep up")
    return frames, len(searches)


def chasing(kind: str) -> tuple[list[float], float, float]:
    """Frames, and in the second half the share that waits and the median gap to a player."""
    town = Town(kind)
    nav, players = town.nav, []
    for number in range(PLAYERS):  # Each runs round a square of four blocks, at 3 m/s.
        x, z = BLOCK * (1 + 3 * (number % 3)), BLOCK * (1 + 3 * (number // 3))
        square = np.add((x, z), 2 * BLOCK * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
        runner = nav.create_follower(square, 3, loop=True)
        players.append(SimpleNamespace(position=runner.position, runner=runner))
    quarries = [players[number % PLAYERS] for number in range(CHASERS)]
    for player in quarries:
        start = nav.random_point(town.graph, rng=town.rng, near=player.position, radius=30)
        nav.create_agent(town.graph, start).follow(player, within=1)
    frames, waiting, gaps = [], [], []
    for frame in range(3 * FRAMES):
        for player in players:
            player.position = player.runner.position
        frames.append(cpu_ms(nav.tick, CHASE_DT))
        if frame >= 1.5 * FRAMES and frame % 10 == 0:
            waiting.append(np.mean([agent.state == "waiting" for agent in nav.agents]))
            offsets = nav.agent_positions() - [player.position for player in quarries]
            gaps.append(np.median(np.linalg.norm(offsets, axis=1)))
    return frames, max(waiting), max(gaps)


def setting_off(kind: str) -> tuple[int, float]:
    """Frames until a whole squad walks, and the milliseconds of the order itself."""
    town = Town(kind)
    nav, (across, along) = town.nav, np.mgrid[-2:3, -50:50]
    for x, z in zip(across.flat, along.flat, strict=True):
        nav.create_agent(town.graph, (BLOCK + x, 3 * BLOCK + z))
    nav.run_until_idle(dt=DT)
    nav.tick(DT)
    order_ms, frames = cpu_ms(nav.move_agents, nav.agents, (10 * BLOCK, 10 * BLOCK)), 0
    while any(agent.state == "waiting" for agent in nav.agents):
        nav.tick(DT)
        frames += 1
    if {agent.state for agent in nav.agents} != {"moving"}:
        raise AssertionError("some did not set off")
    return frames, order_ms


def errands(**options: object) -> int:
    """Journeys that 100 agents finish in two minutes, in a village of lanes one cell wide."""
    walkable = np.zeros((43, 43), bool)
    walkable[::6] = walkable[:, ::6] = True
    nav, grid, rng = zn.Runtime(math.inf), zn.GridGraph(walkable), np.random.default_rng(0)
    cells, done = np.argwhere(walkable)[:, ::-1], 0
    agents = [nav.create_agent(grid, cell, **options) for cell in rng.permutation(cells)[:100]]
    while nav.time < 120:
        for agent in agents:
            if agent.state == "failed":
                raise AssertionError("an errand has failed")
            if agent.state in ("idle", "arrived"):
                done += agent.state == "arrived"
                agent.move_to(rng.choice(cells))
        nav.tick(2 * DT)
    return done


def group_rows(kind: str) -> Iterator[Row]:
    frames, waiting, gap = in_fresh_process(chasing, kind)
    yield frame_limits(f"{CHASERS} agents follow {PLAYERS} players on a {kind}, 20 Hz", frames, 2.0)
    yield Row(
        "Those that wait for a path, and the median distance to their player",
        f"{waiting:.1%}, {gap:.1f} m",
        "5%, 15 m",
        waiting <= 0.05 and gap <= 15,
        method="the worst frame of the second half; each player has about 60 at its heels",
    )
    count, order_ms = in_fresh_process(setting_off, kind)
    yield Row(
        f"Until {SQUAD} sent by `move_agents` have all set off, on a {kind}",
        f"{count} frames",
        f"{MOST_FRAMES_TO_SET_OFF} frames",
        count <= MOST_FRAMES_TO_SET_OFF,
        method=f"2 ms budget; the call itself takes {order_ms:.1f} ms",
    )


def run() -> Iterator[Row]:
    for kind in ("grid", "navmesh"):
        ours, theirs, peak = in_fresh_process(against_pyrvo, 5000, kind)
        yield Row(
            f"A frame of 5,000 avoiding agents on a {kind}",
            f"{ours * 1000:.1f} ms",
            "2 times as fast",
            theirs >= 2 * ours,
            f"pyrvo, {theirs * 1000:.1f} ms",
            f"{theirs / ours:.2f} times as fast",
            peak,
            f"{FRAMES} frames in turns; ours a whole tick, pyrvo avoidance alone and no walls",
        )
        (frames, searches), peak = with_peak(under_budget, 1000, kind)
        work = f"1,000 agents on a {kind}, {searches:,} searches"
        yield frame_limits(work, frames, 2.0, peak)
        yield from group_rows(kind)
    free_flow = errands(avoidance=False)
    for movement in ("free", "cells"):
        share = errands(movement=movement) / free_flow
        yield Row(
            f'100 agents on errands in a village of one-cell lanes, `movement="{movement}"`',
            f"{share:.0%} of the journeys without avoidance",
            "40%",
            share >= 0.4,
            method=f"two minutes, in which none fails; {free_flow:,} without avoidance",
        )
