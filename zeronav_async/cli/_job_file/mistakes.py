"""What is wrong in a job file, and under which key."""

import contextlib
import difflib
from collections.abc import Collection, Iterator
from typing import TypeAlias

from ..._errors import ArgumentError, FormatError, NavError

Key: TypeAlias = tuple[str | int, ...]
"""The names and list indices that lead to a value."""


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


def suggestion(word: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(known)}"
