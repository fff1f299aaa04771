"""The world as one search, or one check of a path, sees it."""

import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, TypeVar

import attrs

from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._world.cost_summary import CostSummary
from .._world.handle import Handle, Values, serial_of
from .._world.links import Link
from .._world.profile import AgentProfile, given_profile
from .._world.zone_costs import ZoneCosts
from .link_edges import AttachedLink

Ground = TypeVar("Ground")

CONDITIONS_IN_A_STEP = 128


class Questions:
    """The conditions of some blockers at one moment. All searches of that moment share it."""

    __slots__ = ("conditions", "positions", "revisions")

    def __init__(self, blockers: Iterable[Mapping[Handle, Values]] = ()) -> None:
        asked: dict[Handle, Values] = {}
        for each in blockers:
            asked.update(each)
        self.positions = dict(zip(map(serial_of, asked), itertools.count()))
        self.conditions = list(map(operator.itemgetter("condition"), asked.values()))
        self.revisions = list(map(operator.itemgetter("revision"), asked.values()))


NO_QUESTIONS = Questions()


@attrs.define
class QuerySnapshot(Generic[Ground]):
    """Later edits do not show in it."""

    version: int
    profile: AgentProfile
    """Where it is kept for later searches, theirs may have other traits."""
    cost_summary: CostSummary
    zone_costs: ZoneCosts | None
    """It is None where no zone matters."""
    forbids: bool
    ground: Ground
    """The graph's own state."""
    attachments: list[AttachedLink]
    refused_links: frozenset[Link] = frozenset()
    ignored_blockers: frozenset[int] = frozenset()
    answers: "ConditionCache | None" = None

    def ask_conditions(self, blockers: Questions, links: Iterable[AttachedLink]) -> Steps[None]:
        """Leave out the blockers and links whose conditions do not accept the profile."""
        answers = self.answers = ConditionCache(self.profile)
        self.ignore((yield from answers.refusing(blockers)))
        refused = []
        for count, attached in enumerate(links, 1):
            if not answers.accepts(attached.link, attached.values):
                refused.append(attached.link)
            if count % CONDITIONS_IN_A_STEP == 0:
                yield None
        self.refused_links = frozenset(refused)

    def ignore(self, zones: frozenset[int]) -> None:
        """Leave out the zones with these serials. That makes it one search's own."""
        self.answers = self.answers or ConditionCache(self.profile)
        if self.zone_costs is not None:
            self.ignored_blockers |= zones
            self.zone_costs.ignore(zones)

    def forbids_way(self, a: Sequence[float], b: Sequence[float]) -> bool:
        return self.zone_costs is not None and self.zone_costs.forbidder_between(a, b) is not None

    def forbids_standing(self, node: Vec3, point: Spot) -> bool:
        """Test a node, and the point that it stands for."""
        own = _level_with(node, point)
        return self.forbids and (self.forbids_way(node, node) or self.forbids_way(own, own))

    def forbids_reaching(self, node: Vec3, point: Spot) -> bool:
        """Test the whole segment from a point to a node."""
        return self.forbids and self.forbids_way(_level_with(node, point), node)


def _level_with(node: Vec3, point: Spot) -> tuple[float, float, float]:
    return (point[0], node.y if point[1] is None else point[1], point[2])


class ConditionCache:
    """What conditions have said of one profile. Each is asked once, until it is invalidated.

    Every live path keeps one, so an answer takes a byte, or at most a plain number.
    """

    __slots__ = ("_answers", "_later", "_profile", "_questions")

    def __init__(self, profile: AgentProfile) -> None:
        self._profile = given_profile(profile)
        self._questions, self._answers = NO_QUESTIONS, b""
        self._later: dict[int, int] = {}  # It has twice the revision plus the answer, by serial.

    @property
    def is_empty(self) -> bool:
        return not (self._answers or self._later)

    def accepts(self, handle: Handle, values: Values) -> bool:
        condition = values.get("condition")
        if condition is None:
            return True
        serial, revision = serial_of(handle), values["revision"]
        position = self._questions.positions.get(serial)
        if position is not None and self._questions.revisions[position] == revision:
            return bool(self._answers[position])
        known = self._later.get(serial, -1)
        if known // 2 != revision:
            known = self._later[serial] = 2 * revision + bool(condition(self._profile))
        return bool(known % 2)

    def refusing(self, questions: Questions) -> Steps[frozenset[int]]:
        """Ask them all, and return the serials of the blockers that do not stop the profile."""
        profile, answers = self._profile, bytearray()
        for first in range(0, len(questions.conditions), CONDITIONS_IN_A_STEP):
            if first:
                yield None
            some = questions.conditions[first : first + CONDITIONS_IN_A_STEP]
            answers.extend([1 if condition(profile) else 0 for condition in some])
        self._questions, self._answers = questions, bytes(answers)
        return frozenset(itertools.compress(questions.positions, map(operator.not_, answers)))
