"""Makes the manual's pictures. Run: python docs/pictures.py [FOLDER]"""

import argparse
import io
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import zeronav_async as zn
from zeronav_async import formats, roads, viz

DOCS = Path(__file__).parent
JOBS = DOCS.parent / "jobs"
DT = 1 / 60


def town() -> Figure:
    nav, grid = zn.Runtime(), formats.load_grid(JOBS / "town.map")
    start = nav.find_nearest_point(grid, (8, 60))
    goal = nav.find_nearest_point(grid, (248, 130), reachable_from=start)
    first, second = (nav.create_path(grid, smooth=True) for _ in range(2))
    nav.run_until(first.compute(start, goal))
    nav.add_blocker(zn.Box((113, 123), (120, 134)))  # The bridge.
    nav.run_until(second.compute(start, goal))
    nav.run_until_idle()
    return viz.draw(nav, first, second, view=zn.Box((0, 16), (255, 150)))


def costs() -> Figure:
    walkable = np.ones((20, 44), bool)
    walkable[:, 26] = False
    walkable[[3, 4, 9, 10, 15, 16], 26] = True
    nav, grid = zn.Runtime(), zn.GridGraph(walkable)
    grid.set_material(np.s_[15:17, :26], "road")
    grid.set_material(np.s_[:8, 5:13], "mud")
    for label, cost in {"road": 0.3, "mud": 4, "lava": math.inf}.items():
        nav.register_material_cost(label, cost)
    nav.add_modifier(zn.Box.around((16, 9), (9, 5), yaw=20), "lava")
    nav.add_blocker(zn.Box.around((26, 3.5), (1, 2)), blocked=False)
    nav.add_blocker(zn.Box.around((26, 9.5), (1, 2)))
    nav.add_blocker(zn.Box((31.5, 5.5), (43.5, 10.5)), mode="avoid")
    nav.add_link((33, 15), (37, 3), cost=2, bidirectional=False)
    return viz.draw(nav, grid, nav.find_path(grid, (1, 9), (42, 1), smooth=True))


def tiles() -> Figure:
    nav, board = zn.Runtime(), zn.HexGraph(np.ones((9, 20), bool))
    board.set_cost(np.s_[3:, 7:11], 4)
    board.set_walkable(np.s_[5:7, 16:18], False)
    for row in range(9):
        for column, is_ledge in [(3, False), (13, True)]:
            for other in (row - 1, row, row + 1) if row % 2 else (row,):
                if is_ledge or row < 7:
                    board.set_passable((other, column + 1), (row, column), False, one_way=is_ledge)
    ends = board.center_of((1, 0)), board.center_of((7, 19))
    return viz.draw(nav, board, nav.find_path(board, *ends))


def navmesh() -> Figure:
    nav = zn.Runtime(budget_steps=1)
    nav.add_geometry(*formats.load_mesh(JOBS / "yard.obj"))
    mesh = nav.add_navmesh(zn.NavMeshConfig(agent_radius=0.4, sector_size=8))
    nav.add_obstacle(zn.Box.around((12.5, 1, 8.5), (3, 2, 1.5), yaw=30))
    nav.run_until(mesh.build(), dt=DT)
    result = nav.find_path(mesh, (2, 2), (22, 2))
    nav.add_obstacle(zn.Box.around((20, 1, 11.5), (2, 2, 1.5)))
    nav.tick(DT)
    return viz.draw(nav, result)


def ledges() -> Figure:
    nav = zn.Runtime()
    for x, z, far_x, far_z, y in [(0, 0, 14, 12, 0), (15.5, 0, 23, 12, 0), (0, 3, 6, 9, 2)]:
        corners = [(x, y, z), (x, y, far_z), (far_x, y, far_z), (far_x, y, z)]
        nav.add_geometry(corners, [(0, 1, 2), (0, 2, 3)])
    nav.add_obstacle(zn.Box((14.5, -1, 4), (15, 2, 12)))
    mesh = nav.add_navmesh(zn.NavMeshConfig(max_drop=3, max_jump=2, sector_size=12))
    nav.run_until(mesh.build(), dt=DT)
    return viz.draw(nav, nav.find_path(mesh, (2, 2, 6), (21, 0, 10)))


def streets() -> Figure:
    x, z = np.meshgrid(np.arange(0, 272, 2.0), np.arange(0, 152, 2.0))
    hills = roads.Terrain(7 * np.sin(x / 30) * np.cos(z / 24), spacing=2)
    nav = zn.Runtime()
    net = roads.RoadNetwork(nav, terrain=hills)
    places = [(10, 100), (80, 105), (185, 90), (260, 115), (95, 25), (200, 20), (70, 142)]
    a, b, c, d, e, f, g = map(net.add_node, places)
    for ends in (a, b), (b, c), (c, d):
        net.add_edge(*ends, lanes=(2, 2))
    for ends in (b, e), (c, f), (b, g):
        net.add_edge(*ends)
    net.add_edge(e, f, points=[(150, 40)])
    net.add_edge(e, net.add_node((15, 30)), lanes=(1, 0))
    nav.run_until(net.build())
    return viz.draw(nav, net, net.route((20, 106), (170, 36)))


def crowd() -> Figure:
    walkable = np.ones((16, 36), bool)
    walkable[:, 18] = False
    walkable[7:9, 18] = True
    nav, grid = zn.Runtime(budget_steps=1000), zn.GridGraph(walkable)
    for x in range(2, 14, 2):
        for z in range(1, 15, 2):
            nav.create_agent(grid, (x, z), speed=2).move_to((x + 20, z))
    for _ in range(540):
        nav.tick(DT)
    return viz.draw(nav, grid)


def frames() -> Figure:
    nav, grid = zn.Runtime(budget_ms=2), formats.load_grid(JOBS / "town.map")
    start = nav.find_nearest_point(grid, (8, 60))
    places = [nav.random_point(grid, rng=seed, reachable_from=start) for seed in range(601)]
    for here, there in zip(places[:200], places[200:400], strict=True):
        nav.create_agent(grid, here, speed=1).move_to(there)
    nav.run_until_idle(dt=0)
    reports = [nav.tick(DT) for _ in range(20)]
    searches = nav.compute_paths(grid, places[:-1], places[1:], smooth=True)
    while not searches.done:
        reports.append(nav.tick(DT))
    return viz.draw_frames([*reports, *(nav.tick(DT) for _ in range(20))])


def save(figure: Figure, file: Path) -> None:
    """With a palette, which takes a third of the bytes."""
    png = io.BytesIO()
    figure.savefig(png, format="png")
    image = Image.open(png).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(file, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DOCS / "images")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for picture in town, costs, tiles, navmesh, ledges, streets, crowd, frames:
        save(picture(), folder / f"{picture.__name__}.png")
