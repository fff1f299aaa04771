"""The options that say which cells of a grid's file are walls."""

import re
from pathlib import Path
from typing import Annotated

import attrs
import typer

from ..._checks import shown
from ..._errors import ArgumentError
from ...formats._grids import read_cells
from ...formats._wall_values import Value, value_of
from .._worlds.grid import GridWorld

Blocked = Annotated[
    list[str] | None,
    typer.Option("--blocked", metavar="N,N", help="The values or tile ids that are walls."),
]
Legend = Annotated[
    list[str] | None,
    typer.Option(
        "--legend", metavar="C=WHAT", help="What characters are, as in 'T=wall,_=ground,~=3'."
    ),
]
Layer = Annotated[
    list[str] | None,
    typer.Option("--layer", metavar="NAME", help="A Tiled layer of walls. May be repeated."),
]

# The character may itself be a comma, a space or an equals sign.
_ENTRY = re.compile(r" *?(.)=([^,=]+)(?:,|\Z)")


@attrs.frozen
class GridOptions:
    blocked: Blocked = None
    legend: Legend = None
    layer: Layer = None

    def world_of(self, file: Path) -> GridWorld:
        blocked = [value for text in self.blocked or () for value in text.split(",")]
        legend = _parsed_legend(self.legend)
        cells = read_cells(file, blocked=blocked or None, legend=legend, layer=self.layer or None)
        graph = cells.graph()
        return GridWorld(graph, cells.walls, graph.walkable)


def _parsed_legend(texts: list[str] | None) -> dict[str, Value] | None:
    legend: dict[str, Value] = {}
    for text in texts or ():
        if not text or _ENTRY.sub("", text):
            raise ArgumentError(
                "--legend must give each character as wall, ground or a cost, as in "
                f"'T=wall,~=3', not {shown(text)}"
            )
        legend |= {character: value_of(meaning) for character, meaning in _ENTRY.findall(text)}
    return legend or None
