from pathlib import Path

import pytest

from ..formats.samples import mutations

JOBS = Path(__file__).parents[2] / "jobs"

HALL = """version = 1
runtime.budget_steps = 200
graphs.hall = { kind = "navmesh", sector_size = 8 }
[[geometry]]
name = "ground"
floor = [[0, 0], [20, 0], [20, 6], [0, 6]]
"""
WALK = """[[requests]]
start = [1, 0, 3]
goal = [19, 0, 3]
"""
ACROSS = "box = { min = [9, 0, -1], max = [10, 3, 7] }\n"
VOLUME = '[[prebuilds]]\nname = "near"\ncenter = [4, 0, 4]\nhalf_extents = [1, 1, 1]\n'


def edit(at, subject, change):
    return f"[[edits]]\nat = {at}\n{subject}\n{change}\n"


def history(report):
    return [event.get("status", event["event"]) for event in report["events"]]


@pytest.mark.parametrize(
    ("old", "new", "failure"),
    [
        ("center = [4, 0.75, 3]", "center = [4, 0.75, 12]", "expected 2 blocked events"),
        ("[19, 3, 1]", "[19, 9, 1]", "to use the link 'ladder'"),
        ("agent_radius = 0.4", "max_slope = 20", "unreachable"),
        ("ready_by = 0.5", "ready_by = 0", "to be ready by 0 s"),
    ],
)
def test_the_example_level_fails_when_it_is_broken(run_job, old, new, failure):
    ran = run_job((JOBS / "level.toml").read_text().replace(old, new))
    assert (ran.code, failure in ran.out) == (1, True)


def test_geometry_comes_from_a_file_and_is_placed(run_job):
    Path("floor.obj").write_text("v 0 0 0\nv 6 0 0\nv 6 20 0\nv 0 20 0\nf 1 2 3 4")
    placed = 'file = "floor.obj"\nup = "z"\nyaw = -90\nposition = [0, 1, 0]\n'
    (request,) = run_job(HALL.split("floor", maxsplit=1)[0] + placed + WALK, "--json").json[
        "requests"
    ]
    assert request["waypoints"][-1]["position"] == pytest.approx([19, 1, 3], abs=0.1)


@pytest.mark.parametrize(("layers", "code"), [('"default"', 0), ('["default", "fence"]', 1)])
def test_a_navmesh_is_baked_from_its_layers(run_job, layers, code):
    hall = HALL.replace("sector_size = 8", f"layers = {layers}")
    assert run_job(f'{hall}[[geometry]]\nlayer = "fence"\n{ACROSS}{WALK}').code == code


def test_materials_and_modifiers_scale_the_cost(run_job):
    job = f'{HALL}material = "Mud"\n{WALK}[material_costs]\nMud = 2\nFog = 3\n'
    (request,) = run_job(f'{job}[[modifiers]]\nlabel = "Fog"\n{ACROSS}', "--json").json["requests"]
    assert request["cost"] == pytest.approx(2 * (17 + 3), rel=0.02)


@pytest.mark.parametrize(("table", "kind"), [("geometry", "geometry"), ("obstacles", "obstacle")])
def test_scenery_that_comes_and_goes_cuts_a_path_and_clears_it(run_job, table, kind):
    job = f'{HALL}{WALK}[[{table}]]\nname = "wall"\nenabled = false\n{ACROSS}'
    job += edit(1, f'{kind} = "wall"', "set.enabled = true")
    job += edit(2, f'{kind} = "wall"', "remove = true")
    report = run_job(job, "--json").json
    assert history(report) == ["started", "success", "edit", "blocked", "edit", "unblocked"]
    assert "blocked by" in run_job(job).out


def test_the_run_waits_for_an_obstacle_that_is_cooling_down(run_job):
    job = f'{HALL}{WALK}[[obstacles]]\nname = "cart"\ncooldown = 3\n'
    job += "box = { min = [9, 0, 6], max = [10, 3, 7] }\n"
    job += edit(1, 'obstacle = "cart"', "set.box = { min = [3, 0, 6], max = [4, 3, 7] }")
    job += edit(2, 'obstacle = "cart"', f"set.{ACROSS}")
    last = run_job(job, "--json").json["events"][-1]
    assert (last["event"], last["time"]) == ("blocked", pytest.approx(4, abs=0.1))


def test_a_volume_that_moves_bakes_new_ground_and_lets_go_of_the_old(run_job):
    job = HALL.replace("= 8", "= 8, max_sectors = 1") + VOLUME
    job += edit(1, 'prebuild = "near"', "set = { center = [12, 0, 4], retry.delay = 1 }")
    report = run_job(job, "--json").json
    assert history(report) == ["ready", "edit", "pending", "ready"]
    figures = report["navmeshes"]["hall"]
    assert [figures[f"sectors_{key}"] for key in ("baked", "evicted", "resident")] == [2, 1, 1]
    assert "a new retry" in run_job(job).out


