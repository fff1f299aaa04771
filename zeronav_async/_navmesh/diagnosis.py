"""Tells the user why a navmesh has come out empty.

Many a sector has only a wall or a roof over it, so no single one is worth a word. Until the navmesh
has its first floor, the triangles of its sectors are summed up by the way they face. When no more
bakes are under way, that is judged, and a cause is logged at most once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._errors import logger
from .bake.pipeline import Survey
from .config import NavMeshConfig

MOST = 0.6
"""A side that has more than this share of the area is taken to be the level's floor."""


class Diagnosis:
    def __init__(self, config: NavMeshConfig) -> None:
        self._config = config
        self._is_over = False
        self.has_news = False
        self._areas = np.zeros((2, 3))  # They face along each axis, and then against it.
        self._has_walkable = False
        self._low, self._high = np.full(3, math.inf), np.full(3, -math.inf)

    def note(self, survey: Survey | None, *, has_floor: bool) -> None:
        if has_floor:
            self._is_over, self.has_news = True, False
        elif survey is not None and not self._is_over:
            areas, (low, high), has_walkable = survey
            self._areas += areas
            self._low, self._high = np.minimum(self._low, low), np.maximum(self._high, high)
            self._has_walkable |= has_walkable
            self.has_news = True

    def report(self, *, is_complete: bool) -> None:
        """While some sectors are still unseen, only a plain sign counts."""
        self.has_news = False
        if cause := self._plain_cause() or (is_complete and self._likely_cause()):
            self._is_over = True
            logger.warning("the navmesh %r has no floor: %s", self._config.name, cause)

    def _plain_cause(self) -> str | None:
        config, shares = self._config, self._areas / self._areas.sum()
        width = (self._high - self._low).max()
        if width < 2 * (config.agent_radius + config.cell_size):
            return (
                f"its geometry is only {width:.3g} across, and agent_radius is "
                f"{config.agent_radius:g}. Check that the level and the config have the same scale"
            )
        if shares[1, 1] > MOST:
            return (
                "its triangles face down. One faces up if its corners are anticlockwise from "
                "above, so reverse them with triangles[:, ::-1]"
            )
        return _other_axis(shares.max(axis=0))

    def _likely_cause(self) -> str:
        config, size = self._config, self._high - self._low
        if cause := _other_axis(self._areas.sum(axis=0) / self._areas.sum()):
            return cause
        if not self._has_walkable:
            return (
                f"no triangle faces up with a slope of at most max_slope={config.max_slope:g}. "
                "Check that Y is the up axis, and that floors do not face down"
            )
        return (
            f"no place has room for an agent of radius {config.agent_radius:g} and height "
            f"{config.agent_height:g}, and the geometry measures {size[0]:.3g} by {size[1]:.3g} by "
            f"{size[2]:.3g}. Check that the level and the config have the same scale, and that no "
            "obstacle covers it"
        )


def _other_axis(shares: NDArray[np.float64]) -> str | None:
    for axis, name in ((2, "Z"), (0, "X")):
        if shares[axis] > MOST:
            return (
                f"its triangles face along {name}, which may be the level's up axis. Y must be up; "
                'load_mesh(..., up="z") turns a level whose up axis is Z'
            )
    return None
