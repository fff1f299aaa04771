"""Lets commands share a list of options, where Typer wants each as an argument of its own."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import attrs

Result = TypeVar("Result")


def with_option_groups(command: Callable[..., Result]) -> Callable[..., Result]:
    """An argument whose type is an attrs class stands for an option for each of its fields."""
    groups: dict[str, type] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if attrs.has(kind := parameter.annotation):
            groups[name] = kind
            parameters += inspect.signature(kind).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def grouped(**options: Any) -> Result:
        for name, kind in groups.items():
            options[name] = kind(**{field: options.pop(field) for field in attrs.fields_dict(kind)})
        return command(**options)

    flat = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    grouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    grouped.__annotations__ = {each.name: each.annotation for each in parameters}
    return grouped
