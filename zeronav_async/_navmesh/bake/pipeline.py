"""A sector's bake, from triangles to polygons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._geometry.boxes import Box
from ..._scheduling.job import Steps
from ..._search.scratch import Allowance
from ..config import Key, Lattice
from ..cover.excerpt import Excerpt
from ..cover.posts import Posting
from ..finishing import Finishing
from ..mesh import Mesh
from ..soup import Soup
from .floor import Floor
from .merging import Merging
from .patches import Patches
from .solid import Solid
from .thinning import Thinning

POST_SPACING = 1.0
NO_POSTS: NDArray[np.float64] = np.empty((0, 2, 3))


class Baked(NamedTuple):
    mesh: Mesh
    materials: tuple[str | None, ...] = (None,)
    """By the number that faces hold."""
    posts: NDArray[np.float64] = NO_POSTS
    """The candidates for cover."""
    streamed: Excerpt | None = None
    """The source's triangles, which nothing else keeps."""


def bake_sector(
    lattice: Lattice, key: Key, soups: Sequence[Soup], obstacles: Sequence[Box]
) -> Steps[Baked]:
    if not soups:
        return Baked(Mesh())
    allowance = Allowance()
    materials = (None, *sorted({soup.material for soup in soups if soup.material is not None}))
    solid = Solid(lattice.frame(key))
    for soup in soups:
        solid.begin(
            soup.vertices, soup.triangles, soup.chunk_bounds, materials.index(soup.material)
        )
        yield from allowance.run(solid)
    if solid.is_empty:
        return Baked(Mesh())
    floor = yield from allowance.run(Floor(solid, obstacles))
    # With fine cells these take megabytes, which are too slow to free in one step.
    del solid
    floor.solid = None
    yield None
    mesh = (yield from allowance.run(Patches(floor))).mesh
    yield None
    del floor
    yield None
    yield from allowance.run(Thinning(mesh, lattice.cell_size, lattice.height_error))
    yield from allowance.run(Merging(mesh, lattice.height_error / 3))
    mesh = (yield from allowance.run(Finishing(mesh, lattice.cell_size))).mesh
    posting = yield from allowance.run(Posting(mesh, max(POST_SPACING, lattice.cell_size)))
    return Baked(mesh, materials, posting.posts())
