"""A file that is cut, altered or foreign is refused, and one that is taken harms no query."""

import contextlib
import math
import pickle
import struct

import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh.saved import FIXTURE, file_of, parts_of, sealed

CONTENT = FIXTURE.read_bytes()


@pytest.fixture
def load(nav, tmp_path):
    def load(content):
        (tmp_path / "a.znav").write_bytes(content)
        return nav.load_navmesh(tmp_path / "a.znav")

    return load


def test_the_manuals_description_gives_the_same_file():
    assert file_of(*parts_of(CONTENT)) == CONTENT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"v 0 0 0\n", "not a navmesh"),
        (pickle.dumps(print), "not a navmesh"),
        (CONTENT[:5], "cut short"),
        (CONTENT[:-1], "cut short"),
        (CONTENT + b"\n", "altered"),
        (CONTENT.replace(b"\r\n", b"\n"), "as text"),
        (CONTENT.decode("latin-1").encode("utf-8-sig"), "as text"),
        (CONTENT.decode("latin-1").encode("utf-16"), "as text"),
        (CONTENT[:8] + struct.pack("<I", 2) + CONTENT[12:], "version 2.*upgrade"),
        (sealed(CONTENT[:12] + struct.pack("<I", 2**32 - 1) + CONTENT[16:-32]), "header"),
        (sealed(CONTENT[:12] + struct.pack("<I", 10**5) + b"[" * 10**5), "header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(nav, load, content, cause):
    with pytest.raises(zn.FormatError, match=rf"a\.znav: .*{cause}"):
        load(content)
    assert nav.navmeshes == ()


def test_any_cut_and_any_flipped_bit_is_refused_even_while_the_whole_file_is_in_use(load):
    load(CONTENT)
    for offset in [*range(20), *range(20, len(CONTENT), len(CONTENT) // 100), len(CONTENT) - 1]:
        flipped = bytearray(CONTENT)
        flipped[offset] ^= 1 << offset % 8
        for content in (flipped, CONTENT[:offset]):
            with pytest.raises(zn.FormatError):
                load(content)


def put(name, index, value):
    def change(header, tables):
        where = tables if name in tables else header
        where[name][index] = value(where[name]) if callable(value) else value

    return change


def first_twin(is_wanted, value):
    def change(header, tables):
        twins = tables["corners"][:, 1]
        index = is_wanted(twins).argmax()
        twins[index] = value(twins, index)

    return change


def turn_over(header, tables):
    """Mirror a sector that has no seam along X any more, so that nothing else is wrong."""
    x, _, _, vertices, *_ = tables["sectors"][0]
    tables["vertices"][:vertices, 0] = (2 * x + 1) * 8 - tables["vertices"][:vertices, 0]
    tables["corners"][:, 1] = tables["corners"][:, 1].clip(min=-1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (put("config", "cell_size", 0), "cell_size"),
        (put("config", "colour", 1), "colour"),
        (put("materials", 0, [1]), "material"),
        (put("obstacles", 0, {}), "header"),
        (put("rows", "cover", 10**30), "size that the header states"),
        (put("sectors", (0, 0), 2**31 - 1), "too far"),
        (put("sectors", (0, 2), 99), "materials that are not listed"),
        (put("sectors", (0, 3), -1), "do not add up"),
        (put("vertices", (0, 1), math.nan), "vertex lies outside"),
        (put("vertices", (0, 0), 100), "vertex lies outside"),
        (put("polygons", (0, 0), 2), "number of corners"),
        (put("polygons", (0, 0), 2**31 - 1), "number of corners"),
        (put("polygons", (0, 1), 9), "material that is not listed"),
        (put("corners", (0, 0), 10**6), "names no vertex"),
        (put("corners", (0, 1), -6), "twin that does not exist"),
        (put("corners", (0, 1), 10**6), "twin that does not exist"),
        (first_twin(lambda twins: twins >= 0, lambda _, index: index), "do not match"),
        (first_twin(lambda twins: twins >= 0, lambda *_: -1), "do not match"),
        (first_twin(lambda twins: twins < -1, lambda twins, at: -2 - (-2 - twins[at] ^ 1)), "seam"),
        (turn_over, "not convex"),
        (put("cover", (0, 1), math.inf), "cover is not a point"),
        (put("cover", (0, 0), 1000), "outside its sector"),
        (put("cover", (0, 3), 2), "no direction"),
        (put("links", (0, 6), 2), "wrong end or kind"),
        (put("links", (0, 4), math.nan), "wrong end or kind"),
        (put("links", (0, 3), 1000), "longer than"),
        (put("links", (0, slice(0, 6, 3)), 1000), "outside its sector"),
        (put("level_vertices", (0, 0), math.nan), "vertex of the level"),
        (put("level_triangles", (0, 0), -1), "names no vertex"),
    ],
)
def test_a_right_checksum_does_not_excuse_a_wrong_structure(load, change, cause):
    header, tables = parts_of(CONTENT)
    change(header, tables)
    with pytest.raises(zn.FormatError, match=cause):
        load(file_of(header, tables))


def one_sector(points, polygons, corners, keys=((0, 0),)):
    header, tables = parts_of(CONTENT)
    tables = {name: table[:0] for name, table in tables.items()} | {
        "sectors": np.array(
            [(*key, 0, len(points), len(polygons), len(corners), 0, 0) for key in keys], "<i4"
        ),
        "vertices": np.array([(x, 0, z) for x, z in points] * len(keys), "<f8"),
        "polygons": np.array([(count, 0) for count in polygons] * len(keys), "<i4"),
        "corners": np.array(corners * len(keys), "<i4"),
    }
    return file_of(header | {"rows": {name: len(rows) for name, rows in tables.items()}}, tables)


POINTS = [(1, 1), (7, 1), (4, 7), (4, 3)]
TRIANGLE = [(0, -1), (1, -1), (2, -1)]
RING = [(0, -1), (1, 5), (3, 7), (1, -1), (2, 8), (3, 1), (2, -1), (0, 2), (3, 4)]


def test_a_file_made_from_the_manual_alone_loads(load):
    assert load(one_sector(POINTS, [3, 3, 3], RING)).statistics().area == 18


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([3], TRIANGLE, [(0, 0)] * 2), "twice"),
        (([6], TRIANGLE * 2), "not convex"),
        (([4], [*TRIANGLE, (3, -1)]), "not convex"),
        (([4], [*TRIANGLE, (2, -1)]), "not convex"),
        (([3], [*TRIANGLE, (3, -1)]), "belongs to no polygon"),
        (([3] * 4, [*RING, (0, -1), (1, -1), (3, -1)]), "both amid polygons and elsewhere"),
    ],
)
def test_polygons_that_would_trap_a_search_are_refused(load, arguments, cause):
    with pytest.raises(zn.FormatError, match=cause):
        load(one_sector(POINTS, *arguments))


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    0.002,
    3,
    4000,
    1e300,
    10**400,
    math.nan,
    "bake",
    "polygons",
    [],
    {},
]
ODD_FLOATS = [0, -0.0, 8, 1e-300, 1e7, -2e7, 1e300, math.inf, math.nan]


