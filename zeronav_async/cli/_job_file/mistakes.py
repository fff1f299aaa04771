"""What is wrong in a job file, and under which key."""

import contextlib
import difflib
import itertools
from collections.abc import Collection, Iterator
from typing import TypeAlias

from ..._errors import ArgumentError, FormatError, NavError

Key: TypeAlias = tuple[str | int, ...]
"""The names and list indices that lead to a value."""

MAX_LISTED = 24


class JobFileError(NavError, ValueError):
    """Its key grows at the front as it rises through the tables that hold the mistake."""

    def __init__(self, cause: str, *key: str | int) -> None:
        super().__init__(cause, *key)
        self.cause = cause
        self.key: Key = key

    def __str__(self) -> str:
        # Entries count from 1, as lines do.
        parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in self.key)
        where = "".join(parts).removeprefix(".")
        return f"{where}: {self.cause}" if where else self.cause


@contextlib.contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Blame this key for whatever the block refuses."""
    try:
        yield
    except JobFileError as error:
        raise JobFileError(error.cause, *key, *error.key) from None
    except (ArgumentError, FormatError) as error:
        raise JobFileError(str(error), *key) from None


def require_one(**keys: object) -> None:
    given = [repr(key) for key, value in keys.items() if value is not None]
    if not given:
        *others, last = map(repr, keys)
        raise JobFileError(f"give {', '.join(others)} or {last}")
    if len(given) > 1:
        raise JobFileError(f"give {given[0]} or {given[1]}, not both")


def nearest(word: str, known: Collection[str]) -> str | None:
    by_lower_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f"did you mean {by_lower_case[close[0]]!r}?" if close else None


def suggestion(word: str, known: Collection[str]) -> str:
    listed = ", ".join(itertools.islice(known, MAX_LISTED))
    return nearest(word, known) or f"use one of {listed}{', ...' * (len(known) > MAX_LISTED)}"
