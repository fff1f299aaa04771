"""Agents and crowds in job files."""

import itertools
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from zeronav_async.cli._run.agents import separations

from ..formats.samples import mutations

CROWD = (Path(__file__).parents[2] / "jobs" / "crowd.toml").read_text()
ROWS = ", ".join(['"............#..."'] * 12)
HALL = f"version = 1\nruntime.budget_steps = 100\ngraphs.hall.rows = [{ROWS}]\n"
ANN = HALL + '[[agents]]\nname = "ann"\nstart = [0, 0]\ngoal = [10, 0]\nspeed = 2\n'
VAULT = '[[links]]\nname = "vault"\nstart = [11, 0]\nend = [13, 0]\n'
RING = """[[crowds]]
name = "dancers"
count = 4
start.ring = { center = [5, 5], radius = 4 }
goal.ring = { center = [5, 5], radius = 4, yaw = 180 }
"""
BOX = "[[crowds]]\ncount = 30\nstart.box = { min = [5, 0], max = [20, 11] }\n"


def edit(at, change, subject='agent = "ann"'):
    return f"[[edits]]\nat = {at}\n{subject}\n{change}\n"


def agents(run_job, job):
    return run_job(job, "--json").json["agents"]


def ground(point):
    return point[0], point[-1]


@pytest.mark.slow
def test_the_crowds_swap_rooms(run_job):
    report = run_job(CROWD, "--json").json
    assert report["passed"]
    assert len(report["agents"]) == 48
    for agent in report["agents"]:
        assert agent["start"][0] * agent["position"][0] < 0
        assert math.dist(ground(agent["position"]), agent["goal"]) < 2
    assert 0 < report["agents_ms"]["total"] < report["frames"]["elapsed_ms"]["total"]


@pytest.mark.parametrize(
    ("old", "new", "failure"),
    [
        ("speed = 1.5", "speed = 1.5\navoidance = false", "expected a separation of at least"),
        ("max = [0.2, 3, -2]", "max = [0.2, 3, 2]", "it failed: no open path leads"),
    ],
)
def test_the_crowds_fail_once_their_level_is_broken(run_job, old, new, failure):
    ran = run_job(CROWD.replace(old, new))
    assert ran.code == 1
    assert failure in ran.out


@pytest.mark.parametrize("drive", ["transform", "velocity"])
def test_the_run_lasts_until_the_journey_ends(run_job, drive):
    report = run_job(ANN + f'at = 1000\ndrive = "{drive}"', "--json").json
    (ann,) = report["agents"]
    assert ann["state"] == "arrived"
    assert (ann["walked"], ann["seconds"]) == pytest.approx((10, 5), abs=0.3)
    assert report["seconds"] == pytest.approx(1000 + ann["seconds"])
    assert report["frames"]["count"] < 400


@pytest.mark.parametrize(
    ("goal", "keys", "failure"),
    [
        (10, "expect.arrives_within = 6", None),
        (10, "expect.arrives_within = 4", "expected to arrive within 4 s, but it took 5."),
        (10, 'expect.state = "failed"', "expected the state failed, but it arrived after"),
        (10, "time_limit = 1", "still on its way at its time_limit of 1 s"),
        (10, 'time_limit = 1\nexpect.state = "timed_out"', None),
        (12, "", "it failed: the goal (12, 0) is in a wall"),
        (12, 'expect.state = "failed"', None),
        (15, 'expect.links_used = "vault"', None),
        (15, 'expect.links_unused = "vault"', "expected the agent not to use the link 'vault'"),
        (10, 'expect.links_used = "vault"', "to use the link 'vault', but it uses no link"),
    ],
)
def test_expectations(run_job, goal, keys, failure):
    ran = run_job(ANN.replace("[10, 0]", f"[{goal}, 0]") + f"{keys}\n{VAULT}")
    assert ran.code == (0 if failure is None else 1)
    assert (failure or "Passed: 1 agent ended") in ran.out


@pytest.mark.parametrize(
    ("change", "state", "end", "walked"),
    [
        ("stop = true", "idle", (1.75, 0), 1.75),
        ("set.goal = [0, 0]", "arrived", (0, 0), 3.7),
        ("set.position = [10, 3]", "arrived", (10, 0), 4.7),
        ("set.speed = 0", "timed_out", (1.75, 0), 1.75),
    ],
)
def test_an_edit_gives_an_order(run_job, change, state, end, walked):
    ran = run_job(ANN + "time_limit = 9\n" + edit(1, change), "--json")
    (ann,) = ran.json["agents"]
    assert (ann["state"], ran.code) == (state, state == "timed_out")
    assert (*ground(ann["position"]), ann["walked"]) == pytest.approx((*end, walked), abs=0.4)


