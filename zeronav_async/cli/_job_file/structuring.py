"""From parsed TOML to the schema's tables, stopping at the first mistake."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import Any, get_args, get_origin

import attrs
import cattrs

from ..._checks import shown
from ..._geometry.boxes import Box
from ..._navmesh.retrying import RetryPolicy
from . import values
from .mistakes import JobFileError, suggestion, under
from .schema.agents import Area
from .schema.graphs import Edge, GraphTable, GridTable, NavMeshTable, WaypointTable
from .schema.handles import BoxTable
from .schema.job import VERSION, JobFile
from .schema.roads import NodeFields, NodeOrPoint, RoadEdge, RoadTable
from .schema.scenery import RetryTable

GRAPH_TABLES: dict[values.GraphKind, type[GraphTable]] = {
    values.GraphKind.GRID: GridTable,
    values.GraphKind.WAYPOINTS: WaypointTable,
    values.GraphKind.NAVMESH: NavMeshTable,
    values.GraphKind.ROADS: RoadTable,
}

_ROAD_FILE = re.compile(r"\.(pbf|osm(\.\w+)?)$", re.IGNORECASE)


def structured(document: dict[str, Any]) -> JobFile:
    _require_known_version(document)
    return _converter.structure(document, JobFile)


def structured_fields(table: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """The values of a table that may give any of these attrs fields, and need give none."""
    _require_known_keys(table, fields)
    return {key: _item(key, item, fields[key].type) for key, item in table.items()}


def structured_table(table: dict[str, Any], kind: type) -> dict[str, Any]:
    """Likewise, but it must give each field that has no default."""
    _table(table, kind)
    return structured_fields(table, attrs.fields_dict(kind))


def _require_known_version(document: dict[str, Any]) -> None:
    """Before all else, since a later version's keys would be reported as unknown."""
    if "version" not in document:
        raise JobFileError(f"a job file must begin with 'version = {VERSION}'")
    with under("version"):
        version = _converter.structure(document["version"], int)
        if version != VERSION:
            raise JobFileError(f"this release reads version {VERSION}, not {version}")


def _require_known_keys(table: dict[str, Any], fields: dict[str, Any]) -> None:
    for key in table:
        if key not in fields:
            raise JobFileError(f"the key {shown(key)} is unknown; {suggestion(key, fields)}", key)


def _table(value: object, kind: Any) -> Any:
    table, fields = values.table(value), attrs.fields_dict(kind)
    _require_known_keys(table, fields)  # First, since a missing key may be a misspelt one.
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in table:
            raise JobFileError(f"the key {key!r} is missing")
    return kind(**structured_fields(table, fields))


def _graph(value: dict[str, Any], _: Any) -> object:
    if "kind" not in value:
        _require_grid(value)
    kind = _item("kind", value.get("kind", values.GraphKind.GRID), values.GraphKind)
    return _table(value, GRAPH_TABLES[kind])


def _require_grid(graph: dict[str, Any]) -> None:
    """Otherwise a forgotten kind would be reported as an unknown key or suffix."""
    if "nodes" in graph:
        raise JobFileError('a graph with nodes needs kind = "waypoints" or "roads"', "nodes")
    if _ROAD_FILE.search(str(graph.get("file"))):
        raise JobFileError('a graph from this file needs kind = "roads"', "file")
    others = graph.keys() - attrs.fields_dict(GridTable).keys() - {"edges"}
    for kind in values.GraphKind.NAVMESH, values.GraphKind.ROADS:
        if not others.isdisjoint(attrs.fields_dict(GRAPH_TABLES[kind])):
            raise JobFileError(f'a graph with these settings needs kind = "{kind}"')


def _node(value: object, _: Any) -> object:
    if isinstance(value, dict):
        return _table(value, NodeFields)
    return NodeFields(position=_converter.structure(value, values.Point))


def _area(value: object, _: Any) -> object:
    if not isinstance(value, dict):
        raise values.refusal(value, "an area, { box = ... } or { ring = ... }")
    return _table(value, Area)


def _edge(value: object, kind: Any) -> object:
    match value:
        case dict():
            return _table(value, kind)
        case [str(start), str(end)]:
            return _table({"start": start, "end": end}, kind)
    more = "cost" if kind is Edge else "..."
    raise values.refusal(value, f"two nodes' names, or {{ start, end, {more} }}")


def _list(value: object, kind: Any) -> list[object]:
    (item_kind,) = get_args(kind)
    if not isinstance(value, list):
        if isinstance(value, dict) and item_kind is Box:
            return [_converter.structure(value, Box)]
        if isinstance(value, dict) and attrs.has(item_kind):
            raise JobFileError("must be a list of tables, so write its heading in [[two brackets]]")
        raise values.refusal(value, "a list")
    return [_item(index, item, item_kind) for index, item in enumerate(value)]


def _by_name(value: object, kind: Any) -> dict[str, object]:
    item_kind = get_args(kind)[1]
    if attrs.has(item_kind) and not (
        isinstance(value, dict) and all(isinstance(item, dict) for item in value.values())
    ):
        raise JobFileError("must hold tables with names, as in [graphs.town] or [profiles.guard]")
    return {
        values.name(key): _item(key, item, item_kind) for key, item in values.table(value).items()
    }


def _item(key: str | int, value: object, kind: Any) -> Any:
    with under(key):
        return _converter.structure(value, kind)


def _strict_converter() -> cattrs.BaseConverter:
    """Unlike the default hooks, these coerce nothing and name the key of each mistake."""
    converter = cattrs.BaseConverter()
    converter.register_structure_hook_func(attrs.has, _table)
    converter.register_structure_hook_func(_is_generic(list), _list)
    converter.register_structure_hook_func(_is_generic(dict), _by_name)
    converter.register_structure_hook(StrEnum, values.choice)
    converter.register_structure_hook(GraphTable, _graph)
    converter.register_structure_hook(Area, _area)
    converter.register_structure_hook(Edge, _edge)
    converter.register_structure_hook(RoadEdge, _edge)
    converter.register_structure_hook(NodeOrPoint, _node)
    converter.register_structure_hook(Box, lambda value, _: _table(value, BoxTable).box())
    converter.register_structure_hook(
        RetryPolicy, lambda value, _: _table(value, RetryTable).policy()
    )
    for kind, read in values.READERS.items():
        converter.register_structure_hook(kind, _as_hook(read))
    return converter


def _is_generic(container: type) -> Callable[[object], bool]:
    return lambda kind: get_origin(kind) is container


def _as_hook(read: Callable[[object], object]) -> Callable[[object, Any], object]:
    return lambda value, _: read(value)


_converter = _strict_converter()
