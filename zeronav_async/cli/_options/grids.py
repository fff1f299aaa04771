"""The options that say which cells of a grid's file are walls."""

import re
from typing import Annotated

import typer

from ..._checks import shown
from ..._errors import ArgumentError
from ...formats._wall_values import Value, value_of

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


def parsed_blocked(texts: list[str] | None) -> list[str] | None:
    return [value for text in texts for value in text.split(",")] if texts else None


def parsed_legend(texts: list[str] | None) -> dict[str, Value] | None:
    legend: dict[str, Value] = {}
    for text in texts or ():
        if not text or _ENTRY.sub("", text):
            raise ArgumentError(
                "--legend must give each character as wall, ground or a cost, as in "
                f"'T=wall,~=3', not {shown(text)}"
            )
        legend |= {character: value_of(meaning) for character, meaning in _ENTRY.findall(text)}
    return legend or None
