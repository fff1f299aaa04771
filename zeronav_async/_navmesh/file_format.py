"""The bytes of a saved navmesh, which `docs/navmesh-files.md` describes. Nothing here does I/O.

The checksum finds damage, but anybody can make one. So the reader trusts no count, index or
coordinate, and raises `ValueError` with the cause at the first that is wrong.
"""

import hashlib
import itertools
import json
import math
import struct
from collections.abc import Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._geometry.boxes import Box
from .._geometry.prisms import AnyShape, Circle, Polygon, heights_of
from .bake.pipeline import NO_CANDIDATES, NO_LINKS, BakedSector
from .config import MAX_COORDINATE, Key, Lattice, NavMeshConfig
from .fixed import FixedMesh, Origin, lattice_of
from .imported import WIDEST_GAP, finished
from .packing import checked_mesh, tables_of
from .soup import TriangleSoup

Tables: TypeAlias = dict[str, NDArray[Any]]

MAGIC = b"\x89ZNAV\r\n\x1a"
"""As in a PNG, it does not survive being copied as text."""

VERSION = 1
START = struct.Struct("<8sII")
"""It holds the magic, the version and the header's size."""

DIGEST_BYTES = 32

TABLES = {
    "sectors": ("<i4", 8),
    "vertices": ("<f8", 3),
    "polygons": ("<i4", 2),
    "corners": ("<i4", 2),
    "cover": ("<f8", 6),
    "links": ("<f8", 7),
    "level_vertices": ("<f8", 3),
    "level_triangles": ("<i4", 3),
}
"""They are in the file's order, each with its type and its number of columns."""

BY_SECTOR = ["vertices", "polygons", "corners", "cover", "links"]
"""A sector's row has its key, its list of materials, and its number of rows in each of these."""

FURTHEST = 2.1 * MAX_COORDINATE
"""An owner can carry geometry twice as far as a vertex may be, and a sector ends beyond that."""


def encoded(fixed: FixedMesh) -> bytes:
    """Its triangles must be one soup, or none."""
    palettes: dict[tuple[str | None, ...], int] = {}
    parts: dict[str, list[Any]] = {name: [] for name in TABLES}
    for key, baked in sorted(fixed.sectors.items()):
        own: tuple[Any, ...] = (*tables_of(baked.mesh), baked.cover_candidates, baked.links)
        palette = palettes.setdefault(baked.materials, len(palettes))
        for name, table in zip(TABLES, ([(*key, palette, *map(len, own))], *own), strict=False):
            parts[name].append(table)
    for soup in fixed.occluders:
        if isinstance(soup, TriangleSoup):
            parts["level_vertices"], parts["level_triangles"] = [soup.vertices], [soup.triangles]
    header = {
        "origin": fixed.origin,
        "config": attrs.asdict(fixed.lattice.config, value_serializer=_plain_setting),
        "materials": list(palettes),
        "obstacles": [
            _described(each) for each in fixed.occluders if not isinstance(each, TriangleSoup)
        ],
        "rows": {name: sum(map(len, tables)) for name, tables in parts.items()},
    }
    text = json.dumps(header, allow_nan=False).encode()
    pieces = [START.pack(MAGIC, VERSION, len(text)), text]
    for name, (kind, _) in TABLES.items():
        pieces += [np.asarray(table, kind).tobytes() for table in parts[name]]
    content = b"".join(pieces)
    return content + hashlib.sha256(content).digest()


def checked_digest(content: bytes) -> bytes:
    """Equal digests mean equal files."""
    if not MAGIC.startswith(content[: len(MAGIC)]):
        if b"ZNAV" in content[:16].replace(b"\0", b""):
            raise ValueError("the file was altered by being handled as text; copy it as binary")
        raise ValueError("this is not a navmesh that `mesh.save` or `zeronav bake --save` wrote")
    if len(content) < START.size + DIGEST_BYTES:
        raise ValueError("the file is cut short")
    if (version := START.unpack_from(content)[1]) != VERSION:
        remedy = "upgrade zeronav_async" if version > VERSION else "it is damaged"
        raise ValueError(
            f"the file has version {version}, but this release reads {VERSION}; {remedy}"
        )
    digest = hashlib.sha256(memoryview(content)[:-DIGEST_BYTES]).digest()
    if not content.endswith(digest):
        raise ValueError("the file is cut short or altered, since its checksum does not match")
    return digest


def decoded(content: bytes) -> FixedMesh:
    """Call `checked_digest` first."""
    end = START.size + START.unpack_from(content)[2]
    try:
        header = json.loads(content[START.size : end].decode())
        origin = _checks.choice(header["origin"], Origin, "origin")
        lattice = lattice_of(NavMeshConfig(**header["config"]), origin)
        palettes = list(
            map(_checked_palette, _checks.instance(header["materials"], list, "materials"))
        )
        obstacles = list(map(_shape_from, _checks.instance(header["obstacles"], list, "obstacles")))
        rows = {name: _checks.integer(header["rows"][name], name, least=0) for name in TABLES}
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise ValueError(f"the header is wrong ({type(error).__name__}: {error!s:.160})") from None
    tables = _tables_in(memoryview(content)[end:-DIGEST_BYTES], rows)
    _check_cover(tables["cover"])
    _check_links(tables["links"], lattice)
    sectors = dict(_sectors_in(tables, lattice, origin, palettes))
    if len(sectors) != rows["sectors"]:
        raise ValueError("a sector is there twice")
    return FixedMesh(lattice, origin, sectors, (*_soups_in(tables), *obstacles))


def _plain_setting(_: object, field: object, value: Any) -> object:
    if isinstance(value, frozenset):
        return sorted(value)
    return value if value is None or isinstance(value, str) else float(value)


