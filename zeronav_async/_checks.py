"""Checks for public arguments. Each returns the clean value, or raises an error that names it."""

import difflib
import math
import numbers
import reprlib
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError, ArgumentTypeError

Choice = TypeVar("Choice", bound=StrEnum)
Instance = TypeVar("Instance")

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60


def shown(value: object) -> str:
    """The value as an error message quotes it: short, whatever its size."""
    try:
        return _brief.repr(value)
    except ValueError:  # An integer with more digits than Python will print.
        return "a huge number"


def number(value: object, name: str) -> float:
    """Any real number but NaN."""
    if type(value) is float:
        result = value
    elif isinstance(value, int | numbers.Real) and not isinstance(value, bool):
        try:
            result = float(value)
        except OverflowError:
            raise ArgumentError(f"{name} is too large for a float") from None
    else:
        raise ArgumentTypeError(f"{name} must be a number, not {shown(value)}")
    if math.isnan(result):
        raise ArgumentError(f"{name} must be a number, not NaN")
    return result


def non_negative(value: object, name: str, *, infinite: bool = False) -> float:
    result = number(value, name)
    if result < 0:
        raise ArgumentError(f"{name} must be 0 or more, not {result:g}")
    if result == math.inf and not infinite:
        raise ArgumentError(f"{name} must be finite")
    return result


def positive(value: object, name: str, *, infinite: bool = False) -> float:
    result = number(value, name)
    if result <= 0:
        raise ArgumentError(f"{name} must be more than 0, not {result:g}")
    return non_negative(result, name, infinite=infinite)


def integer(value: object, name: str, *, least: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        raise ArgumentTypeError(f"{name} must be a whole number, not {shown(value)}")
    if least is not None and int(value) < least:
        raise ArgumentError(f"{name} must be {least} or more, not {shown(value)}")
    return int(value)


def flag(value: object, name: str) -> bool:
    if isinstance(value, int | np.bool_ | np.integer) and value in (0, 1):
        return bool(value)
    raise ArgumentTypeError(f"{name} must be True or False, not {shown(value)}")


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise ArgumentTypeError(f"{name} must be a string, not {shown(value)}")
    return value


def function(value: Instance, name: str) -> Instance:
    if not callable(value):
        raise ArgumentTypeError(f"{name} must be callable, not {shown(value)}")
    return value


def instance(value: object, kind: type[Instance], name: str) -> Instance:
    if not isinstance(value, kind):
        raise ArgumentTypeError(f"{name} must be of type {kind.__name__}, not {shown(value)}")
    return value


def choice(value: object, kind: type[Choice], name: str) -> Choice:
    if isinstance(value, kind):
        return value
    if isinstance(value, str):
        try:
            return kind(value)
        except ValueError:
            pass
    raise ArgumentError(f"{name} must be one of {', '.join(kind)}, not {shown(value)}")


def numeric_array(value: object, name: str) -> NDArray[Any]:
    """An array of booleans, integers or floats, not copied where it need not be."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        raise ArgumentError(f"{name} must be an array with rows of equal length") from None
    if array.dtype.kind not in "biuf":
        raise ArgumentTypeError(f"{name} must hold numbers, not {shown(value)}")
    return array


def known_options(given: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for option in given:
        if option not in known:
            close = difflib.get_close_matches(option, known, n=1)
            remedy = f"did you mean {close[0]!r}?" if close else f"use {', '.join(known)}"
            raise ArgumentTypeError(f"unknown option {shown(option)}: {remedy}")
