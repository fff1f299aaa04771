"""All output for people. Text goes out as it is: never as markup, never as control codes."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..._checks import shown

MAX_STOPS_SHOWN = 12


def say(line: str = "", style: str = "") -> None:
    _print_line(Console(), line, style)


def warn(line: str) -> None:
    _print_line(Console(stderr=True), line, "")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> None:
    """The first `text_columns` columns hold words, and the others figures."""
    console = Console()
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(
            heading, justify="left" if index < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(_plain(cell, console) for cell in row))
    console.print(table)


def abridged(stops: Sequence[str]) -> Sequence[str]:
    """Only the two ends of a long way."""
    kept = MAX_STOPS_SHOWN // 2
    return [*stops[:kept], "...", *stops[-kept:]] if len(stops) > MAX_STOPS_SHOWN else stops


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float) -> str:
    return f"{value:.7g}"


def point_text(point: Iterable[float]) -> str:
    return f"({', '.join(f'{coordinate:.10g}' for coordinate in point)})"


def spot_text(spot: Iterable[float] | str) -> str:
    return shown(spot) if isinstance(spot, str) else point_text(spot)


def status_text(status: str, reason: str | None) -> str:
    return status if reason is None else f"{status} ({reason})"


def _print_line(console: Console, line: str, style: str) -> None:
    console.print(_plain(line, console), style=style, soft_wrap=True)


def _plain(text: str, console: Console) -> Text:
    """With escapes for what a terminal would obey, and for what its encoding lacks."""
    printable = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return Text(printable.encode(console.encoding, "backslashreplace").decode(console.encoding))
