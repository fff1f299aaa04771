"""Makes the roads that a job file's table describes."""

from pathlib import Path
from typing import Any

import attrs

from ... import _checks
from ...roads import Drive, Plan, procedural
from ...roads._records import checked_points, edge_record, node_record
from ...roads._settings import Styles, checked_settings
from .._worlds.road_sources import checked_roads, edge_name, on_terrain, read_roads, spec_of
from .._worlds.roads import RoadWorld
from .mistakes import JobFileError, under
from .names import require_known
from .plan import Fields
from .schema.roads import (
    EdgeFields,
    LayoutTable,
    NodeFields,
    RoadSettings,
    RoadTable,
    TerrainTable,
    stated,
)


def built_roads(table: RoadTable, folder: Path) -> RoadWorld:
    settings = stated(table, RoadSettings)
    check_settings(settings)
    with under("drive"):
        drive = _checks.choice("right" if table.drive is None else table.drive, Drive, "drive")
    if table.file is not None:
        with under("file"):
            world = read_roads(folder / table.file, table.origin, table.drive, settings)
    else:
        styles = Styles(drive, settings)
        plan = _written_out(table, styles) if table.layout is None else _laid_out(table.layout)
        world = checked_roads(spec_of(plan), table.origin, drive, settings)
    if table.terrain is None:
        return world
    with under("terrain"):
        return _on_terrain(world, table.terrain, folder)


def check_settings(fields: Fields) -> None:
    """One at a time, so that a mistake is put on its own line."""
    for key in attrs.fields_dict(RoadSettings):
        if fields.get(key) is not None:
            with under(key):
                checked_settings({key: fields[key]})


def _laid_out(table: LayoutTable) -> Plan:
    ((kind, layout),) = stated(table, LayoutTable).items()
    with under("layout", kind):
        plan: Plan = getattr(procedural, kind)(**attrs.asdict(layout))
    return plan


def _written_out(table: RoadTable, styles: Styles) -> Plan:
    """Each part is checked here, since a network's errors count its entries from 0."""
    if not table.nodes:
        raise JobFileError("must have at least one node", "nodes")
    nodes = {str(name): stated(node, NodeFields) for name, node in table.nodes.items()}
    records = {}
    for name, fields in nodes.items():
        with under("nodes", name):
            records[name] = node_record(name, **fields)
    edges: dict[str, dict[str, Any]] = {}
    for index, edge in enumerate(table.edges):
        ends, settings = (edge.start, edge.end), stated(edge, RoadSettings)
        name = edge.name or edge_name(*ends)
        with under("edges", index):
            for end in ends:
                require_known(end, nodes, "node")
            if name in edges or name in nodes:
                raise JobFileError(f"the name {_checks.shown(name)} is taken; give another 'name'")
            check_settings(settings)
            record = edge_record(name, ends, checked_points(edge.points), settings, styles)
            record.check_length((records[edge.start].position, records[edge.end].position))
        edges[name] = {"id": name, "nodes": ends, **stated(edge, EdgeFields)}
    return Plan(({"id": name, **fields} for name, fields in nodes.items()), edges.values())


def _on_terrain(world: RoadWorld, table: TerrainTable, folder: Path) -> RoadWorld:
    if table.corners is not None and world.origin is None:
        cause = "these roads are in metres, so give the graph an 'origin' to place them on Earth"
        raise JobFileError(cause, "corners")
    placing = attrs.asdict(table, filter=attrs.filters.exclude("file"))
    return on_terrain(world, folder / table.file, **placing)
