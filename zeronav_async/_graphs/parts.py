"""The connected parts of a graph, with every edge taken as two-way."""

import cython
import numpy as np
from cython.cimports.libc.stdint import int64_t


def parts_of(nodes: cython.Py_ssize_t, edges: cython.const[int64_t][:, ::1]):
    """A number for each node, which connected nodes share."""
    parts = np.arange(nodes, dtype=np.int64)
    parents: int64_t[::1] = parts
    for edge in range(edges.shape[0]):
        if not (0 <= edges[edge, 0] < nodes and 0 <= edges[edge, 1] < nodes):
            raise IndexError("no such node")
        first, second = root_of(parents, edges[edge, 0]), root_of(parents, edges[edge, 1])
        parents[max(first, second)] = min(first, second)
    for node in range(nodes):
        parents[node] = parents[parents[node]]
    return parts


@cython.cfunc
def root_of(parents: int64_t[::1], node: int64_t) -> int64_t:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
