"""A navmesh, with what the commands need to say about it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from ..._navmesh.config import NavMeshConfig
from ..._runtime import Runtime
from .._output.terminal import counted

if TYPE_CHECKING:
    from ..._navmesh.graph import NavMesh, NavMeshStatistics


@attrs.frozen(eq=False)
class MeshWorld:
    """Unlike other graphs, a navmesh belongs to one runtime, so it is made only with that."""

    config: NavMeshConfig
    max_sectors: int | None = None

    def added_to(self, nav: Runtime) -> "NavMesh":
        return nav.add_navmesh(self.config, max_sectors=self.max_sectors)

    def describe(self) -> str:
        config = self.config
        return (
            f"a navmesh for agents of radius {config.agent_radius:g} m "
            f"and height {config.agent_height:g} m"
        )

    def why_off_graph(self, point: Sequence[float]) -> str:
        config = self.config
        return (
            f"is not near walkable ground, which faces up, slopes at most {config.max_slope:g} "
            f"degrees, has {config.agent_height:g} m of headroom and lies "
            f"{config.agent_radius:g} m from walls and edges"
        )


def surface_text(statistics: "NavMeshStatistics") -> str:
    return (
        f"{counted(statistics.sectors_resident, 'sector')}, "
        f"{counted(statistics.polygons, 'polygon')}, {statistics.area:,.1f} square metres"
    )
