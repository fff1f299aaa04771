"""One edit, as those who must keep up with it are told."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import attrs

from .._geometry.boxes import Bounds

if TYPE_CHECKING:
    from .links import Link


@attrs.define
class Change:
    scopes: Collection[int]
    """The graphs that it concerns, by `id`. 0 stands for all."""
    places: list[Bounds]
    """Where a way may have been cut, or cleared."""
    opens: bool
    """Whether some way may have appeared or become cheaper."""
    link: "Link | None" = None
