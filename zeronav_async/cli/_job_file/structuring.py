"""From parsed TOML to the schema's tables, stopping at the first mistake."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, get_args, get_origin

import attrs
import cattrs

from ..._checks import shown
from ..._geometry.boxes import Box
from ..._geometry.prisms import AnyShape
from ..._navmesh.retrying import RetryPolicy
from . import values
from .mistakes import JobFileError, suggestion, under
from .schema import (
    VERSION,
    BoxTable,
    CrowdArea,
    GraphTable,
    GridTable,
    JobFile,
    NavMeshTable,
    NodeOrPoint,
    RetryTable,
    RoadEdge,
    RoadNodeFields,
    RoadTable,
    ShapeTable,
    WaypointEdge,
    WaypointTable,
)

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
    return {key: _item(item, fields[key].type, key) for key, item in table.items()}


def structured_table(table: dict[str, Any], kind: type) -> dict[str, Any]:
    """Likewise, but it must give each field that has no default."""
    _table(table, kind)
    return structured_fields(table, attrs.fields_dict(kind))


def _require_known_version(document: dict[str, Any]) -> None:
    """This comes first, since a later version's keys would be reported as unknown."""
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
    kind = _item(value.get("kind", values.GraphKind.GRID), values.GraphKind, "kind")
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
        return _table(value, RoadNodeFields)
    return RoadNodeFields(position=_item(value, values.Point))


def _area(value: object, _: Any) -> object:
    if not isinstance(value, dict):
        raise values.refusal(value, "an area, { box = ... } or { ring = ... }")
    return _table(value, CrowdArea)


def _edge(value: object, kind: Any) -> object:
    match value:
        case dict():
            return _table(value, kind)
        case [str(start), str(end)]:
            return _table({"start": start, "end": end}, kind)
    more = "cost" if kind is WaypointEdge else "..."
    raise values.refusal(value, f"two nodes' names, or {{ start, end, {more} }}")


def _list(value: object, kind: Any) -> list[object]:
    (item_kind,) = get_args(kind)
    if not isinstance(value, list):
        if isinstance(value, dict) and item_kind == AnyShape:
            return [_item(value, AnyShape)]
        if isinstance(value, dict) and attrs.has(item_kind):
            raise JobFileError("must be a list of tables, so write its heading in [[two brackets]]")
        raise values.refusal(value, "a list")
    return [_item(item, item_kind, index) for index, item in enumerate(value)]


def _by_name(value: object, kind: Any) -> dict[str, object]:
    item_kind = get_args(kind)[1]
    if attrs.has(item_kind) and not (
        isinstance(value, dict) and all(isinstance(item, dict) for item in value.values())
    ):
        raise JobFileError("must hold tables with names, as in [graphs.town] or [profiles.guard]")
    return {
        values.name(key): _item(item, item_kind, key) for key, item in values.table(value).items()
    }


def _item(value: object, kind: Any, *key: str | int) -> Any:
    with under(*key):
        return _converter.structure(value, kind)


def _is_generic(origin: object) -> Callable[[object], bool]:
    return lambda kind: get_origin(kind) is origin


def _strict_converter() -> cattrs.BaseConverter:
    """Unlike the default hooks, these coerce nothing and name the key of each mistake."""
    converter = cattrs.BaseConverter()
    hook, hook_if = converter.register_structure_hook, converter.register_structure_hook_func
    hook_if(attrs.has, _table)
    hook_if(_is_generic(list), _list)
    hook_if(_is_generic(dict), _by_name)
    hook_if(_is_generic(Annotated), lambda value, kind: kind.__metadata__[0](value))
    for plain in values.PLAIN_READERS:
        hook(plain, lambda value, kind: values.PLAIN_READERS[kind](value))
    hook(StrEnum, values.choice)
    hook(GraphTable, _graph)
    hook(CrowdArea, _area)
    hook(WaypointEdge, _edge)
    hook(RoadEdge, _edge)
    hook(NodeOrPoint, _node)
    hook(Box, lambda value, _: _table(value, BoxTable).box())
    hook(AnyShape, lambda value, _: _table(value, ShapeTable).shape())
    hook(RetryPolicy, lambda value, _: _table(value, RetryTable).policy())
    return converter


_converter = _strict_converter()
