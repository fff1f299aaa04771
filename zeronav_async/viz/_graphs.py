"""Waypoint graphs, and navmeshes as far as they are baked."""

from collections import defaultdict

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from .._graphs.waypoint_graph import WaypointGraph, usable_edges
from .._navmesh.cover.points import CoverKind, CoverPoint
from .._navmesh.graph import NavMesh, store_of
from .._navmesh.input_geometry import Geometry, world_vertices
from .._navmesh.sectors import SectorState
from . import _colours
from ._canvas import Canvas, ZOrder
from ._overlays import footprint
from ._readout import faces_of
from ._scene import Scene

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
