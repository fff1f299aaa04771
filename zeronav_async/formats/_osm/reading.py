"""XML and PBF files, with osmium's errors as ours."""

import bisect
import re
import textwrap
from xml.parsers import expat

from ..._errors import FormatError
from .._compressed import unpacked
from .._files import File, read_bytes
from .._text import text_of
from .streets import OffTheGlobeError, Streets, imported_osmium, parse_only, streets_in

MAX_SEARCHED_BYTES = 1 << 26
"""Finding the line of an error parses the file some twenty times."""

_DECLARATION = re.compile(rb"\s*<\?xml\s[^>]*\?>", re.IGNORECASE)
_DELETION = re.compile(rb"""action\s*=\s*["']delete""")
_OVERPASS_FAILURE = re.compile(rb"<remark>\s*(runtime error[^<]*)")
_SYNTAX_ERROR = re.compile(r"XML parsing error at line (\d+), column \d+: (.*)")


def read_pbf(file: File) -> Streets:
    data = read_bytes(file)
    if not data:
        raise FormatError(file, None, "the file is empty")
    errors = _parser_errors()
    try:
        return streets_in(data, "pbf")
    except errors as error:
        raise FormatError(file, None, f"this is not valid PBF: {_brief(error)}") from None


def read_xml(file: File) -> Streets:
    data = _clean_xml(file)
    if failure := _OVERPASS_FAILURE.search(data):
        cause = f"the export is incomplete; Overpass says: {_brief(failure[1].decode())}"
        raise FormatError(file, _line_at(data, failure.start()), cause)
    errors = _parser_errors()
    try:
        return streets_in(data, "osm", _deleted_in(data))
    except expat.ExpatError as error:
        raise _syntax_error(file, error.lineno, expat.ErrorString(error.code)) from None
    except OffTheGlobeError as error:
        found = re.search(rb"""<node\s[^>]*\bid\s*=\s*["']%d["']""" % error.node, data)
        line = _line_at(data, found.start()) if found else None
        raise FormatError(file, line, str(error)) from None
    except errors as error:
        if syntax := _SYNTAX_ERROR.match(str(error)):
            raise _syntax_error(file, int(syntax[1]), syntax[2]) from None
        cause = f"this is not valid OpenStreetMap XML: {_brief(error)}"
        raise FormatError(file, _line_of(str(error), data), cause) from None


def _parser_errors() -> tuple[type[Exception], ...]:
    return (RuntimeError, ValueError, IndexError, imported_osmium().InvalidLocationError)


def _clean_xml(file: File) -> bytes:
    """UTF-8 on the same lines. The declaration goes, as editors do not update its encoding."""
    data = text_of(file, unpacked(file, read_bytes(file))).encode()
    found = _DECLARATION.match(data)
    return b"\n" * found[0].count(b"\n") + memoryview(data)[found.end() :] if found else data


def _deleted_in(data: bytes) -> set[tuple[str, int]]:
    """JOSM keeps what was deleted, under an attribute that osmium does not read."""
    deleted = set()

    def note(element: str, attributes: dict[str, str]) -> None:
        if attributes.get("action") == "delete":
            deleted.add((element, int(attributes.get("id", 0))))

    if _DELETION.search(data):
        parse_only(data, "osm")  # It refuses entities, which expat would expand, and wrong ids.
        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        parser.Parse(data, True)
    return deleted


def _line_of(message: str, data: bytes) -> int | None:
    """For a wrong value osmium gives no line, so find the shortest start that fails alike."""

    def fails(size: int) -> bool:
        try:
            parse_only(data[:size], "osm")
        except _parser_errors() as error:
            return str(error) == message
        return False

    if len(data) > MAX_SEARCHED_BYTES:
        return None
    size = bisect.bisect_left(range(len(data) + 1), True, lo=1, key=fails)
    return _line_at(data, size - 1) if size <= len(data) else None


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _syntax_error(file: File, line: int, reason: str) -> FormatError:
    if reason in ("no element found", "unclosed token"):
        return FormatError(file, line, "the XML ends too soon; is the file cut short?")
    return FormatError(file, line, f"this is not valid XML: {reason}")


def _brief(message: object) -> str:
    """On one short line, since it may quote the file."""
    return textwrap.shorten(str(message), 160, placeholder=" ...")
