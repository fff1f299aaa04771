"""One edit, as those who must keep up with it are told."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

import attrs

from .._geometry.boxes import Bounds

ALL_GRAPHS = 0
"""This scope stands for all. Any other is the `id` of one graph."""


@attrs.define
class Change:
    scopes: Collection[int]
    places: list[Bounds]
    """A path may have been cut or cleared in these."""
    opens: bool
    """It says whether some path may have appeared or become cheaper."""
    concerns_summaries: bool = True
    """It is False for a link or a blocker's move, which leave every `CostSummary` as it is."""
    zone_bounds: Sequence[Bounds] = ()
    """A modifier or blocker was in these, or now is, whether or not it forbids."""
    is_blocker: bool = False
    zones: Sequence[int] = ()
    """These are the serials of the modifiers or blockers that were edited."""
    is_move: bool = False
    is_entry: bool = False
    """The zone was not in force before."""

    @property
    def may_reprice(self) -> bool:
        """Whether open ground may cost something else. A blocker that forbids lists its places."""
        if self.zones:
            return not (self.is_blocker and len(self.places) == len(self.zone_bounds))
        return self.concerns_summaries


class ZoneMoves(NamedTuple):
    """Like zones that have moved, and the bounds that they have left and entered."""

    may_forbid: bool
    opens: bool
    is_blocker: bool
    zones: list[int]
    bounds: list[Bounds]


Moves: TypeAlias = dict[tuple[str | int, tuple[int, ...]], ZoneMoves]
"""They are kept by label and scopes, so that hundreds in a frame make only a few changes."""
