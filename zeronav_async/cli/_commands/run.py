"""`zeronav run`: a job file's work, from the file to the exit code."""

from pathlib import Path
from typing import Annotated

import typer

from .._options.common import ExitCode, OutputOptions, budget_option
from .._output.as_json import print_json
from .._output.picture import Picture


def run(
    *,
    file: Annotated[Path, typer.Argument(metavar="JOB.toml", help="The job file.")],
    budget_ms: Annotated[
        float | None, budget_option("The time a frame may take, instead of the file's budget.")
    ] = None,
    output: OutputOptions,
) -> ExitCode:
    """Run a job file's requests, agents and timed edits, and check what they expect.

    \b
    Examples:
      zeronav run showcase.toml --png end.png
      zeronav run door.toml --json
      zeronav run crowd.toml
      zeronav run burst.toml --budget-ms 0.5 --trace trace.json

    \b
    A small job file:
      version = 1
      [graphs.room]
      rows = ["..#.", "...."]
      [[requests]]
      start = [0, 0]
      goal = [3, 0]
      expect = { max_length = 5 }
    """
    # Loaded here, so that the other commands start without them.
    from .._job_file.loading import load_plan  # noqa: PLC0415
    from .._run.json_report import run_as_json  # noqa: PLC0415
    from .._run.report import print_report  # noqa: PLC0415
    from .._run.running import run_plan  # noqa: PLC0415

    picture = Picture(output.png, file.name)
    output.keep_intact(file)
    plan = load_plan(file)
    if budget_ms is not None:
        plan = plan.with_budget(budget_ms)
    finished = run_plan(plan, output.trace, picture)
    if output.as_json:
        print_json(run_as_json(finished))
    else:
        print_report(file, finished)
    return ExitCode.SUCCESS if finished.passed else ExitCode.FAILURE
