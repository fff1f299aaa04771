"""An array of numbers that `numpy.save` wrote."""

import io
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .._checks import shown
from .._errors import FormatError
from ._files import MAX_FILE_BYTES, File, read_bytes

HEADER_BYTES = 1 << 16
MAX_ARRAY_BYTES = 2 * MAX_FILE_BYTES
"""Room for the largest terrain in float64."""

MAX_BYTES = HEADER_BYTES + MAX_ARRAY_BYTES


def read_npy(file: File, check_shape: Callable[[File, tuple[int, ...]], None]) -> NDArray[Any]:
    """A read-only view of the file's bytes. `check_shape` may refuse the shape first."""
    stream = _head(file)
    shape, by_column, dtype = _header(file, stream)
    if dtype.kind not in "biuf":
        held = "Python objects, which are never unpickled" if dtype.hasobject else shown(dtype)
        raise FormatError(file, None, f"the array must hold real numbers, not {held}")
    check_shape(file, shape)
    data = read_bytes(file, MAX_BYTES)
    count, present = math.prod(shape), (len(data) - stream.tell()) // dtype.itemsize
    if present < count:
        cause = f"the header claims {count:,} values, but {present:,} follow; is it cut short?"
        raise FormatError(file, None, cause)
    values = np.frombuffer(data, dtype, count, stream.tell())
    return values.reshape(shape, order="F" if by_column else "C")


def npy_shape(file: File) -> tuple[int, ...]:
    return _header(file, _head(file))[0]


def _head(file: File) -> io.BytesIO:
    head = read_bytes(file, MAX_BYTES, first=HEADER_BYTES)
    if not head.startswith(npy.MAGIC_PREFIX):
        raise FormatError(file, None, _what_it_is(head))
    return io.BytesIO(head)


def _what_it_is(data: bytes) -> str:
    if data.startswith(b"PK"):
        return "this is an archive, as numpy.savez writes; save one array with numpy.save"
    return "this is not an array that numpy.save wrote" if data else "the file is empty"


def _header(file: File, stream: io.BytesIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    # Version 3 differs from 2 only in the names of fields, which plain numbers lack.
    readers = {1: npy.read_array_header_1_0} | dict.fromkeys((2, 3), npy.read_array_header_2_0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That Python 2 wrote the file, for one.
            header = readers[npy.read_magic(stream)[0]](stream)
    except Exception as error:  # The header is Python source, and fails in as many ways.
        raise FormatError(file, None, "the array's header is damaged") from error
    if not all(type(side) is int and 0 <= side < 2**63 for side in header[0]):
        raise FormatError(file, None, f"no array can have the shape {shown(header[0])}")
    return header
