"""Who is walking."""

import functools
from collections.abc import Hashable, Mapping
from types import MappingProxyType
from typing import Any

import attrs

from .. import _checks
from .._errors import ArgumentError, ArgumentTypeError

MAX_FOOTPRINT = 16
NOTHING: Mapping[str, Any] = MappingProxyType({})


@attrs.frozen(init=False)
class AgentProfile:
    """An agent's size, what labels cost it, and traits for conditions to read.

    `costs` maps labels to multipliers and shadows the runtime's registry; `math.inf` forbids.
    Both mappings are copied, and `costs` is read-only. On a square grid, a unit covers `footprint`
    by `footprint` cells, and its position is their middle.
    """

    radius: float | None
    costs: Mapping[str, float] = attrs.field(hash=False)
    traits: dict[str, Any] = attrs.field(hash=False)
    footprint: int

    def __init__(
        self,
        radius: float | None = None,
        costs: Mapping[str, float] = NOTHING,
        traits: Mapping[str, Any] = NOTHING,
        footprint: int = 1,
    ) -> None:
        multipliers = {
            _checks.text(label, "each label in costs"): _checks.cost(cost, f"costs[{label!r}]")
            for label, cost in _mapping(costs, "costs").items()
        }
        self.__attrs_init__(
            None if radius is None else _checks.non_negative(radius, "radius"),
            MappingProxyType(multipliers),
            dict(_mapping(traits, "traits")),
            _checked_footprint(footprint),
        )

    @functools.cached_property
    def _costs_key(self) -> frozenset[tuple[str, float]]:
        return frozenset(self.costs.items())

    def __reduce__(self) -> tuple[Any, ...]:
        return AgentProfile, (self.radius, dict(self.costs), self.traits, self.footprint)


@attrs.frozen
class BodyProfile(AgentProfile):
    """A user's profile with an agent's body, from which zones keep a margin on a grid."""

    _given: AgentProfile
    _margin: float


def with_body(
    given: AgentProfile, radius: float | None, footprint: int, margin: float
) -> BodyProfile:
    return BodyProfile(radius, given.costs, given.traits, footprint, given, margin)


def given_profile(profile: AgentProfile) -> AgentProfile:
    """Return the one that conditions are asked about."""
    return profile._given if type(profile) is BodyProfile else profile


def margin_of(profile: AgentProfile) -> float | None:
    return profile._margin if type(profile) is BodyProfile else None


def costs_key(profile: AgentProfile) -> Hashable:
    """It is equal for profiles whose `costs` are."""
    return profile._costs_key


def walker_key(profile: AgentProfile) -> Hashable:
    """It is equal for profiles that differ only in their traits."""
    margin = profile._margin if type(profile) is BodyProfile else None
    return profile.radius, profile.footprint, profile._costs_key, margin


def _checked_footprint(value: object) -> int:
    if (cells := _checks.integer(value, "footprint", least=1)) > MAX_FOOTPRINT:
        raise ArgumentError(
            f"footprint may be at most {MAX_FOOTPRINT} cells, not {_checks.shown(cells)}"
        )
    return cells


def _mapping(value: object, name: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ArgumentTypeError(f"{name} must be a dict, not {_checks.shown(value)}")
    return value
