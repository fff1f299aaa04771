"""A finished run, for people."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from ..._checks import shown
from .._job_file.schema.job import RuntimeTable
from .._output.frame_report import print_frame_times
from .._output.terminal import counted, say, show_table, status_text
from .._worlds.mesh import surface_text
from .._worlds.roads import RoadFigures
from .agent_report import print_agents
from .event_report import print_events
from .running import FinishedRun, Outcome
from .volumes import VolumeOutcome

MAX_FAILURES_SHOWN = 20


def print_report(file: Path, run: FinishedRun) -> None:
    budget = _budget_text(run.plan.runtime)
    work = _counts_text({"request": len(run.outcomes), "agent": len(run.agents)})
    say(f"{file}: {work or '0 requests'}, {budget} a frame", "bold")
    for name, world in run.plan.worlds.items():
        say(f"{name}: {world.describe()}")
        if figures := run.navmeshes.get(name):
            say(f"  {surface_text(figures)}, after {counted(figures.sectors_baked, 'bake')}")
        if roads := run.roads.get(name):
            say(f"  {_roads_text(roads)} at the end")
    for link in run.unattached_links:
        say(
            f"The link {shown(link)} is unused: no graph is within its radius of both ends",
            "yellow",
        )
    if (
        run.plan.edits
        or any(each.entry.at for each in run.plan.requests)
        or any(each.entry.at for each in run.plan.parties)
    ):
        say()
        print_events(run.events)
    headings: tuple[str, ...]
    batches: defaultdict[str | None, list[Outcome]] = defaultdict(list)
    for outcome in run.outcomes:
        batches[outcome.request.batch].append(outcome)
    if singles := batches.pop(None, None):
        say()
        headings = ("Request", "Result", "Length", "Cost", "Frames")
        show_table(headings, map(_request_row, singles), text_columns=2)
    if batches:
        say()
        headings = ("Batch", "Results", "Mean length", "Mean cost", "Most frames")
        show_table(headings, map(_batch_row, batches.values()), text_columns=2)
    print_agents(run.agents)
    if run.volumes:
        say()
        headings = ("Prebuild volume", "Status", "First ready, s", "Attempts")
        show_table(headings, map(_volume_row, run.volumes), text_columns=2)
    say()
    print_frame_times(
        run.frames, f"in {run.seconds:,.2f} s at {run.plan.runtime.hz:g} Hz", run.agents_ms
    )
    say()
    _print_verdict(run)


def _counts_text(counts: dict[str, int]) -> str:
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _budget_text(settings: RuntimeTable) -> str:
    steps = settings.budget_steps
    return f"{settings.time_budget_ms:g} ms" if steps is None else counted(steps, "step")


def _roads_text(roads: RoadFigures) -> str:
    return f"{counted(roads.edges, 'edge')}, {counted(roads.lanes, 'lane')} and {roads.km:,.2f} km"


def _request_row(outcome: Outcome) -> list[str]:
    links = outcome.ending.links
    result = _ending(outcome) + (f", by {', '.join(links)}" if links else "")
    return [outcome.request.name, result, *_figures([outcome])]


def _batch_row(outcomes: list[Outcome]) -> list[str]:
    endings = Counter(map(_ending, outcomes)).most_common()
    results = "; ".join(f"{count:,} {ending}" for ending, count in endings)
    return [str(outcomes[0].request.batch), results, *_figures(outcomes)]


def _ending(outcome: Outcome) -> str:
    result = outcome.ending.result
    return status_text(result.status, result.reason) + (", stale" if outcome.ending.stale else "")


def _figures(outcomes: list[Outcome]) -> list[str]:
    """The mean length and cost of the paths found, and the longest wait for an answer."""
    most_frames = f"{max(outcome.ending.result.frames for outcome in outcomes):,}"
    found = [outcome.ending.result for outcome in outcomes if outcome.ending.has_way]
    if not found:
        return ["-", "-", most_frames]
    length, cost = fmean(path.length for path in found), fmean(path.cost for path in found)
    return [f"{length:.2f}", f"{cost:.2f}", most_frames]


def _volume_row(volume: VolumeOutcome) -> list[str]:
    ready_at = "-" if volume.ready_at is None else f"{volume.ready_at:.3f}"
    return [volume.name, volume.status or "removed", ready_at, f"{volume.attempts:,}"]


def _print_verdict(run: FinishedRun) -> None:
    failed = [(outcome.request.name, outcome.failures) for outcome in run.outcomes]
    failed += [(agent.travels.name, agent.failures) for agent in run.agents]
    failed += [(volume.name, volume.failures) for volume in run.volumes]
    failed = [(name, failures) for name, failures in failed if failures]
    counts = {
        "request": len(run.outcomes),
        "agent": len(run.agents),
        "prebuild volume": len(run.volumes),
    }
    total = _counts_text(counts)
    for name, failures in failed[:MAX_FAILURES_SHOWN]:
        for failure in failures:
            say(f"{name}: {failure}", "red")
    if len(failed) > MAX_FAILURES_SHOWN:
        say(f"... and {len(failed) - MAX_FAILURES_SHOWN:,} more, which --json lists", "red")
    if failed:
        say(f"Failed: {len(failed):,} of {total} did not end as expected", "bold red")
    else:
        passed = f"{total} ended as expected" if total else "the roads were built"
        say(f"Passed: {passed}", "bold green")
