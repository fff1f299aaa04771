"""Mistakes in a job file's world and timeline."""

from collections import Counter

import pytest

from ..formats.samples import mutations

JOB = """version = 1
[runtime]
avoid_cost = 5
[material_costs]
Mud = 2
[graphs.house]
layers = [["....", "...."], [], ["##..", "##.."]]
cell_materials = [{ min = [0, 0], max = [1, 1], material = "Mud" }]
[graphs.net]
kind = "waypoints"
nodes = { gate = [0, 0], shed = [3, 0] }
edges = [["gate", "shed"]]
[profiles.cat]
radius = 0.2
costs = { Fog = 3 }
traits = { climbs = true }
[[modifiers]]
label = "Fog"
box = { min = [0, 0], max = [1, 1] }
[[blockers]]
name = "door"
box = { center = [9, 9], size = [1, 1], yaw = 30 }
graphs = ["house"]
[[links]]
name = "ladder"
start = [2, 0, 0]
end = [2, 2, 0]
condition.traits = { climbs = true }
[[requests]]
name = "up"
graph = "house"
profile = "cat"
at = 1
start = [0, 0, 0]
goal = [3, 2, 1]
expect.links_used = ["ladder"]
[[requests]]
graph = "net"
start = "gate"
goal = "shed"
[[edits]]
at = 2
blocker = "door"
set.blocked = false
[[edits]]
at = 3
request = "up"
set.position = [1, 0, 0]
[[edits]]
at = 4
cells = { graph = "house", min = [0, 1], max = [0, 1] }
set.cost = 7
"""
REMOVAL = '[[edits]]\nat = 1.5\nblocker = "door"\nremove = true\n[[edits]]'


