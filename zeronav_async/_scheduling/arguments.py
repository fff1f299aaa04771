"""Checks for what users hand to the scheduler."""

import inspect
import math
from collections.abc import Hashable
from types import GeneratorType
from typing import Any, TypeVar

from .. import _checks
from .._errors import ArgumentError, ArgumentTypeError

T = TypeVar("T")

checked_dt = _checks.optional(_checks.non_negative)


def checked_timeout(timeout: object) -> float:
    """Seconds, with None as infinity."""
    return math.inf if timeout is None else _checks.non_negative(timeout, "timeout", infinite=True)


def group_key(group: Hashable) -> Hashable:
    try:
        hash(group)
    except TypeError:
        raise ArgumentTypeError(
            f"group must be hashable, such as a name or a number, not {_checks.shown(group)}"
        ) from None
    if isinstance(group, float) and math.isnan(group):
        raise ArgumentError("group must not be NaN, which equals no group, not even itself")
    return group


def is_fresh(generator: Any) -> bool:
    """Whether nobody has started or closed it."""
    return not (generator.gi_suspended or generator.gi_running or generator.gi_frame is None)


def name_of_fresh(generator: object) -> str:
    if not isinstance(generator, GeneratorType):
        raise ArgumentTypeError(
            "generator must be what calling a generator function returns, as in "
            f"`nav.submit(work())`, not {_checks.shown(generator)}"
        )
    if not is_fresh(generator):
        raise ArgumentError("generator has already been started; make a new one")
    return generator.__name__


def plain_function(function: T, name: str) -> T:
    """Refuse what a tick could call but never finish."""
    if inspect.iscoroutinefunction(function):
        raise ArgumentTypeError(
            f"{name} must be a plain function, since a tick cannot await; "
            "in async code use `await signal.wait()` or `signal.listen()`"
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ArgumentTypeError(
            f"{name} must be a plain function, since calling a generator function runs none of "
            "it; to run it as a job, call `nav.submit` from a plain function"
        )
    return _checks.function(function, name)
