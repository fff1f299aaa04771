import json
from pathlib import Path

import attrs
import pytest

from zeronav_async.cli import main

MAP = "type octile\nheight 3\nwidth 6\nmap\n.@..@.\n.T..@.\n....@.\n"


@attrs.frozen
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    @property
    def refusal(self):
        """The one line that bad input must end with."""
        assert (self.code, self.out, self.err.count("\n")) == (2, "", 1)
        return self.err


@pytest.fixture
def zeronav(capsys, tmp_path, monkeypatch):
    """Runs the command line in a folder that holds `room.map`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "100")
    Path("room.map").write_text(MAP)
    return lambda *arguments: Ran(main([str(each) for each in arguments]), *capsys.readouterr())


@pytest.fixture
def run_job(zeronav):
    def run(text, *options):
        Path("job.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return zeronav("run", "job.toml", *options)

    return run
