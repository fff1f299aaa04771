import re
import runpy
from pathlib import Path

DEMO = Path(__file__).parents[2] / "demos" / "streaming.py"


def test_the_ground_keeps_up_with_the_player_within_its_limit(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [DEMO.name])
    runpy.run_path(str(DEMO), run_name="__main__")
    out = capsys.readouterr().out

    def number(pattern):
        return int(re.search(pattern, out)[1])

    assert number(r"reached x = (\d+)") > 100
    assert "from there: success" in out
    assert min(number(r"late (\d+)"), number(r"failed (\d+)"), number(r"(\d+) evicted")) > 0
    assert number(r"(\d+) held of") <= number(r"at most (\d+)")
