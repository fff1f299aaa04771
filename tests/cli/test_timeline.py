"""Timed requests and edits, their events, and what may be expected of them."""

import re

import pytest

# The walker goes along the line to 4, and from there by the bridge.
WORLD = """version = 1
runtime = { hz = 10, budget_steps = 100 }
graphs.line.rows = [".....#."]
material_costs = { Mud = 1, Lava = inf }
profiles.troll.traits.pays = true
modifiers = [{ name = "mud", label = "Mud", box = { min = [0.9, -1], max = [2.1, 1] } }]
blockers = [{ name = "door", blocked = false, box = { center = [2.5, 0], size = [0.1, 1] } }]
links = [
    { name = "bridge", start = [4, 0], end = [6, 0] },
    { name = "ferry", start = [0, 0], end = [6, 0], cost = 50 },
]
[[requests]]
name = "walker"
start = [0, 0]
goal = [6, 0]
"""
CLOSE, OPEN = (f'blocker = "door"\nset.blocked = {flag}' for flag in ("true", "false"))
CELL = "cells = { min = [2, 0], max = [2, 0] }\n"


def edit(at, keys):
    return f"\n[[edits]]\nat = {at}\n{keys}\n"


def history(ran):
    return [(event["time"], event["event"]) for event in ran.json["events"]]


@pytest.mark.parametrize(
    ("cut", "mend", "cause", "source"),
    [
        (CLOSE, OPEN, "blocker", "door"),
        (CLOSE, 'blocker = "door"\nremove = true', "blocker", "door"),
        (CLOSE, 'blocker = "door"\nset.mode = "avoid"', "blocker", "door"),
        (CLOSE, 'blocker = "door"\nset.box = { min = [9, 9], max = [9, 9] }', "blocker", "door"),
        (
            'modifier = "mud"\nset.label = "Lava"',
            'modifier = "mud"\nset.enabled = false',
            "modifier",
            "mud",
        ),
        ('material = "Mud"\nset.cost = inf', 'material = "Mud"\nunset = "cost"', "modifier", "mud"),
        (
            'link = "bridge"\nset.end = [3, 0]',
            'link = "bridge"\nset.end = [6, 0]',
            "link",
            "bridge",
        ),
        (
            'link = "bridge"\nset.condition.traits.pays = true',
            'link = "bridge"\nunset = ["condition"]',
            "link",
            "bridge",
        ),
        (CELL + "set.walkable = false", CELL + "set.walkable = true", "cell", "line"),
        (CELL + "set.cost = inf", CELL + "set.cost = 3", "cell", "line"),
        (CELL + 'set.material = "Lava"', CELL + 'unset = "material"', "cell", "line"),
    ],
)
def test_an_edit_cuts_the_path_and_another_clears_it(run_job, cut, mend, cause, source):
    ran = run_job(WORLD + edit(2, mend) + edit(1, cut), "--json")
    assert history(ran) == [
        (0, "started"), (0.1, "updated"),
        (1, "edit"), (1.1, "blocked"),
        (2, "edit"), (2.1, "unblocked"),
    ]  # fmt: skip
    blocked = ran.json["events"][3]
    assert (blocked["cause"], blocked["source"], ran.code) == (cause, source, 0)


def test_an_edit_moves_a_blocker_from_one_graph_to_all(run_job):
    job = WORLD.replace("blocked = false", 'graphs = "b"')
    job += 'graph = "line"\n[graphs.b]\nrows = ["."]'
    job += edit(1, 'blocker = "door"\nunset = "graphs"')
    job += edit(2, 'blocker = "door"\nset.graphs = ["b"]')
    events = history(run_job(job, "--json"))
    assert {(1.1, "blocked"), (2.1, "unblocked")} <= set(events)


