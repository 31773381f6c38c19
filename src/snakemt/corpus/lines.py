"""Bytes as lines of NFC text. Only LF and CRLF end a line."""

import codecs
import gzip
import unicodedata
import zlib
from collections.abc import Iterator
from typing import Any

from snakemt.errors import UserError

MAX_LINE_CHARACTERS = 10_000_000
_BLOCK_BYTES = 1 << 20


def read_lines(path: str, encoding: str) -> Iterator[str]:
    remedy = ", or name its encoding beside it in the config, as in `encoding: cp1252` or `utf-16`"
    try:
        with (gzip.open if path.lower().endswith(".gz") else open)(path, "rb") as file:
            for lines in lines_as_they_come(file, path, encoding, remedy):
                yield from lines
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: cannot be read ({error}). Fetch or save it again.") from None


def lines_as_they_come(
    file: Any, name: str, encoding: str, remedy: str = ""
) -> Iterator[list[str]]:
    """The whole lines of each read, so that typed input is answered at once."""
    count, rest = 0, ""
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        while block := file.read1(_BLOCK_BYTES):
            whole, newline, rest = (rest + decoder.decode(block)).rpartition("\n")
            if lines := _split(whole + newline, at_start=not count):
                count += len(lines)
                yield lines
            if len(rest) > MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{name}, line {count + 1}: longer than {MAX_LINE_CHARACTERS:,} "
                    "characters. Put LF or CRLF after each sentence or paragraph."
                )
        rest += decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            count += error.object[: error.start].count(b"\n")
        raise UserError(
            f"{name}, line {count + 1}: not valid {encoding}. Save it as UTF-8{remedy}."
        ) from None
    if not count and rest.count("\r") > 1:
        raise UserError(f"{name}: its lines end in CR alone. Save it with LF or CRLF line ends.")
    if rest:
        yield _split(rest + "\n", at_start=not count)


def _split(text: str, at_start: bool) -> list[str]:
    if at_start:
        text = text.removeprefix("\ufeff")
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").split("\n")[:-1]
