"""The most that a job may hold. What its files state is added up before anything is built.

A file that states no size, or is broken, counts as empty here, and is counted or refused as it is
loaded.
"""

import contextlib
import math
import re
from collections import Counter
from pathlib import Path

from ..._errors import FormatError, NavError
from ..._geometry.points import vec3
from ..._grid.arguments import MAX_CELLS, checked_voxel_size
from ..._world.world import MAX_HANDLES
from ...formats._grids import stated_shape
from ...formats._scenarios import holds_more_than
from ...formats._stl import stated_triangles
from .grids import CellCounter, Layout, blocks_of
from .mistakes import JobFileError, under
from .names import default_name, graph_meant
from .schema.graphs import GridTable
from .schema.job import HANDLE_KEYS, JobFile

MAX_AGENTS = 100_000
MAX_GRAPHS = 256
MAX_PLACES = 1_000_000
MAX_REQUESTS = 100_000

_HANDLES = "modifiers, blockers, links and the like in all"
_HEADING = re.compile(r"\n[ \t]*+\[\[ *+(\w++) *+]]")
_COUNTED_AS = {
    "requests": (MAX_REQUESTS, "requests"),
    "agents": (MAX_AGENTS, "agents"),
    **dict.fromkeys(HANDLE_KEYS.values(), (MAX_HANDLES, _HANDLES)),
}


def check_headings(file: Path, text: str) -> None:
    """Before the text is parsed, which for so many tables takes seconds."""
    counts: Counter[str] = Counter()
    for heading in _HEADING.finditer(text):
        if heading[1] in _COUNTED_AS:
            most, things = _COUNTED_AS[heading[1]]
            counts[things] += 1
            if counts[things] > most:
                line = text.count("\n", 0, heading.end()) + 1
                raise FormatError(file, line, f"{heading[1]}: a job may have {most:,} {things}")


def check_totals(job: JobFile, folder: Path) -> None:
    if len(job.graphs) > MAX_GRAPHS:
        cause = f"there are {len(job.graphs):,} graphs, and a job may have {MAX_GRAPHS}"
        raise JobFileError(cause, "graphs")
    _check_handles(job)
    _check_requests(job, folder)
    _check_agents(job)
    _check_places(job)
    _check_cells(job, _stated_layouts(job, folder))
    _check_triangles(job, folder)


def require_requests(count: int) -> None:
    _require(count, MAX_REQUESTS, "requests")


def require_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise JobFileError(f"a job's grids may have {MAX_CELLS:,} cells between them")


def require_triangles(count: int) -> None:
    from ..._navmesh.soup import MAX_TRIANGLES  # noqa: PLC0415 - only for navmeshes

    if count > MAX_TRIANGLES:
        raise JobFileError(f"a job's geometry may have {MAX_TRIANGLES:,} triangles")


def _require(count: int, most: int, things: str, *key: str | int) -> None:
    if count > most:
        raise JobFileError(f"this makes {count:,} {things}, and a job may have {most:,}", *key)


def _check_handles(job: JobFile) -> None:
    count = 0
    for kind, entries in job.handles.items():
        if (count := count + len(entries)) > MAX_HANDLES:
            raise JobFileError(f"a job may have {MAX_HANDLES:,} {_HANDLES}", HANDLE_KEYS[kind])


def _check_requests(job: JobFile, folder: Path) -> None:
    count = len(job.requests)
    _require(count, MAX_REQUESTS, "requests", "requests")
    for index, batch in enumerate(job.batches):
        count += 0 if batch.random is None else batch.random.count
        _require(count, MAX_REQUESTS, "requests", "batches", index, "random")
    for index, batch in enumerate(job.batches):
        if (source := batch.scenarios) is not None:
            with under("batches", index, "scenarios"), contextlib.suppress(FormatError):
                if holds_more_than(folder / source.file, (MAX_REQUESTS - count) * source.every):
                    cause = f"a job may have {MAX_REQUESTS:,} requests; raise 'every' to take fewer"
                    raise JobFileError(cause)


def _check_agents(job: JobFile) -> None:
    count = len(job.agents)
    _require(count, MAX_AGENTS, "agents", "agents")
    for index, crowd in enumerate(job.crowds):
        _require(count := count + crowd.count, MAX_AGENTS, "agents", "crowds", index)


def _check_places(job: JobFile) -> None:
    sizes = {
        crowd.name or default_name("crowd", index): crowd.count
        for index, crowd in enumerate(job.crowds)
    }
    count = 0
    for index, edit in enumerate(job.edits):
        members = edit.agent is not None if edit.crowd is None else sizes.get(edit.crowd, 0)
        count += members * sum(key in (edit.set or ()) for key in ("position", "goal"))
        if count > MAX_PLACES:
            cause = f"edits may give agents {MAX_PLACES:,} places between them"
            raise JobFileError(cause, "edits", index)


def _stated_layouts(job: JobFile, folder: Path) -> dict[str, tuple[GridTable, Layout]]:
    layouts = {}
    for name, table in job.graphs.items():
        with contextlib.suppress(NavError):
            if isinstance(table, GridTable) and table.file:
                voxel_size = checked_voxel_size(table.voxel_size, "voxel_size")
                if shape := stated_shape(folder / table.file):
                    layouts[name] = table, Layout(shape, vec3(table.origin, "origin"), voxel_size)
    return layouts


def _check_cells(job: JobFile, layouts: dict[str, tuple[GridTable, Layout]]) -> None:
    count = 0
    for name, (table, layout) in layouts.items():
        with under("graphs", name):
            require_cells(count := count + math.prod(layout.shape))
            for key in "cell_materials", "cell_costs":
                with under(key):
                    blocks_of(getattr(table, key), layout)
    edited = CellCounter()
    for index, edit in enumerate(job.edits):
        if edit.cells is not None:
            with under("edits", index, "cells"):
                if (graph := graph_meant(edit.cells.graph, job.graphs)) in layouts:
                    edited.block_of(edit.cells, layouts[graph][1])


def _check_triangles(job: JobFile, folder: Path) -> None:
    """Of binary STL, which of all formats takes the most memory for each."""
    count = 0
    for index, entry in enumerate(job.geometry):
        if entry.file is not None and entry.file.lower().endswith(".stl"):
            with under("geometry", index), contextlib.suppress(FormatError):
                require_triangles(count := count + (stated_triangles(folder / entry.file) or 0))
