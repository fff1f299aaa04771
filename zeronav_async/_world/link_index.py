"""The enabled links, found by where their ends are."""

from typing import TYPE_CHECKING

from .._geometry.box_tree import BoxTree
from .._geometry.boxes import Bounds

if TYPE_CHECKING:
    from .links import Link


class LinkIndex:
    def __init__(self) -> None:
        self._tree = BoxTree()
        self._links: dict[int, Link] = {}
        self.leaves: dict[Link, tuple[int, ...]] = {}

    def place(self, link: "Link", reaches: list[Bounds]) -> None:
        """With no reaches, this takes the link out."""
        for leaf in self.leaves.pop(link, ()):
            self._tree.remove(leaf)
        self._links.pop(link._serial, None)
        if reaches:
            self.leaves[link] = self._tree.add_all(reaches, link._serial)
            self._links[link._serial] = link

    def near(self, bounds: Bounds) -> list["Link"]:
        return [self._links[serial] for serial in self._tree.items_in(bounds)]
