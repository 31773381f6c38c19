"""A file's bytes, decompressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from snakemt.config.formats import compression_of
from snakemt.errors import UserError

MAX_WHOLE_FILE_BYTES = 2_000_000_000


def _open_zstd(path: str, _mode: str) -> Any:
    import pyarrow as pa

    return io.BufferedReader(pa.CompressedInputStream(path, "zstd"))


_OPENERS: dict[str | None, Any] = {None: open, ".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def opened(path: str) -> Iterator[Any]:
    try:
        with _OPENERS.get(compression_of(path), _open_zstd)(path, "rb") as file:
            yield file
    except FileNotFoundError:
        raise UserError(f"{path} does not exist.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise unreadable(path, error) from None


def unreadable(path: str, cause: object) -> UserError:
    return UserError(f"{path}: cannot be read ({cause}). Fetch or save it again.")


def check_whole_size(path: str, size: int) -> None:
    """For the formats that cannot be streamed."""
    if size > MAX_WHOLE_FILE_BYTES:
        raise UserError(
            f"{path}: unpacks to over {MAX_WHOLE_FILE_BYTES // 10**9} GB, the limit for this "
            "format. Split it, or save it as CSV."
        )
