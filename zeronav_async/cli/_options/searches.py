"""The options that say how a path is searched for, on any kind of graph."""

import functools
from typing import Annotated

import attrs
import typer

from ... import _checks
from ..._search.options import PathOptions
from .common import number_option, parsed_box

_limit = functools.partial(_checks.non_negative, infinite=True)
_count = functools.partial(_checks.integer, least=1)

Smooth = Annotated[bool, typer.Option("--smooth", help="Use straight lines at any angle.")]
Partial = Annotated[
    bool, typer.Option("--partial", help="Get as near as possible to a goal that is out of reach.")
]
Spacing = Annotated[
    float | None,
    number_option("--spacing", "M", _checks.positive, "The most metres between waypoints."),
]
Snap = Annotated[
    float | None,
    number_option("--snap", "M", _limit, "How far an end may be moved to open ground."),
]
Radius = Annotated[
    float | None, number_option("--radius", "M", _checks.non_negative, "Keep this far from walls.")
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="X,Z:X,Z", help="Keep out of this box. May be repeated."),
]
MaxCost = Annotated[
    float | None, number_option("--max-cost", "COST", _limit, "Give up on paths that cost more.")
]
MaxExpanded = Annotated[
    int | None, number_option("--max-expanded", "N", _count, "Give up after this many nodes.")
]


@attrs.frozen
class SearchOptions:
    smooth: Smooth = False
    partial: Partial = False
    spacing: Spacing = None
    snap: Snap = None
    radius: Radius = None
    exclude: Exclude = None
    max_cost: MaxCost = None
    max_expanded: MaxExpanded = None

    def path_options(self) -> PathOptions:
        """All but `radius`, which belongs to the profile."""
        return PathOptions(
            smooth=self.smooth,
            partial=self.partial,
            spacing=self.spacing,
            snap=self.snap,
            exclude=[parsed_box(text, "--exclude") for text in self.exclude or ()],
            max_cost=self.max_cost,
            max_expanded=self.max_expanded,
        )
