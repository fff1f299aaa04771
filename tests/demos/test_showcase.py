import runpy
from pathlib import Path

DEMO = Path(__file__).parents[2] / "demos" / "showcase.py"


def test_the_path_takes_the_road_until_the_door_closes_and_always_the_ladder(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [DEMO.name])
    runpy.run_path(str(DEMO), run_name="__main__")
    _, before, event, after = capsys.readouterr().out.split("\n\n")
    assert "blocked by a blocker" in event
    for picture, rows_past_the_lava in (before, [6]), (after, [0]):
        title, _, *rows, link = picture.splitlines()
        assert "success" in title
        assert "ClimbLadder from (15.0, 0.0, 2.0) to (15.0, 3.0, 2.0)" in link
        assert [z for z, row in enumerate(rows) if row.split()[7] == "*"] == rows_past_the_lava
    assert "D" in "".join(after.splitlines()[1:])