@pytest.mark.parametrize(
    ("more", "code", "words"),
    [
        ("enabled = false\n", 0, "pending"),
        ("enabled = false\nexpect.ready_by = 9\n", 1, "it never was"),
        (edit(1, 'prebuild = "near"', "remove = true"), 0, "removed"),
        ('expect.status = "ready"\n' + edit(1, 'prebuild = "near"', "remove = true"), 1, "removed"),
    ],
)
def test_a_volume_is_judged_at_the_end(run_job, more, code, words):
    ran = run_job(HALL + VOLUME + more)
    assert (ran.code, words in ran.out) == (code, True)


def test_a_random_batch_is_drawn_from_the_ground(run_job):
    report = run_job(f"{HALL}[[batches]]\nrandom.count = 30\nsnap = 2\n", "--json").json
    xs, ys, zs = zip(*(request["start"] for request in report["requests"]), strict=True)
    assert report["passed"]
    assert (set(ys), 0 <= min(zs) < max(zs) <= 6) == ({0}, True)
    assert 0 <= min(xs) < 5 < 15 < max(xs) <= 20


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (HALL.replace('kind = "navmesh", ', ""), 'needs kind = "navmesh"'),
        (HALL.replace("= 8", "= 800"), "line 3: graphs.hall: sector_size must be"),
        (HALL.replace("sector_size = 8", 'layers = "defualt"'), "did you mean 'default'"),
        (HALL.split("[[geometry]]", maxsplit=1)[0], "add [[geometry]]"),
        (HALL.replace('kind = "navmesh", sector_size = 8', 'rows = ["."]'), "the file has none"),
        (HALL.replace("[20, 6], [0, 6]", "[30, 0]"), "line 6: geometry[1].floor: covers no"),
        (HALL + 'material = "Mud"\n', "'Mud' is given no cost"),
        (HALL + '[[geometry]]\nfile = "gone.obj"\n', "geometry[2].file: gone.obj: there is no"),
        (HALL + "[[geometry]]\nbox = { min = [0, 0], max = [1, 1] }\n", "needs a height"),
        (HALL + VOLUME + "retry.factor = 0.5\n", "prebuilds[1].retry: factor must be"),
        (HALL + VOLUME + 'graph = "hal"\n', "did you mean 'hall'"),
        (
            HALL + VOLUME + edit(1, 'prebuild = "near"', "set.half_extents = [1e6, 1e6]"),
            "edits[1].set.half_extents: the volume covers",
        ),
        (HALL + edit(1, 'geometry = "ground"', "set.floor = []"), "'floor' is unknown"),
        (HALL + "[profiles.ogre]\nradius = 1\n" + WALK + 'profile = "ogre"\n', "wider agent"),
    ],
    ids=lambda value: "job" if "\n" in value else value,
)
def test_a_mistake_is_found_before_anything_runs(run_job, job, words):
    assert words in run_job(job + WALK).refusal


@pytest.mark.slow
def test_a_damaged_job_runs_or_is_refused_in_one_line(run_job):
    job = f"{HALL}{VOLUME}{WALK}" + edit(1, 'geometry = "ground"', "set.yaw = 5")
    codes = set()
    for data in mutations(job.encode(), 80):
        ran = run_job(data, "--json")
        codes.add(ran.code)
        assert "job.toml" in ran.refusal if ran.code == 2 else ran.json["navmeshes"]
    assert codes >= {0, 2}


@pytest.mark.parametrize("table", ["geometry", "obstacles", "blockers"])
def test_a_box_turns_the_same_way_in_every_table(run_job, table):
    box = "box = { center = [10, 1.5, 3], size = [4, 3, 0.4], yaw = 45 }\n"
    job = f"{HALL}[[{table}]]\n{box}"
    for start, goal in ([8, 0, 3], [10, 0, 1]), ([8, 0, 1], [12, 0, 5]):
        job += f"[[requests]]\nstart = {start}\ngoal = {goal}\n"
    along, across = run_job(job, "--json").json["requests"]
    assert along["length"] == pytest.approx(2 * 2**0.5, abs=0.01)
    assert across["length"] > 7


def test_a_job_names_the_links_of_a_bake_by_their_kinds(run_job):
    level = HALL.replace("sector_size = 8", "sector_size = 8, max_drop = 3")
    level += "[[geometry]]\nbox = { min = [0, 0, 0], max = [4, 2, 6] }\nhollow = true\n"
    walk = WALK.replace("[1, 0, 3]", "[1, 2, 3]") + 'expect.links_used = ["drop"]\n'
    ran = run_job(level + walk, "--json")
    assert (ran.code, ran.json["requests"][0]["links"]) == (0, ["drop"])
