"""Checks the requests and batches, and spells the batches out."""

from collections.abc import Collection
from pathlib import Path

from ..._checks import shown
from ..._search.options import MAX_EXCLUDED, Measure
from ..._world.profile import AgentProfile
from .._worlds.mesh import MeshWorld
from .._worlds.roads import RoadWorld
from .._worlds.world import World
from .batches import Problem, random_problems, scenario_problems
from .mistakes import JobFileError, under
from .names import graph_meant, new_name, require_known
from .plan import Fields, Request
from .schema.agents import TravelEntry
from .schema.job import JobFile
from .schema.requests import BatchEntry, Entry
from .schema.roads import RoadTable
from .totals import require_requests
from .waypoints import check_spot


def check_entries(job: JobFile, links: Collection[str]) -> None:
    """All that can be checked before the graphs are loaded."""
    has_roads = any(isinstance(graph, RoadTable) for graph in job.graphs.values())
    if not (job.requests or job.batches or job.agents or job.crowds or job.prebuilds or has_roads):
        raise JobFileError(
            "there is nothing to run; add [[requests]], [[batches]], [[agents]], "
            "[[crowds]] or [[prebuilds]]"
        )
    for key, entries in ("requests", job.requests), ("batches", job.batches):
        for index, entry in enumerate(entries):
            with under(key, index):
                _check_entry(entry, job, links)


def planned_requests(
    job: JobFile,
    worlds: dict[str, World],
    profiles: dict[str, AgentProfile],
    geometry: list[Fields],
    folder: Path,
) -> list[Request]:
    requests: list[Request] = []
    names: set[str] = set()
    for index, entry in enumerate(job.requests):
        with under("requests", index):
            names.add(name := new_name(entry.name, "request", index, names))
            graph = graph_for(entry, worlds, profiles)
            check_spot(entry.start, worlds[graph], "start")
            check_spot(entry.goal, worlds[graph], "goal")
        requests.append(Request(entry, name, graph, entry.start, entry.goal))
    for index, batch in enumerate(job.batches):
        with under("batches", index):
            names.add(name := new_name(batch.name, "batch", index, names))
            graph = graph_for(batch, worlds, profiles)
            problems = _problems(batch, worlds[graph], geometry, folder)
            require_requests(len(requests) + len(problems))
        requests += [
            Request(batch, f"{name} #{number}", graph, start, goal, name, length)
            for number, start, goal, length in problems
        ]
    return requests


def _check_entry(entry: Entry, job: JobFile, links: Collection[str]) -> None:
    graph = graph_meant(entry.graph, job.graphs)
    if not isinstance(job.graphs[graph], RoadTable):
        _refuse_road_keys(entry, graph)
    if entry.profile is not None:
        require_known(entry.profile, job.profiles, "profile", "profile")
    if len(entry.exclude) > MAX_EXCLUDED:
        raise JobFileError(f"may hold {MAX_EXCLUDED:,} boxes; add blockers for more", "exclude")
    for key, names in entry.expect.uses_of("link").items():
        for name in names:
            require_known(name, links, "link", "expect", key)


def _refuse_road_keys(entry: Entry, graph: str) -> None:
    cause = f"applies only to roads, which {shown(graph)} is not"
    if entry.by is Measure.TIME:
        raise JobFileError(f"'time' {cause}", "by")
    for key, names in (entry.expect.uses_of("edge") | entry.expect.uses_of("lane")).items():
        if names:
            raise JobFileError(cause, "expect", key)


def graph_for(
    entry: Entry | TravelEntry, worlds: dict[str, World], profiles: dict[str, AgentProfile]
) -> str:
    graph = graph_meant(entry.graph, worlds)
    if entry.profile is not None:
        with under("profile"):
            _check_profile(profiles[entry.profile], worlds[graph])
    return graph


def _check_profile(profile: AgentProfile, world: World) -> None:
    if isinstance(world, RoadWorld):
        return
    if not isinstance(world, MeshWorld):
        world.graph._check_profile(profile)
    elif (profile.radius or 0) > world.config.agent_radius:
        raise JobFileError(
            f"its radius is {profile.radius:g}, but the graph is {world.describe()}; "
            "add a navmesh for the wider agent"
        )


def _problems(
    entry: BatchEntry, world: World, geometry: list[Fields], folder: Path
) -> list[Problem]:
    if entry.scenarios is not None:
        with under("scenarios"):
            return scenario_problems(entry.scenarios, world, folder)
    assert entry.random is not None
    with under("random"):
        return random_problems(entry.random, world, geometry)
