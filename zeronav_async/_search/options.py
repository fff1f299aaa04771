"""What can be asked of a search, and the checks on it."""

import math
from collections.abc import Callable, Hashable, Iterable
from enum import StrEnum
from typing import Any, TypedDict

import attrs

from .. import _checks
from .._errors import ArgumentError
from .._geometry.prisms import AnyShape, checked_shape
from .._scheduling.arguments import checked_timeout, group_key
from .._scheduling.job import Priority
from .._world.profile import AgentProfile

MAX_EXCLUDED = 1024
MAX_EXPANDED = 1 << 62
MAX_WITHIN = 1e15
DEFAULT_PROFILE = AgentProfile()


class Measure(StrEnum):
    """What a route on roads makes least."""

    DISTANCE = "distance"
    TIME = "time"


class RangeOptions(TypedDict, total=False):
    priority: Priority | str
    group: Hashable
    exclude: Iterable[AnyShape] | AnyShape
    by: Measure | str


class CostOptions(RangeOptions, total=False):
    smooth: bool
    snap: float | None
    within: float
    max_cost: float | None
    max_expanded: int | None
    timeout: float | None


class SearchOptions(CostOptions, total=False):
    partial: bool
    spacing: float | None


class PathOptions(SearchOptions, total=False):
    auto_repath: bool


@attrs.define(unsafe_hash=True)
class Options:
    """Nothing changes them once made. Freezing them would double a short search's time."""

    profile: AgentProfile = DEFAULT_PROFILE
    priority: Priority = Priority.NORMAL
    group: Hashable = None
    partial: bool = False
    smooth: bool = False
    spacing: float | None = None
    snap: float | None = None
    exclude: tuple[AnyShape, ...] = ()
    max_cost: float = math.inf
    max_expanded: int | None = None
    timeout: float = math.inf
    by: Measure = Measure.DISTANCE
    auto_repath: bool = False
    within: float = 0.0
    berth: float = 0.0
    """On a grid, a smoothed line keeps so far from corners. Only agents ask for it."""

    @property
    def is_limited(self) -> bool:
        return self.max_cost < math.inf or self.max_expanded is not None

    @property
    def is_plain(self) -> bool:
        """Whether the answer is the cheapest whole path as it is found, or none."""
        return not (self.is_limited or self.partial or self.spacing is not None)


DEFAULT_OPTIONS = Options()


def checked_options(profile: object, given: Any, *, is_live: bool = False) -> Options:
    if profile is None and not given:
        return DEFAULT_OPTIONS
    _checks.known_options(given, _CHECKS)
    options = Options(
        DEFAULT_PROFILE if profile is None else _checks.instance(profile, AgentProfile, "profile"),
        **{name: _CHECKS[name](value, name) for name, value in given.items()},
    )
    if options.auto_repath and not is_live:
        raise ArgumentError("auto_repath needs a path that is watched; use `create_path`")
    return options


def _excluded(value: object, name: str) -> tuple[AnyShape, ...]:
    shapes = [value] if isinstance(value, AnyShape) else _checks.listed(value, name, MAX_EXCLUDED)
    return tuple(checked_shape(shape, f"each of {name}") for shape in shapes)


def _distance(value: object, name: str) -> float:
    return _checks.non_negative(value, name, infinite=True)


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "priority": lambda value, name: _checks.choice(value, Priority, name),
    "group": lambda value, _: group_key(value),
    "partial": _checks.flag,
    "smooth": _checks.flag,
    "spacing": _checks.optional(lambda value, name: _checks.positive(value, name, infinite=True)),
    "snap": _checks.optional(_distance),
    "within": _checks.within(0, MAX_WITHIN),
    "exclude": _excluded,
    "max_cost": lambda value, name: math.inf if value is None else _distance(value, name),
    "max_expanded": _checks.optional(
        lambda value, name: min(_checks.integer(value, name, least=1), MAX_EXPANDED)
    ),
    "timeout": lambda value, _: checked_timeout(value),
    "by": lambda value, name: _checks.choice(value, Measure, name),
    "auto_repath": _checks.flag,
}
