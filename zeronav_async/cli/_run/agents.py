"""The agents of a run: their orders, what is measured of them, and whether they do as expected."""

import math
from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..._agents.states import AgentDrive, AgentState
from ..._checks import shown
from ..._geometry.points import Points
from ..._scheduling.job import Job
from ..._scheduling.statistics import FrameReport
from .._as_json import finite_or_null
from .._job_file.plan import PlannedAgents, PlannedEdit, Position, Subject
from .._job_file.schema import MAX_SEPARATION
from .._job_file.values import FinalState
from .._worlds import explain
from .level import LoadedLevel
from .requests import wrong_uses

TIME_TOLERANCE = 1e-9

LEAST_SQUARE = 0.01
"""The squares into which agents are sorted are at least this many metres wide."""


class AgentRun:
    """One agent. It is looked at between frames, since handlers would take from their budget.

    `seconds` is what its last journey took, and `why` says why that failed.
    """

    position: Position
    walked: float
    separation: float | None
    failures: list[str]

    def __init__(self, level: LoadedLevel, party: PlannedAgents, index: int) -> None:
        self._level, self.party = level, party
        entry, (kind, name) = party.entry, party.subject
        self.name = name if kind == "agent" else f"{name} #{index + 1}"
        self.start = party.places["start"][index]
        self.goal: Position | None = None
        self.journey: Job[AgentState] | None = None
        self.state, self._was_stopped = FinalState.IDLE, False
        self._sent_at = 0.0
        self.seconds: float | None = None
        self.why: str | None = None
        self.links: list[str] = []
        self._traversal: object = None
        graph, profile = level.graphs[party.graph], level.plan.profile_of(entry)
        self.agent = level.nav.create_agent(
            graph, self.start, profile=profile, drive=entry.drive, **entry.tuning
        )

    def send_to(self, goal: Position) -> None:
        entry = self.party.entry
        self.journey = self.agent.move_to(goal, priority=entry.priority, group=entry.group)
        self.goal, self._sent_at = goal, self._level.time
        self._was_stopped, self.why = False, None
        self._log("set_out")

    def stop(self) -> None:
        self._was_stopped = True
        if self.journey is not None:
            self._end(FinalState.IDLE)
        self.state, self.why = FinalState.IDLE, None

    def push(self, dt: float) -> None:
        """Stands in for a host's physics, with a body that does just as it is asked."""
        if self.party.entry.drive is AgentDrive.VELOCITY:
            steps = zip(self.agent.position, self.agent.desired_velocity, strict=True)
            self.agent.position = [place + speed * dt for place, speed in steps]

    def look(self) -> None:
        from ..._agents.agent import traversal_of  # noqa: PLC0415 - it loads the agents' kernels

        # A handler of `link_reached` would have to carry the agent across by itself.
        traversal = traversal_of(self.agent)
        if traversal is not None and traversal is not self._traversal:
            self.links.append(link := self._level.name_of(traversal.link))
            self._log("link", link=link)
        self._traversal = traversal
        assert self.journey is not None
        if self.journey.done:
            self._end(FinalState(self.journey.result()))
        elif self._level.time - self._sent_at >= self.party.entry.time_limit - TIME_TOLERANCE:
            self._end(FinalState.TIMED_OUT)

    def finish(self, walked: float, separation: float) -> None:
        self.position, self.walked = tuple(self.agent.position), walked
        self.separation = finite_or_null(separation)
        self.failures = list(self._unmet())

    def _end(self, state: FinalState) -> None:
        self.journey, self.state = None, state
        self.seconds = self._level.time - self._sent_at
        if state is FinalState.FAILED:
            self.why = self._why_failed()
        elif state is not FinalState.ARRIVED:
            self.agent.stop()
        self._log("stopped" if state is FinalState.IDLE else state)

    def _why_failed(self) -> str:
        result = self.agent.path.result
        if result is None or result.reason is None:
            return "it had a path, but got no further along it"
        assert self.goal is not None
        here = tuple(round(coordinate, 2) for coordinate in self.agent.position)
        return explain(self._level.plan.worlds[self.party.graph], result, here, self.goal)

    def _log(self, kind: str, **link: str) -> None:
        words = f"took the link {shown(link['link'])}" if link else kind.replace("_", " ")
        fields, subject = {"event": kind, "agent": self.name, **link}, self.party.subject
        self._level.log(fields, subject.name, words, is_counted=subject.kind == "crowd")

    def _unmet(self) -> Iterator[str]:
        """Unless it expects otherwise, an agent must do as it was last told."""
        expect = self.party.entry.expect
        is_sent = self.goal is not None and not self._was_stopped
        must_arrive = is_sent or expect.arrives_within is not None
        state = expect.state or (FinalState.ARRIVED if must_arrive else FinalState.IDLE)
        if self.state is not state:
            yield f"expected the state {state}, but {self._ending_text()}"
        elif (most := expect.arrives_within) is not None:
            assert self.seconds is not None
            if self.seconds > most + TIME_TOLERANCE:
                yield f"expected to arrive within {most:g} s, but it took {self.seconds:.3f} s"
        yield from wrong_uses("the agent", expect, "link", self.links)
        if self.separation is not None and self.separation < (expect.min_separation or 0):
            yield (
                f"expected a separation of at least {expect.min_separation:g}, "
                f"but it fell to {self.separation:.4f}"
            )

    def _ending_text(self) -> str:
        match self.state:
            case FinalState.ARRIVED:
                return f"it arrived after {self.seconds:.3f} s"
            case FinalState.FAILED:
                return f"it failed: {self.why}"
            case FinalState.TIMED_OUT:
                limit = self.party.entry.time_limit
                return f"it was still on its way at its time_limit of {limit:g} s"
            case FinalState.IDLE:
                return "it was stopped" if self._was_stopped else "it was given no goal"


