"""How the parts of a job file refer to each other."""

from collections.abc import Collection, Container

from ..._checks import shown
from .mistakes import JobFileError, suggestion


def require_known(
    name: str, known: Collection[str], kind: str, *key: str | int, when: str = ""
) -> None:
    if name not in known:
        remedy = suggestion(name, known) if known else "the file has none"
        raise JobFileError(f"there is no {kind} {shown(name)}{when}; {remedy}", *key)


def default_name(kind: str, index: int) -> str:
    return f"{kind} {index + 1}"


def new_name(given: str | None, kind: str, index: int, taken: Container[str]) -> str:
    name = given or default_name(kind, index)
    if name in taken:
        raise JobFileError(f"the name {shown(name)} is taken; choose another", "name")
    return name


def graph_meant(given: str | None, graphs: Collection[str]) -> str:
    if given is None:
        if len(graphs) > 1:
            raise JobFileError("there are several graphs, so the key 'graph' must name one")
        return next(iter(graphs))
    require_known(given, graphs, "graph", "graph")
    return given
