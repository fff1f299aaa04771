"""Saving a navmesh to a file, and loading one. It is the only I/O below `formats`."""

import weakref

import numpy as np

from .._errors import ArgumentError, FormatError, NotReady
from .._files import MAX_FILE_BYTES, File, checked_file, read_bytes, replace_whole
from .._geometry.boxes import EVERYWHERE
from .._geometry.prisms import AnyShape
from .._scheduling.blocking import run_inline
from .._scheduling.job import Priority
from .bake.pipeline import BakedSector
from .config import Key
from .file_format import checked_digest, decoded, encoded
from .fixed import FixedMesh
from .pins import SectorPins
from .provider import GeometryProvider
from .soup import TriangleSoup
from .store import SectorStore

_loaded = weakref.WeakValueDictionary[bytes, FixedMesh]()
"""These are in use, by their files' digests. None ever changes, so sharing them shows nowhere."""


def load(file: File) -> FixedMesh:
    content = read_bytes(checked_file(file))
    try:
        digest = checked_digest(content)
        return _loaded.get(digest) or _loaded.setdefault(digest, decoded(content))
    except ValueError as error:
        raise FormatError(file, None, str(error)) from None


def save(store: SectorStore, file: File) -> None:
    checked_file(file)
    store.require_alive()
    if store.provider is None:
        sectors = {key: baked for key in store.sectors if (baked := store.current(key))}
    else:
        sectors = _baked_sectors(store, store.provider)
    if not sectors:
        raise NotReady("the navmesh has no sector to save; add geometry, or use `mesh.build(box)`")
    content = encoded(FixedMesh(store.lattice, store.origin, sectors, _occluders(store, sectors)))
    if len(content) > MAX_FILE_BYTES:
        raise ArgumentError(
            f"file would have {len(content):,} bytes, and the limit is {MAX_FILE_BYTES:,}; "
            "save the level in parts"
        )
    try:
        decoded(content)
    except ValueError as error:
        raise FormatError(
            file, None, f"it was not written, as it would not load: {error}"
        ) from None
    replace_whole(file, content)


def _baked_sectors(store: SectorStore, provider: GeometryProvider) -> dict[Key, BakedSector]:
    """Take those in memory and under added geometry, baking any that is missing or out of date."""
    keys = set(filter(store.is_resident, store.sectors))
    for rect in provider.rects_in():
        keys.update(store.lattice.check_size(rect, "a geometry").sectors())
    # These are taken first, since a bake may evict them.
    fresh = (each for each in store.sectors.values() if not each.is_outdated)
    sectors = {each.key: each.baked for each in fresh if each.baked is not None}
    pins = SectorPins(store, Priority.NORMAL, None)
    for key in sorted(keys - sectors.keys()):
        if provider.is_async:
            raise NotReady(f"the sector {key} waits for an async source; await `mesh.build(box)`")
        try:
            baked = run_inline(pins.obtain(key, is_fresh=True), store.scheduler).baked
        finally:
            pins.release()
        assert baked is not None
        sectors[key] = baked
    return sectors


def _occluders(
    store: SectorStore, sectors: dict[Key, BakedSector]
) -> tuple[TriangleSoup | AnyShape, ...]:
    """Gather what cover hides behind, with all the triangles as one soup."""
    pieces = (store.provider or store.obstacles).pieces_in(EVERYWHERE)
    shapes = [*(store.fixed.occluders if store.fixed else ()), *(piece.shape for piece in pieces)]
    soups = [shape for shape in shapes if isinstance(shape, TriangleSoup)]
    if pages := b"".join(page for baked in sectors.values() for page in baked.streamed):
        # Each sector that a streamed triangle lies over has kept it.
        corners = np.unique(np.frombuffer(pages).reshape(-1, 9), axis=0).reshape(-1, 3)
        vertices, indices = np.unique(corners, axis=0, return_inverse=True)
        soups.append(
            TriangleSoup(vertices, indices.reshape(-1, 3).astype(np.int32), None).chunked()
        )
    if len(soups) > 1:
        firsts = np.cumsum([0, *(len(soup.vertices) for soup in soups[:-1])], dtype=np.int32)
        triangles = [soup.triangles + first for soup, first in zip(soups, firsts, strict=True)]
        vertices = np.concatenate([soup.vertices for soup in soups])
        soups = [TriangleSoup(vertices, np.concatenate(triangles), None).chunked()]
    return (*soups, *(shape for shape in shapes if not isinstance(shape, TriangleSoup)))
