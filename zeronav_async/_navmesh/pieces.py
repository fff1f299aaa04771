"""Where the geometry and obstacles of one runtime stand. All its navmeshes are baked from this."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .._geometry.box_tree import BoxTree
from .._geometry.boxes import Bounds, Box
from .._scheduling.scheduler import Scheduler
from .._world.handle import Handle, applies_to
from .._world.world import World
from .soup import Soup

FEW_PIECES, FEW_GEOMETRIES = 128, 16


class Piece(NamedTuple):
    """A geometry or an obstacle as it stands in the world."""

    handle: Handle
    shape: Soup | Box
    bounds: Bounds
    scopes: tuple[int, ...]
    layer: str | None = None

    def applies(self, scope: int, layers: frozenset[str] | None) -> bool:
        is_in_layers = layers is None or self.layer is None or self.layer in layers
        return is_in_layers and applies_to(scope, self.scopes)


class Scenery:
    def __init__(self, scheduler: Scheduler, world: World) -> None:
        self.scheduler = scheduler
        self.world = world
        self.materials: Counter[str | None] = Counter()
        self.listeners: dict[Callable[[Piece, bool], None], None] = {}
        self._tree = BoxTree()
        self._pieces: dict[int, tuple[Piece, int]] = {}

    @property
    def bounds(self) -> Bounds | None:
        return self._tree.bounds

    @property
    def is_small(self) -> bool:
        """Whether one step can go through all of it."""
        return len(self._pieces) <= FEW_PIECES and self.materials.total() <= FEW_GEOMETRIES

    def touches(self, bounds: Bounds) -> bool:
        return self._tree.touches(bounds)

    def pieces_in(self, bounds: Bounds) -> list[Piece]:
        return [self._pieces[serial][0] for serial in sorted(self._tree.items_in(bounds))]

    def put(self, handle: Handle, piece: Piece | None) -> None:
        old, leaf = self._pieces.get(handle._serial, (None, -1))
        if piece is None:
            self._pieces.pop(handle._serial, None)
        else:  # First, since only adding can fail.
            self._pieces[handle._serial] = (piece, self._tree.add(piece.bounds, handle._serial))
        if old is not None:
            self._tree.remove(leaf)
        for changed, count in ((old, -1), (piece, 1)):
            if changed is None:
                continue
            if isinstance(changed.shape, Soup):
                self.materials[changed.shape.material] += count
                if not self.materials[changed.shape.material]:
                    del self.materials[changed.shape.material]
            may_open = count < 0 or isinstance(changed.shape, Soup)
            for listener in self.listeners:
                listener(changed, may_open)
