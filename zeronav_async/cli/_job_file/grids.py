"""Builds the grid that a job file's table describes."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from ..._geometry.boxes import Box
from ..._geometry.points import Vec3
from ..._grid.arguments import MAX_CELLS, checked_shape
from ..._grid.graph import GridGraph
from ...formats._grid_cells import GridCells, Shape
from ...formats._grid_options import checked_legend
from ...formats._grids import read_cells
from ...formats._tiled.loading import is_tiled_map
from .._worlds.grid import GridWorld
from .mistakes import JobFileError, under
from .schema.graphs import CellRange, GridTable

Block: TypeAlias = tuple[slice, ...]

CENTER_TOLERANCE = 1e-6
"""In cells. A centre on a rectangle's edge is inside, however its coordinates were rounded."""


INLINE_WALLS = "cells marked '#'"


class Layout(NamedTuple):
    """Where a grid's cells are, which a header can tell before the grid is read."""

    shape: Shape
    origin: Vec3
    voxel_size: float

    @classmethod
    def of(cls, graph: GridGraph) -> "Layout":
        return cls(graph.walkable.shape, graph.origin, graph.voxel_size)


class CellCounter:
    """Finds ranges of cells, and bounds the work that a short file can ask for."""

    def __init__(self) -> None:
        self._covered = 0

    def block_of(self, cells: CellRange, layout: Layout) -> Block:
        block = _block_in(Box(cells.min, cells.max), layout)
        if not (count := np.broadcast_to(False, layout.shape)[block].size):
            raise JobFileError("no cell of the grid has its centre from 'min' to 'max'")
        self._covered += count
        if self._covered > MAX_CELLS:
            raise JobFileError(f"the rectangles may cover {MAX_CELLS:,} cells between them")
        return block


def grid_cells(table: GridTable, folder: Path) -> GridCells:
    if table.file is not None:
        return _cells_in(folder / table.file, table)
    if table.layers is not None:
        with under("layers"):
            return GridCells(_layers(table.layers), f"{INLINE_WALLS} and empty layers")
    with under("rows"):
        return GridCells(_rows(table.rows or []), INLINE_WALLS)


def built_grid(table: GridTable, cells: GridCells) -> GridWorld:
    graph = cells.graph(
        origin=table.origin,
        voxel_size=table.voxel_size,
        connectivity=table.connectivity,
        cut_corners=table.cut_corners,
    )
    layout = Layout.of(graph)
    with under("cell_materials"):
        for block, painted in zip(
            blocks_of(table.cell_materials, layout), table.cell_materials, strict=True
        ):
            graph.set_material(block, painted.material)
    with under("cell_costs"):
        costs = [rectangle.cost for rectangle in table.cell_costs]
        blocks = list(zip(blocks_of(table.cell_costs, layout), costs, strict=True))
    for block, cost in blocks:
        graph.set_cost(block, cost)
    if all(math.isfinite(cost) for _, cost in blocks):
        return GridWorld(graph, cells.walls, graph.walkable)
    open_cells = cells.walkable.copy()
    for block, cost in blocks:
        open_cells[block] = cells.walkable[block] & math.isfinite(cost)
    return GridWorld(graph, cells.walls, open_cells)


def _cells_in(file: Path, table: GridTable) -> GridCells:
    with under("legend"):
        legend = None if table.legend is None else checked_legend(table.legend)
    with under("file"):
        if file.suffix.lower() == ".json" and not is_tiled_map(file):
            raise JobFileError('this is not a Tiled map; a road spec needs kind = "roads"')
        return read_cells(file, blocked=table.blocked, legend=legend, layer=table.layer)


def _layers(layers: list[list[str]]) -> NDArray[np.bool_]:
    floors = {}
    for index, rows in enumerate(layers):
        if rows:
            with under(index):
                floors[index] = _rows(rows)
    if not floors:
        raise JobFileError("must have at least one cell")
    depth, width = next(iter(floors.values())).shape
    checked_shape((len(layers), depth, width), "the grid")
    walkable = np.zeros((len(layers), depth, width), np.bool_)
    for index, floor in floors.items():
        if floor.shape != (depth, width):
            size = f"{floor.shape[1]} x {floor.shape[0]}"
            raise JobFileError(f"has {size} cells, but the first has {width} x {depth}", index)
        walkable[index] = floor
    return walkable


def _rows(rows: list[str]) -> NDArray[np.bool_]:
    if not rows or not rows[0]:
        raise JobFileError("must have at least one cell")
    for index, row in enumerate(rows):
        if unknown := re.search(r"[^.#]", row):
            raise JobFileError(f"{shown(unknown[0])} is neither ground (.) nor a wall (#)", index)
        if len(row) != len(rows[0]):
            raise JobFileError(f"has {len(row)} cells, but the first has {len(rows[0])}", index)
    codes = np.frombuffer("".join(rows).encode("ascii"), np.uint8).reshape(len(rows), -1)
    return np.equal(codes, ord("."))


def blocks_of(ranges: Sequence[CellRange], layout: Layout) -> list[Block]:
    counter, blocks = CellCounter(), []
    for index, cells in enumerate(ranges):
        with under(index):
            blocks.append(counter.block_of(cells, layout))
    return blocks


def _block_in(box: Box, layout: Layout) -> Block:
    """The index of the cells whose centres are in the box. Empty if there are none."""
    shape, origin, voxel_size = layout
    layers, rows, columns = (1, *shape)[-3:]

    def span(axis: int, count: int) -> slice:
        low = (box.min[axis] - origin[axis]) / voxel_size - CENTER_TOLERANCE
        high = (box.max[axis] - origin[axis]) / voxel_size + CENTER_TOLERANCE
        return slice(math.ceil(min(max(low, 0), count)), math.floor(min(max(high + 1, 0), count)))

    ys, zs, xs = span(1, layers), span(2, rows), span(0, columns)
    if len(shape) == 3:
        return (ys, zs, xs)
    return (zs, xs) if range(layers)[ys] else (slice(0),)
