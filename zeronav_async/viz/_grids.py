"""Square and hex grids, with their thin walls and flow fields."""

import math
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from .._graphs.waypoint_graph import WaypointGraph
from .._grid.cell_graph import CellGraph, data_of
from .._grid.graph import HexGraph
from .._grid.sides import stopped_steps
from .._paths.flow import FlowField, goals_of, graph_of_field, profile_of_field
from . import _colours
from ._canvas import Canvas, FloatArray, ZOrder
from ._readout import columns_of
from ._scene import Scene

MAX_PIXELS = 2048
"""A grid with more cells than this along a side is sampled."""
MAX_COST_KEYS = 5
MAX_MATERIAL_KEYS = 8
ARROWS_ACROSS = 32

MAX_HEXAGONS = 40_000
"""More than this in view are too small to tell from pixels."""


def draw_grid(canvas: Canvas, grid: CellGraph, scene: Scene) -> None:
    """A grid is one image. In 3D it shows the highest open cell of each column."""
    ground = data_of(grid)
    stride = math.ceil(max(ground.size[::2]) / MAX_PIXELS)
    low, high = _corners(grid)
    canvas.include([low, high])
    size = stride * _pitch(grid)
    near, far = (low, high) if canvas.view is None else canvas.view.clip(low, high)
    is_hex = isinstance(grid, HexGraph)
    low = np.array(grid.origin.xz) - _pitch(grid) / 2
    first = (np.floor((near - low) / size + 1e-6).astype(int) - is_hex).clip(0)
    last = np.ceil((far - low) / size - 1e-6).astype(int) + is_hex
    last = last.clip(0, -(-np.array(ground.size[::2]) // stride))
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

    _draw_sides(canvas, grid)
    if isinstance(grid, HexGraph) and stride == 1 and counts.size <= MAX_HEXAGONS:
        cells = np.indices(counts.shape).reshape(2, -1).T[:, ::-1] + first
        shapes = _centers(grid, cells)[:, None] + _hexagon(grid)
        colours = image.reshape(len(cells), -1)
        hexagons = PolyCollection(list(shapes), facecolors=colours, zorder=ZOrder.GROUND)
        hexagons.set(edgecolor=colours * 0.85, linewidth=0.4, label="hexagons")
        canvas.axes.add_collection(hexagons, autolim=False)
        return
    (left, top), (right, bottom) = low + first * size, low + last * size
    pixels = (image * 255).round().astype(np.uint8)
    canvas.axes.imshow(
        pixels, extent=(left, right, bottom, top), origin="upper", zorder=ZOrder.GROUND
    )


def draw_flow(canvas: Canvas, field: FlowField) -> None:
    graph = graph_of_field(field)
    if isinstance(graph, CellGraph):
        places, length = _arrow_cells(canvas, graph)
        if profile_of_field(field).footprint % 2 == 0:
            places = places + _pitch(graph) / 2
        directions = field.direction(places)[:, ::2] if len(places) else places
    else:
        assert isinstance(graph, WaypointGraph)
        canvas.include(graph.positions[:, ::2])
        nodes = np.arange(0, len(graph.positions), len(graph.positions) // ARROWS_ACROSS**2 + 1)
        places, directions = graph.positions[nodes, ::2], field.direction(nodes)[:, ::2]
        length = np.ptp(places, axis=0).max() / ARROWS_ACROSS * 2
    moves = directions.any(axis=1)
    if moves.any():
        steps = directions[moves] * 0.7 * length
        canvas.arrows(places[moves], steps, ZOrder.LINES, color=_colours.FLOW, pivot="middle")
        arrow = Line2D([], [], color=_colours.FLOW, marker=">", markersize=4, linewidth=1)
        canvas.keys.setdefault("flow", arrow)
    canvas.marks("goal", goals_of(field)[:, ::2], "*", color=_colours.INK, markersize=14)


def _arrow_cells(canvas: Canvas, grid: CellGraph) -> tuple[NDArray[np.float64], float]:
    """Return the centres of evenly spread cells in view, and how far apart they are."""
    low, high = _corners(grid)
    canvas.include([low, high])
    near, far = (low, high) if canvas.view is None else canvas.view.clip(low, high)
    size, counts = _pitch(grid), data_of(grid).size[::2]
    step = max(1, math.ceil(((far - near) / size).max() / ARROWS_ACROSS))
    first = np.floor((near - low) / size + step / 2).astype(int)
    last = np.ceil((far - low) / size - 0.5).astype(int).clip(0, counts)
    cells = np.mgrid[first[1] : last[1] : step, first[0] : last[0] : step].reshape(2, -1).T
    return _centers(grid, cells[:, ::-1]), step * size.max()


def _draw_sides(canvas: Canvas, grid: CellGraph) -> None:
    """A one-way side gets an arrow in the direction that is open."""
    steps = stopped_steps(data_of(grid).cells)
    # The sum of its two cells names a side, since no two diagonals of hexagons cross.
    _, same, counts = np.unique(steps.sum(axis=1), axis=0, return_inverse=True, return_counts=True)
    starts, ends = (_centers(grid, steps[:, end, ::2]) for end in (0, 1))
    middles, across = (starts + ends) / 2, ends - starts
    half = across[:, ::-1] * (1, -1) * (12**-0.5 if isinstance(grid, HexGraph) else 0.5)
    lines = np.stack([middles - half, middles + half], axis=1)
    is_upright, is_wall = across.any(axis=1), counts[same.ravel()] == 2
    walls, is_ledge = lines[is_upright & is_wall], is_upright & ~is_wall
    canvas.lines("thin wall", walls, ZOrder.MARKINGS, color=_colours.WALL, linewidth=2.5)
    canvas.lines(
        "one-way side", lines[is_ledge], ZOrder.MARKINGS, color=_colours.LEDGE, linewidth=1.5
    )
    if is_ledge.any():
        style = {"color": _colours.LEDGE, "pivot": "middle"}
        canvas.arrows(middles[is_ledge], -0.5 * across[is_ledge], ZOrder.MARKINGS, **style)


def _pitch(grid: CellGraph) -> FloatArray:
    """Return how far apart the columns are, and the rows."""
    tiling = data_of(grid).tiling
    pitch = np.full(2, tiling.cell_size)
    if tiling.hex_layout is not None:
        pitch[int(tiling.hex_layout.endswith("r"))] *= math.sqrt(0.75)
    return pitch


def _centers(grid: CellGraph, cells: NDArray[np.integer]) -> FloatArray:
    """Both are `(x, z)`."""
    centers: FloatArray = np.array(grid.origin.xz) + cells * _pitch(grid)
    if isinstance(grid, HexGraph):
        lines = int(grid.layout.endswith("r"))
        shift = grid.size * (0.5 if grid.layout.startswith("odd") else -0.5)
        centers[:, 1 - lines] += cells[:, lines] % 2 * shift
    return centers


def _hexagon(grid: HexGraph) -> FloatArray:
    angles = np.radians(np.arange(6) * 60 + 30 * grid.layout.endswith("r"))
    corners: FloatArray = np.column_stack([np.cos(angles), np.sin(angles)])
    return corners * (grid.size / math.sqrt(3))


def _corners(grid: CellGraph) -> FloatArray:
    last = np.array(data_of(grid).size[::2]) - 1
    # Among hexagons, the outermost may be the second of their row or column.
    cells = np.array([(0, 0), (0, 1), (1, 0), last - (0, 1), last - (1, 0), last])
    centers = _centers(grid, cells.clip(0, last))
    half = _hexagon(grid).max(axis=0) if isinstance(grid, HexGraph) else _pitch(grid) / 2
    return np.array([centers.min(axis=0) - half, centers.max(axis=0) + half])


def _key_costs(canvas: Canvas, rates: FloatArray) -> None:
    if len(rates) > MAX_COST_KEYS:
        rates = rates[np.linspace(0, len(rates) - 1, MAX_COST_KEYS).round().astype(int)]
    for rate in rates:
        canvas.key("ground" if rate == 1 else f"ground, cost {rate:.3g}", _colours.of_cost(rate))


def _shade_layers(
    canvas: Canvas,
    image: FloatArray,
    grid: CellGraph,
    counts: NDArray[np.int32],
    layers: NDArray[np.int32],
) -> None:
    """Floors are told apart by height. Space to fly in has none, so its solids show through."""
    is_open, height = counts > 0, len(grid.walkable)
    if counts[is_open].mean() > height / 2 and counts.max() > 2:
        amounts, colour, label = np.sqrt(height - counts), _colours.WALL, "walls at some heights"
    else:
        amounts, colour = layers - float(layers[is_open].min()), _colours.UPSTAIRS
        label = f"higher ground, up to Y = {grid.origin.y + layers.max() * _pitch(grid)[0]:g}"
    amounts = np.where(is_open, amounts, 0)
    if amounts.any():
        image += (to_rgb(colour) - image) * (0.6 * amounts / amounts.max())[..., None]
        canvas.key(label, 0.6 * np.array(to_rgb(colour)) + 0.4 * _colours.of_cost(1))
