"""The drop and jump links that a bake makes, as paths and users meet them.

A sector holds its links as rows of an array, and searches read them from its tile. So a level may
have any number at no cost to the world's own links. Only one that a path takes gets a handle.
"""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import StateError
from .._geometry.boxes import widened
from .._search.link_edges import AttachedLink
from .._search.results import LinkCrossing
from .._world.handle import values_of
from .._world.links import Link, LinkKind
from .._world.world import World
from .._world.zone_costs import ZoneCosts
from .config import Lattice

KINDS = (LinkKind.DROP, LinkKind.JUMP)
"""A row's last number is an index into these. Each link has its kind's name for its label."""


class BakedLink(Link):
    """A link that a bake has made. It cannot be edited, and equals any with the same ends."""

    __slots__ = ()

    def __init__(self, world: World, values: dict[str, Any], margin: float) -> None:
        """A blocker that is further than `margin` from its course cannot stop it."""
        self._world, self._values = world, values
        self._owner, self._removed, self._serial = None, False, -1
        (x, y, z), end = values["start"], values["end"]
        above = (end[0], y, end[2])
        self._reaches = [
            widened((tuple(map(min, a, b)), tuple(map(max, a, b))), margin)
            for a, b in (((x, y, z), above), (above, end))
        ]

    def remove(self) -> None:
        self._edit("enabled", False)

    def __eq__(self, other: object) -> bool:
        return self._values == values_of(other) if isinstance(other, BakedLink) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._values["start"], self._values["end"]))

    def _edit(self, name: str, value: object) -> None:
        raise StateError(
            "a link that the bake has made cannot be changed; give its label a cost, "
            "or put a blocker in its way"
        )


class LinkMaker:
    def __init__(self, world: World, mesh: object, lattice: Lattice) -> None:
        self._world, self._mesh, self._lattice = world, weakref.ref(mesh), lattice

    def crossing(self, kind: int, start: Sequence[float], end: Sequence[float]) -> LinkCrossing:
        ends = tuple(start), tuple(end)
        values = {
            "start": ends[0],
            "end": ends[1],
            "kind": KINDS[kind],
            "label": KINDS[kind].value,
            "cost": None,
            "bidirectional": False,
            "condition": None,
            "radius": self._lattice.landing.sideways,
            "enabled": True,
            "graphs": (self._mesh(),),
            "pose": None,
            "revision": 0,
        }
        config, landing = self._lattice.config, self._lattice.landing.sideways
        margin = max(1.5 * config.agent_radius, config.agent_height) + landing
        link = BakedLink(self._world, values, margin)
        return LinkCrossing(AttachedLink(link, values, ends, ends, ends), False)


def blocker_across(row: list[float], zone_costs: ZoneCosts) -> int | None:
    """Return its serial. As in the bake, a body goes level from the start, and then down."""
    above = (row[3], row[1], row[5])
    serial = zone_costs.blocker_between(row[:3], above)
    return zone_costs.blocker_between(above, row[3:6]) if serial is None else serial


def rows_like(link: Link, rows: NDArray[np.float64], lattice: Lattice) -> list[list[float]]:
    """A rebuild may move a link as little as it may move the outline, and leave it as good."""
    offsets = rows[:, :6].reshape(-1, 2, 3) - (link.start, link.end)
    most = max(lattice.leeway, lattice.landing.sideways), lattice.leeway + lattice.landing.sideways
    is_near = np.hypot(offsets[:, :, 0], offsets[:, :, 2]) <= most
    is_near &= np.abs(offsets[:, :, 1]) <= lattice.landing.upright
    like: list[list[float]] = rows[
        is_near.all(axis=1) & (rows[:, 6] == KINDS.index(link.kind))
    ].tolist()
    return like
