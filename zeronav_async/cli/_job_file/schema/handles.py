"""Modifiers, blockers and links. Each key but `name` is a field of the library's handle."""

import attrs

from ...._geometry.boxes import Box
from ...._world.links import LinkKind
from ...._world.profile import AgentProfile
from ...._world.volumes import BlockerMode
from ..mistakes import JobFileError
from ..values import Cost, Distance, Name, Names, Point, Trait, trait_kind


@attrs.frozen(kw_only=True)
class BoxTable:
    min: Point | None = None
    max: Point | None = None
    center: Point | None = None
    size: Point | None = None
    yaw: float | None = None

    def box(self) -> Box:
        match attrs.astuple(self, recurse=False):
            case (tuple(low), tuple(high), None, None, None):
                return Box(low, high)
            case (None, None, tuple(center), tuple(size), yaw):
                return Box.around(center, size, yaw or 0)
        raise JobFileError("give 'min' and 'max', or else 'center', 'size' and perhaps 'yaw'")


@attrs.frozen(kw_only=True)
class Condition:
    """Accepts a profile that has all of `traits`, except one that has all of `unless`."""

    traits: dict[Name, Trait] = attrs.Factory(dict)
    unless: dict[Name, Trait] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        if not self.traits and not self.unless:
            raise JobFileError("name at least one trait under 'traits' or 'unless'")

    def __call__(self, profile: AgentProfile) -> bool:
        is_excepted = bool(self.unless) and _has_all(profile, self.unless)
        return _has_all(profile, self.traits) and not is_excepted


@attrs.frozen(kw_only=True)
class HandleEntry:
    name: Name | None = None
    graphs: Names | None = None
    enabled: bool = True


@attrs.frozen(kw_only=True)
class ModifierEntry(HandleEntry):
    box: Box
    label: Name


@attrs.frozen(kw_only=True)
class BlockerEntry(HandleEntry):
    box: Box
    mode: BlockerMode = BlockerMode.BLOCK
    blocked: bool = True
    condition: Condition | None = None


@attrs.frozen(kw_only=True)
class LinkEntry(HandleEntry):
    start: Point
    end: Point
    label: Name | None = None
    cost: Cost | None = None
    bidirectional: bool = True
    kind: LinkKind = LinkKind.CUSTOM
    condition: Condition | None = None
    radius: Distance = attrs.field(default=Distance(0.5))


def _has_all(profile: AgentProfile, wanted: dict[Name, Trait]) -> bool:
    own = profile.traits
    # To Python, though not to TOML, true equals 1.
    return all(
        name in own and own[name] == value and trait_kind(own[name]) == trait_kind(value)
        for name, value in wanted.items()
    )
