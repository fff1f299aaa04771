"""Which places to join. Every link is a side of one triangulation, so no two cross."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._errors import ArgumentError
from .._model import MAX_ARMS
from .delaunay import OUTSIDE, Link, Triangulation
from .limits import MAX_LENGTH, MIN_LENGTH

STEPS_PER_METRE = 1 << 20
MIN_CLEARANCE = 0.01
"""A link that passes a place more closely runs through it."""

PREFERRED_ANGLES = (45, 30, 15, 0)


def triangulated(ground: NDArray[np.float64]) -> Triangulation:
    steps = np.rint(ground * STEPS_PER_METRE).astype(np.int64)
    first_at: dict[tuple[int, int], int] = {}
    for index, (x, z) in enumerate(steps.tolist()):
        if (first := first_at.setdefault((x, z), index)) != index:
            raise _too_close(first, index)
    return Triangulation(list(first_at))


def chosen_links(mesh: Triangulation, loops: int) -> list[Link]:
    """The minimum spanning tree, and then the loops."""
    by_length = sorted(mesh.links(), key=lambda link: (_length(mesh, link), link))
    tree, spare = _spanning_tree(by_length, len(mesh.places))
    if tree and _length(mesh, tree[0]) < MIN_LENGTH:
        raise _too_close(*tree[0])
    if tree and (longest := _length(mesh, tree[-1])) > MAX_LENGTH:
        raise ArgumentError(
            f"places[{tree[-1][0]}] and places[{tree[-1][1]}] need a road of {longest:,.0f} m, "
            f"and the limit is {MAX_LENGTH:,.0f}; add a place between them"
        )
    if not loops:
        return tree
    return tree + _loops(mesh, tree, [link for link in spare if _is_usable(mesh, link)], loops)


def _spanning_tree(by_length: list[Link], count: int) -> tuple[list[Link], list[Link]]:
    parents = list(range(count))

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    tree: list[Link] = []
    spare: list[Link] = []
    for link in by_length:
        a, b = root(link[0]), root(link[1])
        (spare if a == b else tree).append(link)
        parents[a] = b
    return tree, spare


def _loops(mesh: Triangulation, tree: list[Link], spare: list[Link], count: int) -> list[Link]:
    """Shortest first, among those that meet the roads so far at the widest angles."""
    arms: list[list[float]] = [[] for _ in mesh.places]

    def ends(link: Link) -> tuple[tuple[list[float], float], ...]:
        (ax, az), (bx, bz) = mesh.places[link[0]], mesh.places[link[1]]
        heading = math.degrees(math.atan2(bz - az, bx - ax))
        return (arms[link[0]], heading), (arms[link[1]], heading + 180)

    def add(link: Link) -> None:
        for taken, heading in ends(link):
            taken.append(heading)

    def fits(link: Link, angle: float) -> bool:
        return all(
            len(taken) < MAX_ARMS and abs(math.remainder(heading - other, 360)) >= angle
            for taken, heading in ends(link)
            for other in taken
        )

    for link in tree:
        add(link)
    loops: dict[Link, None] = {}
    for angle in PREFERRED_ANGLES:
        for link in spare:
            if len(loops) < count and link not in loops and fits(link, angle):
                loops[link] = None
                add(link)
    return list(loops)


def _is_usable(mesh: Triangulation, link: Link) -> bool:
    length = _length(mesh, link)
    for a, b in (link, link[::-1]):
        c = mesh.apex[a, b]
        is_beside = c != OUTSIDE and max(_length(mesh, (a, c)), _length(mesh, (b, c))) < length
        if is_beside and mesh.area(a, b, c) / STEPS_PER_METRE**2 < MIN_CLEARANCE * length:
            return False
    return length <= MAX_LENGTH


def _length(mesh: Triangulation, link: Link) -> float:
    return math.dist(mesh.places[link[0]], mesh.places[link[1]]) / STEPS_PER_METRE


def _too_close(first: int, second: int) -> ArgumentError:
    return ArgumentError(
        f"places[{first}] and places[{second}] are less than {MIN_LENGTH:g} m apart, "
        "seen from above; leave one out"
    )
