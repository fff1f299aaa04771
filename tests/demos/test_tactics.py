import os
import subprocess
import sys

import pytest

pygame = pytest.importorskip("pygame")

from demos import tactics as demo  # noqa: E402 - it needs pygame


def click(game, cell):
    event = pygame.Event(pygame.MOUSEBUTTONDOWN, pos=game.pixel_of(cell), button=pygame.BUTTON_LEFT)
    game.handle(event)
    game.nav.run_until_idle()


def test_a_unit_moves_only_within_its_range_and_others_are_in_its_way(nav):
    game = demo.Tactics(nav)
    rider, guard, _ = game.units
    nav.run_until_idle()
    click(game, (4, 17))  # Twelve cells of road, from (4, 5) on, take it as far as column 16.
    assert rider.cell == (3, 4)
    click(game, (4, 16))
    assert rider.cell == (4, 16)
    click(game, guard.cell)
    assert game.unit is guard
    click(game, (6, 4))
    assert (guard.cell, game.board.walkable[6, 3], game.board.walkable[6, 4]) == (
        (6, 4),
        True,
        False,
    )


def test_the_program_saves_a_screenshot(tmp_path):
    file, environment = tmp_path / "tactics.png", os.environ | {"SDL_VIDEODRIVER": "dummy"}
    command = [sys.executable, demo.__file__, "--screenshot", file]
    subprocess.run(command, env=environment, check=True, timeout=60)
    assert pygame.image.load(file).size == demo.WINDOW
