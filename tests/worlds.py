"""Small worlds for tests, and ways to run them."""

import numpy as np

import zeronav_async as zn


def drawn(picture, **options):
    """A grid from rows of text, in which `#` is a wall."""
    return zn.GridGraph([[mark != "#" for mark in row] for row in picture.split()], **options)


def open_grid(side, **options):
    return zn.GridGraph(np.ones((side, side), bool), **options)


def rough_grid(side=128, seed=0):
    """Open ground with uneven costs, on which a search from corner to corner takes many steps."""
    return open_grid(side, costs=np.random.default_rng(seed).uniform(1, 4, (side, side)))


def random_walls(rng, shape):
    """Specks and long walls, so that there are both mazes and room to jump."""
    walkable = rng.random(shape) >= rng.choice([0, 0.02, 0.1, 0.25, 0.4])
    for _ in range(rng.integers(6)):
        corner = rng.integers(shape)
        size = rng.integers(1, 3, len(shape))
        axis = rng.integers(len(shape))
        size[axis] = rng.integers(1, shape[axis] + 1)
        walkable[tuple(map(slice, corner, corner + size))] = False
    return walkable


def random_cell(rng, shape):
    y, z, x = rng.integers((1, *shape)[-3:]).tolist()
    return (x, y, z)


def finish(nav, job):
    return nav.run_until(job, dt=1 / 60)


def recorded(signal):
    """A list that fills with the signal's values."""
    values = []
    signal.connect(values.append)
    return values
