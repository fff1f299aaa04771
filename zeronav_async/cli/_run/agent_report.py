"""What a run's agents did, for people."""

import itertools
from collections import Counter
from statistics import fmean

from .._output.terminal import say, show_table
from .running import AgentOutcome
from .traveller import Travels


def print_agents(outcomes: list[AgentOutcome]) -> None:
    rows: dict[str, list[list[str]]] = {"agent": [], "crowd": []}
    everyone = (outcome.travels for outcome in outcomes)
    for (kind, name), group in itertools.groupby(everyone, lambda each: each.party.subject):
        members = list(group)
        result = _agent_result(members[0]) if kind == "agent" else _crowd_result(members)
        rows[kind].append([name, result, *_figures(members)])
    headings = {
        "agent": ("Agent", "Result", "Walked, m", "Seconds", "Separation"),
        "crowd": ("Crowd", "Results", "Mean walk, m", "Most seconds", "Least separation"),
    }
    for kind, table in rows.items():
        if table:
            say()
            show_table(headings[kind], table, text_columns=2)


def _agent_result(travels: Travels) -> str:
    return travels.state + (f", by {', '.join(travels.links)}" if travels.links else "")


def _crowd_result(members: list[Travels]) -> str:
    states = Counter(member.state for member in members).most_common()
    return "; ".join(f"{count:,} {state}" for state, count in states)


def _figures(members: list[Travels]) -> list[str]:
    seconds = [each.seconds for each in members if each.seconds is not None]
    separations = [each.separation for each in members if each.separation is not None]
    return [
        f"{fmean(each.walked for each in members):.2f}",
        f"{max(seconds):.2f}" if seconds else "-",
        f"{min(separations):.2f}" if separations else "-",
    ]
