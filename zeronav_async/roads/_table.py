"""Values by slot number, in pages that copies share until one of them writes."""

import cython
from cython.cimports.zeronav_async.roads._table import (
    PAGE_SLOTS,
    SLOT_BITS,
    PySequence_Fast_ITEMS,
)

EMPTY_PAGE = cython.declare(list, [None] * PAGE_SLOTS)


@cython.final
@cython.cclass
class Table:
    """A slot holds None at first."""

    def __cinit__(self):
        self.pages = []

    def __class_getitem__(cls, item):
        return cls

    @property
    def size(self) -> int:
        """No slot from this one on is filled."""
        return len(self.pages) * PAGE_SLOTS

    def copy(self):
        twin: Table = Table()
        twin.pages, twin.rows = self.pages.copy(), self.rows
        self.is_own.assign(self.rows.size(), False)
        twin.is_own = self.is_own
        return twin

    def get(self, slot: cython.size_t):
        if slot >> SLOT_BITS >= self.rows.size():
            return None
        return cython.cast(list, self.pages[slot >> SLOT_BITS])[slot % PAGE_SLOTS]

    def put(self, slot: cython.size_t, value):
        if self.get(slot) is not value:
            self.own_page(slot >> SLOT_BITS)[slot % PAGE_SLOTS] = value

    def shed(self, kept):
        """Drop pages up to one that `kept` does not share, and return what only that one held.

        None once it is empty. So a large table can be freed a little at a time.
        """
        other: Table = kept
        while self.pages:
            page: list = self.pages.pop()
            self.rows.pop_back()
            self.is_own.pop_back()
            number = self.rows.size()
            theirs: list = other.pages[number] if number < other.rows.size() else EMPTY_PAGE
            if page is not theirs and page is not EMPTY_PAGE:
                return [
                    page[at]
                    for at in range(PAGE_SLOTS)
                    if page[at] is not None and page[at] is not theirs[at]
                ]
        return None

    def own_page(self, page):
        while self.rows.size() <= page:
            self.pages.append(EMPTY_PAGE)
            self.rows.push_back(PySequence_Fast_ITEMS(EMPTY_PAGE))
            self.is_own.push_back(False)
        if not self.is_own[page]:
            self.pages[page] = self.pages[page].copy()
            self.rows[page] = PySequence_Fast_ITEMS(self.pages[page])
            self.is_own[page] = True
        return self.pages[page]