class AgentRuns:
    """All the agents. The arrays are in the order of creation, as those of the runtime are."""

    def __init__(self, level: LoadedLevel) -> None:
        self._level = level
        self._parties: dict[Subject, list[AgentRun]] = {}
        self._under_way: dict[AgentRun, None] = {}
        self._pushed: list[AgentRun] = []
        self._count = 0
        total = sum(party.count for party in level.plan.parties)
        self._radii, self._walked = np.zeros(total), np.zeros(total)
        self._separations = np.full(total, math.inf)
        self._positions: Points | None = None  # An order may move them, so it clears this.
        self.moving_ms = array("d")

    @property
    def are_under_way(self) -> bool:
        return bool(self._under_way)

    @property
    def ended(self) -> int:
        return self._count - len(self._under_way)

    def add(self, party: PlannedAgents) -> None:
        members = [AgentRun(self._level, party, index) for index in range(party.count)]
        self._parties[party.subject] = members
        self._radii[self._count : self._count + party.count] = party.radius
        self._count += party.count
        if party.entry.drive is AgentDrive.VELOCITY:
            self._pushed += members
        for member, goal in zip(members, party.places.get("goal", ()), strict=False):
            member.send_to(goal)
            self._under_way[member] = None
        self._positions = None

    def obey(self, edit: PlannedEdit) -> None:
        changes = edit.changes
        for index, member in enumerate(self._parties[edit.subject]):
            if edit.action == "stop":
                member.stop()
                self._under_way.pop(member, None)
            if "speed" in changes:
                member.agent.speed = changes["speed"]
            if "position" in changes:
                member.agent.teleport(changes["position"][index])
            if "goal" in changes:
                member.send_to(changes["goal"][index])
                self._under_way[member] = None
        self._positions = None

    def before_frame(self) -> None:
        if self._count and self._positions is None:
            self._positions = self._level.nav.agent_positions()
        for member in self._pushed:
            member.push(1 / self._level.plan.runtime.hz)

    def after_frame(self, report: FrameReport) -> None:
        if self._positions is None:
            return
        self.moving_ms.append(report.agents_ms)
        before, now, count = self._positions, self._level.nav.agent_positions(), self._count
        self._positions = now
        self._walked[:count] += np.hypot(now[:, 0] - before[:, 0], now[:, 2] - before[:, 2])
        least = self._separations[:count]
        np.minimum(least, separations(now, self._radii[:count]), out=least)
        for member in self._under_way:
            member.look()
        self._under_way = {member: None for member in self._under_way if member.journey is not None}

    def finish(self) -> list[AgentRun]:
        """Returns the agents in the order of the plan."""
        members = (member for party in self._parties.values() for member in party)
        for member, walked, least in zip(
            members, self._walked.tolist(), self._separations.tolist(), strict=True
        ):
            member.finish(walked, least)
        return [each for party in self._level.plan.parties for each in self._parties[party.subject]]


def separations(positions: Points, radii: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each agent's least distance to another, over their two radii, or inf if none is near."""
    side = max(2 * MAX_SEPARATION * radii.max(), LEAST_SQUARE)
    # Complex numbers sort by column and then by row, and unlike a combined index never overflow.
    squares = np.floor(positions[:, 0] / side) + 1j * np.floor(positions[:, 2] / side)
    order = np.argsort(squares)
    squares, everyone = squares[order], np.arange(len(order))
    # Each pair is met once: further on in the same column, or in the next column.
    firsts = np.concatenate([everyone + 1, squares.searchsorted(squares + (1 - 1j))])
    ends = squares.searchsorted(np.concatenate([squares + 1j, squares + (1 + 1j)]), "right")
    owners = np.tile(order, 2)
    least = np.full(len(order), np.inf)
    while (is_left := firsts < ends).any():
        owners, firsts, ends = owners[is_left], firsts[is_left], ends[is_left]
        others = order[firsts]
        distances = np.linalg.norm(positions[owners] - positions[others], axis=1)
        widths = radii[owners] + radii[others]
        is_near = (distances <= MAX_SEPARATION * widths) & (widths > 0)
        for agents in owners, others:
            np.minimum.at(least, agents[is_near], distances[is_near] / widths[is_near])
        firsts += 1
    return least
