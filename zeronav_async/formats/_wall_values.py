"""The values in tables and arrays, and how messages speak of them."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from .._checks import shown
from .._errors import ArgumentError

Value: TypeAlias = float | str
"""A number, or a word in lower case. An empty cell is the empty word."""

MOST_LISTED = 8

_NUMBER = re.compile(r"[+-]?(([0-9]++([.,][0-9]*+)?|[.,][0-9]++)(e[+-]?[0-9]++)?|inf)")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def value_of(text: str) -> Value:
    """`1,000` stays a word, since it could be either of two numbers."""
    word = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(word) and not _MAYBE_THOUSANDS.fullmatch(word):
        return float(word.replace(",", "."))
    return word


def listing(values: Iterable[Value], most: int = MOST_LISTED) -> str:
    ordered = sorted(set(values), key=lambda value: (isinstance(value, str), value))
    texts = [shown(each) if isinstance(each, str) else f"{each:.15g}" for each in ordered[:most]]
    more = f" and {len(ordered) - most:,} more" if len(ordered) > most else ""
    return (", ".join(texts) or "nothing") + more


def cells_holding(blocked: Sequence[Value]) -> str:
    return f"cells that hold {listing(blocked)}" if blocked else "no values"


def unknown_walls(values: Iterable[Value]) -> str:
    return (
        f"the cells hold {listing(values)}, not just 0 and 1, so name the values that are walls "
        "with blocked= (--blocked)"
    )


def only_numbers(blocked: Sequence[Value], content: str) -> list[float]:
    for value in blocked:
        if isinstance(value, str):
            raise ArgumentError(f"blocked must be numbers for {content}, not {shown(value)}")
    return [float(value) for value in blocked]
