"""One edit, as those who must keep up with it are told."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import attrs

from .._geometry.boxes import Bounds

if TYPE_CHECKING:
    from .links import Link

ALL_GRAPHS = 0
"""As a scope. Any other is the `id` of one graph."""


@attrs.define
class Change:
    scopes: Collection[int]
    """The graphs that it concerns."""
    places: list[Bounds]
    """Where a way may have been cut, or cleared."""
    opens: bool
    """Whether some way may have appeared or become cheaper."""
    link: "Link | None" = None
