"""A list of ids that is as quick to finish and to free for a city as for a street."""

import marshal
from collections.abc import Iterator

from .._records import Id

IDS_IN_A_PACK = 256


class Ids:
    """They are kept as bytes. A pass over thousands of objects misses the cache as often."""

    __slots__ = ("_loose", "_packs")

    def __init__(self) -> None:
        self._packs: list[bytes] = []
        self._loose: list[Id] = []

    def append(self, id: Id) -> None:
        self._loose.append(id)
        if len(self._loose) == IDS_IN_A_PACK:
            self._packs.append(marshal.dumps(self._loose))
            self._loose.clear()

    def __iter__(self) -> Iterator[Id]:
        for pack in self._packs:
            yield from marshal.loads(pack)
        yield from self._loose