def test_a_door_that_stays_shut_fails_a_journey_and_a_new_order_mends_it(run_job):
    door = '[[blockers]]\nname = "door"\nblocked = false\nbox = { min = [7, -1], max = [8, 12] }\n'
    job = ANN + door + edit(1, "set.blocked = true", 'blocker = "door"')
    job += edit(35, "remove = true", 'blocker = "door"') + edit(36, "set.goal = [10, 0]")
    events = [each["event"] for each in run_job(job, "--json").json["events"] if "agent" in each]
    assert events == ["set_out", "failed", "set_out", "arrived"]


def test_a_ring_is_filled_evenly_and_crossed(run_job):
    dancers = agents(run_job, HALL + RING)
    assert [each["start"] for each in dancers] == [[9, 5], [5, 1], [1, 5], [5, 9]]
    assert [each["goal"] for each in dancers] == [[1, 5], [5, 9], [9, 5], [5, 1]]
    assert {each["state"] for each in dancers} == {"arrived"}


def test_a_box_is_filled_by_its_seed_with_room_between_agents_and_clear_of_walls(run_job):
    first, again, other = (
        [each["start"] for each in agents(run_job, HALL + BOX + f"seed = {seed}")]
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert min(itertools.starmap(math.dist, itertools.combinations(first, 2))) >= 1
    assert {round(x) for x, _ in first} <= set(range(5, 16)) - {12}


def test_the_report_gathers_a_crowds_events_and_prints_names_as_text(run_job):
    order = edit(0.5, "set.goal.box = { min = [0, 0], max = [9, 9] }", 'crowd = "dancers"')
    out = run_job((HALL + RING + order).replace("dancers", "[red]x")).out
    for row in r"\[red\]x +4 set out", "new goals", r"\n\[red\]x +4 arrived", "moving agents":
        assert re.search(row, out)


def test_separations_are_those_of_every_pair():
    rng = np.random.default_rng(0)
    positions, radii = rng.uniform(-15, 15, (300, 3)) * (1, 0.1, 1), rng.uniform(0.1, 0.5, 300)
    ratios = np.linalg.norm(positions[:, None] - positions, axis=2) / (radii[:, None] + radii)
    ratios[np.eye(300, dtype=bool) | (ratios > 2)] = np.inf
    assert separations(positions, radii) == pytest.approx(ratios.min(axis=1))


JOB = ANN + "time_limit = 1\n" + RING + "time_limit = 1\n" + edit(1, "set.goal = [1, 1]")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("speed = 2", "sped = 2", "did you mean 'speed'?"),
        ("speed = 2", "speed = 1e9", "agents[1].speed: speed must be from 0 to 1e+06"),
        ("speed = 2", 'profile = "cat"', "there is no profile 'cat'"),
        ("speed = 2", "at = 2", "edits[1].at: 'ann' does not start until 2 s"),
        ("speed = 2", 'expect.links_used = "rope"', "there is no link 'rope'"),
        ("speed = 2", "expect.min_separation = 80", "must be at most 2"),
        ("speed = 2", 'expect = { state = "idle", arrives_within = 1 }', "no arrival to time"),
        ("start = [0, 0]", "start = [1e300, 0]", "agents[1].start: each coordinate"),
        (f".rows = [{ROWS}]", ' = { kind = "waypoints", nodes.a = [0, 0] }', "is neither"),
        ('"dancers"', '"ann"', "the name 'ann' is taken"),
        ("count = 4", "count = 100_000", "a job may have 100,000"),
        ("start.ring", "start = [1, 1] #", "crowds[1].start: must be an area"),
        ("start.ring", "start.box = { min = [1, 1], max = [1.5, 1.5] } #", "only 1 of 4 agents"),
        ("start.ring", "start.box = { min = [50, 0], max = [60, 9] } #", "no open cell"),
        ('agent = "ann"', 'agent = "anne"', "did you mean 'ann'?"),
        ("set.goal = [1, 1]", "remove = true", "agents cannot be removed"),
        ("set.goal = [1, 1]", "", "give 'set' or 'stop'"),
        ("set.goal = [1, 1]", "set.speed = 1e9", "edits[1].set.speed"),
        ('agent = "ann"', 'link = "a"\nstop = true', "only an agent or a crowd can be stopped"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_refused_with_its_place_and_cause(run_job, old, new, message):
    refusal = run_job(JOB.replace(old, new, 1)).refusal
    assert message in refusal
    assert re.search(r"job\.toml\D+\d+", refusal)


@pytest.mark.slow
def test_a_damaged_job_runs_or_is_refused_in_one_line(run_job):
    codes = Counter()
    for data in mutations(JOB.encode(), 200):
        ran = run_job(data, "--json")
        codes[ran.code] += 1
        assert "job.toml" in ran.refusal if ran.code == 2 else ran.json["agents"]
    assert min(codes[0] + codes[1], codes[2]) > 0
