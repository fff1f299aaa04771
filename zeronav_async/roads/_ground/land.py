"""One set of a terrain's heights, with the cut and fill that networks have laid over them."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .._table import Table
from .heightfield import Ground, Heightfield, Tile


class Land:
    """Queries read the layers. The array `heights` follows them a tile at a time."""

    def __init__(self, base: NDArray[np.float64], to_world: NDArray[np.float64]) -> None:
        self.base = base
        self.heights = base.copy()
        to_grid = np.linalg.inv(to_world)
        if not to_world[::2, 1].any():
            to_grid[::2, 1] = 0  # Rounding must not make an upright terrain a tilted one.
        self.field = Heightfield(base, to_world[:3].T.tolist(), to_grid[:3].T.tolist())
        self.layers: dict[object, Table[Tile]] = {}
        self._ground: Ground | None = None
        self._outdated: deque[Iterator[int]] = deque()

    @property
    def ground(self) -> Ground:
        """Made on demand, so that `lay` cannot fail."""
        if self._ground is None:
            self._ground = Ground([(self.field, list(self.layers.values()))])
        return self._ground

    def lay(self, owner: object, layer: Table[Tile] | None, changed: Sequence[int]) -> None:
        if layer is None:
            self.layers.pop(owner, None)
        else:
            self.layers[owner] = layer
        self._ground = None
        self._outdated.append(iter(changed))

    def write_next_tile(self) -> bool:
        """Returns False once `heights` is up to date."""
        while self._outdated:
            ground = self.ground
            for number in self._outdated[0]:
                ground.write_tile(number, self.heights)
                return True
            self._outdated.popleft()
        return False
