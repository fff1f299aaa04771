"""From a job file's tables to its plan: names are resolved and limits enforced."""

from collections.abc import Collection
from pathlib import Path

from ..._checks import shown
from ..._grid.arguments import MAX_CELLS
from .._grid_world import GridWorld
from .batches import Problem, random_problems, scenario_problems
from .grids import built_grid, grid_cells
from .mistakes import JobFileError, suggestion, under
from .plan import Plan, Request
from .schema import BatchEntry, Entry, GridTable, JobFile

MAX_GRAPHS = 256
MAX_REQUESTS = 100_000


def planned(job: JobFile, folder: Path) -> Plan:
    """`folder` is where the file's relative paths begin."""
    _check_entries(job)  # First, since loading graphs may take seconds.
    with under("graphs"):
        worlds = _built_worlds(job.graphs, folder)
    requests = [
        Request(entry, _name_of(entry, index), _graph_of(entry, worlds), entry.start, entry.goal)
        for index, entry in enumerate(job.requests)
    ]
    for index, entry in enumerate(job.batches):
        name, graph = _name_of(entry, index), _graph_of(entry, worlds)
        with under("batches", index):
            problems = _problems(entry, worlds[graph], folder)
            _require_room_for(len(requests) + len(problems))
        requests += [
            Request(entry, f"{name} #{number}", graph, start, goal, name, length)
            for number, start, goal, length in problems
        ]
    return Plan(job.runtime, worlds, requests)


def _check_entries(job: JobFile) -> None:
    if not job.graphs:
        raise JobFileError("there is no graph; add a table such as [graphs.town]")
    if not job.requests and not job.batches:
        raise JobFileError("there is nothing to run; add [[requests]] or [[batches]]")
    names: set[str] = set()
    for key, entries in ("requests", job.requests), ("batches", job.batches):
        for index, entry in enumerate(entries):
            with under(key, index):
                _graph_of(entry, job.graphs)
                name = _name_of(entry, index)
                if name in names:
                    raise JobFileError(f"the name {shown(name)} is taken; choose another", "name")
                names.add(name)
    count = len(job.requests)
    for index, batch in enumerate(job.batches):
        count += 0 if batch.random is None else batch.random.count
        with under("batches", index, "random"):
            _require_room_for(count)


def _name_of(entry: Entry, index: int) -> str:
    return entry.name or f"{'batch' if isinstance(entry, BatchEntry) else 'request'} {index + 1}"


def _graph_of(entry: Entry, graphs: Collection[str]) -> str:
    if entry.graph is None:
        if len(graphs) > 1:
            raise JobFileError("there are several graphs, so the key 'graph' must name one")
        return next(iter(graphs))
    if entry.graph not in graphs:
        cause = f"there is no graph {shown(entry.graph)}; {suggestion(entry.graph, graphs)}"
        raise JobFileError(cause, "graph")
    return entry.graph


def _require_room_for(count: int) -> None:
    if count > MAX_REQUESTS:
        raise JobFileError(f"this makes {count:,} requests, and a job may have {MAX_REQUESTS:,}")


def _built_worlds(tables: dict[str, GridTable], folder: Path) -> dict[str, GridWorld]:
    if len(tables) > MAX_GRAPHS:
        raise JobFileError(f"there are {len(tables):,} graphs, and a job may have {MAX_GRAPHS}")
    worlds, cell_count = {}, 0
    for name, table in tables.items():
        with under(name):
            cells = grid_cells(table, folder)
            cell_count += cells.walkable.size
            if cell_count > MAX_CELLS:
                raise JobFileError(f"a job's grids may have {MAX_CELLS:,} cells between them")
            worlds[name] = built_grid(table, cells)
    return worlds


def _problems(entry: BatchEntry, world: GridWorld, folder: Path) -> list[Problem]:
    if entry.scenarios is not None:
        with under("scenarios"):
            return scenario_problems(entry.scenarios, world, folder)
    assert entry.random is not None
    with under("random"):
        return random_problems(entry.random, world)
