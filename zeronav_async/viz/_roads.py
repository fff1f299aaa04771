"""The last build of a road network, and its terrain.

Roads are drawn as outlines, since their triangles run to millions.
"""

import math

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from ..formats._terrains import placed_samples
from ..roads import Access, Terrain
from ..roads._network import RoadNetwork, lane_graph_of
from ..roads._shape.junction import Junction
from ..roads._shape.ribbon import Ribbon
from ..roads._traffic.lane_graph import LaneGraph, LaneRef
from ..roads._turns import ForbiddenTurn
from . import _colours
from ._canvas import Canvas, FloatArray, ZOrder

SAMPLES_ACROSS = 1000
LANES_ACROSS = 260
"""In a wider picture a lane is under three pixels, and its lines would only blur the road."""
ARROWS_UP_TO = 130
TURN_LEAD = 8.0

MAX_TERRAIN_SAMPLES = 500
LIGHT = np.array([-0.5, 0.5**0.5, -0.5])


def draw_roads(canvas: Canvas, network: RoadNetwork) -> None:
    parts = [part for part in lane_graph_of(network).meshes() if part.triangle_count]
    boxes = [np.array(part.bounds)[:, ::2] for part in parts]
    canvas.include(boxes)
    parts = [part for part, box in zip(parts, boxes, strict=True) if canvas.shows(box)]
    if not parts or canvas.extent is None:
        return
    across = float(np.ptp(canvas.extent, axis=0).max())
    step = max(across / SAMPLES_ACROSS, 0.25)
    ribbons = [part for part in parts if isinstance(part, Ribbon)]
    outlines: dict[Access, list[FloatArray]] = {access: [] for access in Access}
    topology = lane_graph_of(network).builder.built.topology
    for ribbon in ribbons:
        outlines[topology.edge(ribbon.slot).style.access].append(_outline(ribbon, step))
    lane_width = max((ribbon.style.lane_width for ribbon in ribbons), default=0)
    is_close = across <= LANES_ACROSS * lane_width
    # From afar, the rim and a darker colour keep in sight a road that is narrower than a pixel.
    colour = _colours.ROAD if is_close else _colours.WALL
    for access, label, fill in (
        (Access.OPEN, "road", colour),
        (Access.DESTINATION, "road, for destinations only", _colours.DESTINATION_ROAD),
        (Access.CLOSED, "closed road", _colours.CLOSED_ROAD),
    ):
        canvas.areas(label, outlines[access], ZOrder.GROUND, fill, edgecolor=fill, linewidth=0.7)
    _draw_rules(canvas, lane_graph_of(network), step, is_close)
    _draw_junctions(canvas, [part for part in parts if isinstance(part, Junction)], is_close)
    if is_close:
        lanes = [LaneRef(ribbon, n) for ribbon in ribbons for n in range(len(ribbon.style.offsets))]
        _draw_lanes(canvas, network, lanes, step, lane_width / across)


def _outline(ribbon: Ribbon, step: float) -> FloatArray:
    first, last = ribbon.span
    distances = np.linspace(first, last, math.ceil(abs(last - first) / step) + 2).tolist()
    samples = np.array([ribbon.sample(s)[:3:2] for s in distances])[..., ::2]
    middle, right = samples[:, 0], samples[:, 1] * ribbon.style.width / 2
    return np.concatenate([middle - right, (middle + right)[::-1]])


def _draw_junctions(canvas: Canvas, junctions: list[Junction], is_close: bool) -> None:
    meshes = [junction.arrays()[:2] for junction in junctions]
    triangles = np.concatenate([np.empty((0, 3, 2)), *(v[:, ::2][top] for v, top in meshes)])
    if len(triangles):
        colour = _colours.JUNCTION if is_close else _colours.WALL
        # As one path, no seams show between the triangles. `add_patch` would measure each of them.
        path = Path.make_compound_path_from_polys(triangles)
        canvas.axes.add_artist(PathPatch(path, color=colour, linewidth=0, zorder=ZOrder.GROUND))
        if is_close:
            canvas.key("junction", colour)


