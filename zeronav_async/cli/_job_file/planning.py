"""From a job file's tables to its plan. Whatever the library would refuse is refused here."""

from pathlib import Path

import attrs

from ..._world.profile import AgentProfile
from .._worlds.roads import RoadWorld
from .._worlds.world import World
from .agents import planned_parties
from .edits import planned_edits
from .grids import built_grid, grid_cells
from .mistakes import JobFileError, under
from .names import new_name
from .navmeshes import built_navmesh, check_scenery
from .plan import Fields, Plan, Subject
from .references import check_references
from .requests import check_entries, planned_requests
from .schema.graphs import GraphTable, GridTable, NavMeshTable, WaypointTable
from .schema.job import HANDLE_KEYS, JobFile
from .schema.roads import RoadTable
from .totals import check_totals, require_cells, require_triangles
from .waypoints import built_waypoints


def planned(job: JobFile, folder: Path) -> Plan:
    """`folder` is where the file's relative paths begin."""
    if not job.graphs:
        raise JobFileError("there is no graph; add a table such as [graphs.town]")
    check_totals(job, folder)
    handles = _named_handles(job)
    links = dict.fromkeys(name for kind, name in handles if kind == "link")
    check_entries(job, links)
    with under("graphs"):  # After the quick checks, since loading may take seconds.
        worlds = _built_worlds(job.graphs, folder)
    profiles = {name: AgentProfile(**attrs.asdict(table)) for name, table in job.profiles.items()}
    geometry = [fields for subject, fields in handles.items() if subject.kind == "geometry"]
    if geometry:
        _load_shapes(job, geometry, folder)
    requests = planned_requests(job, worlds, profiles, geometry, folder)
    parties = planned_parties(job, worlds, profiles, links)
    edits = planned_edits(job, worlds, handles, requests, parties)
    check_references(job, edits)
    check_scenery(job, worlds, handles, edits)
    for name, world in worlds.items():
        if isinstance(world, RoadWorld):
            from .rehearsal import rehearse  # noqa: PLC0415 - it loads the roads

            rehearse(job, name, world, requests, edits)
    costs = {str(label): float(cost) for label, cost in job.material_costs.items()}
    return Plan(job.runtime, worlds, costs, profiles, handles, requests, parties, edits)


def _named_handles(job: JobFile) -> dict[Subject, Fields]:
    handles: dict[Subject, Fields] = {}
    for kind, entries in job.handles.items():
        names: set[str] = set()
        for index, entry in enumerate(entries):
            fields = attrs.asdict(entry, recurse=False)
            with under(HANDLE_KEYS[kind], index):
                names.add(name := new_name(fields.pop("name"), kind, index, names))
            handles[Subject(kind, name)] = fields
    return handles


def _load_shapes(job: JobFile, geometry: list[Fields], folder: Path) -> None:
    """Puts triangles in place of the keys that describe them."""
    from .shapes import SHAPE_KEYS, shapes_of  # noqa: PLC0415 - only for navmeshes

    shapes, triangle_count = shapes_of(job.geometry, folder), 0
    for index, fields in enumerate(geometry):
        for key in SHAPE_KEYS:
            del fields[key]
        with under("geometry", index):
            fields |= next(shapes)
            triangle_count += len(fields["triangles"])
            require_triangles(triangle_count)


def _built_worlds(tables: dict[str, GraphTable], folder: Path) -> dict[str, World]:
    worlds: dict[str, World] = {}
    cell_count = 0
    for name, table in tables.items():
        with under(name):
            if isinstance(table, WaypointTable):
                worlds[name] = built_waypoints(table)
                continue
            if isinstance(table, NavMeshTable):
                worlds[name] = built_navmesh(name, table)
                continue
            if isinstance(table, RoadTable):
                from .roads import built_roads  # noqa: PLC0415 - it loads the roads

                worlds[name] = built_roads(table, folder)
                continue
            assert isinstance(table, GridTable)
            cells = grid_cells(table, folder)
            cell_count += cells.walkable.size
            require_cells(cell_count)
            worlds[name] = built_grid(table, cells)
    return worlds