@pytest.mark.parametrize(("at", "links"), [(0.9, ["bridge"]), (1, ["ferry"])])
def test_a_request_sees_the_edits_made_up_to_its_own_time(run_job, at, links):
    job = WORLD + f"at = {at}" + edit(1, 'link = "bridge"\nremove = true')
    assert run_job(job, "--json").json["requests"][0]["links"] == links


def test_a_new_goal_is_searched_from_where_the_walker_is(run_job):
    job = WORLD + edit(1, 'request = "walker"\nset = { goal = [1, 0], position = [3, 0] }')
    (walker,) = run_job(job, "--json").json["requests"]
    assert (walker["start"], walker["goal"], walker["length"]) == ([3, 0], [1, 0], 2)


def test_idle_time_takes_no_frames_and_a_time_rounds_up_to_a_frame(run_job):
    ran = run_job(WORLD + "at = 0.25" + edit(1_000_000, CLOSE), "--json")
    assert history(ran)[::2] == [(0.3, "started"), (1_000_000, "edit")]
    assert (ran.json["seconds"], ran.json["frames"]["count"]) == (1_000_000.1, 2)


def test_an_edit_is_on_time_while_the_runtime_is_busy(run_job):
    job = WORLD.replace("steps = 100", "steps = 1") + "[[batches]]\nrandom.count = 30"
    events = history(run_job(job + edit(0.7, CLOSE), "--json"))
    assert (0.7, "edit") in events
    assert events == sorted(events, key=lambda event: event[0])
    assert events[-1][0] > 3


@pytest.mark.parametrize(
    ("expect", "failure"),
    [
        ("stale = true, events = { updated = 1, blocked = 1, unblocked = 1 }", None),
        ('links_used = "bridge", links_unused = ["ferry"]', None),
        ("stale = false", "expected a path that is not stale"),
        ("events.blocked = 0", "expected 0 blocked events, but got 1"),
        ("events.unblocked = 2", "expected 2 unblocked events, but got 1"),
        ("events.updated = 2", "expected 2 updated events, but got 1"),
        ('links_used = ["ferry"]', "to use the link 'ferry', but it uses 'bridge'"),
        ('links_unused = ["bridge"]', "not to use the link 'bridge'"),
        ('status = "blocked"', "expected blocked, but there is a path"),
    ],
)
def test_expectations_of_what_happened(run_job, expect, failure):
    ran = run_job(WORLD + f"expect = {{ {expect} }}" + edit(1, CLOSE) + edit(2, OPEN))
    assert ran.code == (1 if failure else 0)
    assert (failure or "Passed") in ran.out


def test_a_path_that_ends_blocked_fails_and_says_by_what(run_job):
    ran = run_job(WORLD + "expect = { stale = true, max_length = 5 }" + edit(1, CLOSE))
    assert "expected success, but the path is blocked by the blocker 'door'" in ran.out
    assert "expected a stale path" in ran.out
    assert "at most 5, but it is 6" in ran.out


def test_the_report_lists_events_and_gathers_those_of_a_batch(run_job):
    job = WORLD + '[[batches]]\nname = "crowd"\nrandom.count = 20' + edit(1.5, CLOSE)
    ran, events = run_job(job), run_job(job, "--json").json["events"]
    cut = sum(event["event"] == "blocked" for event in events) - 1
    assert re.search(r"1\.500 +blocker 'door' +blocked = true", ran.out)
    assert re.search(r"1\.600 +walker +blocked by the blocker 'door' before waypoint 3", ran.out)
    assert re.findall(r"crowd +(\d+) blocked by", ran.out) == [str(cut)]


def test_a_long_list_of_events_is_cut_short(run_job):
    assert "... and 12 more" in run_job(WORLD + edit(1, OPEN) * 70).out


def test_names_in_events_are_printed_as_text(run_job):
    job = (WORLD + edit(1, CLOSE)).replace('"door"', r'"[/red]\u001b"').replace("bridge", "[/b]")
    ran = run_job(job)
    assert (ran.out.count(r"[/red]\x1b"), ran.out.count("by [/b]")) == (3, 1)
