"""Move units over a hex map. It shows where the chosen one can go, and its path to the pointer.

Needs the extra `game`. Run: python demos/tactics.py
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pygame

import zeronav_async as zn

MAP = """
....ff......~~....ff..
...fff..^^..~~...fff..
....f..^^^...~~...f...
........^....~~.......
..=================...
......f......~~....^^.
.....fff....~~....^^^.
..^^..ff....~~..f..^..
.^^^.......~~..fff....
..^........==...f.....
...........~~.........
"""
GROUND = {  # Each has a cost to enter, and a colour.
    ".": (1, "#93b56a"),
    "=": (0.5, "#cbb98a"),
    "f": (2, "#4f8050"),
    "^": (3, "#94897b"),
    "~": (np.inf, "#5a93c4"),
}
FENCE = [((2, 5), (2, 6)), ((3, 5), (2, 6)), ((3, 5), (3, 6)), ((1, 5), (2, 6)), ((1, 5), (1, 6))]
CELL = 44  # Neighbouring centres are one unit, and this many pixels, apart.
WINDOW, FPS = (1030, 480), 60
INK, LIGHT, REACH = "#1b1f26", "#ffffff", (255, 255, 255, 90)
CORNERS = [pygame.Vector2(0, CELL / 3**0.5).rotate(60 * turn) for turn in range(6)]

Cell = tuple[int, int]


@dataclass
class Unit:
    name: str
    cell: Cell
    moves: float
    colour: str


class Tactics:
    def __init__(self, nav: zn.Runtime) -> None:
        self.nav, self.ground = nav, np.array([list(row) for row in MAP.split()])
        costs = np.vectorize(lambda kind: GROUND[kind][0], otypes=[float])(self.ground)
        self.board = zn.HexGraph(np.ones(costs.shape, bool), costs=costs, step_cost="enter")
        for a, b in FENCE:
            self.board.set_passable(a, b, False)
        self.units = [
            Unit("Rider", (3, 4), 6, "#f5c84c"),
            Unit("Guard", (6, 3), 3, "#f0605d"),
            Unit("Scout", (8, 18), 5, "#b58cf0"),
        ]
        for unit in self.units:
            self.board.set_walkable(unit.cell, False)  # A range may still start there.
        self.pointer: Cell | None = None
        self.choose(self.units[0])

    def choose(self, unit: Unit) -> None:
        self.unit = unit
        self.search = self.nav.compute_range(
            self.board, self.board.center_of(unit.cell), unit.moves
        )

    def path(self) -> zn.PathResult | None:
        """The range holds every path within it, so this needs no search."""
        if self.pointer is None or not self.search.done:
            return None
        return self.search.result().path_to(self.board.center_of(self.pointer)) or None

    def handle(self, event: pygame.Event) -> None:
        if event.type not in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            return
        try:
            self.pointer = self.board.index_of(np.subtract(event.pos, CELL * 0.8) / CELL)
        except zn.NavError:
            self.pointer = None
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.click()

    def click(self) -> None:
        unit = next((unit for unit in self.units if unit.cell == self.pointer), self.unit)
        if unit.cell != self.pointer and self.path():
            self.board.set_walkable(unit.cell, True)
            self.board.set_walkable(self.pointer, False)
            unit.cell = self.pointer
        self.choose(unit)

    def pixel_of(self, cell: Cell) -> pygame.Vector2:
        return pixel_at(self.board.center_of(cell))


def pixel_at(point) -> pygame.Vector2:
    return (pygame.Vector2(point[0], point[2]) + pygame.Vector2(0.8)) * CELL


def hexagon(center: pygame.Vector2) -> list[pygame.Vector2]:
    return [center + corner for corner in CORNERS]


def draw(game: Tactics, screen: pygame.Surface, font: pygame.font.Font) -> None:
    screen.fill(INK)
    for cell, kind in np.ndenumerate(game.ground):
        pygame.draw.polygon(screen, GROUND[kind][1], outline := hexagon(game.pixel_of(cell)))
        pygame.draw.aalines(screen, "#3d4a3d", True, outline)
    glow = pygame.Surface(WINDOW, pygame.SRCALPHA)
    for point in game.search.result().points if game.search.done else ():
        pygame.draw.polygon(glow, REACH, hexagon(pixel_at(point)))
    screen.blit(glow)
    for a, b in FENCE:
        middle, step = (
            game.pixel_of(a).lerp(game.pixel_of(b), 0.5),
            game.pixel_of(b) - game.pixel_of(a),
        )
        half = step.rotate(90) / 12**0.5
        pygame.draw.line(screen, "#5b3a1e", middle - half, middle + half, 6)
    news = f"{game.unit.name}: {game.unit.moves} moves. Click a unit, or a lit cell."
    if (path := game.path()) and len(path.points) > 1:
        pygame.draw.lines(screen, INK, False, list(map(pixel_at, path.points)), 4)
        pygame.draw.circle(screen, INK, pixel_at(path.points[-1]), 7)
        news += f" That way takes {path.cost:g}."
    for unit in game.units:
        pygame.draw.circle(
            screen, LIGHT if unit is game.unit else INK, game.pixel_of(unit.cell), 16
        )
        pygame.draw.circle(screen, unit.colour, game.pixel_of(unit.cell), 13)
    screen.blit(font.render(news, True, LIGHT), (16, WINDOW[1] - 28))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshot", metavar="FILE", help="save a picture, and quit")
    screenshot = parser.parse_args().screenshot
    pygame.display.init()
    pygame.font.init()
    screen, font, clock = (
        pygame.display.set_mode(WINDOW),
        pygame.font.Font(None, 24),
        pygame.Clock(),
    )
    with zn.Runtime() as nav:
        game = Tactics(nav)
        while not pygame.event.peek(pygame.QUIT):
            for event in pygame.event.get(exclude=pygame.QUIT):
                game.handle(event)
            nav.tick()
            if screenshot:
                game.pointer = (2, 10)
            draw(game, screen, font)
            if screenshot and game.search.done:
                pygame.image.save(screen, screenshot)
                break
            pygame.display.flip()
            clock.tick(FPS)
    pygame.quit()


if __name__ == "__main__":
    main()