def mutate_header(value, rng):
    key = rng.choice(list(value)) if isinstance(value, dict) else rng.integers(len(value))
    if value[key] and isinstance(value[key], dict | list) and rng.random() < 0.8:
        mutate_header(value[key], rng)
    else:
        value[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]


def mutate_table(table, rng):
    row, other = rng.integers(len(table), size=2)
    column, kind = rng.integers(table.shape[1]), rng.integers(5)
    if kind == 0:
        table[[row, other]] = table[[other, row]]
    elif kind == 1:
        table[row, column] = table[other, column]
    elif table.dtype.kind == "i":
        table[row, column] = rng.choice([table[row, column] ^ 1, *range(-6, 4), 2**31 - 1])
    elif kind == 2:
        table[row, column] = rng.choice(ODD_FLOATS)
    else:  # All but onto another, which makes slivers and dents.
        target = table[(row + rng.choice([-1, 1, 2])) % len(table)].clip(-1e9, 1e9)
        left = rng.choice([1e-14, 1e-9, 1e-7, 1e-5, 0.5, 0.999])
        table[row] = target + (table[row].clip(-1e9, 1e9) - target) * left


def mutant(content, rng):
    header, tables = parts_of(content)
    if rng.random() < 0.1:
        body = bytearray(content[:-32])
        body[rng.integers(len(body))] ^= 1 << rng.integers(8)
        return sealed(bytes(body))
    if rng.random() < 0.2:
        header["origin"] = "polygons"  # It is allowed the most slack.
    for name in rng.choice(["header", "vertices", "vertices", *tables], rng.integers(1, 4)):
        if name == "header":
            mutate_header(header, rng)
        elif len(tables[name]):
            mutate_table(tables[name], rng)
    return file_of(header, tables)


def ask_everything(nav, mesh, rng):
    points = rng.uniform((-8, 0, 0), (14, 1.6, 14), (8, 3))
    for start, goal in zip(points, points[::-1], strict=True):
        nav.find_path(mesh, start, goal, partial=True, snap=3)
        nav.line_of_sight(mesh, start, goal)
    nav.raycast(mesh, points, points[::-1])
    nav.slide(mesh, points, points[::-1])
    nav.nearest_wall(mesh, points, 5)
    nav.random_point(mesh, rng=1, near=points[0], radius=5)
    nav.find_nearest_point(mesh, (50, 50))
    nav.random_point(mesh, rng=1, reachable_from=points[0])
    mesh.find_cover(points[0], points[1], 20)
    mesh.triangles()
    agent = nav.create_agent(mesh, (-6, 0, 2), speed=20)
    agent.move_to(points[2])
    crate = nav.add_obstacle(zn.Box.around(points[3], (2, 2, 2), 30))
    nav.compute_paths(mesh, points.repeat(6, axis=0), np.tile(points, (6, 1)))
    for _ in range(6):
        nav.tick(0.1, budget_ms=math.inf)
    crate.remove()
    agent.remove()


@pytest.mark.parametrize("seed", range(4))
def test_mutants_with_a_right_checksum_are_refused_or_harmless(nav, load, seed):
    rng, taken = np.random.default_rng(seed), 0
    if seed % 2:
        nav.register_material_cost("mud", 3)
        nav.add_blocker(zn.Box((5, 2), (6, 4)))
    for _ in range(100):
        mesh = None
        with contextlib.suppress(zn.FormatError):
            mesh = load(mutant(CONTENT, rng))
        if mesh is not None:
            ask_everything(nav, mesh, rng)
            mesh.remove()
            taken += 1
    assert 10 < taken < 90
