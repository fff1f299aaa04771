"""Stretches of ways as the nodes and edges of a plan."""

import itertools
from collections.abc import Iterator
from typing import Any

from ...roads import Plan
from .stretches import Positions, Stretch
from .tags import runs_backwards, settings_of


def plan_of(stretches: list[Stretch], positions: Positions) -> Plan:
    ends = sorted({stretch.nodes[end] for stretch in stretches for end in (0, -1)})
    ways = itertools.groupby(stretches, lambda stretch: stretch.way)
    return Plan(
        [
            {"id": f"n{node}", "position": [positions[node].real, positions[node].imag]}
            for node in ends
        ],
        [edge for _, parts in ways for edge in _edges(list(parts), positions)],
    )


def _edges(parts: list[Stretch], positions: Positions) -> Iterator[dict[str, Any]]:
    way, tags, _ = parts[0]
    settings = settings_of(tags)
    is_backwards = runs_backwards(tags)
    for number, part in enumerate(parts, start=1):
        nodes = part.nodes[::-1] if is_backwards else part.nodes
        line = [
            [at.real, at.imag] for at, _ in itertools.groupby(map(positions.__getitem__, nodes))
        ]
        yield {
            "id": f"w{way}" if len(parts) == 1 else f"w{way}.{number}",
            "nodes": [f"n{nodes[0]}", f"n{nodes[-1]}"],
            **({"points": line[1:-1]} if len(line) > 2 else {}),
            **settings,
            "lanes": list(settings["lanes"]),
        }
