"""A published path, how far along it the walker is, and whether the rest is cut."""

import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._geometry.boxes import EVERYWHERE, Bounds
from .._geometry.points import Spot
from .._search.options import Options
from .._search.polylines import Polyline

if TYPE_CHECKING:
    from .finder import Answer
    from .path import Path

MAX_BOXES = 16
LEAST_POINTS_IN_A_BOX = 16
MOST_POINTS_MEASURED = 65_536
"""Bounding more than this in one step could cost a frame, so every edit counts as near."""


class Watch:
    __slots__ = (
        "answers",
        "finding",
        "is_blocked",
        "key",
        "leaves",
        "line",
        "options",
        "path",
        "progress",
        "searched_in",
    )

    def __init__(self, answer: "Answer", options: Options) -> None:
        self.finding = finding = answer.finding
        self.options = options
        self.answers = answer.answers
        self.searched_in = answer.searched_in
        self.is_blocked = answer.cut is not None
        self.line = Polyline(finding.points) if len(finding.points) else None
        self.progress = (0, 0.0)
        """The last point reached, and the share of the way from it to the next."""
        self.key = -1
        self.leaves: list[int] = []
        self.path: weakref.ref[Path] | None = None

    def progress_at(self, spot: Spot) -> tuple[int, float]:
        """At the nearest place on the way. Of several, the first that is not behind the walker."""
        line, reached = self.line, self.progress[0]
        if line is None:
            return self.progress
        # A link's own line is left out: it may pass over any other part of the way.
        ahead = min(line.nearest(spot, first, last) for first, last in self.finding.walks(reached))
        nearest = ahead
        for first, last in self.finding.walks():
            if first < reached:
                behind = line.nearest(spot, first, min(last, reached))
                if behind[0] < nearest[0] - 1e-9:
                    nearest = behind
        return nearest[1:]

    def boxes(self, margin: float) -> Iterator[Bounds]:
        """No edit outside these can cut the way or clear it."""
        line, finding = self.line, self.finding
        if line is None:
            return
        if len(finding.points) > MOST_POINTS_MEASURED or len(finding.crossings) > MAX_BOXES:
            yield EVERYWHERE
            return
        stride = max(LEAST_POINTS_IN_A_BOX, -(-len(finding.points) // MAX_BOXES))
        for first, last in finding.walks():
            for start in range(first, max(last, first + 1), stride):
                yield line.bounds(start, min(start + stride, last), margin)
        for crossing in finding.crossings.values():
            yield from crossing.attachment.link._reaches

    def has_edited_links(self) -> bool:
        taken = (crossing.attachment for crossing in self.finding.crossings.values())
        return any(attachment.link._values is not attachment.values for attachment in taken)
