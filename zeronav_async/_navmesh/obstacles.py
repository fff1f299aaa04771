"""The obstacles over one navmesh, and carving them out of a sector without baking it."""

from .._geometry.boxes import Bounds, widened
from .._geometry.prisms import heights_of
from .._scheduling.job import Steps
from .._scheduling.work import WorkBudget
from .bake.cover_candidates import CoverSampler
from .bake.pipeline import BakedSector
from .carving import Carver
from .config import Key, Lattice
from .finishing import MeshFinisher
from .footprints import convex_parts
from .input_geometry import InputGeometry, InputPiece
from .soup import TriangleSoup

OBSTACLE_WORK = 1200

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
        """Return `baked` itself if none of the obstacles of `pieces_in` reaches its polygons."""
        lattice, budget = self._lattice, WorkBudget()
        config = lattice.config
        around = widened(lattice.bounds(key), config.agent_radius + 1e-3)
        pieces = self.pieces_in(around, since)
        if not (pieces and baked.mesh.polygons):
            return baked
        carver = Carver(baked.mesh)
        for piece in pieces:
            assert not isinstance(piece.shape, TriangleSoup)
            low, high = heights_of(piece.shape)
            low, high = low - config.agent_height + FLUSH, high - FLUSH
            parts = convex_parts(piece.shape, config.agent_radius, around, lattice.height_error / 8)
            for part in parts:
                if part is not None:
                    carver.add_convex(*part, low, high)
                if budget.spend(OBSTACLE_WORK):
                    yield None
        if not (yield from budget.run(carver)).has_cut:
            return baked
        mesh = (yield from budget.run(MeshFinisher(carver.mesh, 1))).mesh
        sampler = yield from budget.run(CoverSampler(mesh, lattice.cover_spacing))
        return baked._replace(mesh=mesh, cover_candidates=sampler.candidates())
