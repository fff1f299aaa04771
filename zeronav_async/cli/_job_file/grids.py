"""Builds the grid that a job file's table describes."""

import math
import re
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..._checks import MAX_COST, shown
from ..._geometry.boxes import Box
from ..._grid.arguments import MAX_CELLS
from ..._grid.graph import GridGraph
from ...formats._grid_cells import GridCells
from ...formats._grids import read_cells
from .._grid_world import GridWorld
from .mistakes import JobFileError, under
from .schema import CellCosts, GridTable

Block: TypeAlias = tuple[slice, ...]

CENTER_TOLERANCE = 1e-6
"""In cells. A centre on a rectangle's edge is inside, however its coordinates were rounded."""


def grid_cells(table: GridTable, folder: Path) -> GridCells:
    if table.file is not None:
        with under("file"):
            return read_cells(folder / table.file)
    with under("rows"):
        return _cells_of_rows(table.rows or [])


def built_grid(table: GridTable, cells: GridCells) -> GridWorld:
    graph = GridGraph(
        cells.walkable,
        origin=table.origin,
        voxel_size=table.voxel_size,
        connectivity=table.connectivity,
        cut_corners=table.cut_corners,
    )
    with under("cell_costs"):
        blocks = _costed_blocks(table.cell_costs, graph)
    for block, cost in blocks:
        graph.set_cost(block, cost)
    if all(math.isfinite(cost) for _, cost in blocks):
        return GridWorld(graph, cells.walls, graph.walkable)
    open_cells = cells.walkable.copy()
    for block, cost in blocks:
        open_cells[block] = cells.walkable[block] & math.isfinite(cost)
    return GridWorld(graph, f"{cells.walls} and cells of infinite cost", open_cells)


def _cells_of_rows(rows: list[str]) -> GridCells:
    if not rows or not rows[0]:
        raise JobFileError("must have at least one cell")
    for index, row in enumerate(rows):
        if unknown := re.search(r"[^.#]", row):
            raise JobFileError(f"{shown(unknown[0])} is neither ground (.) nor a wall (#)", index)
        if len(row) != len(rows[0]):
            raise JobFileError(f"has {len(row)} cells, but the first has {len(rows[0])}", index)
    codes = np.frombuffer("".join(rows).encode("ascii"), np.uint8).reshape(len(rows), -1)
    return GridCells(codes == ord("."), "cells marked '#'")


def _costed_blocks(rectangles: list[CellCosts], graph: GridGraph) -> list[tuple[Block, float]]:
    blocks: list[tuple[Block, float]] = []
    covered = 0
    for index, rectangle in enumerate(rectangles):
        with under(index):
            if MAX_COST < rectangle.cost < math.inf:
                raise JobFileError(f"must be at most {MAX_COST:g}, or inf for a wall", "cost")
            block = _block_in(Box(rectangle.min, rectangle.max), graph)
            if not (count := graph.walkable[block].size):
                raise JobFileError("no cell of the grid has its centre from 'min' to 'max'")
            if (covered := covered + count) > MAX_CELLS:
                raise JobFileError(f"the rectangles may cover {MAX_CELLS:,} cells between them")
            blocks.append((block, rectangle.cost))
    return blocks


def _block_in(box: Box, graph: GridGraph) -> Block:
    """The index of the cells whose centres are in the box. Empty if there are none."""
    shape = graph.walkable.shape
    layers, rows, columns = (1, *shape)[-3:]

    def span(axis: int, count: int) -> slice:
        low = (box.min[axis] - graph.origin[axis]) / graph.voxel_size - CENTER_TOLERANCE
        high = (box.max[axis] - graph.origin[axis]) / graph.voxel_size + CENTER_TOLERANCE
        return slice(math.ceil(min(max(low, 0), count)), math.floor(min(max(high + 1, 0), count)))

    ys, zs, xs = span(1, layers), span(2, rows), span(0, columns)
    if len(shape) == 3:
        return (ys, zs, xs)
    return (zs, xs) if range(layers)[ys] else (slice(0),)
