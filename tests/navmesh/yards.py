"""Random flat yards, and the truth about them from shapely and scipy."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn

CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def floor(x, z, far_x, far_z, y=0.0):
    corners = [(x, y, z), (x, y, far_z), (far_x, y, far_z), (far_x, y, z)]
    return np.array(corners, float), np.array([(0, 1, 2), (0, 2, 3)])


def block(center, size, yaw=0.0):
    x, y, z = (np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size).T
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    corners = np.column_stack([x * cos + z * sin, y, z * cos - x * sin]) + center
    triangles = [(a, *pair) for a, b, c, d in CUBE_FACES for pair in ((b, c), (c, d))]
    return corners, np.array(triangles)


def box(x, y, z, far_x, far_y, far_z):
    low, high = np.array([x, y, z], float), np.array([far_x, far_y, far_z], float)
    corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
    return corners, block((0, 0, 0), (1, 1, 1))[1]


class Placing(NamedTuple):
    """It turns and moves a scene, as the owner of its parts."""

    position: tuple[float, float, float]
    yaw: float

    @classmethod
    def random(cls, rng, cell):
        """Many are square to the cells or on their diagonal, and some lie on their borders."""
        yaw = rng.choice([0, 45, 90, 135, *rng.uniform(0, 360, 5)])
        x, z = rng.uniform(-4, 4, 2) * cell if rng.random() < 0.8 else rng.integers(-4, 4, 2) * cell
        return cls((float(x), float(rng.choice([0, 7.3])), float(z)), float(yaw))

    def of(self, points):
        cos, sin = math.cos(math.radians(self.yaw)), math.sin(math.radians(self.yaw))
        turn = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        return np.asarray(points, float) @ turn + self.position

    def undone(self, points):
        return Placing((0, 0, 0), -self.yaw).of(np.subtract(points, self.position))


def joined(parts):
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    triangles = [triangles + first for (_, triangles), first in zip(parts, firsts, strict=False)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(triangles)


def random_yard(rng, side=24, walls=12):
    """Walls too thin to stand on or in, many of them square to the cells and on their borders."""
    x, z = rng.choice([0, -11, 4992]), rng.choice([0, -13.3])
    parts = [floor(x, z, x + side, z + side)]
    for _ in range(walls):
        center = np.array([x, 1, z]) + rng.uniform(0, side, 3) * (1, 0, 1)
        size = np.array([rng.uniform(0.3, 10), 2, rng.uniform(0.1, 0.7)])
        if rng.random() < 0.5:
            parts.append(block(center.round(), np.ceil(size / 0.4) * 0.4, rng.choice([0, 90])))
        else:
            parts.append(block(center, size, rng.uniform(0, 180)))
    return joined(parts)


def baked(geometry, budget_steps=None, **settings):
    nav = zn.Runtime(budget_steps=budget_steps)
    nav.add_geometry(*geometry)
    mesh = nav.add_navmesh(zn.NavMeshConfig(**{"sector_size": 8, **settings}))
    nav.run_until(mesh.build(), dt=0)
    return nav, mesh


def surface_of(mesh, below=0.5):
    vertices, triangles = mesh.triangles()
    corners = vertices[triangles]
    flat = shapely.polygons(corners[corners[:, :, 1].max(axis=1) < below][:, :, ::2])
    # Growing and shrinking closes the hairline cracks that rounding leaves at T-junctions.
    grown = shapely.union_all(shapely.buffer(flat, 1e-6, join_style="mitre", mitre_limit=1))
    return grown.buffer(-5e-7, join_style="mitre").simplify(2e-6)


def footprint(box, margin=0.0):
    low, high = box.min, box.max
    upright = shapely.box(low.x - margin, low.z - margin, high.x + margin, high.z + margin)
    return shapely.affinity.rotate(upright, -box.yaw)


def points_on(surface, rng, count):
    x, z, far_x, far_z = surface.bounds
    points = rng.uniform((x, z), (far_x, far_z), (40 * count, 2))
    points[::3] = points[::3].round()  # On seams, and in line with corners.
    return points[shapely.contains_xy(surface.buffer(-1e-3), *points.T)][:count]


def visibility_costs(surface, points):
    """The cheapest cost between each two of `points`, on the graph of all that see each other."""
    nodes = np.unique(shapely.get_coordinates(surface), axis=0)
    nodes = np.vstack([points, nodes])
    first, second = np.triu_indices(len(nodes), 1)
    ends = np.stack([nodes[first], nodes[second]], axis=1)
    roomy = surface.buffer(5e-6, join_style="mitre")
    shapely.prepare(roomy)
    seen = shapely.covers(roomy, shapely.linestrings(ends))
    ends = ends[seen]
    costs = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    matrix = csr_matrix((costs, (first[seen], second[seen])), shape=(len(nodes),) * 2)
    return dijkstra(matrix, directed=False, indices=range(len(points)))[:, : len(points)]


def star(rng, center, reach, corners):
    """A concave polygon, either way round."""
    angles = np.sort(rng.uniform(0, 2 * math.pi, corners))[:: rng.choice([1, -1])]
    return (
        center + rng.uniform(0.3, 1, (corners, 1)) * reach * np.c_[np.cos(angles), np.sin(angles)]
    )


def open_edges(vertices, triangles):
    """The ends of each edge that only one triangle has. None may be used twice the same way."""
    edges = list(map(tuple, triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    directed = set(edges)
    assert len(directed) == len(edges)
    return vertices[[edge for edge in edges if edge[::-1] not in directed]]
