"""An agent's numbers, and the checks on them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _checks
from .._errors import ArgumentError
from .._geometry.points import Spot, Spots, spot_within
from .._search.goals import AnyOf
from .._search.query import Goals

MAX_COORDINATE = 1e12
MAX_SPEED = 1e6
MAX_RADIUS = 1e4
MAX_LAYERS = 2**32 - 1
MAX_PRIORITY = 10**9
MAX_ACCELERATION = 1e30
"""It stands in for infinity, which times zero is no number."""


class Tuning(NamedTuple):
    radius: float
    speed: float
    acceleration: float
    stop_distance: float
    avoidance: bool
    avoidance_layers: int = 1
    avoidance_mask: int = 1
    avoidance_priority: int = 0

    @staticmethod
    def checked(**given: object) -> "Tuning":
        return Tuning(**{name: _CHECKS[name](value, name) for name, value in given.items()})


def _integer_within(least: int, most: int) -> Callable[[object, str], int]:
    def check(value: object, name: str) -> int:
        if not least <= (number := _checks.integer(value, name)) <= most:
            raise ArgumentError(
                f"{name} must be from {least:,} to {most:,}, not {_checks.shown(number)}"
            )
        return number

    return check


checked_speed = _checks.within(0, MAX_SPEED)

_CHECKS: dict[str, Callable[[object, str], Any]] = {
    "radius": _checks.within(0, MAX_RADIUS),
    "speed": checked_speed,
    "acceleration": lambda value, name: _checks.positive(value, name, infinite=True),
    "stop_distance": _checks.non_negative,
    "avoidance": _checks.flag,
    "avoidance_layers": _integer_within(0, MAX_LAYERS),
    "avoidance_mask": _integer_within(0, MAX_LAYERS),
    "avoidance_priority": _integer_within(-MAX_PRIORITY, MAX_PRIORITY),
}


def checked_position(value: object, name: str) -> Spot:
    return spot_within(value, name, MAX_COORDINATE)


def checked_target(value: object, name: str) -> Spot | Goals:
    if not isinstance(value, AnyOf):
        return checked_position(value, name)
    spots = Spots(value.goals, f"{name}.goals")
    if np.nanmax(np.abs(spots.array)) > MAX_COORDINATE:
        raise ArgumentError(f"each coordinate of {name} must be within ±{MAX_COORDINATE:g}")
    return Goals(spots)
