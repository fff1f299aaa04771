"""The zones in force, and the counts from which a search learns what it must allow for."""

import itertools
from collections import Counter
from typing import Any

import attrs

from .._geometry.prisms import AnyShape
from .handle import Handle, serial_of, values_of
from .zones import ZoneIndex


@attrs.define
class Registration:
    slot: int
    label: str | int
    scope: int
    overlaps: int


@attrs.define
class ZoneCounts:
    """It counts the zones for one graph, or those for all."""

    labels: Counter[str | int] = attrs.Factory(Counter)
    conditional: dict[Handle, dict[str, Any]] = attrs.Factory(dict)


class ZoneRegistry:
    def __init__(self) -> None:
        self.index = ZoneIndex()
        self.zone_counts: dict[int, ZoneCounts] = {}
        # A number is never given twice, since a search may still read zones that are gone.
        self.label_numbers: dict[str, int] = {}
        self._next_numbers = itertools.count()
        self._label_uses: Counter[str] = Counter()
        self._overlaps: Counter[int] = Counter()
        self.conditions_edited = 0
        """It grows whenever a blocker with a condition comes into force or goes out of it."""
        self.questions: dict[Handle, int] = {}
        """It has blockers whose conditions agents must ask, numbered in the order of their news."""
        self.last_question = 0

    @property
    def deepest_overlap(self) -> int:
        """No more modifiers than this share a point: the last to come counted all the others."""
        return max(self._overlaps, default=0)

    def enter(self, volume: Handle, box: AnyShape, label: str | int, scope: int) -> Registration:
        """`label` is a modifier's own, or the number that stands for a blocker's mode."""
        overlaps = 0
        if isinstance(label, str):
            overlaps = self.index.modifiers_round(box) + 1
            if label not in self.label_numbers:
                self.label_numbers[label] = next(self._next_numbers)
            slot = self.index.add(box, serial_of(volume), self.label_numbers[label], scope)
            self._label_uses[label] += 1
        else:
            slot = self.index.add(box, serial_of(volume), label, scope)
        self._overlaps[overlaps] += 1
        if scope not in self.zone_counts:
            self.zone_counts[scope] = ZoneCounts()
        counts = self.zone_counts[scope]
        counts.labels[label] += 1
        if values_of(volume).get("condition") is not None:
            counts.conditional[volume] = values_of(volume)
            self.conditions_edited += 1
        return Registration(slot, label, scope, overlaps)

    def recount_overlaps(self, box: AnyShape, entry: Registration) -> None:
        """Call this for a modifier that has moved."""
        before, entry.overlaps = entry.overlaps, self.index.modifiers_round(box)
        self._overlaps[entry.overlaps] += 1
        _count_down(self._overlaps, before)

    def pose_question(self, blocker: Handle) -> None:
        self.questions.pop(blocker, None)
        self.last_question = self.questions[blocker] = self.last_question + 1

    def questions_since(self, number: int) -> list[Handle]:
        questions = self.questions
        return list(itertools.takewhile(lambda new: questions[new] > number, reversed(questions)))

    def withdraw(self, volume: Handle, entry: Registration) -> None:
        self.index.remove(entry.slot)
        _count_down(self._overlaps, entry.overlaps)
        if isinstance(entry.label, str) and not _count_down(self._label_uses, entry.label):
            del self.label_numbers[entry.label]
        counts = self.zone_counts[entry.scope]
        self.conditions_edited += counts.conditional.pop(volume, None) is not None
        _count_down(counts.labels, entry.label)
        if not counts.labels:
            del self.zone_counts[entry.scope]


def _count_down(counts: Counter[Any], key: object) -> int:
    left = counts.pop(key) - 1
    if left:
        counts[key] = left
    return left
