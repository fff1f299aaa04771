import math
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROOM = 'version = 1\n[graphs.room]\nfile = "room.map"\n'
LINE = 'version = 1\n[graphs.line]\nrows = ["....."]\n'


def request(start, goal, *more):
    return "\n".join(("[[requests]]", f"start = {start}", f"goal = {goal}", *more, ""))


def ends(ran):
    return [(tuple(each["start"]), tuple(each["goal"])) for each in ran.json["requests"]]


@pytest.mark.parametrize("file", sorted(ROOT.glob("jobs/*.toml")), ids=lambda file: file.name)
@pytest.mark.slow
def test_every_job_that_ships_passes(zeronav, file):
    ran = zeronav("run", file)
    assert (ran.code, ran.err) == (0, "")
    assert "Passed" in ran.out


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("showcase", "Road = 0.5", "Road = 1"),
        ("showcase", "Crosswalk = 0.01", "Crosswalk = 1"),
        ("showcase", "Lava = inf", "Lava = 9"),
        ("showcase", "Lava = 0.1", "Lava = inf"),
        ("showcase", "end = [15, 3, 2]", "end = [13, 3, 2]"),
        ("door", "center = [5, 1]", "center = [5, 2]"),
        ("door", "auto_repath = true", ""),
        ("door", "set.position = [7, 1]", "set.position = [3, 1]"),
        ("door", "set.blocked = false", "set.blocked = true"),
        ("roads", 'edge = "bridge"', 'edge = "bypass"'),
        ("roads", "auto_repath = true", ""),
        ("roads", 'by = "time"', ""),
        ("roads", "at = 4", "at = 6"),
    ],
)
def test_a_job_that_ships_fails_once_its_level_is_broken(run_job, name, old, new):
    assert run_job((ROOT / "jobs" / f"{name}.toml").read_text().replace(old, new)).code == 1