def _draw_rules(canvas: Canvas, lanes: LaneGraph, step: float, is_close: bool) -> None:
    topology, barriers, turns = lanes.builder.built.topology, [], set[ForbiddenTurn]()
    for mesh in lanes.meshes():
        turns.update(topology.turns.get(mesh.slot) or ())
        if isinstance(mesh, Junction) and (node := topology.node(mesh.slot)).barrier:
            barriers.append(node.position[::2])
    canvas.marks("barrier", barriers, "s", color=_colours.BLOCK, markersize=7 if is_close else 4)
    lines = [_turn_line(lanes, turn, step) for turn in sorted(turns)]
    canvas.lines("forbidden turn", lines, ZOrder.MARKS, linewidth=1.5, color=_colours.BLOCK)
    ends = [line[-1] for line in lines]
    canvas.marks(None, ends, "X", color=_colours.BLOCK, markersize=8 if is_close else 5)


def _turn_line(lanes: LaneGraph, turn: ForbiddenTurn, step: float) -> FloatArray:
    """It runs beside the centrelines, from a little before the first node to past the last."""
    points = []
    for place, (edge, is_back) in enumerate(turn):
        ribbon = lanes.ribbon(edge)
        first, last = ribbon.span[::-1] if is_back else ribbon.span
        lead = math.copysign(min(TURN_LEAD, abs(last - first)), last - first)
        if place == 0:
            first = last - lead
        elif place == len(turn) - 1:
            last = first + lead
        for s in np.linspace(first, last, math.ceil(abs(last - first) / step) + 2).tolist():
            middle, _, right, *_ = ribbon.sample(s)
            points.append(np.add(middle, np.multiply(right, ribbon.style.first_offsets[is_back])))
    return np.array(points)[:, ::2]


def _draw_lanes(
    canvas: Canvas, network: RoadNetwork, lanes: list[LaneRef], step: float, fraction: float
) -> None:
    """`fraction` is how much of the picture's width one lane takes."""
    lines = []
    for lane in lanes:
        distances = np.linspace(0, lane.length, math.ceil(lane.length / (3 * step)) + 2).tolist()
        lines.append([lane.at(distance)[0].xz for distance in distances])
    canvas.lines(
        "lane", lines, ZOrder.MARKINGS, color=_colours.LANE, linewidth=min(60 * fraction, 1)
    )
    if "lane" in canvas.keys:  # A pale line needs its road behind it in the legend too.
        road = withStroke(linewidth=7, foreground=_colours.ROAD)
        canvas.keys["lane"] = Line2D([], [], color=_colours.LANE, lw=1, path_effects=[road])
    if fraction * ARROWS_UP_TO >= 1:
        middles = np.array([lane.at(lane.length / 2) for lane in lanes])[..., ::2]
        lengths = [[min(1.5 * lane.ribbon.style.lane_width, lane.length / 2)] for lane in lanes]
        steps = middles[:, 1] * lengths
        head = {"width": min(0.9 * fraction, 0.015), "headwidth": 6, "headlength": 7}
        canvas.arrows(middles[:, 0], steps, ZOrder.MARKINGS, color=_colours.LANE, **head)
    stops = [lane_graph_of(network).describe(lane).stop_line for lane in lanes]
    width = min(130 * fraction + 0.4, 2.5)
    canvas.lines(
        "stop line",
        [(stop[0].xz, stop[1].xz) for stop in stops if stop],
        ZOrder.MARKINGS,
        color="white",
        linewidth=width,
        path_effects=[withStroke(linewidth=width + 1, foreground=_colours.INK)],
    )


def draw_terrain(canvas: Canvas, terrain: Terrain) -> None:
    """It is drawn as relief, lit from the top left."""
    rows, columns = (
        np.linspace(0, count - 1, min(count, MAX_TERRAIN_SAMPLES)).round().astype(int)
        for count in terrain.base_heights.shape
    )
    points = placed_samples(terrain, rows, columns)
    if not canvas.shows(points[..., ::2]):
        return
    normals = np.cross(points[1:, :-1] - points[:-1, 1:], points[1:, 1:] - points[:-1, :-1])
    normals *= np.copysign(1, normals[..., 1:2]) / np.linalg.norm(normals, axis=-1, keepdims=True)
    # Level ground keeps the legend's colour.
    brightness = 1 + 0.55 * (normals @ LIGHT - LIGHT[1])
    colours = (brightness[..., None] * to_rgb(_colours.LAND)).clip(0, 1)
    # A mesh and not an image, since a terrain may be turned and tilted.
    canvas.axes.pcolormesh(
        points[..., 0], points[..., 2], colours, zorder=ZOrder.TERRAIN, rasterized=True
    )
    canvas.include(points[..., ::2])
    canvas.key("terrain", _colours.LAND)
