"""One graph as all the agents of one profile find it, kept up with the world."""

from collections.abc import Hashable
from typing import Any

from .._errors import logger
from .._search.navigator import Navigator
from .._search.options import Options
from .._search.rules import Answers, Rules
from .._world.handle import Handle, Values


class Footway:
    def __init__(self, key: Hashable, navigator: Navigator[Any], options: Options) -> None:
        self.key, self.navigator, self.options = key, navigator, options
        self.answers = Answers(options.profile)
        self.users = 0
        self._revision = navigator.revision
        rules = navigator.rules_now(options)
        self.walkway = navigator.walkway(rules, None)
        self._set_zones(rules)

    def refresh(self) -> None:
        navigator = self.navigator
        if self._revision == navigator.revision:
            return
        self._revision = navigator.revision  # First, since a condition may give an agent orders.
        try:
            rules = navigator.rules_now(self.options)
            navigator.walkway(rules, self.walkway)
            self._set_zones(rules)
        except MemoryError:
            self._revision = -1
            raise

    def _set_zones(self, rules: Rules[Any]) -> None:
        pricer = rules.pricer if rules.forbids else None
        if pricer is not None:
            for tally in rules.tariff.tallies:
                for blocker, values in list(tally.conditional.items()):
                    if not self._is_stopped_by(blocker, values):
                        pricer.ignore(blocker._serial)
        self.walkway.set_zones(pricer)

    def _is_stopped_by(self, blocker: Handle, values: Values) -> bool:
        try:
            return self.answers.accepts(blocker, values)
        except Exception:
            logger.exception("the condition of %r raised, so it stops agents", blocker)
            return True
