"""Reads a job file. Every mistake leaves as a `FormatError` with its line."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ..._errors import FormatError
from ...formats._text import read_text
from .key_lines import line_of
from .mistakes import JobFileError
from .plan import Plan
from .planning import planned
from .structuring import structured
from .totals import check_headings

MAX_JOB_BYTES = 4 << 20

_TOML_ERROR = re.compile(r"(.*) \(at line (\d+), (column \d+)\)", re.DOTALL)


def load_plan(file: Path) -> Plan:
    text = read_text(file, MAX_JOB_BYTES)
    check_headings(file, text)
    try:
        return planned(structured(_parsed(file, text)), file.parent)
    except JobFileError as error:
        raise FormatError(file, line_of(error.key, text), str(error)) from None


def _parsed(file: Path, text: str) -> dict[str, Any]:
    line = None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, line = str(error), text.rstrip().count("\n") + 1
        if place := _TOML_ERROR.fullmatch(cause):
            cause, line = f"{place[1]} at {place[3]}", int(place[2])
    except RecursionError:
        cause = "its values are nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    raise FormatError(file, line, f"this is not valid TOML: {cause}")
