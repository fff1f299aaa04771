"""The optional package trimesh, and its errors as ours."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

from .._checks import shown
from .._errors import FormatError, NavError
from ._extras import imported
from ._files import File


def imported_trimesh() -> Any:
    return imported("trimesh", extra="meshes", needed_by="this mesh format")


@contextlib.contextmanager
def reading(file: File, kind: str) -> Iterator[Any]:
    """Gives trimesh, whose parsers meet a broken file with errors of every type."""
    trimesh = imported_trimesh()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield trimesh
    except NavError:
        raise
    except Exception as error:
        cause = f"this is not valid {kind}: {type(error).__name__} {shown(str(error))}"
        raise FormatError(file, None, cause) from error
