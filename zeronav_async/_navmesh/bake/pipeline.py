"""Running a sector's bake, in steps or on a worker, and what it leaves."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._geometry.boxes import Bounds
from ..._geometry.prisms import AnyShape
from ..._scheduling.job import Steps
from ..._scheduling.work import WorkBudget
from ..mesh import PolyMesh
from .baking import SectorBake, finish
from .input import BakeInput, TriangleGatherer

BAKE_STEP_WORK = 12_000
"""The stages count their work generously: this is about 100 µs."""

NO_CANDIDATES: NDArray[np.float64] = np.empty((0, 2, 3))
NO_LINKS: NDArray[np.float64] = np.empty((0, 7))

Survey: TypeAlias = tuple[Bounds, Bounds, bool]
"""The areas that face along each axis and against it, their bounds, and whether any is walkable."""

BakeOutput: TypeAlias = tuple[PolyMesh, NDArray[np.float64], NDArray[np.float64], Survey | None]
"""A mesh, its candidates for cover, its links, and a survey if no triangle gave a floor."""


class BakedSector(NamedTuple):
    mesh: PolyMesh
    materials: tuple[str | None, ...] = (None,)
    """A face's material is an index into these."""
    cover_candidates: NDArray[np.float64] = NO_CANDIDATES
    streamed: tuple[bytes, ...] = ()
    """Cover needs the source's triangles over the sector, and nothing else keeps them."""
    links: NDArray[np.float64] = NO_LINKS
    """Each link that starts here has a row: its start, its end, and 0 for a drop or 1 to jump."""

    def is_same_as(self, other: "BakedSector") -> bool:
        """Whether paths find no difference."""
        return (
            self.materials == other.materials
            and self.mesh.is_same_as(other.mesh)
            and (self.links is other.links or np.array_equal(self.links, other.links))
        )


class PackedInput(NamedTuple):
    """A bake's input for another process, with only the triangles over its sector."""

    config: dict[str, float]
    pages: list[tuple[bytes, int, bytes]]
    obstacles: Sequence[AnyShape]

    @property
    def size(self) -> int:
        return sum(len(page) + len(solids) for page, _, solids in self.pages)

    def unpacked(self) -> BakeInput:
        bake_input = BakeInput(self.config)
        for page in self.pages:
            bake_input.add_page(*page)
        for box in self.obstacles:
            bake_input.add_obstacle(box)
        return bake_input


def packed(bake_input: BakeInput) -> Steps[PackedInput]:
    gatherer = yield from WorkBudget().run(TriangleGatherer(bake_input))
    return PackedInput(bake_input.config, gatherer.pages, bake_input.boxes)


def bake_in_steps(bake_input: BakeInput) -> Steps[BakeOutput]:
    bake = SectorBake(bake_input)
    while bake.step(BAKE_STEP_WORK) < 0:
        yield None
    return bake.output()


def bake_at_once(inputs: Sequence[BakeInput | PackedInput]) -> list[BakeOutput]:
    """This is the function that a worker is given."""
    bakes = [
        SectorBake(each.unpacked() if isinstance(each, PackedInput) else each) for each in inputs
    ]
    finish(bakes)
    return [bake.output() for bake in bakes]
