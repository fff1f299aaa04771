"""Checks the agents, the crowds and the orders that edits give them, and spells the crowds out."""

from collections.abc import Collection

from ..._agents.tuning import Tuning, checked_position, checked_speed
from ..._checks import shown
from ..._world.profile import AgentProfile
from .._worlds.grid import GridWorld
from .._worlds.mesh import MeshWorld
from .._worlds.world import World
from .areas import places_in
from .mistakes import JobFileError, under
from .names import new_name, require_known
from .plan import Fields, Party, Subject
from .requests import graph_for
from .schema.agents import AgentEntry, CrowdEntry, TravelEntry
from .schema.job import JobFile

# Every option has its own check, so any valid values will do beside the one that is checked.
_VALID = Tuning(radius=1, speed=1, acceleration=1, stop_distance=1, avoidance=True)


def planned_parties(
    job: JobFile,
    worlds: dict[str, World],
    profiles: dict[str, AgentProfile],
    links: Collection[str],
) -> list[Party]:
    parties: list[Party] = []
    names: set[str] = set()
    entries: list[tuple[str, int, AgentEntry | CrowdEntry]] = [
        *(("agent", *each) for each in enumerate(job.agents)),
        *(("crowd", *each) for each in enumerate(job.crowds)),
    ]
    for kind, index, entry in entries:
        with under(f"{kind}s", index):
            names.add(name := new_name(entry.name, kind, index, names))
            _check_entry(entry, job, links)
            graph = graph_for(entry, worlds, profiles)
            radius = _radius_of(entry, graph, worlds[graph], profiles)
            party = Party(entry, Subject(kind, name), graph, radius, {})
            given = {"start": entry.start} | ({"goal": entry.goal} if entry.goal else {})
            party.places.update(spelled_out(given, party, worlds[graph]))
        parties.append(party)
    return parties


def spelled_out(fields: Fields, party: Party, world: World, edit: int = 0) -> Fields:
    """Checked, and with a list of places, one for each agent, where a point or an area was."""
    entry, spelled = party.entry, dict[str, object]()
    for key, value in fields.items():
        with under(key):
            if key == "speed":
                spelled[key] = checked_speed(value, "it")
            elif isinstance(entry, CrowdEntry):
                seed = f"{entry.seed} {edit} {key}"  # Or goals would mirror the starts.
                spelled[key] = places_in(value, entry.count, party.radius, world, seed)
            else:
                checked_position(value, "it")
                spelled[key] = [value]
    return spelled


def _check_entry(entry: TravelEntry, job: JobFile, links: Collection[str]) -> None:
    if entry.profile is not None:
        require_known(entry.profile, job.profiles, "profile", "profile")
    for key, value in entry.tuning.items():
        with under(key):
            _check_option(key, value)
    for key in "links_used", "links_unused":
        for name in getattr(entry.expect, key) or ():
            require_known(name, links, "link", "expect", key)


def _check_option(key: str, value: object) -> None:
    Tuning.checked(**_VALID._asdict() | {key: value})


def _radius_of(
    entry: TravelEntry, graph: str, world: World, profiles: dict[str, AgentProfile]
) -> float:
    """As the library will choose it. A crowd's spacing needs it before the run."""
    from ..._agents.crowd import DEFAULT_RADIUS  # noqa: PLC0415 - it loads the agents' kernels

    if not isinstance(world, GridWorld | MeshWorld):
        cause = f"agents walk on a grid or a navmesh, and {shown(graph)} is neither"
        raise JobFileError(cause, "graph")
    radii = (
        entry.radius,
        None if entry.profile is None else profiles[entry.profile].radius,
        world.config.agent_radius if isinstance(world, MeshWorld) else DEFAULT_RADIUS,
    )
    radius = next(radius for radius in radii if radius is not None)
    with under("profile"):
        _check_option("radius", radius)
    return radius
