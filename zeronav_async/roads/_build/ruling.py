"""The stage from access, barriers and forbidden turns to the automaton of `_rules.py`."""

from collections.abc import Iterable
from typing import NamedTuple

from ..._scheduling.job import Steps
from .._model import Topology
from .._records import EdgeRecord, NodeRecord
from .._rules import Rules
from .._settings import Access
from .._turns import ForbiddenTurn, Stretch
from .draft import Draft

FORBIDDEN = -1
SLOT_WORK = 100
ARM_WORK = 400
STRETCH_WORK = 30


class Arm(NamedTuple):
    """One end of an edge, as the rules see it."""

    access: Access
    arriving: Stretch
    leaving: Stretch
    has_way_out: bool
    turns: frozenset[ForbiddenTurn]
    histories: dict[ForbiddenTurn, int]
    """They are numbered from 1, and are the same at both ends of the edge."""


def rule(draft: Draft, edited: Iterable[tuple[int, bool]]) -> Steps[None]:
    topology, nodes = draft.topology, draft.slots()
    for slot, _ in edited:
        record, rules = topology.records.get(slot), None
        if isinstance(record, EdgeRecord):
            nodes.update(topology.joined(slot))
            access = record.style.access
            if access is not Access.OPEN or topology.turns.get(slot):
                count = 1 + len((yield from _histories(draft, slot)))
                rules = Rules.of_edge(access is Access.CLOSED, access is Access.DESTINATION, count)
        elif isinstance(record, NodeRecord):
            nodes.add(slot)
        draft.put_rules(slot, rules)
        if draft.budget.spend(SLOT_WORK):
            yield None
    table = draft.after.rules
    for slot in nodes:
        edges = [arm >> 1 for arm in topology.joined(slot)]
        is_ruled = edges and (topology.node(slot).barrier or any(map(table.get, edges)))
        table.put(slot, (yield from _node_rules(draft, slot)) if is_ruled else None)
        if is_ruled or draft.before.rules.get(slot):
            draft.ruled.update(edges)
        if draft.budget.spend(SLOT_WORK * (1 + len(edges) // 4)):
            yield None


def _histories(draft: Draft, edge: int) -> Steps[dict[ForbiddenTurn, int]]:
    """Number the beginnings of forbidden turns that end on an edge, and began before it."""
    key, found = str(draft.topology.edge(edge).id), set[ForbiddenTurn]()
    for turn in draft.topology.turns.get(edge) or ():
        found.update(turn[: at + 1] for at in range(1, len(turn) - 1) if turn[at][0] == key)
        if draft.budget.spend(STRETCH_WORK * len(turn)):
            yield None
    return {history: number for number, history in enumerate(sorted(found), 1)}


def _arm(topology: Topology, arm: int, histories: dict[ForbiddenTurn, int]) -> Arm:
    record, is_last = topology.edge(arm >> 1), bool(arm & 1)
    key, is_open_ended = str(record.id), record.nodes[0] != record.nodes[1]
    return Arm(
        record.style.access,
        (key, is_open_ended and not is_last),
        (key, is_open_ended and is_last),
        record.style.lanes[is_last] > 0,
        frozenset(topology.turns.get(arm >> 1) or ()),
        histories,
    )


def _node_rules(draft: Draft, slot: int) -> Steps[Rules]:
    topology, arms = draft.topology, []
    for number in topology.joined(slot):
        arms.append(_arm(topology, number, (yield from _histories(draft, number >> 1))))
        if draft.budget.spend(ARM_WORK):
            yield None
    rules, is_barrier = Rules.of_node(len(arms)), topology.node(slot).barrier
    for number, arm in enumerate(arms):
        for history in ((arm.arriving,), *arm.histories):
            after = []
            for other in arms:
                after.append(_history_after(history, other))
                if draft.budget.spend(STRETCH_WORK * (6 + len(history) ** 2 // 16)):
                    yield None
            if is_barrier:
                after = [h if at == number else FORBIDDEN for at, h in enumerate(after)]
            elif len(arms) > 1 and not _is_cut_off(arm, arms, after):
                after[number] = FORBIDDEN
            for has_entered in (0, 1):
                pairs = zip(arms, after, strict=True)
                row = [_state_after(arm.access, other.access, h, has_entered) for other, h in pairs]
                rules.add_row(number, row)
    return rules


def _is_cut_off(arm: Arm, arms: list[Arm], histories: list[int]) -> bool:
    """Whether the rules have taken every way on from through traffic, and so made a dead end."""
    ways_on = [
        history != FORBIDDEN and other.access in (Access.OPEN, arm.access)
        for other, history in zip(arms, histories, strict=True)
        if other is not arm and other.has_way_out
    ]
    return bool(ways_on) and not any(ways_on)


def _history_after(history: ForbiddenTurn, onward: Arm) -> int:
    driven = (*history, onward.leaving)
    endings = [driven[start:] for start in range(len(history))]
    if not onward.turns.isdisjoint(endings):
        return FORBIDDEN
    return next(filter(None, map(onward.histories.get, endings)), 0)


def _state_after(access: Access, onward: Access, history: int, has_entered: int) -> int:
    if history == FORBIDDEN or Access.CLOSED in (access, onward):
        return FORBIDDEN
    if onward is Access.OPEN:
        return FORBIDDEN if has_entered else 2 * history
    return 2 * history + (has_entered or access is Access.OPEN)
