"""Ways cut into the stretches between their junctions."""

import itertools
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from ..._errors import FormatError
from .._files import File
from .streets import Streets
from .tags import Tags

Positions: TypeAlias = Mapping[int, complex]
"""X is the real part, and Z the other."""

# Both keep well clear of what a network refuses, whatever its curves add.
MIN_LENGTH = 0.05
MAX_LENGTH = 100_000.0


class Stretch(NamedTuple):
    way: int
    tags: Tags
    nodes: list[int]


def stretches_of(file: File, streets: Streets, positions: Positions) -> list[Stretch]:
    twins = _twins_on_antimeridian(streets)
    runs = [
        (name, way.tags, nodes)
        for name, way in sorted(streets.ways.items())
        for nodes in _runs(list(map(twins.get, way.nodes, way.nodes)), positions)
    ]
    uses = Counter(itertools.chain.from_iterable(nodes for _, _, nodes in runs))
    shared = {node for node, count in uses.items() if count > 1}
    stretches = [
        part
        for name, tags, run in runs
        for nodes in _cut_at(shared, run)
        for part in _short_enough(file, Stretch(name, tags, nodes), positions)
    ]
    return _without_specks(stretches, positions)


def _twins_on_antimeridian(streets: Streets) -> dict[int, int]:
    """No way may cross it, so a road that does has one node at 180 degrees and one at -180."""
    places = streets.places
    on_it = {node: place for node, place in places.items() if abs(place.imag) == 180}
    eastern = {place.real: node for node, place in on_it.items() if place.imag > 0}
    return {node: eastern.get(place.real, node) for node, place in on_it.items() if place.imag < 0}


def _runs(nodes: list[int], known: Container[int]) -> Iterator[list[int]]:
    """An extract lacks the nodes beyond its border. Bridging the gap would invent a road."""
    for is_known, group in itertools.groupby(nodes, known.__contains__):
        run = [node for node, _ in itertools.groupby(group)]
        if is_known and len(run) > 1:
            yield run


def _cut_at(shared: Container[int], nodes: list[int]) -> Iterator[list[int]]:
    cuts = [index for index in range(1, len(nodes) - 1) if nodes[index] in shared]
    for first, last in itertools.pairwise([0, *cuts, len(nodes) - 1]):
        # Out to one node and straight back is a dead end, not a loop.
        is_spur = last - first == 2 and nodes[first] == nodes[last]
        yield nodes[first : last if is_spur else last + 1]


def _short_enough(file: File, stretch: Stretch, positions: Positions) -> Iterator[Stretch]:
    nodes = stretch.nodes
    if (length := _length(nodes, positions)) <= MAX_LENGTH:
        yield stretch
    elif len(nodes) == 2:
        raise FormatError(
            file,
            None,
            f"way {stretch.way} jumps {length / 1000:,.0f} km from node {nodes[0]} to node "
            f"{nodes[1]}, and the limit is {MAX_LENGTH / 1000:.0f} km",
        )
    else:
        middle = len(nodes) // 2
        for half in (nodes[: middle + 1], nodes[middle:]):
            yield from _short_enough(file, stretch._replace(nodes=half), positions)


def _without_specks(stretches: list[Stretch], positions: Positions) -> list[Stretch]:
    """A stretch without length goes, and its ends become one node, so that its roads still meet."""
    joined: dict[int, int] = {}

    def survivor(node: int) -> int:
        while node in joined:
            joined[node] = joined.get(joined[node], joined[node])
            node = joined[node]
        return node

    while True:  # Joining moves an end, which can leave another stretch too short.
        kept = []
        for stretch in stretches:
            nodes = stretch.nodes
            first, last = nodes[0], nodes[-1] = survivor(nodes[0]), survivor(nodes[-1])
            if any(abs(positions[first] - positions[node]) >= MIN_LENGTH for node in nodes):
                kept.append(stretch)
            elif first != last:
                joined[max(first, last)] = min(first, last)
        if len(kept) == len(stretches):
            return kept
        stretches = kept


def _length(nodes: list[int], positions: Positions) -> float:
    points = [positions[node] for node in nodes]
    return sum(abs(last - first) for first, last in itertools.pairwise(points))