def test_the_job_is_sound(run_job):
    assert run_job(JOB).code == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("avoid_cost = 5", "avoid_cost = inf", "line 3: runtime.avoid_cost: must be at most"),
        ("avoid_cost = 5", 'modifier_conflict = "maxi"', "did you mean 'max'?"),
        ("Mud = 2", "Mud = -2", "line 5: material_costs.Mud: must be 0 or more"),
        (
            "Mud = 2",
            "mud = 2",
            "line 8: graphs.house.cell_materials[1].material: 'Mud' is given no",
        ),
        ('["##..", "##.."]', '["##.."]', "layers[3]: has 4 x 1 cells, but the first has 4 x 2"),
        ('"##.."]]', '"##.x"]]', "line 7: graphs.house.layers[3][2]: 'x' is neither"),
        ('kind = "waypoints"', "", 'needs kind = "waypoints"'),
        ('"gate", "shed"]', '"gate", "shad"]', "line 12: graphs.net.edges[1]: there is no node"),
        ('"gate", "shed"]', "0, 1]", "must be two nodes' names"),
        ("shed = [3, 0]", "shed = [1e300, 0]", "line 11: graphs.net.nodes"),
        ("radius = 0.2", "radius = 17", "line 32: requests[1].profile: profile.radius is 17"),
        ("radius = 0.2", "radius = inf", "line 14: profiles.cat.radius: must be finite"),
        ("Fog = 3", "Fog = 3, Mdu = 1", "line 15: profiles.cat.costs.Mdu: nothing has the label"),
        ("climbs = true", "climbs = [1]", "line 16: profiles.cat.traits.climbs: must be true"),
        (
            'label = "Fog"',
            'label = "FOG"',
            "line 18: modifiers[1].label: 'FOG' is given no cost; did you mean 'Fog'?",
        ),
        ("box = { min = [0, 0]", "box = { min = [2, 0]", "line 19: modifiers[1].box: min"),
        ("center = [9, 9]", "min = [9, 9]", "line 22: blockers[1].box: give 'min' and 'max', or"),
        ("yaw = 30", "radius = 3", "line 22: blockers[1].box: give 'center' and 'radius', or"),
        ("yaw = 30", "yaw = inf", "yaw must be finite"),
        ('["house"]', '["hose"]', "line 23: blockers[1].graphs: there is no graph 'hose'; did"),
        (
            "[[links]]",
            '[[links]]\nname = "ladder"\nstart = [0, 0]\nend = [1, 0]\n[[links]]',
            "taken",
        ),
        ("n.traits = { climbs", "n.traits = { climb", "line 28: links[1].condition.traits.climb:"),
        ("n.traits = { climbs = true", 'n.traits = { climbs = "true"', "must be true or false, as"),
        ("n.traits = { climbs = true }", 'n = "agent.climbs"', "condition: must be a table"),
        ("n.traits = { climbs = true }", "n = {}", "name at least one trait"),
        ('profile = "cat"', 'profile = "cta"', "line 32: requests[1].profile: there is no profile"),
        ("at = 1", "at = -1", "line 33: requests[1].at: must be 0 or more"),
        ("at = 1", "spacing = 0", "spacing: must be more than 0"),
        ("at = 1", "exclude = [" + "{min=[0,0],max=[0,0]}," * 1025 + "]", "may hold 1,024 boxes"),
        ("start = [0, 0, 0]", 'start = "gate"', "line 34: requests[1].start: must be a point"),
        ('["ladder"]', '["lader"]', "line 36: requests[1].expect.links_used: there is no link"),
        ('["ladder"]', '["ladder"]\nexpect.links_unused = "ladder"', "both used and unused"),
        ('goal = "shed"', 'goal = "Shed"', "line 40: requests[2].goal: there is no node 'Shed'"),
        ("at = 2", "", "line 41: edits[1]: the key 'at' is missing"),
        ("at = 2", "at = inf", "line 42: edits[1].at: must be at most 1,000,000 seconds"),
        ("at = 2", 'at = "2s"', "line 42: edits[1].at: must be a number"),
        ('blocker = "door"', 'blocker = "dor"', "line 43: edits[1].blocker: there is no blocker"),
        ('blocker = "door"', 'blocker = "door"\nlink = "ladder"', "'blocker' or 'link', not both"),
        ('blocker = "door"', "", "give 'modifier', 'blocker', 'link', 'cells', 'material',"),
        ("set.blocked = false", "", "give keys to 'set'"),
        ("set.blocked = false", "set.blocked = false\nremove = true", "not both"),
        ("set.blocked = false", "set.blokced = false", "line 44: edits[1].set.blokced: the key"),
        ("set.blocked = false", "set.blocked = 0", "line 44: edits[1].set.blocked: must be true"),
        ("set.blocked = false", 'set.name = "gate"', "the key 'name' is unknown"),
        ("set.blocked = false", 'set.graphs = "nett"', "line 44: edits[1].set.graphs: there is no"),
        ("set.blocked = false", 'unset = "box"', "'box' is not a key with a default"),
        ("set.blocked = false", 'set.blocked = false\nunset = "blocked"', "both set and unset"),
        ("[[edits]]", REMOVAL, "line 47: edits[2].blocker: 'door' was removed at 1.5 s"),
        ("at = 3", "at = 0.5", "line 46: edits[2].at: 'up' does not start until 1 s"),
        ('request = "up"', 'request = "upp"', "did you mean 'up'?"),
        ("set.position = [1, 0, 0]", "remove = true", "requests cannot be removed"),
        ("set.position = [1, 0, 0]", 'set.goal = "shed"', "edits[2].set.goal: must be a point"),
        ('{ graph = "house"', '{ graph = "net"', "line 51: edits[3].cells: only a grid has cells"),
        ("min = [0, 1], max = [0, 1]", "min = [7, 1], max = [7, 1]", "no cell of the grid"),
        ("set.cost = 7", 'set.material = "Mood"', "line 52: edits[3].set.material: 'Mood' is"),
        (
            "set.cost = 7",
            'set.cost = 7\n[[edits]]\nat = 5\nmaterial = "Mod"\nset.cost = 1',
            "'Mud'?",
        ),
        ("[[edits]]", '[[batches]]\ngraph = "net"\nscenarios.file = "a"\n[[edits]]', "be a grid"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_refused_with_its_place_and_cause(run_job, old, new, message):
    assert message in run_job(JOB.replace(old, new, 1)).refusal


def test_the_materials_that_edits_add_count_towards_a_grids_limit(run_job):
    labels = [f"m{number}" for number in range(255)]
    job = JOB.replace("Mud = 2", "Mud = 2\n" + "".join(f"{label} = 1\n" for label in labels))
    cells = 'cells = { graph = "house", min = [0, 1], max = [0, 1] }'
    edits = [f'[[edits]]\nat = 9\n{cells}\nset.material = "{label}"\n' for label in labels]
    assert run_job(job + "".join(edits[1:])).code == 0
    assert "edits[258].set: a grid may have 255 materials" in run_job(job + "".join(edits)).refusal


@pytest.mark.slow
def test_a_damaged_job_runs_or_is_refused_in_one_line(run_job):
    codes = Counter()
    for data in mutations(JOB.encode(), 600):
        ran = run_job(data, "--json")
        codes[ran.code] += 1
        assert "job.toml" in ran.refusal if ran.code == 2 else ran.json["requests"]
    assert min(codes[0], codes[2]) > 5
