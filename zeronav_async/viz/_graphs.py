"""Grids with their flow fields, waypoint graphs, and navmeshes as far as they are baked."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from .._graphs.waypoint_graph import WaypointGraph, usable_edges
from .._grid.cell_graph import data_of
from .._grid.flow import FlowField, goals_of, grid_of
from .._grid.graph import GridGraph
from .._navmesh.cover.points import CoverKind, CoverPoint
from .._navmesh.graph import NavMesh, store_of
from .._navmesh.input_geometry import Geometry, world_vertices
from .._navmesh.sectors import SectorState
from . import _colours
from ._canvas import Canvas, FloatArray, ZOrder
from ._overlays import footprint
from ._readout import columns_of, faces_of
from ._scene import Scene

MAX_PIXELS = 2048
"""A grid with more cells than this along a side is sampled."""
MAX_COST_KEYS = 5
MAX_MATERIAL_KEYS = 8
ARROWS_ACROSS = 32

MAX_EDGE_ARROWS = 2000

SECTORS = {
    SectorState.READY: ("#7fa8c9", 0.0, None),
    SectorState.ABSENT: ("#8d99ae", 0.0, ".."),
    SectorState.QUEUED: ("#6cc3e8", 0.35, None),
    SectorState.BUILDING: ("#2456c9", 0.4, None),
    SectorState.REBUILDING: ("#8e5bd1", 0.3, None),
    SectorState.FAILED: ("#8c1046", 0.2, "xx"),
}
"""Each state's colour, opacity and hatching."""


def draw_grid(canvas: Canvas, grid: GridGraph, scene: Scene) -> None:
    """A grid is one image. In 3D it shows the highest open cell of each column."""
    ground = data_of(grid)
    stride = math.ceil(max(ground.size[::2]) / MAX_PIXELS)
    low, high = _corners(grid)
    canvas.include([low, high])
    size = stride * grid.voxel_size
    near, far = (low, high) if canvas.view is None else canvas.view.clip(low, high)
    first = np.floor((near - low) / size + 1e-6).astype(int)
    last = np.ceil((far - low) / size - 1e-6).astype(int)
    if (first >= last).any():
        return
    shown = np.s_[first[1] : last[1], first[0] : last[0]]
    columns: tuple[NDArray[Any], ...] = columns_of(ground.cells, stride)
    counts, layers, costs, materials = (array[shown] for array in columns)
    multipliers = np.array([scene.multiplier(label) for label in ground.materials])
    is_open, factors = counts > 0, multipliers[materials]
    with np.errstate(invalid="ignore", over="ignore"):
        rates = np.where(is_open & np.isfinite(factors), costs * factors, math.inf)
    image = _colours.of_cost(rates)

    _key_costs(canvas, np.unique(rates[is_open & (factors == 1)]))
    if not is_open.all():
        canvas.key("wall", _colours.WALL)
    used = [number for number in np.unique(materials[is_open]) if multipliers[number] != 1]
    for number in used[:MAX_MATERIAL_KEYS]:
        label = _colours.priced(str(ground.materials[number]), multipliers[number])
        canvas.key(label, _colours.of_cost(np.median(rates[is_open & (materials == number)])))
    if ground.size[1] > 1 and is_open.any():
        _shade_layers(canvas, image, grid, counts, layers)

    (left, top), (right, bottom) = low + first * size, low + last * size
    pixels = (image * 255).round().astype(np.uint8)
    canvas.axes.imshow(
        pixels, extent=(left, right, bottom, top), origin="upper", zorder=ZOrder.GROUND
    )


def draw_flow(canvas: Canvas, field: FlowField) -> None:
    grid = grid_of(field)
    low, high = _corners(grid)
    canvas.include([low, high])
    near, far = (low, high) if canvas.view is None else canvas.view.clip(low, high)
    size = grid.voxel_size
    step = size * max(1, math.ceil((far - near).max() / size / ARROWS_ACROSS))
    first = low + (np.floor((near - low + step / 2) / size) + 0.5) * size
    xs, zs = np.meshgrid(np.arange(first[0], far[0], step), np.arange(first[1], far[1], step))
    places = np.column_stack([xs.ravel(), zs.ravel()])
    directions = field.direction(places)[:, ::2] if len(places) else places
    moves = directions.any(axis=1)
    if moves.any():
        steps = directions[moves] * 0.7 * step
        canvas.arrows(places[moves], steps, ZOrder.LINES, color=_colours.FLOW, pivot="middle")
        arrow = Line2D([], [], color=_colours.FLOW, marker=">", markersize=4, linewidth=1)
        canvas.keys.setdefault("flow", arrow)
    canvas.marks("goal", goals_of(field)[:, ::2], "*", color=_colours.INK, markersize=14)


def _corners(grid: GridGraph) -> FloatArray:
    low = np.array(grid.origin.xz) - grid.voxel_size / 2
    *_, rows, columns = grid.walkable.shape
    return np.array([low, low + np.array([columns, rows]) * grid.voxel_size])


def _key_costs(canvas: Canvas, rates: FloatArray) -> None:
    if len(rates) > MAX_COST_KEYS:
        rates = rates[np.linspace(0, len(rates) - 1, MAX_COST_KEYS).round().astype(int)]
    for rate in rates:
        canvas.key("ground" if rate == 1 else f"ground, cost {rate:.3g}", _colours.of_cost(rate))


