"""Files packed with gzip or bzip2."""

import bz2
import gzip
import io
import zlib

from .._errors import FormatError
from ._files import MAX_FILE_BYTES, File

BLOCK_BYTES = 1 << 20
BEST_GZIP_RATIO = 1032


def unpacked(file: File, data: bytes) -> bytes:
    """Goes by the content, since browsers unpack a download and keep its name."""
    stream: io.BufferedIOBase
    if data.startswith(b"\x1f\x8b"):
        _check_claimed_size(file, data)
        kind, stream = "gzip", gzip.GzipFile(fileobj=io.BytesIO(data))
    elif data.startswith(b"BZh"):
        kind, stream = "bzip2", bz2.BZ2File(io.BytesIO(data))
    else:
        return data
    content = io.BytesIO()
    try:
        with stream:
            while content.tell() <= MAX_FILE_BYTES and (block := stream.read(BLOCK_BYTES)):
                content.write(block)
    except EOFError:
        raise FormatError(file, None, f"the {kind} data is cut short") from None
    except (OSError, zlib.error) as error:
        raise FormatError(file, None, f"the {kind} data is damaged: {error}") from None
    if content.tell() > MAX_FILE_BYTES:
        cause = f"the file unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes"
        raise FormatError(file, None, cause)
    return content.getvalue()


def _check_claimed_size(file: File, data: bytes) -> None:
    """gzip ends with its unpacked size. A file that is cut short ends with anything."""
    claimed = int.from_bytes(data[-4:], "little")
    if MAX_FILE_BYTES < claimed <= BEST_GZIP_RATIO * len(data):
        cause = f"the gzip data is cut short, or unpacks to more than {MAX_FILE_BYTES:,} bytes"
        raise FormatError(file, None, cause)
