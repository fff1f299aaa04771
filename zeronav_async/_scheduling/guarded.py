"""The base of the public classes whose calls must not overlap another thread's."""

import inspect
from collections.abc import Collection
from typing import Any

from .._errors import Transient
from .thread_guard import exclusive


class Guarded(Transient):
    """Each public method and setter of a subclass holds the object's `_guard`, a `ThreadGuard`.

    Reading a property does not, so one that changes anything is marked `exclusive` itself. A
    coroutine cannot hold a guard while it waits, so it works through methods that do. `unguarded`
    names the methods that any thread may call.
    """

    __slots__ = ()

    def __init_subclass__(cls, unguarded: Collection[str] = (), **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, member in list(vars(cls).items()):
            if name.startswith("_") or name in unguarded:
                continue
            if isinstance(member, property) and member.fset is not None:
                setattr(cls, name, member.setter(exclusive(member.fset)))
            elif inspect.isfunction(member) and not inspect.iscoroutinefunction(member):
                setattr(cls, name, exclusive(member))
