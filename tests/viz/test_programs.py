"""The programs in the repository that save pictures."""

import re
import runpy
from pathlib import Path

import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from zeronav_async.viz import _colours

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def run(monkeypatch, program, *arguments):
    monkeypatch.setattr("sys.argv", [program, *map(str, arguments)])
    runpy.run_path(str(ROOT / program), run_name="__main__")


def test_the_manuals_pictures_are_small_and_all_in_use(monkeypatch, tmp_path):
    run(monkeypatch, "docs/pictures.py", tmp_path)
    pages = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    linked = set(re.findall(r"images/(\w+\.png)\)", pages))
    sizes = {file.name: file.stat().st_size for file in tmp_path.iterdir()}
    assert len(sizes) == 8
    assert set(sizes) <= linked <= {file.name for file in ROOT.glob("docs/images/*")}
    assert max(sizes.values()) < 80_000


@pytest.mark.parametrize("demo", ["showcase", "streaming", "traffic"])
def test_a_demo_draws_its_path(monkeypatch, tmp_path, demo):
    run(monkeypatch, f"demos/{demo}.py", "--png", tmp_path / "demo.png")
    with Image.open(tmp_path / "demo.png") as image:
        counts = {colour: count for count, colour in image.convert("RGB").getcolors(1 << 20)}
    blue = tuple(round(255 * part) for part in to_rgb(_colours.PATH))
    assert counts[blue] > 150  # The legend alone has fewer.
