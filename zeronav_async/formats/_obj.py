"""Wavefront OBJ.

trimesh is not used here: it counts negative indices from the end of the file and not from their
face, and passes over lines that it cannot read.
"""

import math
from collections.abc import Iterator

import numpy as np

from .._checks import shown
from .._files import File
from ._polygons import MAX_CORNERS, Mesh, triangulated
from ._text import Line, lines_of, read_text


def read_obj(file: File) -> Mesh:
    points: list[tuple[float, float, float]] = []
    faces: list[list[int]] = []
    highest, highest_line = -1, None
    for line in _statements(file):
        keyword, *fields = line.text.split(maxsplit=MAX_CORNERS + 1)
        if keyword in ("v", "V"):
            points.append(_vertex(line, fields))
        elif keyword in ("f", "F"):
            faces.append(face := _face(line, fields, len(points)))
            if max(face) > highest:
                highest, highest_line = max(face), line
    if highest_line is not None and highest >= len(points):
        cause = f"a face names the vertex {highest + 1:,}, but the file has {len(points):,}"
        raise highest_line.error(cause)
    vertices = np.array(points, np.float64).reshape(-1, 3)
    return vertices, triangulated(vertices, faces)


def _statements(file: File) -> Iterator[Line]:
    """Drop comments. A vertex or a face goes on after a backslash, but a name may end in one."""
    begun: list[str] = []
    for line in lines_of(file, read_text(file)):
        text = line.text.partition("#")[0].strip().lstrip("\ufeff")
        if text.endswith("\\") and (begun or text[:2].lower().rstrip() in ("v", "f")):
            begun.append(text[:-1])
            if len(begun) > MAX_CORNERS:
                raise line.error(f"a face may have {MAX_CORNERS:,} corners, and as many lines")
        elif text:
            yield Line(file, line.number, " ".join([*begun, text]))
            begun.clear()
    if begun:
        raise line.error("the file ends in the middle of a line that goes on")


def _vertex(line: Line, fields: list[str]) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, fields[:3])  # A weight or a colour may follow.
    except ValueError:
        x = y = z = math.nan
    if not math.isfinite(x + y + z):
        remedy = "; write decimals with a point" if "," in line.text else ""
        raise line.error(f"a vertex must be three finite numbers, not {shown(line.text)}{remedy}")
    return x, y, z


def _face(line: Line, fields: list[str], vertices_so_far: int) -> list[int]:
    if not 3 <= len(fields) <= MAX_CORNERS:
        raise line.error(f"a face must have 3 to {MAX_CORNERS:,} corners")
    try:
        numbers = [int(field.partition("/")[0]) for field in fields]
    except ValueError:
        raise line.error(f"a face must list numbers of vertices, not {shown(line.text)}") from None
    if 0 in numbers or min(numbers) < -vertices_so_far:
        raise line.error(
            f"a face counts vertices from 1, or back from -1 to -{vertices_so_far}, "
            f"so {shown(line.text)} names one that is not there"
        )
    return [number - 1 if number > 0 else vertices_so_far + number for number in numbers]
