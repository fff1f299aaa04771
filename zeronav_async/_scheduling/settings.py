"""A runtime's checked settings."""

import attrs

from .. import _checks
from .._errors import ArgumentError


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
        executor: object,
        max_jobs: object,
        max_jobs_per_group: object,
        stall_timeout: object,
    ) -> "Settings":
        if executor is not None:
            _check_executor(executor, budget_steps)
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


def _check_executor(executor: object, budget_steps: object) -> None:
    from concurrent.futures import Executor  # noqa: PLC0415 - few runtimes have one

    _checks.instance(executor, Executor, "executor")
    if budget_steps is not None:
        raise ArgumentError(
            "executor must be None with budget_steps: workers end when they will, "
            "so the run could not be repeated"
        )
