"""The obstacles over one navmesh, and carving them out of a sector without baking it."""

import numpy as np

from .._geometry.boxes import Bounds, widened
from .._geometry.prisms import heights_of
from .._scheduling.job import Steps
from .._scheduling.work import WorkBudget
from .bake.cover_candidates import CoverSampler
from .bake.pipeline import BakedSector
from .carving import Carver
from .config import Key, Lattice
from .finishing import MeshFinisher
from .footprints import convex_parts, gap_to_segment
from .input_geometry import InputGeometry, InputPiece
from .soup import TriangleSoup

OBSTACLE_WORK = 1200
LINK_WORK = 3000

FLUSH = 1e-4
"""An obstacle that reaches less far than this above the floor, or below the head, is no bar."""


class MeshObstacles:
    def __init__(self, lattice: Lattice, geometry: InputGeometry, scope: int) -> None:
        self._lattice, self._geometry, self._scope = lattice, geometry, scope

    @property
    def edits(self) -> int:
        """The runtime's geometry and obstacles have had so many."""
        return self._geometry.edits

    def includes(self, piece: InputPiece) -> bool:
        return not isinstance(piece.shape, TriangleSoup) and piece.applies(self._scope, None)

    def pieces_in(self, bounds: Bounds, since: int = 0) -> list[InputPiece]:
        """Leave out those that stand as they did after the first `since` edits."""
        return list(filter(self.includes, self._geometry.pieces_in(bounds, since)))

    def carve(self, key: Key, baked: BakedSector, since: int) -> Steps[BakedSector]:
        """Return `baked` itself if no obstacle of `pieces_in` reaches its polygons or links."""
        lattice, budget = self._lattice, WorkBudget()
        config = lattice.config
        if len(baked.links):
            baked = yield from self._without_stopped_links(key, baked, since)
        around = widened(lattice.bounds(key), config.agent_radius + 1e-3)
        pieces = self.pieces_in(around, since)
        if not (pieces and baked.mesh.polygons):
            return baked
        carver, error = Carver(baked.mesh), max(lattice.height_error / 8, config.agent_radius / 20)
        for piece in pieces:
            assert not isinstance(piece.shape, TriangleSoup)
            low, high = heights_of(piece.shape)
            low, high = low - config.agent_height + FLUSH, high - FLUSH
            for part in convex_parts(piece.shape, config.agent_radius, around, error):
                if part is not None:
                    carver.add_convex(*part, low, high)
                if budget.spend(OBSTACLE_WORK):
                    yield None
        if not (yield from budget.run(carver)).has_cut:
            return baked
        mesh = (yield from budget.run(MeshFinisher(carver.mesh, 1))).mesh
        sampler = yield from budget.run(CoverSampler(mesh, lattice.cover_spacing))
        return baked._replace(mesh=mesh, cover_candidates=sampler.candidates())

    def _without_stopped_links(
        self, key: Key, baked: BakedSector, since: int
    ) -> Steps[BakedSector]:
        """As in the bake, a body goes level from the start, and then down to the end."""
        lattice, budget, links = self._lattice, WorkBudget(), baked.links
        radius = max(lattice.config.agent_radius - FLUSH, FLUSH)
        for piece in self.pieces_in(
            widened(lattice.bounds(key), lattice.link_reach + radius), since
        ):
            assert not isinstance(piece.shape, TriangleSoup)
            starts, ends = links[:, :3], links[:, 3:6]
            low, high = np.minimum(starts, ends), np.maximum(starts, ends)
            low -= (radius, -FLUSH, radius)
            high += (radius, lattice.config.agent_height - FLUSH, radius)
            is_stopped = np.asarray(
                ((low < piece.bounds[1]) & (piece.bounds[0] < high)).all(axis=1)
            )
            for index in np.flatnonzero(is_stopped):
                start, end = starts[index].tolist(), ends[index].tolist()
                is_low = piece.bounds[1][1] <= start[1] + FLUSH
                is_stopped[index] = (
                    gap_to_segment(piece.shape, end if is_low else start, end) < radius
                )
                if budget.spend(LINK_WORK):
                    yield None
            links = links[~is_stopped] if is_stopped.any() else links
            if budget.spend(LINK_WORK):
                yield None
        return baked if links is baked.links else baked._replace(links=links)
