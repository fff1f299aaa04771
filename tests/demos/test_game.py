import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import zeronav_async as zn

pygame = pytest.importorskip("pygame")

from demos import game as demo  # noqa: E402 - it needs pygame

pytestmark = pytest.mark.slow

NORTH, SOUTH = (12, 5), (12, 18)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def game(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_mode(demo.WINDOW)
    monkeypatch.setattr(demo, "draw", lambda *_: None)  # The screenshot tests that.
    monkeypatch.setattr(pygame.display, "flip", lambda: None)
    with zn.Runtime(budget_steps=200, units_per_metre=demo.CELL) as nav:
        yield (game := demo.Game(nav))
        assert not any(mind.done() for mind in game._minds)
        await game.close()
    pygame.quit()


def click(cell, button=pygame.BUTTON_LEFT):
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=demo.pixel_of(*cell), button=button))


async def play(game, seconds):
    """Return every cell that a hauler stood on, as a column and a row."""
    trodden = set()
    for _ in range(round(seconds * demo.FPS / 6)):
        await game.run(pygame.display.get_surface(), frames=6, fps=math.inf)
        trodden |= {game.grid.index_of(hauler.position)[::-1] for hauler in game.haulers}
    return trodden


@pytest.mark.anyio
async def test_haulers_deliver_by_another_door_when_one_is_shut(game):
    click(NORTH)
    trodden = await play(game, 45)
    assert (NORTH in trodden, SOUTH in trodden) == (False, True)
    assert game.delivered >= demo.HAULERS


@pytest.mark.anyio
async def test_haulers_wait_while_they_are_shut_in(game):
    await play(game, 0.3)
    click(NORTH)
    click(SOUTH)
    assert max(x for x, _ in await play(game, 10)) < 12
    click(NORTH)
    assert max(x for x, _ in await play(game, 6)) > 14


@pytest.mark.anyio
async def test_a_guard_catches_up_with_a_player_that_it_sees(game):
    click((18, 20))
    await play(game, 8)
    assert math.dist(game.player.position.xz, demo.pixel_of(18, 20)) < demo.CELL
    assert game.guards[1].target is game.player
    assert math.dist(game.guards[1].position, game.player.position) < 1.5 * demo.CELL


@pytest.mark.anyio
async def test_no_wall_is_built_on_the_player_or_a_door_or_outside_the_map(game):
    before = game.grid.walkable.copy()
    for cell in [(4, 17), NORTH, (demo.COLUMNS + 2, 3), (-1, 3), (5, 15)]:
        click(cell, pygame.BUTTON_RIGHT)
    await play(game, 0.1)
    assert np.argwhere(game.grid.walkable != before).tolist() == [[15, 5]]


@pytest.mark.anyio
async def test_escape_ends_the_game(game):
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))
    await game.run(pygame.display.get_surface(), frames=5)
    assert not game.frame_ms


def test_the_screenshot_is_small_and_shows_the_game(tmp_path):
    picture = tmp_path / "game.png"
    run = subprocess.run(
        [sys.executable, "-W", "error", "-m", "demos.game", "--screenshot", picture],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"SDL_VIDEODRIVER": "dummy"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert picture.stat().st_size < 80_000
    image = pygame.image.load(picture)
    assert image.get_at(demo.pixel_of(*NORTH)) == pygame.Color(demo.RED)
    assert image.get_at((demo.GRAPH.right - 3, demo.GRAPH.bottom - 1)) != pygame.Color(demo.FLOOR)
