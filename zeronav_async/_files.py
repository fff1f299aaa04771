"""From a file's name to its reader and its bytes, and from bytes to a file."""

import contextlib
import os
import stat
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from typing import BinaryIO, TypeAlias, TypeVar

from ._checks import shown
from ._errors import ArgumentTypeError, FormatError, NavError

File: TypeAlias = str | os.PathLike[str]
Reader = TypeVar("Reader")

MAX_FILE_BYTES = 1 << 30


class UnreadableFileError(FormatError, OSError):
    """The system would not open, read or write the file."""

    def __new__(cls, *_: object) -> "UnreadableFileError":
        # Dask unpickles errors through `cls.__new__`, and ValueError's cannot make an OSError.
        return OSError.__new__(cls)


class MissingFileError(UnreadableFileError, FileNotFoundError):
    """There is no such file."""


def checked_file(file: File) -> File:
    if not isinstance(file, str | os.PathLike):
        raise ArgumentTypeError(f"file must be a path, not {shown(file)}")
    return file


def reader_for(file: File, readers: Mapping[str, Reader], content: str) -> Reader:
    """The reader for the file's suffix, in any letter case."""
    suffix = os.path.splitext(checked_file(file))[1]
    reader = readers.get(suffix.lower())
    if reader is None:
        found = f"the suffix {shown(suffix)}" if suffix else "a name without a suffix"
        raise FormatError(
            file, None, f"{found} is not supported for {content}; use {' or '.join(readers)}"
        )
    return reader


def read_bytes(file: File, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    with opened(file, max_bytes) as stream:
        return stream.read()


def replace_whole(file: File, content: bytes) -> None:
    """Whatever goes wrong, and whoever reads it meanwhile, the file is the old or the new."""
    try:
        target = os.path.realpath(file)  # A link stays one.
        old = os.stat(target) if os.path.exists(target) else None
        if old is not None and not stat.S_ISREG(old.st_mode):
            raise OSError("it is a folder, a pipe or a device")
        draft = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.part")
        try:
            with open(draft, "xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if old is not None:
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            os.replace(draft, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)
    except (OSError, ValueError) as error:
        raise _refusal(file, error, "written") from None


@contextlib.contextmanager
def opened(file: File, max_bytes: int = MAX_FILE_BYTES) -> Iterator[BinaryIO]:
    try:
        status = os.stat(file)
    except FileNotFoundError:
        raise MissingFileError(file, None, "there is no such file") from None
    except (OSError, ValueError) as error:  # ValueError is for a name that no file can have.
        raise _refusal(file, error, "read") from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise UnreadableFileError(file, None, f"this is {kind}, not a file")
    if status.st_size == 0:
        raise FormatError(file, None, "the file is empty")
    if status.st_size > max_bytes:
        cause = f"the file has {status.st_size:,} bytes, and the limit is {max_bytes:,}"
        raise FormatError(file, None, cause)
    try:
        with open(file, "rb") as stream:
            yield stream
    except OSError as error:
        raise _refusal(file, error, "read") from None


@contextlib.contextmanager
def library_errors(file: File, kind: str) -> Iterator[None]:
    """Raise `FormatError` for a broken file, on which a library may raise an error of any type."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (NavError, MemoryError):
        raise
    except Exception as error:
        detail = f"{type(error).__name__}: {shortened(error)}"
        cause = f"this is not {kind}, or it is damaged or cut short ({detail})"
        raise FormatError(file, None, cause) from error


def shortened(message: object) -> str:
    """A library's message on one short line, since it may quote much of the file."""
    return textwrap.shorten(str(message), 160, placeholder=" ...")


def _refusal(file: File, error: Exception, verb: str) -> UnreadableFileError:
    reason = getattr(error, "strerror", None) or error
    return UnreadableFileError(file, None, f"the file cannot be {verb}: {reason}")
