"""`--png`: a picture of the world as a command leaves it."""

import io
from pathlib import Path

from ..._errors import ArgumentError
from ..._runtime import Runtime
from ...formats._extras import imported


class Picture:
    """Made before the work that it shows, so that a wrong name or a missing extra wastes none."""

    def __init__(self, file: Path | None, title: str) -> None:
        self._file, self._title = file, title
        if file is None:
            return
        if file.suffix.lower() != ".png":
            raise ArgumentError("--png must name a .png file")
        imported("matplotlib", extra="viz", needed_by="--png")

    @property
    def is_wanted(self) -> bool:
        return self._file is not None

    def save(self, nav: Runtime, *things: object) -> None:
        if self._file is not None:
            from ... import viz  # noqa: PLC0415 - matplotlib takes long to load

            content = io.BytesIO()
            viz.draw(nav, *things, title=self._title).savefig(content, format="png")
            self._file.write_bytes(content.getvalue())