def _described(shape: AnyShape) -> dict[str, Any]:
    heights = {"y": [None if math.isinf(height) else height for height in heights_of(shape)]}
    if isinstance(shape, Circle):
        return {"circle": shape.center.xz, "radius": shape.radius} | heights
    if isinstance(shape, Polygon):
        return {"polygon": shape.points} | heights
    return {"box": [shape.min.xz, shape.max.xz], "yaw": shape.yaw} | heights


def _shape_from(entry: Any) -> AnyShape:
    low, high = entry["y"]
    heights = (-math.inf if low is None else low, math.inf if high is None else high)
    if "circle" in entry:
        return Circle(entry["circle"], entry["radius"], y=heights)
    if "polygon" in entry:
        return Polygon(entry["polygon"], y=heights)
    (x, z), (far_x, far_z) = entry["box"]
    box = Box((x, low, z), (far_x, high, far_z)) if low is not None else Box((x, z), (far_x, far_z))
    return Box.around(box.center, box.size, entry["yaw"]) if entry["yaw"] != 0 else box


def _checked_palette(names: object) -> tuple[str | None, ...]:
    check = _checks.optional(_checks.text)
    return tuple(check(name, "a material") for name in _checks.instance(names, list, "materials"))


def _tables_in(body: memoryview, rows: dict[str, int]) -> Tables:
    """They are copies, so that they are aligned and the file's bytes can go."""
    sizes = [rows[name] * width * np.dtype(kind).itemsize for name, (kind, width) in TABLES.items()]
    if sum(sizes) != len(body):
        raise ValueError("the tables are not of the size that the header states")
    tables, ends = {}, itertools.accumulate(sizes)
    for (name, (kind, width)), size, end in zip(TABLES.items(), sizes, ends, strict=True):
        tables[name] = (
            np.frombuffer(body[end - size : end], kind).astype(kind[1:]).reshape(-1, width)
        )
    return tables


def _sectors_in(
    tables: Tables, lattice: Lattice, origin: Origin, palettes: list[tuple[str | None, ...]]
) -> Iterator[tuple[Key, BakedSector]]:
    rows = tables["sectors"].astype(np.int64)
    counts = rows[:, 3:]
    if (counts < 0).any() or counts.sum(axis=0).tolist() != [
        len(tables[name]) for name in BY_SECTOR
    ]:
        raise ValueError("the sectors do not add up to the tables")
    if not _is_within(rows[:, :2], min(FURTHEST / lattice.sector_size, 2**30)):
        raise ValueError("a sector lies too far from the origin")
    # Polygons that were made elsewhere have been allowed slight dents.
    slack = 1e-6 * (1 + lattice.sector_size)
    slack += 4 * WIDEST_GAP * lattice.cell_size if origin is Origin.POLYGONS else 0
    firsts = (counts.cumsum(axis=0) - counts).tolist()
    for (x, z, palette, *sizes), starts in zip(rows.tolist(), firsts, strict=True):
        vertices, polygons, corners, cover, links = (
            tables[name][start : start + size]
            for name, start, size in zip(BY_SECTOR, starts, sizes, strict=True)
        )
        if not 0 <= palette < len(palettes):
            raise ValueError(f"the sector {x, z} has materials that are not listed")
        (left, _, top), (right, _, bottom) = lattice.bounds((x, z))
        bounds, materials = ((left, -FURTHEST, top), (right, FURTHEST, bottom)), palettes[palette]
        try:
            mesh = finished(
                checked_mesh(vertices, polygons, corners, len(materials), bounds, slack)
            )
        except ValueError as error:
            raise ValueError(f"the sector {x, z} is wrong: {error}") from None
        cover = cover.reshape(-1, 2, 3) if len(cover) else NO_CANDIDATES
        yield (x, z), BakedSector(mesh, materials, cover, links=links if len(links) else NO_LINKS)
    for name in ("cover", "links"):
        low = rows[:, :2].repeat(counts[:, BY_SECTOR.index(name)], axis=0) * lattice.sector_size
        half = lattice.sector_size / 2
        if not _is_within(tables[name][:, 0:3:2] - low - half, half + slack):
            raise ValueError(f"one of the sectors' {name} lies outside its sector")


def _check_cover(cover: NDArray[np.float64]) -> None:
    if not (_is_within(cover, 1e30) and _is_within(cover[:, :3], FURTHEST)):
        raise ValueError("a place for cover is not a point")
    if not _is_within(cover[:, 3] ** 2 + cover[:, 5] ** 2 - 1, 1e-6):
        raise ValueError("a place for cover has no direction")


def _check_links(links: NDArray[np.float64], lattice: Lattice) -> None:
    if not (_is_within(links, FURTHEST) and np.isin(links[:, 6], (0, 1)).all()):
        raise ValueError("a link has a wrong end or kind")
    lengths = np.hypot(*(links[:, 3:6:2] - links[:, 0:3:2]).T)
    if len(links) and not (lattice.link_reach and _is_within(lengths, lattice.link_reach)):
        raise ValueError("a link is longer than the settings allow")


def _soups_in(tables: Tables) -> list[TriangleSoup]:
    vertices, triangles = tables["level_vertices"], tables["level_triangles"]
    if not _is_within(vertices, FURTHEST):
        raise ValueError("a vertex of the level is not a point")
    if not len(triangles):
        return []
    if not 0 <= triangles.min() <= triangles.max() < len(vertices):
        raise ValueError("a triangle of the level names no vertex")
    return [TriangleSoup(vertices, triangles, None).bounded()]


def _is_within(values: NDArray[Any], most: float) -> bool:
    """NaN is not."""
    return not values.size or bool(-most <= values.min() and values.max() <= most)
