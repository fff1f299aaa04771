"""The rules of movement written again, apart from the library, for scipy to solve."""

import itertools
import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


def grid_edges(walkable, costs=None, diagonals=True, cut_corners=False, voxel_size=1.0):
    """`{(cell, cell): cost}` for every allowed step, with cells as `(x, y, z)`."""
    walkable = np.asarray(walkable, bool).reshape((1, *np.shape(walkable))[-3:])
    costs = np.ones(walkable.shape) if costs is None else np.reshape(costs, walkable.shape)
    ground = {
        (int(x), int(y), int(z)): float(costs[y, z, x])
        for y, z, x in np.argwhere(walkable & np.isfinite(costs))
    }
    edges = {}
    for a, own_cost in ground.items():
        for offset in itertools.product((-1, 0, 1), repeat=3):
            axes = sum(map(abs, offset))
            b = tuple(p + d for p, d in zip(a, offset, strict=True))
            if not axes or b not in ground or (axes > 1 and not diagonals):
                continue
            spanned = itertools.product(*zip(a, b, strict=True))
            if cut_corners or all(cell in ground for cell in spanned):
                edges[a, b] = math.sqrt(axes) * voxel_size * (own_cost + ground[b]) / 2
    return edges


def cheapest_costs(edges, start):
    """`{node: cost}` for every node that can be reached."""
    nodes = list(dict.fromkeys([start, *itertools.chain.from_iterable(edges)]))
    numbers = {node: number for number, node in enumerate(nodes)}
    sources, targets = ([numbers[edge[end]] for edge in edges] for end in (0, 1))
    matrix = csr_matrix((list(edges.values()), (sources, targets)), shape=(len(nodes),) * 2)
    costs = dijkstra(matrix, indices=0)
    return {node: cost for node, cost in zip(nodes, costs, strict=True) if cost < math.inf}


def cells_of(result, origin=(0, 0, 0), voxel_size=1.0):
    cells = (result.points - origin) / voxel_size
    assert np.allclose(cells, cells.round(), atol=1e-6)
    return [tuple(cell) for cell in cells.round().astype(int).tolist()]


def cost_of_walking(edges, nodes):
    """Raises KeyError at a step that is not allowed."""
    return sum(edges[step] for step in itertools.pairwise(nodes))


def assert_legal_walk(walkable, points):
    """Unit steps, each through a box of walkable cells. For maps too large for `grid_edges`."""
    walkable = walkable.reshape((1, *walkable.shape)[-3:])
    cells = points.astype(int)
    assert (cells == points).all()
    assert (cells >= 0).all()
    assert (np.abs(np.diff(cells, axis=0)).max(axis=1, initial=0) == 1).all()
    for x, y, z in itertools.product((cells[:-1], cells[1:]), repeat=3):
        assert walkable[y[:, 1], z[:, 2], x[:, 0]].all()


def eroded(is_open, radius):
    """True where a centre is `radius` from every closed cell's box."""
    cells = np.argwhere(np.ones_like(is_open))
    gaps = np.maximum(np.abs(cells[:, None] - np.argwhere(~is_open)) - 0.5, 0)
    return (np.linalg.norm(gaps, axis=2) >= radius).all(axis=1).reshape(is_open.shape)
