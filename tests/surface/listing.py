"""The public surface as text. `python -m tests.surface.listing` writes it to `surface.txt`."""

import enum
import inspect
import typing
from collections.abc import Mapping
from pathlib import Path

import typer

import zeronav_async as zn
from zeronav_async import cli, formats, roads, viz
from zeronav_async._search.options import DEFAULT_OPTIONS, PathOptions
from zeronav_async.cli._main import app
from zeronav_async.formats._grids import READERS

PINNED = Path(__file__).with_name("surface.txt")
MODULES = zn, roads, roads.geometry, roads.lanes, roads.procedural, formats, viz, cli

MADE_BY_USERS = {
    zn.AgentProfile,
    zn.Box,
    zn.CallbackGraph,
    zn.FormatError,
    zn.GridGraph,
    zn.HexGraph,
    zn.NavMeshConfig,
    zn.RetryPolicy,
    zn.Runtime,
    zn.Vec3,
    zn.WaypointGraph,
    roads.LanePosition,
    roads.Plan,
    roads.RoadNetwork,
    roads.Terrain,
}
"""The library makes all other objects, so their constructors are free to change."""

PROTOCOLS = "__await__", "__bool__", "__enter__"


def listing():
    lines, listed = [], set()
    for module in MODULES:
        lines += ["", f"# {module.__name__}", ""]
        for name in sorted(module.__all__):
            thing = getattr(module, name)
            if inspect.isclass(thing):
                lines += [f"class {name}, as above"] if thing in listed else _class_lines(thing)
                listed.add(thing)
            elif isinstance(thing, Mapping):
                lines += [name, *(f"    {key} = {_value(thing[key])}" for key in thing)]
            else:
                lines += [f"module {name}"] if inspect.ismodule(thing) else _call_lines(name, thing)
    lines += ["", "# Options that no signature shows", "", *_option_lines()]
    lines += ["", "# The command line", "", *_command_lines()]
    return "\n".join(lines[1:]) + "\n"


def public_classes():
    things = (getattr(module, name) for module in MODULES for name in module.__all__)
    return {thing for thing in things if inspect.isclass(thing)}


def is_ours(kind):
    return kind.__module__.startswith(zn.__name__)


def members(kind):
    """Those without an underscore, but for what Python's own base classes bring."""
    found = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        found |= dict.fromkeys(inspect.get_annotations(base)) | dict(vars(base))
    return {name: found[name] for name in sorted(found) if name[0] != "_" or name in PROTOCOLS}


def _class_lines(kind):
    if issubclass(kind, enum.Enum):
        return [f"enum {kind.__name__}", *(f"    {each.name} = {each.value!r}" for each in kind)]
    bases = ", ".join(base.__name__ for base in _known_bases(kind))
    body = _call_lines("__init__", kind) if kind in MADE_BY_USERS else []
    if hasattr(kind, "_fields"):
        body.append(f"unpacks as {', '.join(kind._fields)}")
    for name, member in members(kind).items():
        if isinstance(member, classmethod | staticmethod):
            body += _call_lines(f"{type(member).__name__} {name}", getattr(kind, name))
        elif inspect.isfunction(member):
            body += _call_lines(name, member)
        else:
            body.append(f"{name}, settable" if _is_settable(member) else name)
    head = f"class {kind.__name__}({bases})" if bases else f"class {kind.__name__}"
    return [head, *(f"    {line}" for line in body)]


def _known_bases(kind):
    """The nearest that a user can name."""
    public = public_classes()
    known = [base for base in kind.__mro__[1:-1] if base in public or base.__module__ == "builtins"]
    return [base for base in known if not any(base in other.__mro__[1:] for other in known)]


def _is_settable(member):
    if isinstance(member, property):
        return member.fset is not None
    return is_ours(type(member)) and hasattr(member, "__set__")


def _call_lines(name, function):
    """Without annotations, whose spelling is no promise. Typed `**options` are listed below."""
    parameters, options = [], []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self":
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            for keys in typing.get_args(parameter.annotation):
                if typing.is_typeddict(keys):
                    options = [f"    {parameter.name}: {', '.join(sorted(keys.__annotations__))}"]
        parameters.append(parameter.replace(annotation=parameter.empty))
    text = str(inspect.Signature(parameters)).replace("mappingproxy({})", "{}")
    return [f"{'async ' * inspect.iscoroutinefunction(function)}{name}{text}", *options]


def _value(value):
    if isinstance(value, enum.Enum):
        value = value.value
    return repr(dict(value) if isinstance(value, Mapping) else value)


def _option_lines():
    yield "of searches, as they are when left out"
    for name in sorted(PathOptions.__annotations__):
        yield f"    {name} = {_value(getattr(DEFAULT_OPTIONS, name))}"
    yield "of load_grid, beside those of GridGraph"
    for suffix, reader in sorted(READERS.items()):
        yield f"    {suffix}: {', '.join(sorted(reader.options)) or 'none'}"


def _command_lines():
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        yield f"zeronav {name}"
        hints = typing.get_type_hints(command.callback)
        for parameter in sorted(command.params, key=lambda each: each.opts):
            words = [" ".join([*parameter.opts, *parameter.secondary_opts])]
            hint = hints[parameter.name]
            for kind in hint, *typing.get_args(hint):
                if isinstance(kind, enum.EnumType):
                    words.append("|".join(kind))
            if parameter.required:
                words.append("required")
            elif getattr(parameter, "is_flag", False):
                words.append("flag")
            elif parameter.default is not None:
                words.append(f"default {_value(parameter.default)}")
            if parameter.multiple:
                words.append("repeatable")
            yield f"    {', '.join(words)}"


if __name__ == "__main__":
    PINNED.write_text(listing(), "utf-8")
