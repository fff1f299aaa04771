"""Costs, profiles, handles, kinds of graph and path options in job files."""

import math

import pytest

LINE = 'version = 1\ngraphs.line.rows = ["....."]\n'
ALONG = "start = [0, 0], goal = [4, 0]"
EVERYWHERE = "box = { min = [-1, -1], max = [9, 9] }"
DOOR = "box = { center = [2.5, 0], size = [0.1, 1] }"
TRIANGLE = """version = 1
[graphs.net]
kind = "waypoints"
nodes = { a = [0, 0], b = [3, 4], c = [6, 0] }
edges = [["a", "b"], { start = "b", end = "c" }, { start = "a", end = "c", cost = 25 }]
"""


def each(ran, key):
    return [request[key] for request in ran.json["requests"]]


@pytest.mark.parametrize(("conflict", "cost"), [("multiply", 24), ("max", 12), ("first", 8)])
def test_overlapping_modifiers_combine_by_the_conflict_mode(run_job, conflict, cost):
    job = f"""{LINE}runtime.modifier_conflict = "{conflict}"
    material_costs = {{ Mud = 2, Fog = 3 }}
    modifiers = [{{ {EVERYWHERE}, label = "Mud" }}, {{ {EVERYWHERE}, label = "Fog" }}]
    requests = [{{ {ALONG} }}]"""
    assert each(run_job(job, "--json"), "cost") == [cost]


def test_a_profile_shadows_the_cost_of_a_material(run_job):
    job = f"""{LINE}material_costs.Mud = 3
    graphs.line.cell_materials = [{{ min = [0, 0], max = [4, 0], material = "Mud" }}]
    profiles.pig.costs.Mud = 0.5
    requests = [{{ {ALONG} }}, {{ {ALONG}, profile = "pig" }}]"""
    assert each(run_job(job, "--json"), "cost") == [12, 2]


def test_a_profiles_radius_keeps_it_out_of_a_gap(run_job):
    job = """version = 1
    graphs.a.rows = ["...#...", ".......", "...#..."]
    profiles.cart.radius = 1.2
    requests = [
        { start = [0, 1], goal = [6, 1] },
        { start = [0, 1], goal = [6, 1], profile = "cart" },
    ]"""
    assert each(run_job(job, "--json"), "status") == ["success", "no_path"]


@pytest.mark.parametrize(
    ("blocker", "cost"),
    [
        (DOOR, None),
        (f"{DOOR}, blocked = false", 4),
        (f"{DOOR}, enabled = false", 4),
        (f'{DOOR}, graphs = ["other"]', 4),
        (f'{DOOR}, graphs = "line"', None),
        (f'{EVERYWHERE}, mode = "avoid"', 28),
        ("box = { center = [2, 1], size = [3, 0.1] }", 4),
        ("box = { center = [2, 1], size = [3, 0.1], yaw = 90 }", None),
    ],
)
def test_blockers(run_job, blocker, cost):
    job = f"""{LINE}graphs.other.rows = ["."]
    runtime.avoid_cost = 7
    blockers = [{{ {blocker} }}]
    requests = [{{ {ALONG}, graph = "line" }}]"""
    assert each(run_job(job, "--json"), "cost") == [cost]


@pytest.mark.parametrize(
    ("condition", "accepted"),
    [
        ("traits = { swims = true }", ["duck", "otter"]),
        ("traits = { swims = false }", ["cat"]),
        ("traits = { swims = true, legs = 4.0 }", ["otter"]),
        ("unless = { swims = true }", ["cat", "robot", None]),
        ("unless = { swims = true, legs = 4 }", ["duck", "cat", "robot", None]),
        ("traits = { legs = 4 }, unless = { swims = true }", ["cat"]),
    ],
)
def test_a_condition_picks_profiles_by_their_traits(run_job, condition, accepted):
    profiles = ("duck", "otter", "cat", "robot")
    requests = "".join(f'{{ {ALONG}, profile = "{name}" }}, ' for name in profiles)
    job = f"""{LINE}
    links = [{{ start = [0, 0], end = [4, 0], cost = 1, condition = {{ {condition} }} }}]
    requests = [{requests}{{ {ALONG} }}]
    [profiles]
    duck.traits = {{ swims = true, legs = 2 }}
    otter.traits = {{ swims = true, legs = 4 }}
    cat.traits = {{ swims = false, legs = 4 }}
    robot.traits = {{ swims = 1 }}"""
    ended = run_job(job, "--json").json["requests"]
    assert [request["profile"] for request in ended if request["links"]] == accepted


