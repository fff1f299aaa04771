"""A small level with all that a file can hold, and files taken apart as the manual describes."""

import hashlib
import json
import math
import struct
from pathlib import Path

import numpy as np

import zeronav_async as zn
from tests.navmesh.yards import block, floor

FIXTURE = Path(__file__).parents[1] / "surface" / "version_1" / "keep.znav"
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


def keep(nav):
    """A yard with mud, a low wall, obstacles, and two platforms that no walk leads to."""
    nav.add_geometry(*floor(-8, 0, 2, 14))
    nav.add_geometry(*floor(2, 0, 4, 14), material="mud")
    nav.add_geometry(*floor(4, 0, 14, 14))
    nav.add_geometry(*block((-3, 0.6, 10), (0.4, 1.2, 4)))
    for x in (7, 11.2):
        nav.add_geometry(*block((x, 0.75, 12), (3, 1.5, 4)))
    nav.add_obstacle(zn.Box.around((9, 1, 6), (1, 2, 2), yaw=20))
    nav.add_obstacle(zn.Circle((-4, 5.5), 0.5, y=(0, math.inf)))
    nav.add_obstacle(zn.Polygon([(11, 1), (13, 1), (12, 1.5), (12, 3)]))
    return nav.add_navmesh(zn.NavMeshConfig("guard", sector_size=8, max_drop=2, max_jump=1.5))


def parts_of(content):
    size, tables = struct.unpack_from("<I", content, 12)[0], {}
    header, offset = json.loads(content[16 : 16 + size]), 16 + size
    for name, (kind, width) in TABLES.items():
        table = np.frombuffer(content, kind, header["rows"][name] * width, offset)
        tables[name], offset = table.reshape(-1, width).copy(), offset + table.nbytes
    assert content[offset:] == hashlib.sha256(content[:offset]).digest()
    return header, tables


def sealed(body):
    return body + hashlib.sha256(body).digest()


def file_of(header, tables):
    text = json.dumps(header).encode()
    start = b"\x89ZNAV\r\n\x1a" + struct.pack("<II", 1, len(text)) + text
    return sealed(start + b"".join(table.tobytes() for table in tables.values()))