def _shade_layers(
    canvas: Canvas,
    image: FloatArray,
    grid: GridGraph,
    counts: NDArray[np.int32],
    layers: NDArray[np.int32],
) -> None:
    """Floors are told apart by height. Space to fly in has none, so its solids show through."""
    is_open, height = counts > 0, len(grid.walkable)
    if counts[is_open].mean() > height / 2 and counts.max() > 2:
        amounts, colour, label = np.sqrt(height - counts), _colours.WALL, "walls at some heights"
    else:
        amounts, colour = layers - float(layers[is_open].min()), _colours.UPSTAIRS
        label = f"higher ground, up to Y = {grid.origin.y + layers.max() * grid.voxel_size:g}"
    amounts = np.where(is_open, amounts, 0)
    if amounts.any():
        image += (to_rgb(colour) - image) * (0.6 * amounts / amounts.max())[..., None]
        canvas.key(label, 0.6 * np.array(to_rgb(colour)) + 0.4 * _colours.of_cost(1))


def draw_waypoints(canvas: Canvas, graph: WaypointGraph) -> None:
    """Forbidden edges are left out."""
    pairs, places = usable_edges(graph), graph.positions[:, ::2]
    edges = places[pairs if graph.directed else pairs[pairs[:, 0] < pairs[:, 1]]]
    canvas.lines("edge", edges, ZOrder.GROUND, color=_colours.ROAD, linewidth=1)
    if graph.directed and 0 < len(edges) <= MAX_EDGE_ARROWS:
        steps = 0.65 * (edges[:, 1] - edges[:, 0])
        canvas.arrows(
            edges[:, 0], steps, ZOrder.GROUND, color=_colours.ROAD, headwidth=7, headlength=8
        )
    size = 6 if len(places) < 500 else 2
    style = {"markeredgewidth": 0, "zorder": ZOrder.MARKINGS}
    canvas.marks("node", places, "o", color=_colours.WALL, markersize=size, **style)


def draw_navmesh(canvas: Canvas, mesh: NavMesh, scene: Scene) -> None:
    _draw_polygons(canvas, mesh, scene)
    store = store_of(mesh)
    if store.provider is None:  # Its sectors are only an index.
        return
    squares = defaultdict(list)
    for key, sector in store.sectors.items():
        squares[sector.state].append(footprint(store.lattice.box(key)))
    for state, (colour, opacity, hatch) in SECTORS.items():
        if state is not SectorState.READY or canvas.extent is None:
            canvas.include(squares[state])
        style = {"edgecolor": colour, "linewidth": 0.7, "hatch": hatch}
        fill = to_rgba(colour, opacity)
        canvas.areas(f"sector, {state}", squares[state], ZOrder.MARKINGS, fill, **style)


def draw_geometry(canvas: Canvas, geometry: Geometry) -> None:
    triangles = world_vertices(geometry)[:, ::2][geometry.triangles]
    canvas.include(triangles)
    style = {"edgecolor": "#a9b1bf", "linewidth": 0.4}
    canvas.areas("geometry", triangles, ZOrder.TERRAIN, "#c3c9d4", **style)


def draw_cover(canvas: Canvas, scene: Scene) -> None:
    for kind, marker, size in ((CoverKind.LOW, "v", 6), (CoverKind.HIGH, "^", 6)):
        points = [point.xz for point in scene.all(CoverPoint) if point.kind is kind]
        colour = _colours.START if kind is CoverKind.LOW else "#0b4d2a"
        canvas.marks(
            f"{kind} cover", points, marker, color=colour, markersize=size, markeredgewidth=0.4
        )


def _draw_polygons(canvas: Canvas, mesh: NavMesh, scene: Scene) -> None:
    faces, walls = [], []
    for sector in store_of(mesh).sectors.values():
        if sector.baked is not None:
            for corners, material, wall_starts in faces_of(sector.baked.mesh):
                points = np.array(corners)
                faces.append((points[:, 1].max(), points[:, ::2], sector.baked.materials[material]))
                walls += [points[[at, (at + 1) % len(points)], ::2] for at in wall_starts]
    faces = [face for face in faces if canvas.shows(face[1])]
    if not faces:
        return
    faces.sort(key=lambda face: face[0])  # Upper floors hide lower ones.
    _, outlines, materials = zip(*faces, strict=True)
    polygons = PolyCollection(
        outlines,
        facecolors=_colours.of_cost([scene.multiplier(label) for label in materials]).tolist(),
        edgecolors=_colours.POLYGON_EDGE,
        linewidths=0.4,
        zorder=ZOrder.GROUND,
        label="navmesh",
    )
    canvas.axes.add_collection(polygons, autolim=False)
    canvas.include(np.concatenate(outlines))
    for label in dict.fromkeys(materials):
        cost = scene.multiplier(label)
        name = "navmesh" if cost == 1 else _colours.priced(label, cost)
        canvas.key(name, _colours.of_cost(cost))
    canvas.lines("navmesh edge", walls, ZOrder.MARKINGS, color=_colours.WALL, linewidth=0.9)
