"""What is drawn over the ground: zones, paths, links, agents and followers."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from .._agents.agent import NavAgent
from .._agents.followers import Follower
from .._geometry.boxes import Box
from .._geometry.prisms import AnyShape, Circle, Polygon
from .._navmesh.bake.pipeline import NO_LINKS
from .._navmesh.baked_links import KINDS
from .._navmesh.footprints import corners_of
from .._navmesh.graph import NavMesh, store_of
from .._navmesh.input_geometry import Obstacle
from .._navmesh.prebuild import PrebuildVolume, volume_bounds
from .._paths.path import Path, goal_of
from .._search.graph import Graph
from .._search.results import PathResult, PathStatus, Route
from .._world.handle import is_removed, values_of
from .._world.links import Link, LinkKind, ends_of
from .._world.volumes import Blocker, BlockerMode, Modifier
from . import _colours
from ._canvas import Canvas, FloatArray, ZOrder
from ._scene import Scene

PATH_LOOKS = {
    "path": (_colours.PATH, "-"),
    "path, partial": (_colours.PATH, "--"),
    "path, blocked": (_colours.BLOCK, "--"),
}
PATH_LABELS = {PathStatus.PARTIAL: "path, partial", PathStatus.BLOCKED: "path, blocked"}
MANY_PATHS = 20
"""More paths than this are drawn finer, or they would hide the ground."""

LINK_LOOKS = {
    "link": (_colours.LINK, "D", 6),
    "link, off": (_colours.OFF, "D", 6),
    "link, unattached": (_colours.BLOCK, "X", 9),
}

BAKED_LINK_COLOURS = {LinkKind.DROP: "#d95f02", LinkKind.JUMP: "#0f8b8d"}

MANY_FOLLOWERS = 100


def footprint(shape: AnyShape) -> FloatArray:
    return np.array(corners_of(shape))


def draw_zones(canvas: Canvas, scene: Scene) -> None:
    _draw_volumes(canvas, scene.all(PrebuildVolume))
    others: list[AnyShape] = [*scene.all(Circle), *scene.all(Polygon)]
    canvas.include([footprint(box) for box in (*scene.all(Box), *others, *scene.boxes_to_show)])
    has_ground = canvas.extent is not None

    def fill(label: str, boxes: list[AnyShape], colour: str, opacity: float, **style: Any) -> None:
        shapes = [footprint(box) for box in boxes]
        if not has_ground:  # Otherwise one vast zone would shrink the level to a dot.
            canvas.include(shapes)
        # The rim keeps a thin door in sight.
        style |= {"edgecolor": colour, "linewidth": 1.2}
        canvas.areas(label, shapes, ZOrder.ZONES, to_rgba(colour, opacity), **style)

    for (label, colour, hatch), boxes in _modifiers_by_look(scene).items():
        fill(label, boxes, colour, 0.35, hatch=hatch)
    blockers = defaultdict(list)
    for blocker in scene.all(Blocker):
        is_on = blocker.enabled and blocker.blocked
        blockers[blocker.mode if is_on else None].append(blocker.world_box)
    fill("blocker, off", blockers[None], _colours.OFF, 0.5)
    fill("blocker, avoid", blockers[BlockerMode.AVOID], _colours.AVOID, 0.7)
    fill("blocker, blocking", blockers[BlockerMode.BLOCK], _colours.BLOCK, 0.8)
    obstacles = [obstacle.world_box for obstacle in scene.all(Obstacle) if obstacle.enabled]
    fill("obstacle", obstacles, _colours.OBSTACLE, 0.9)
    fill("box", [*scene.all(Box)], _colours.INK, 0)
    fill("shape", others, _colours.INK, 0)


def _modifiers_by_look(scene: Scene) -> dict[tuple[str, str, str | None], list[AnyShape]]:
    labels: dict[str, int] = {}
    looks = defaultdict(list)
    for modifier in scene.all(Modifier):
        if modifier.enabled:
            number = labels.setdefault(modifier.label, len(labels))
            cost = scene.multiplier(modifier.label)
            hatch = "xx" if cost == math.inf else None
            if number < len(_colours.ZONES):
                look = (_colours.priced(modifier.label, cost), _colours.ZONES[number], hatch)
            else:
                look = ("other modifiers" + " (forbidden)" * bool(hatch), _colours.FLOW, hatch)
            looks[look].append(modifier.world_box)
    return looks


def _draw_volumes(canvas: Canvas, volumes: list[PrebuildVolume]) -> None:
    shapes = defaultdict(list)
    for volume in volumes:
        if volume.enabled:
            shapes[volume.status].append(footprint(Box(*volume_bounds(volume))))
    for status, outlines in shapes.items():
        canvas.include(outlines)
        colour = "#8c1046" if status == "failed" else _colours.VOLUME
        style = {"edgecolor": colour, "linestyle": "--" if status == "ready" else ":"}
        label = f"prebuild volume, {status}"
        canvas.areas(label, outlines, ZOrder.ZONES, "none", linewidth=1.6, **style)


def draw_paths(canvas: Canvas, scene: Scene) -> None:
    lines: defaultdict[str, list[FloatArray]] = defaultdict(list)
    starts: list[Any] = []
    goals, missed = [], []

    def add(label: str, points: FloatArray) -> None:
        if len(points):
            lines[label].append(points[:, ::2])
            starts.append(points[0, ::2])
            if label != "path, partial":
                goals.append(points[-1, ::2])

    for path in scene.all(Path):
        result = path.result
        if result is not None:
            label = PATH_LABELS.get(
                PathStatus.BLOCKED if path.is_blocked else result.status, "path"
            )
            add(label, result.points)
        if path.status in (PathStatus.NO_PATH, PathStatus.PARTIAL) and (goal := goal_of(path)):
            missed.append(goal.xz)
            if not (result is not None and len(result.points)) and path.position is not None:
                starts.append(path.position.xz)
    for result in scene.all(PathResult):
        add(PATH_LABELS.get(result.status, "path"), result.points)
    for route in scene.all(Route):
        add("path", route.points)
    for line in scene.lines:
        if len(line) > 1:
            add("path", line)

    scale = 1.0 if len(starts) <= MANY_PATHS else 0.5
    halo = [withStroke(linewidth=3.2, foreground="white")] if scale == 1 else []
    for label, (colour, dashes) in PATH_LOOKS.items():
        for line in lines[label]:
            canvas.include(line)
        style = {"color": colour, "linestyle": dashes, "linewidth": 2 * scale}
        canvas.lines(label, lines[label], ZOrder.LINES, path_effects=halo, **style)
    rim = {"markeredgewidth": 0.8 * scale}
    canvas.marks("start", starts, "o", color=_colours.START, markersize=9 * scale, **rim)
    canvas.marks("goal", goals, "*", color=_colours.INK, markersize=14 * scale, **rim)
    canvas.marks(
        "goal, not reached", missed, "*", color=_colours.BLOCK, markersize=14 * scale, **rim
    )
    points = [line[0, ::2] for line in scene.lines if len(line) == 1]
    canvas.marks("point", points, "P", color=_colours.INK, markersize=9)


def draw_links(canvas: Canvas, scene: Scene) -> None:
    _draw_baked_links(canvas, scene)
    groups = defaultdict(list)
    for link in scene.all(Link):
        if not is_removed(link):
            groups[_link_label(link, scene.graphs_under(link))].append(link)
    for label, links in groups.items():
        colour, marker, size = LINK_LOOKS[label]
        ends = np.array([[(x, z) for x, _, z in ends_of(values_of(link))] for link in links])
        canvas.marks(label, ends, marker, color=colour, markersize=size, zorder=ZOrder.MOVERS)
        canvas.lines(None, ends, ZOrder.LINES, color=colour, linewidth=1.4, linestyle=":")
        one_way = ends[[not link.bidirectional for link in links]]
        if len(one_way):
            steps = 0.6 * (one_way[:, 1] - one_way[:, 0])
            canvas.arrows(one_way[:, 0], steps, ZOrder.LINES, color=colour, width=0.02)


def _draw_baked_links(canvas: Canvas, scene: Scene) -> None:
    """There may be thousands, so each is one fine arrow."""
    sectors = (each for mesh in scene.all(NavMesh) for each in store_of(mesh).sectors.values())
    rows = np.concatenate([NO_LINKS, *(each.baked.links for each in sectors if each.baked)])
    for number, kind in enumerate(KINDS):
        ends, cost = rows[rows[:, 6] == number][:, [0, 2, 3, 5]], scene.multiplier(kind)
        if len(ends):
            colour = _colours.OFF if cost == math.inf else BAKED_LINK_COLOURS[kind]
            starts, steps = ends[:, :2], ends[:, 2:] - ends[:, :2]
            canvas.arrows(starts, steps, ZOrder.ZONES, color=colour)
            label = f"{kind} link" if cost == 1 else _colours.priced(f"{kind} link", cost)
            canvas.keys.setdefault(label, Line2D([], [], color=colour, marker=">", markersize=4))


def _link_label(link: Link, graphs: list[Graph]) -> str:
    if not link.enabled:
        return "link, off"
    if graphs and not any(_may_be_attached(link, graph) for graph in graphs):
        return "link, unattached"
    return "link"


def _may_be_attached(link: Link, graph: Graph) -> bool:
    if isinstance(graph, NavMesh):  # `is_attached` would bake the sectors under the ends.
        ends = ends_of(values_of(link))
        return all(store_of(graph).may_have_ground(end, link.radius) for end in ends)
    return link.is_attached(graph)


def draw_agents(canvas: Canvas, scene: Scene) -> None:
    agents = scene.all(NavAgent)
    if not agents:
        return
    places = np.array([agent.position.xz for agent in agents])
    radii = np.array([[agent.radius] for agent in agents])
    canvas.include([places - radii, places + radii])
    # The dot is what remains of a body that is smaller than a pixel.
    style = {"markeredgewidth": 0, "zorder": ZOrder.MOVERS}
    canvas.marks("agent", places, "o", color=_colours.AGENT, markersize=5, **style)
    bodies = EllipseCollection(
        2 * radii,
        2 * radii,
        0,
        units="xy",
        offsets=places,
        offset_transform=canvas.axes.transData,
        facecolor=_colours.AGENT,
        edgecolor=_colours.INK,
        linewidth=0.5,
        zorder=ZOrder.MOVERS + 0.1,
    )
    canvas.axes.add_collection(bodies, autolim=False)
    velocities = np.array([agent.velocity.xz for agent in agents])
    speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
    noses = places + velocities / np.maximum(speeds, 1e-9) * radii
    headings = np.stack([places, noses], axis=1)[speeds[:, 0] > 1e-3]
    canvas.lines(None, headings, ZOrder.MARKS, color=_colours.INK, linewidth=0.8)


def draw_followers(canvas: Canvas, scene: Scene) -> None:
    places = [follower.position.xz for follower in scene.all(Follower)]
    canvas.marks(
        "follower",
        places,
        "s",
        color=_colours.LINK,
        markersize=6 if len(places) < MANY_FOLLOWERS else 4,
    )
