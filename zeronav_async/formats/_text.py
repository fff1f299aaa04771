"""Text files as editors and spreadsheets save them."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._checks import shown
from .._errors import FormatError
from ._files import MAX_FILE_BYTES, File, opened, read_bytes

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
MAX_DIGITS = 18
HEAD_BYTES = 4096
PIECE_LENGTH = 1 << 18

_LINE = re.compile(r"^.*$", re.MULTILINE)
_CONTENT = re.compile(r"[^\s;,]")  # A spreadsheet saves an empty row as its separators.
_WORD = re.compile(r'[^\s;,"]+')


class Line(NamedTuple):
    """A line that is not blank, without the space around it."""

    file: File
    number: int
    text: str

    def error(self, cause: str) -> FormatError:
        return FormatError(self.file, self.number, cause)

    def words(self) -> list[str]:
        """As a header's words are compared: in lower case, whatever separates them."""
        return _WORD.findall(self.text.lower())

    def whole_number(self, field: str, name: str) -> int:
        if not (field.isascii() and field.isdigit()):
            raise self.error(f"{name} must be a whole number, 0 or more, not {shown(field)}")
        if len(field) > MAX_DIGITS:
            raise self.error(f"{name} is too large: {shown(field)}")
        return int(field)


def read_text(file: File, max_bytes: int = MAX_FILE_BYTES) -> str:
    return text_of(file, read_bytes(file, max_bytes))


def first_lines(file: File) -> Iterator[Line]:
    """Those at its very start, without reading the rest. Nothing about the text is checked."""
    data = read_bytes(file, first=HEAD_BYTES)
    text = _with_newlines(data.decode(_evident_encoding(data) or "utf-8", errors="replace"))
    return lines_of(file, text.rpartition("\n")[0])


def pieces_of(file: File) -> Iterator[str]:
    """The text without holding all of it, for counting. Nothing about it is checked."""
    with opened(file) as stream:
        encoding = _evident_encoding(stream.read(4)) or "utf-8"
        stream.seek(0)
        with io.TextIOWrapper(stream, encoding.replace("utf-8", "utf-8-sig"), "replace") as text:
            while piece := text.read(PIECE_LENGTH):
                yield piece


def read_json(file: File) -> Any:
    return json_of(file, read_text(file))


def json_of(file: File, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise FormatError(file, error.lineno, f"this is not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise FormatError(file, None, "its JSON is too deep, or a number too long") from None


def text_of(file: File, data: bytes) -> str:
    """The file's text, with every line ending as a newline."""
    text = _with_newlines(_decoded(file, data))
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise FormatError(file, line, "there is a zero byte, so this is not a text file")
    if not _CONTENT.search(text):
        raise FormatError(file, None, "the file is empty")
    return text


def lines_of(file: File, text: str) -> Iterator[Line]:
    for number, match in enumerate(_LINE.finditer(text), start=1):
        if _CONTENT.search(line := match[0]):
            yield Line(file, number, line.strip())


def _with_newlines(text: str) -> str:
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _decoded(file: File, data: bytes) -> str:
    encoding = _evident_encoding(data)
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding is None:
            return data.decode("cp1252", errors="replace")  # What Windows calls ANSI.
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        cause = f"the text is not valid {encoding.upper()}: {error.reason}"
        raise FormatError(file, line, cause) from None


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    # Every format begins in ASCII, which in UTF-16 has a zero for every other byte.
    zeros = tuple(byte == 0 for byte in data[:4])
    if zeros == (False, True, False, True):
        return "utf-16-le"
    if zeros == (True, False, True, False):
        return "utf-16-be"
    return None
