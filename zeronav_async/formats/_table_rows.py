"""The rows of a table, as spreadsheets and scripts save it."""

import csv
import functools
import io
import re
from typing import NamedTuple

from .._errors import FormatError
from ._files import File
from ._wall_values import Value, value_of

_SEPARATOR_LINE = re.compile(r'\s*+"?sep=(.)"?[ \t;,]*$', re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]*"')


class Row(NamedTuple):
    line: int
    values: list[Value]


def rows_of(file: File, text: str) -> list[Row]:
    """Without blank lines. A line of nothing but separators is a row of empty cells."""
    if stated := _SEPARATOR_LINE.match(text):
        separator = stated[1]
        text = "\n" * stated[0].count("\n") + text[stated.end() :]
    else:
        separator = _separator_in(text)
    if separator == '"':
        raise FormatError(file, 1, "a quotation mark cannot be the separator")
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    # Space after a closing quote is harmless, but the strict reader would refuse it.
    text = re.sub('" ++' if separator == "\t" else '"[ \t]++(?=[,;\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    parsed = functools.cache(value_of)
    rows, line = [], 1
    try:
        for fields in reader:
            if len(fields) > 1 or "".join(fields).strip():
                rows.append(Row(line, list(map(parsed, fields))))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(file, line, f"the row is broken; check its quotes ({error})") from None
    return rows


def _separator_in(text: str) -> str:
    """The comma comes late, since beside another separator it is a decimal comma."""
    bare = _QUOTED.sub("q", text)
    inner = "\n".join(line.strip() for line in bare.split("\n"))
    for separator in ";\t,|":
        if separator in inner and not (separator == "\t" and ",\t" in inner):
            return separator
    return "\t" if "\t" in bare and " " not in inner else " "
