"""Compares what an agent did with what it expects."""

from collections.abc import Iterator

from .._job_file.values import FinalState
from .expectations import wrong_uses
from .traveller import TIME_TOLERANCE, Travels


def unmet_by_agent(travels: Travels) -> Iterator[str]:
    """A sentence for each. Unless it expects otherwise, an agent must do as it was last told."""
    expect = travels.party.entry.expect
    is_sent = travels.goal is not None and not travels.was_stopped
    must_arrive = is_sent or expect.arrives_within is not None
    state = expect.state or (FinalState.ARRIVED if must_arrive else FinalState.IDLE)
    if travels.state is not state:
        yield f"expected the state {state}, but {_ending_text(travels)}"
    elif (most := expect.arrives_within) is not None:
        assert travels.seconds is not None
        if travels.seconds > most + TIME_TOLERANCE:
            yield f"expected to arrive within {most:g} s, but it took {travels.seconds:.3f} s"
    wanted, unwanted = expect.links_used or (), expect.links_unused or ()
    yield from wrong_uses("the agent", "link", wanted, unwanted, travels.links)
    if travels.separation is not None and travels.separation < (expect.min_separation or 0):
        yield (
            f"expected a separation of at least {expect.min_separation:g}, "
            f"but it fell to {travels.separation:.4f}"
        )


def _ending_text(travels: Travels) -> str:
    match travels.state:
        case FinalState.ARRIVED:
            return f"it arrived after {travels.seconds:.3f} s"
        case FinalState.FAILED:
            return f"it failed: {travels.why}"
        case FinalState.TIMED_OUT:
            limit = travels.party.entry.time_limit
            return f"it was still on its way at its time_limit of {limit:g} s"
        case FinalState.IDLE:
            return "it was stopped" if travels.was_stopped else "it was given no goal"
