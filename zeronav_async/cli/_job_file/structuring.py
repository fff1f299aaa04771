"""From parsed TOML to the schema's tables, stopping at the first mistake."""

from collections.abc import Callable
from typing import Any, get_args, get_origin

import attrs
import cattrs

from ..._checks import shown
from . import values
from .mistakes import JobFileError, suggestion, under
from .schema import VERSION, JobFile


def structured(document: dict[str, Any]) -> JobFile:
    _require_known_version(document)
    return _converter.structure(document, JobFile)


def _require_known_version(document: dict[str, Any]) -> None:
    """Before all else, since a later version's keys would be reported as unknown."""
    if "version" not in document:
        raise JobFileError(f"a job file must begin with 'version = {VERSION}'")
    with under("version"):
        version = _converter.structure(document["version"], int)
        if version != VERSION:
            raise JobFileError(f"this release reads version {VERSION}, not {version}")


def _table(value: object, kind: Any) -> object:
    if not isinstance(value, dict):
        raise values.refusal(value, "a table")
    fields = attrs.fields_dict(kind)
    for key in value:
        if key not in fields:
            raise JobFileError(f"the key {shown(key)} is unknown; {suggestion(key, fields)}", key)
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in value:
            raise JobFileError(f"the key {key!r} is missing")
    return kind(**{key: _item(key, item, fields[key].type) for key, item in value.items()})


def _list(value: object, kind: Any) -> list[object]:
    (item_kind,) = get_args(kind)
    if not isinstance(value, list):
        if isinstance(value, dict) and attrs.has(item_kind):
            raise JobFileError("must be a list of tables, so write its heading in [[two brackets]]")
        raise values.refusal(value, "a list")
    return [_item(index, item, item_kind) for index, item in enumerate(value)]


def _named_tables(value: object, kind: Any) -> dict[str, object]:
    if not isinstance(value, dict) or not all(isinstance(item, dict) for item in value.values()):
        raise JobFileError("must hold tables with names, as in [graphs.town]")
    return {values.name(key): _item(key, item, get_args(kind)[1]) for key, item in value.items()}


def _item(key: str | int, value: object, kind: Any) -> object:
    with under(key):
        return _converter.structure(value, kind)


def _strict_converter() -> cattrs.BaseConverter:
    """Unlike the default hooks, these coerce nothing and name the key of each mistake."""
    converter = cattrs.BaseConverter()
    converter.register_structure_hook_func(attrs.has, _table)
    converter.register_structure_hook_func(_is_generic(list), _list)
    converter.register_structure_hook_func(_is_generic(dict), _named_tables)
    for kind, read in values.READERS.items():
        converter.register_structure_hook(kind, _as_hook(read))
    return converter


def _is_generic(container: type) -> Callable[[object], bool]:
    return lambda kind: get_origin(kind) is container


def _as_hook(read: Callable[[object], object]) -> Callable[[object, Any], object]:
    return lambda value, _: read(value)


_converter = _strict_converter()
