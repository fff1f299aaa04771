"""A runtime's checked settings."""

import math

import attrs

from .. import _checks


@attrs.frozen
class Settings:
    budget_ms: float
    budget_steps: int | None
    max_jobs: int
    max_jobs_per_group: int | None
    stall_timeout: float | None

    @classmethod
    def checked(
        cls,
        budget_ms: object,
        budget_steps: object,
        max_jobs: object,
        max_jobs_per_group: object,
        stall_timeout: object,
    ) -> "Settings":
        return cls(
            _checks.non_negative(budget_ms, "budget_ms", infinite=True),
            _count_or_none(budget_steps, "budget_steps"),
            _checks.integer(max_jobs, "max_jobs", least=1),
            _count_or_none(max_jobs_per_group, "max_jobs_per_group"),
            None
            if stall_timeout is None
            else _checks.positive(stall_timeout, "stall_timeout", infinite=True),
        )


def _count_or_none(value: object, name: str) -> int | None:
    return None if value is None else _checks.integer(value, name, least=1)


def checked_timeout(timeout: object) -> float:
    """Seconds, with None as infinity."""
    return math.inf if timeout is None else _checks.non_negative(timeout, "timeout", infinite=True)