def test_the_manuals_examples_pass(run_job):
    manual = (ROOT / "docs" / "job-files.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert {run_job(example).code for example in examples} == {0}


def test_the_report_has_results_and_frame_times(run_job):
    ran = run_job(ROOM + request([0, 0], [2, 0], 'name = "round the wall"'))
    assert re.search(r"round the wall +success +6\.00 +6\.00", ran.out)
    assert "Frame time" in ran.out


@pytest.mark.parametrize(
    ("goal", "expect", "failure"),
    [
        ([2, 0], "max_length = 6, max_cost = 6", None),
        ([2, 0], "max_length = 5.9", "expected a length of at most 5.9, but it is 6"),
        ([2, 0], "max_cost = 0", "expected a cost of at most 0, but it is 6"),
        ([2, 0], 'status = "no_path"', "expected no_path, but there is a path of length 6"),
        ([2, 0], 'reason = "unreachable"', "expected the reason unreachable, but there is a path"),
        ([5, 0], "", "expected success, but got no_path (unreachable)"),
        ([5, 0], "max_length = 99", "expected success"),
        ([5, 0], 'status = "no_path"', None),
        ([5, 0], 'reason = "unreachable"', None),
        ([5, 0], 'status = ["success", "no_path"], max_cost = 1', None),
        ([1, 0], 'reason = "unreachable"', "'@', 'O', 'T', 'W' were read as walls"),
    ],
)
def test_expectations_decide_the_exit_code(run_job, goal, expect, failure):
    text = ROOM + request([0, 0], goal, f"expect = {{ {expect} }}")
    report, as_json = run_job(text), run_job(text, "--json")
    assert report.code == as_json.code == (1 if failure else 0)
    assert as_json.json["passed"] == (failure is None)
    assert (failure or "Passed") in report.out


def test_a_limit_that_is_met_but_for_rounding_passes(run_job):
    job = LINE + "voxel_size = 0.1\n" + request([0, 0], [0.3, 0], "expect.max_length = 0.3")
    assert run_job(job).code == 0


@pytest.mark.parametrize(
    ("option", "length"), [("", 2), ("cut_corners = true", math.sqrt(2)), ("voxel_size = 1.5", 3)]
)
def test_grid_options_apply(run_job, option, length):
    job = f'version = 1\n[graphs.a]\nrows = [".#", ".."]\n{option}\n' + request([0, 0], [1, 1])
    assert run_job(job, "--json").json["requests"][0]["length"] == pytest.approx(length)


def test_cell_costs_are_in_metres_and_later_ones_win(run_job):
    grid = """origin = [-0.2, 0]
    voxel_size = 0.1
    cell_costs = [
        { min = [-0.1, -9], max = [0.1, 9], cost = inf },
        { min = [-0.1, 0], max = [0.1, 0], cost = 3 },
        { min = [-0.01, 0, 0], max = [0.01, 0, 0], cost = 10 },
    ]
    """
    ran = run_job(LINE + grid + request([-0.2, 0], [0.2, 0]), "--json")
    assert ran.json["requests"][0]["cost"] == pytest.approx(0.1 * (0.5 + 3 + 10 + 3 + 0.5))


def test_cell_costs_in_three_dimensions(run_job):
    Path("box.3dmap").write_text("voxel 3 2 1\n")
    grid = 'file = "box.3dmap"\ncell_costs = [{ min = [1, 0, 0], max = [1, 0, 0], cost = inf }]\n'
    job = "version = 1\n[graphs.a]\n" + grid + request([0, 0, 0], [2, 0, 0])
    assert run_job(job, "--json").json["requests"][0]["length"] == 4


def test_each_request_uses_its_own_graph(run_job):
    job = ROOM + '[graphs.line]\nrows = ["..."]\n'
    job += request([0, 0], [2, 0], 'graph = "line"') + request([0, 0], [2, 0], 'graph = "room"')
    assert [each["length"] for each in run_job(job, "--json").json["requests"]] == [2, 6]


@pytest.mark.parametrize("favour", ['priority = "high"', 'group = "player"'])
def test_a_priority_or_a_group_gets_ahead_of_the_queue(run_job, favour):
    job = LINE + "[runtime]\nbudget_steps = 1\n" + request([0, 0], [4, 0]) * 9
    *crowd, favoured = run_job(job + request([0, 0], [4, 0], favour), "--json").json["requests"]
    assert favoured["frames"] < crowd[2]["frames"]


def test_the_budget_option_replaces_the_files(run_job):
    job = LINE + "[runtime]\nbudget_steps = 1\n" + request([0, 0], [4, 0]) * 5
    stepped, whole = run_job(job, "--json").json, run_job(job, "--json", "--budget-ms", "inf").json
    assert stepped["frames"]["count"] >= 5
    assert (whole["frames"]["count"], whole["budget_ms"], whole["budget_steps"]) == (1, None, None)


def test_a_seed_draws_the_same_points_in_every_release(run_job):
    # Random(1) begins 0.134, 0.847, 0.764, 0.255, which of five cells are 0, 4, 3 and 1.
    ran = run_job(LINE + "[[batches]]\nrandom = { count = 2, seed = 1 }", "--json")
    assert ends(ran) == [((0, 0), (4, 0)), ((3, 0), (1, 0))]


def test_random_points_are_on_every_open_cell_and_no_other(run_job):
    rows = ["#" * 5000 + "....", "#" * 5004, "." + "#" * 5003]
    job = f"""version = 1
    [graphs.a]
    rows = {rows}
    cell_costs = [{{ min = [5001, 0], max = [5002, 0], cost = inf }}]
    [[batches]]
    random.count = 40
    """
    drawn = {point for pair in ends(run_job(job, "--json")) for point in pair}
    assert drawn == {(5000, 0), (5003, 0), (0, 2)}


@pytest.mark.parametrize(
    ("options", "failed"),
    [("", ["batch 1 #2"]), (", check_lengths = false", []), (", every = 2", [])],
)
def test_scenarios_expect_their_lengths_on_a_moved_and_scaled_grid(run_job, options, failed):
    rows = ("0 0 3 0 6.41421", "0 0 0 2 2.02", "2 0 3 1 1.41")
    Path("a.scen").write_text("version 1\n" + "".join(f"0 room.map 6 3 {row}\n" for row in rows))
    job = ROOM + "origin = [-7, 9]\nvoxel_size = 2\n[[batches]]\n"
    ran = run_job(job + f'scenarios = {{ file = "a.scen"{options} }}', "--json")
    assert [each["name"] for each in ran.json["requests"] if each["failures"]] == failed


@pytest.mark.parametrize(
    ("map_name", "suffix", "every", "count"),
    [("den312d.map", ".scen", 1, 320), ("A1.3dmap", ".3dscen", 5000, 2)],
)
def test_real_scenarios_pass(run_job, data, map_name, suffix, every, count):
    file = data / "grids" / map_name
    job = f"version = 1\n[graphs.a]\nfile = '{file}'\n[[batches]]\n"
    ran = run_job(job + f"scenarios = {{ file = '{file}{suffix}', every = {every} }}", "--json")
    assert (ran.code, len(ran.json["requests"])) == (0, count)


def test_a_long_list_of_failures_is_cut_short(run_job):
    ran = run_job(LINE + '[[batches]]\nrandom.count = 30\nexpect.status = "no_path"')
    assert ran.out.count("expected no_path") == 20
    assert "10 more" in ran.out
    assert "Failed: 30 of 30 requests" in ran.out


def test_circles_and_polygons_serve_as_boxes(run_job):
    report = run_job(
        """version = 1
        graphs.g.rows = [".......", ".......", ".......", "......."]
        blockers = [{ name = "b", box = { points = [[2, -1], [4, -1], [3, 2]] } }]
        edits = [{ at = 1, blocker = "b", set.box = { center = [3, 0], radius = 1, y = [2, 3] } }]
        requests = [
            { start = [0, 0], goal = [6, 0] },
            { start = [0, 0], goal = [6, 0], exclude = { center = [3, 3], radius = 0.2 } },
            { start = [0, 0], goal = [6, 0], at = 2 },
        ]""",
        "--json",
    ).json
    costs = [request["cost"] for request in report["requests"]]
    assert costs == [pytest.approx(6 * 2**0.5), None, 6]