def test_a_one_way_jump_between_layers(run_job):
    job = """version = 1
    graphs.a.layers = [["..."], [], ["##."]]
    requests = [{ start = [2, 0], goal = [0, 0] }, { start = [0, 0], goal = [2, 0] }]
    [[links]]
    start = [2, 2, 0]
    end = [1, 0, 0]
    kind = "jump"
    label = "Leap"
    bidirectional = false"""
    down, up = run_job(job, "--json").json["requests"]
    assert down["waypoints"][1] == {"position": [1, 0, 0], "action": "jump", "label": "Leap"}
    assert (down["links"], down["cost"]) == (["link 1"], pytest.approx(math.sqrt(5) + 1))
    assert up["reason"] == "unreachable"


@pytest.mark.parametrize(("radius", "unattached"), [(0.5, ["far"]), (3, [])])
def test_a_link_that_reaches_no_graph_is_pointed_out(run_job, radius, unattached):
    job = f"""{LINE}requests = [{{ {ALONG} }}]
    links = [{{ name = "far", start = [0, 0], end = [4, 2], radius = {radius} }}]"""
    assert run_job(job, "--json").json["unattached_links"] == unattached
    assert ("The link 'far' is unused" in run_job(job).out) == bool(unattached)


@pytest.mark.parametrize(("directed", "costs"), [("false", [10, 10]), ("true", [10, None])])
def test_a_waypoint_graph_takes_names_and_points(run_job, directed, costs):
    job = f"{TRIANGLE}directed = {directed}\n"
    job += '[[requests]]\nstart = "a"\ngoal = [6, 1]\n[[requests]]\nstart = "c"\ngoal = "a"'
    ran = run_job(job, "--json")
    assert (each(ran, "cost"), each(ran, "start")) == (costs, [[0, 0, 0], [6, 0, 0]])


def test_a_seed_draws_the_same_nodes_in_every_release(run_job):
    # Random(1) begins 0.134, 0.847, which of three nodes are the first and the last.
    ran = run_job(TRIANGLE + "[[batches]]\nrandom = { count = 1, seed = 1 }", "--json")
    assert (each(ran, "start"), each(ran, "goal")) == ([[0, 0, 0]], [[6, 0, 0]])


@pytest.mark.parametrize(
    ("options", "key", "value"),
    [
        ("goal = [4, 1], smooth = true", "length", pytest.approx(math.sqrt(17))),
        ("goal = [7, 0], snap = 3", "length", 4),
        ("goal = [7, 0], partial = true", "status", "partial"),
        ("goal = [4, 0], max_cost = 3", "reason", "too_costly"),
        ("goal = [4, 2], max_expanded = 1", "reason", "search_limit"),
        ("goal = [4, 0], timeout = 0", "reason", "timed_out"),
        ("goal = [4, 0], exclude = [{ min = [2, 0], max = [2, 1] }]", "reason", "unreachable"),
        ("goal = [4, 0], exclude = { min = [4, 0], max = [4, 0] }", "reason", "goal_blocked"),
    ],
)
def test_path_options(run_job, options, key, value):
    job = 'version = 1\ngraphs.a.rows = [".....", ".....", "##.#."]\n'
    assert each(run_job(job + f"requests = [{{ start = [0, 0], {options} }}]", "--json"), key) == [
        value
    ]


def test_spacing_adds_waypoints_within_reason(run_job):
    job = LINE + f"requests = [{{ {ALONG}, spacing = 0.5 }}]"
    assert len(each(run_job(job, "--json"), "waypoints")[0]) == 9
    assert "use a larger one" in run_job(job.replace("0.5", "1e-12")).refusal


def test_a_batchs_options_apply_to_each_request(run_job):
    job = LINE + "batches = [{ random = { count = 2, seed = 1 }, max_cost = 3 }]"
    assert each(run_job(job, "--json"), "reason") == ["too_costly", None]
