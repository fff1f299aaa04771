"""A small file of each format, and the ways in which people save and break files."""

import codecs
import random

from zeronav_async.formats import load_grid, load_scenarios

SAMPLES = {
    ".map": "type octile\nheight 3\nwidth 4\nmap\n.@O.\nGTWS\n....\n",
    ".3dmap": "voxel 3 2 4\n1 0 2\n2 1 3\n",
    ".scen": "version 1\n0\ta.map\t4\t3\t0\t1\t3\t2\t3.41421\n1\ta.map\t4\t3\t2\t2\t1\t2\t1\n",
    ".3dscen": "version 1\na.3dmap\n0 1 2 2 0 3 2.73205081 1.005\n0 0 0 1 0 0 1 1.000\n",
}

ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n") + "\n\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing space": lambda text: text.replace("\n", " \t\n").encode(),
    "indented": lambda text: ("  " + text.replace("\n", "\n  ")).encode(),
    "ctrl-z": lambda text: (text + "\x1a").encode(),
}

SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\n\r\t -.,;\"'#[]{}=\\@09e\xff\x1b"),
    *(word.encode() for word in ("nan", "inf", "1e999", "9" * 30, "9" * 5000, "²", "٣", "\u2028")),
    codecs.BOM_UTF16_LE,
]


def content_of(file):
    if file.suffix.lower().endswith("scen"):
        return load_scenarios(file)
    return load_grid(file).walkable.tolist()


def drawn(grid):
    return ["".join("#."[is_open] for is_open in row) for row in grid.walkable.tolist()]


def mutations(data, count):
    """The same damaged copies on every run."""
    rng = random.Random(0)
    for _ in range(count):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(damaged) + 1)
            end = start + rng.choice((0, 0, 1, 1, 1, 2, 8, len(data)))
            echo = data[rng.randrange(len(data)) :][: rng.randrange(20)]
            damaged[start:end] = rng.choice((b"", echo, rng.choice(SPLINTERS), rng.randbytes(1)))
        yield bytes(damaged)
