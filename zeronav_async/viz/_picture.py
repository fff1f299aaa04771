"""A scene from above, drawn from the ground up."""

import numpy as np
from matplotlib.figure import Figure

from .._geometry.boxes import Box
from .._graphs.waypoint_graph import WaypointGraph
from .._grid.cell_graph import CellGraph
from .._navmesh.graph import NavMesh
from .._navmesh.input_geometry import Geometry
from .._paths.flow import FlowField
from ..roads import RoadNetwork, Terrain
from . import _figure
from ._canvas import Canvas, FloatArray, bounds
from ._colours import NOTHING
from ._graphs import draw_cover, draw_geometry, draw_navmesh, draw_waypoints
from ._grids import draw_flow, draw_grid
from ._overlays import draw_agents, draw_followers, draw_links, draw_paths, draw_zones, footprint
from ._roads import draw_roads, draw_terrain
from ._scene import Scene

MAP_INCHES = (7.5, 6.5)
MARGIN = 0.03
MOST_OBLONG = 6


def picture_of(scene: Scene, title: str | None, view: Box | None) -> Figure:
    figure, axes = _figure.new_figure()
    canvas = Canvas(axes, None if view is None else bounds(footprint(view)))
    _draw_ground(canvas, scene)
    draw_zones(canvas, scene)
    for field in scene.all(FlowField):
        draw_flow(canvas, field)
    draw_paths(canvas, scene)
    draw_links(canvas, scene)
    draw_cover(canvas, scene)
    draw_agents(canvas, scene)
    draw_followers(canvas, scene)

    low, high = _limits(canvas)
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", facecolor=NOTHING)
    axes.set_xlabel("X (m)", fontsize=_figure.FONT_SIZE)
    axes.set_ylabel("Z (m)", fontsize=_figure.FONT_SIZE)
    _figure.add_title(axes, title, pad=20)
    _figure.add_scale(axes, high[0] - low[0])
    _figure.add_legend(axes, canvas.keys)
    width, height = (high - low) * (MAP_INCHES / (high - low)).min()
    _figure.fit(figure, axes, width, height)
    return figure


def _draw_ground(canvas: Canvas, scene: Scene) -> None:
    for terrain in scene.all(Terrain):
        draw_terrain(canvas, terrain)
    for geometry in scene.all(Geometry):
        draw_geometry(canvas, geometry)
    for grid in scene.all(CellGraph):
        draw_grid(canvas, grid, scene)
    for mesh in scene.all(NavMesh):
        draw_navmesh(canvas, mesh, scene)
    for network in scene.all(RoadNetwork):
        draw_roads(canvas, network)
    for graph in scene.all(WaypointGraph):
        draw_waypoints(canvas, graph)


def _limits(canvas: Canvas) -> FloatArray:
    low, high = np.zeros((2, 2)) if canvas.extent is None else canvas.extent
    middle, size = (low + high) / 2, high - low
    longest = max(size.max() or 10.0, 1e-9 * np.abs(middle).max())
    size = np.maximum(size, longest / MOST_OBLONG if size.any() else longest)
    if canvas.view is None:
        size += 2 * MARGIN * longest
    return np.array([middle - size / 2, middle + size / 2])
