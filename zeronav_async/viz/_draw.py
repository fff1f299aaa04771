"""The public calls. They import matplotlib late, so that `viz` loads without its extra."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .. import _checks
from .._geometry.boxes import Box
from .._runtime import Runtime
from .._scheduling.statistics import FrameReport
from .._world.profile import AgentProfile
from ..formats._extras import imported

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(
    nav: Runtime,
    *things: object,
    title: str | None = None,
    view: Box | None = None,
    profile: AgentProfile | None = None,
) -> "Figure":
    """A figure from above, with +X to the right and +Z down. It blocks, and changes nothing.

    `things` are graphs, terrains, paths, results, routes, arrays of points, flow fields, cover
    points, followers, boxes, or lists of these. The runtime's zones, links, obstacles, volumes and
    agents are drawn unasked. Without a graph, it shows those of the things, and the navmeshes.

    `view` is the ground to show. Costs are those of `profile`, by default the first path's.
    """
    imported("matplotlib", extra="viz", needed_by="viz.draw")
    from ._picture import picture_of  # noqa: PLC0415
    from ._scene import Scene  # noqa: PLC0415

    _checks.instance(nav, Runtime, "nav")
    if profile is not None:
        _checks.instance(profile, AgentProfile, "profile")
    if view is not None:
        _checks.instance(view, Box, "view")
    return picture_of(Scene(nav, things, profile), _checked_title(title), view)


def draw_frames(reports: Iterable[FrameReport], *, title: str | None = None) -> "Figure":
    """A figure of the time that each frame took, against its budget. `tick` gives the reports."""
    imported("matplotlib", extra="viz", needed_by="viz.draw_frames")
    from ._frames import chart_of  # noqa: PLC0415

    given = _checks.listed(reports, "reports")
    frames = [_checks.instance(report, FrameReport, "each of reports") for report in given]
    return chart_of(frames, _checked_title(title))


def _checked_title(title: object) -> str | None:
    return None if title is None else _checks.instance(title, str, "title")
