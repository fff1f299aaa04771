"""Checks for the options that say which of a file's cells are walls."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

import numpy as np

from .. import _checks
from .._checks import shown
from .._errors import ArgumentError, ArgumentTypeError
from ._wall_values import Value, value_of

MEANINGS = {"wall": math.inf, "ground": 1.0}
MAX_VALUES = 1 << 20


def checked_blocked(blocked: object) -> tuple[Value, ...]:
    return tuple(
        value_of(each) if isinstance(each, str) else _checks.number(each, "each value in blocked")
        for each in _one_or_several(blocked, "blocked")
    )


def checked_legend(legend: object) -> dict[str, float]:
    """The cost of each character, which is infinite for a wall."""
    if not isinstance(legend, Mapping):
        raise ArgumentTypeError(f"legend must be a dict, as in {{'~': 3}}, not {shown(legend)}")
    costs = {}
    for character, meaning in legend.items():
        if not isinstance(character, str) or len(character) != 1:
            raise ArgumentError(f"each key of legend must be one character, not {shown(character)}")
        name = f"legend[{character!r}]"
        if not isinstance(meaning, str):
            costs[character] = _checks.cost(meaning, name)
        elif meaning.lower() in MEANINGS:
            costs[character] = MEANINGS[meaning.lower()]
        else:
            raise ArgumentError(f"{name} must be 'wall', 'ground' or a cost, not {shown(meaning)}")
    return costs


def checked_layer(layer: object) -> tuple[str, ...]:
    names = tuple(_checks.text(each, "layer") for each in _one_or_several(layer, "layer"))
    if not names:
        raise ArgumentError("layer must name at least one layer")
    return names


CHECKS: dict[str, Callable[[object], object]] = {
    "blocked": checked_blocked,
    "legend": checked_legend,
    "layer": checked_layer,
}


def _one_or_several(given: object, name: str) -> list[object]:
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    if len(values := list(islice(given, MAX_VALUES + 1))) > MAX_VALUES:
        raise ArgumentError(f"{name} may have {MAX_VALUES:,} values")
    return values
