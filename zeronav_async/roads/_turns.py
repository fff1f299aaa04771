"""Forbidden turns: runs of two or more edges that nothing may drive one straight after another."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from .. import _checks
from .._errors import ArgumentError
from ._records import EdgeRecord, Id, checked_id

MAX_TURN_EDGES = 256
MAX_TURNS_OF_AN_EDGE = 256
MAX_REPEATS = 2
"""Splitting a loop doubles a turn for each time that the loop is in it."""

Stretch: TypeAlias = tuple[str, bool]
"""An edge's id as text, and whether it is driven towards its first node. A loop never is."""
ForbiddenTurn: TypeAlias = tuple[Stretch, ...]


def forbidden_turn(edges: Sequence[EdgeRecord], via: object) -> ForbiddenTurn:
    """Work out which way each edge is driven. `via` is the node between the first two, or None."""
    if not 2 <= len(edges) <= MAX_TURN_EDGES:
        raise ArgumentError(
            f"a turn takes from 2 to {MAX_TURN_EDGES} edges, in the order driven, not {len(edges)}"
        )
    if len(edges) > MAX_REPEATS and max(Counter(e.id for e in edges).values()) > MAX_REPEATS:
        raise ArgumentError(f"a turn may take one edge at most {MAX_REPEATS} times")
    readings = _readings(edges)
    named = _checks.shown([edge.id for edge in edges])
    if not readings:
        raise ArgumentError(f"the edges {named} do not each begin where the one before ends")
    nodes = " or ".join(map(repr, readings))
    if via is not None:
        key = str(checked_id(via, "via"))
        turns = [turn for node, turn in readings.items() if str(node) == key]
        if not turns:
            raise ArgumentError(f"via is {_checks.shown(via)}, but for {named} it must be {nodes}")
        return turns[0]
    turns = list(readings.values())
    if len(turns) > 1:
        turns = [turn for turn in turns if _has_lanes(turn, edges)]
    if len(turns) != 1:
        raise ArgumentError(f"the edges {named} meet at two nodes; give via={nodes}")
    return turns[0]


def plain_turn(turn: ForbiddenTurn, records: Mapping[str, EdgeRecord]) -> dict[str, Any]:
    """Return it as a spec lists it."""
    edges = [records[key] for key, _ in turn]
    plain: dict[str, Any] = {"edges": [edge.id for edge in edges]}
    if len(_readings(edges)) > 1:
        plain["via"] = edges[0].nodes[not turn[0][1]]
    return plain


def split_turns(turn: ForbiddenTurn, whole: EdgeRecord, half: Id) -> Iterator[ForbiddenTurn]:
    """Give what a turn becomes when an edge keeps its first half, and the second is `half`."""
    key, is_loop = str(whole.id), whole.nodes[0] == whole.nodes[1]
    forward, back = ((key, False), (str(half), False)), ((str(half), True), (key, True))
    choices: list[list[ForbiddenTurn]] = []
    for place, stretch in enumerate(turn):
        runs: list[ForbiddenTurn] = (
            [forward, back] if is_loop else [back if stretch[1] else forward]
        )
        # Whoever joins at the new node is held to a turn that begins on the half beyond it.
        kept = slice(int(place == 0), 1 if place == len(turn) - 1 else 2)
        choices.append(
            [run[kept] for run in runs] if stretch[0] == key else [turn[place : place + 1]]
        )
    return (tuple(itertools.chain(*parts)) for parts in itertools.product(*choices))


def _readings(edges: Sequence[EdgeRecord]) -> dict[Id, ForbiddenTurn]:
    """Return each way to drive them in order, by the node at which it leaves the first."""
    readings = {}
    for start in dict.fromkeys(edges[0].nodes):
        node, turn = start, []
        for edge in edges:
            if node not in edge.nodes:
                break
            is_back = node != edge.nodes[0]
            turn.append((str(edge.id), is_back))
            node = edge.nodes[not is_back]
        else:
            readings[edges[0].nodes[not turn[0][1]]] = tuple(turn)
    return readings


def _has_lanes(turn: ForbiddenTurn, edges: Sequence[EdgeRecord]) -> bool:
    return all(
        edge.style.lanes[is_back] or edge.nodes[0] == edge.nodes[1]
        for (_, is_back), edge in zip(turn, edges, strict=True)
    )
