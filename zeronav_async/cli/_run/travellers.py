"""All the agents of a run, and what is measured of them together."""

import math
from array import array

import numpy as np

from ..._agents.states import AgentDrive
from ..._geometry.points import Points
from ..._scheduling.statistics import FrameReport
from .._job_file.plan import Edit, Party, Subject
from .separation import separations
from .traveller import Traveller, Travels
from .walker import Run


class Travellers:
    """Its arrays are in the order of creation, as those of the runtime are."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._parties: dict[Subject, list[Traveller]] = {}
        self._under_way: dict[Traveller, None] = {}
        self._pushed: list[Traveller] = []
        self._count = 0
        total = sum(party.count for party in run.plan.parties)
        self._radii, self._walked = np.zeros(total), np.zeros(total)
        self._separations = np.full(total, math.inf)
        self._positions: Points | None = None  # None also after an order, which may move them.
        self.moving_ms = array("d")

    @property
    def are_under_way(self) -> bool:
        return bool(self._under_way)

    @property
    def ended(self) -> int:
        return self._count - len(self._under_way)

    def add(self, party: Party) -> None:
        members = [Traveller(self._run, party, index) for index in range(party.count)]
        self._parties[party.subject] = members
        self._radii[self._count : self._count + party.count] = party.radius
        self._count += party.count
        if party.entry.drive is AgentDrive.VELOCITY:
            self._pushed += members
        for member, goal in zip(members, party.places.get("goal", ()), strict=False):
            member.send_to(goal)
            self._under_way[member] = None
        self._positions = None

    def obey(self, edit: Edit) -> None:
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
            self._positions = self._run.nav.agent_positions()
        for member in self._pushed:
            member.push(1 / self._run.plan.runtime.hz)

    def after_frame(self, report: FrameReport) -> None:
        if self._positions is None:
            return
        self.moving_ms.append(report.agents_ms)
        before, now, count = self._positions, self._run.nav.agent_positions(), self._count
        self._positions = now
        self._walked[:count] += np.hypot(now[:, 0] - before[:, 0], now[:, 2] - before[:, 2])
        least = self._separations[:count]
        np.minimum(least, separations(now, self._radii[:count]), out=least)
        for member in self._under_way:
            member.look()
        self._under_way = {member: None for member in self._under_way if member.is_under_way}

    def finish(self) -> list[Travels]:
        """In the order of the plan."""
        members = (member for party in self._parties.values() for member in party)
        figures = zip(members, self._walked.tolist(), self._separations.tolist(), strict=True)
        travels = {
            member: member.finish(walked, least if math.isfinite(least) else None)
            for member, walked, least in figures
        }
        parties = self._run.plan.parties
        return [travels[member] for party in parties for member in self._parties[party.subject]]
