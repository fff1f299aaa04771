"""One order for many agents: they share searches, and each has a place of its own at the goal.

The member who is furthest off searches, and all who stand near that path walk it too. That is
repeated for the rest, so a squad takes one search and a scattered crowd a few.
"""

import itertools
import math
from collections.abc import Hashable

import numpy as np

from .._geometry.points import Points, Spot
from .._paths.pathfinder import published
from .._scheduling.job import Job, Priority, Steps
from .._scheduling.work import WorkBudget
from .._search.query import Goals, Query
from .._search.results import PathStatus
from .controller import NOWHERE, AgentController, Journey, Leg
from .placement import Formation
from .planning import Plan, Planner
from .profile_surface import ProfileSurface

SPACING_IN_RADII = 2.4
MEMBERS_IN_A_STEP = 16
RESULTS_IN_A_STEP = 6

Member = tuple[AgentController, Journey]


class Party:
    progress = 0.0

    def __init__(self, goal: Spot | Goals, members: list[Member]) -> None:
        self._goal = goal
        self._waiting = dict(members)
        self._joined: list[tuple[Plan, list[AgentController]]] = []

    def submit(self, priority: Priority, group: Hashable) -> None:
        scheduler = next(iter(self._waiting)).scheduler
        scheduler.submit_task(self, "group order", priority, group, past_limits=True)

    def steps(self) -> Steps[None]:
        by_ground: dict[ProfileSurface, list[AgentController]] = {}
        for controller in self._waiting:
            by_ground.setdefault(controller.ground, []).append(controller)
        placed = set()
        for ground, members in by_ground.items():
            while members := self._still_waiting(members, ground):
                plan = yield from self._plan_for(leader := self._furthest(members))
                if plan is None:
                    if self._still_waiting([leader], ground):
                        break  # Each finds out for itself whether it has a way.
                    continue
                if ground.navigator not in placed:
                    placed.add(ground.navigator)
                    yield from self._give_places(leader, plan)
                if leader.is_cell_locked:  # A shared path would put them all in one file.
                    break
                yield from self._share(leader, members, plan)
        for count, controller in enumerate(list(self._waiting), 1):
            self._dismiss(controller)
            if count % RESULTS_IN_A_STEP == 0:
                yield None
        yield from self._publish()

    def ended(self, job: Job[None]) -> None:
        for controller in list(self._waiting):
            self._dismiss(controller)
        for _ in self._publish():
            pass

    def _still_waiting(
        self, members: list[AgentController], ground: ProfileSurface | None = None
    ) -> list[AgentController]:
        waiting = self._waiting
        return [
            each
            for each in members
            if each.awaits_party is waiting.get(each, False) and ground in (None, each.ground)
        ]

    def _furthest(self, members: list[AgentController]) -> AgentController:
        goal = self._goal.places[0] if isinstance(self._goal, Goals) else self._goal
        places = members[0].pool.positions_of([each.index for each in members])
        return members[int(np.hypot(places[:, 0] - goal[0], places[:, 2] - goal[2]).argmax())]

    def _plan_for(self, leader: AgentController) -> Steps[Plan | None]:
        tracker = leader.tracker
        query = Query(leader.start(), self._goal, tracker.options)
        planner = Planner(tracker.pathfinder, leader.pool, leader.ground, leader.index, query)
        try:
            plan = yield from planner.plan()
        except Exception:  # The leader is gone, or each will meet the cause in its own search.
            return None
        tracker.pathfinder.result(plan.answer, query, leader.scheduler.frame)
        found = plan.answer.search_result
        if found.reason is not None or leader.is_removed:
            found.release()
            return None
        self._goal = plan.goal
        return plan

    def _give_places(self, leader: AgentController, plan: Plan) -> Steps[None]:
        navigator, points = leader.ground.navigator, plan.answer.search_result.points
        members = [each for each in self._waiting if each.ground.navigator is navigator]
        widest = max((each.ground for each in members), key=lambda ground: ground.body.radius)
        spacing = max(SPACING_IN_RADII * widest.body.radius, leader.pool.unit(leader.index) / 64)
        leader.ground.refresh()
        center = leader.end_for(plan.goal) or points[-1].tolist()
        formation = Formation(leader.pool, leader.index, center, len(members), spacing)
        try:
            places = (yield from WorkBudget().run(formation)).places
        except IndexError:  # The leader has been removed.
            return
        members = self._still_waiting(members)
        starts = leader.pool.positions_of([each.index for each in members])
        if not members or not len(places):
            return
        heading = points[-1] - (points[-2] if len(points) > 2 else starts.mean(axis=0))
        outset = points[1] - points[0] if len(points) > 2 else heading
        ranks, places = _in_ranks(starts, outset), places[: len(members)]
        for member, place in zip(ranks, places[_in_ranks(places, heading)].tolist(), strict=False):
            self._waiting[members[member]].target = tuple(place)
        yield None

    def _share(
        self, leader: AgentController, members: list[AgentController], plan: Plan
    ) -> Steps[None]:
        ground, found = leader.ground, plan.answer.search_result
        if not self._still_waiting([leader], ground):
            found.release()
            return
        leg = Leg(found, plan.answer.searched_in, *next(found.walks()), NOWHERE, plan.goal)
        line, joined = found.points[: leg.last + 1], list[AgentController]()
        walked, center = leader.line_of(leg), found.points[-1].tolist()
        self._joined.append((plan, joined))
        for first in range(0, len(members), 4 * MEMBERS_IN_A_STEP):
            ground.refresh()
            some = self._still_waiting(members[first : first + 4 * MEMBERS_IN_A_STEP], ground)
            near = ground.shared.placement.joiners(
                [each.index for each in some], line, found.length
            )
            for count, number in enumerate(near, 1):
                if (member := some[number]).awaits_party is self._waiting[member]:
                    del self._waiting[member]
                    member.guarded(member.share_path, leg, walked, center)
                    joined.append(member)
                if count % MEMBERS_IN_A_STEP == 0:
                    yield None
                    ground.refresh()
        if leader in self._waiting:
            self._dismiss(leader)
        yield None

    def _dismiss(self, controller: AgentController) -> None:
        if controller.awaits_party is self._waiting.pop(controller):
            controller.guarded(controller.search_again)

    def _publish(self) -> Steps[None]:
        """Paths are watched only once all have set off, since that takes longer."""
        counter = itertools.count(1)
        for plan, members in self._joined:
            answer = plan.answer
            assert answer.query is not None
            status = PathStatus.BLOCKED if answer.cut else PathStatus.SUCCESS
            result = published(answer.search_result, status, answer.query, 0)
            while members:
                member = members.pop()
                member.guarded(member.publish_shared, result, answer)
                if next(counter) % RESULTS_IN_A_STEP == 0:
                    yield None
            answer.search_result.release()


def _in_ranks(points: Points, heading: Points) -> list[int]:
    """Order points from the front to the back, and each rank from left to right.

    Those in front then go to the far side, and no two need cross.
    """
    x, z = heading[::2]
    ahead, right = points[:, 0] * x + points[:, 2] * z, points[:, 2] * x - points[:, 0] * z
    ranks = np.argsort(np.argsort(-ahead, kind="stable")) // math.ceil(math.sqrt(len(points)))
    order: list[int] = np.lexsort((right, ranks)).tolist()
    return order
