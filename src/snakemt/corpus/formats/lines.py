"""Bytes as lines of NFC text. Only LF and CRLF end a line."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from snakemt.errors import UserError

MAX_LINE_CHARACTERS = 10_000_000
UNDECODABLE = "\uffff"  # a noncharacter, put in place of bytes that are no text
SURROGATES = re.compile("[\ud800-\udfff]")
_BLOCK_BYTES = 1 << 20
_BROKEN_SHARE, _BROKEN_AT_ONCE = 0.01, 200


def text_blocks(file: Any, name: str, encoding: str | None) -> Iterator[str]:
    """The whole lines of each read, each ending in LF, so that typed input is answered at once.

    A few undecodable lines are marked; more mean that the encoding is wrong. With no `encoding`
    the text is UTF-8, and every line must be.
    """
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    count, rest = 0, ""
    broken: list[int] = []

    def wrong_encoding(line: int) -> UserError:
        other = (
            ", or name its encoding beside it in the config, as in `encoding: cp1252` or `utf-16`"
        )
        return UserError(
            f"{name}, line {line}: not valid {encoding or 'utf-8'}. "
            f"Save it as UTF-8{other if encoding else ''}."
        )

    while True:
        block, state = file.read1(_BLOCK_BYTES), decoder.getstate()
        try:
            rest += decoder.decode(block, final=not block)
        except UnicodeError:
            decoder.setstate(state)
            decoder.errors = "snakemt-mark"
            try:
                rest += decoder.decode(block, final=not block)
            except UnicodeError:
                raise wrong_encoding(count + 1) from None
            decoder.errors = "strict"
            broken += [n for n, x in enumerate(rest.split("\n"), count + 1) if UNDECODABLE in x]
        whole, newline, rest = rest.rpartition("\n") if block or not rest else (rest, "\n", "")
        if not block and not count and whole.count("\r") > 1:
            raise UserError(f"{name}: its lines end in CR alone. Save it with LF or CRLF ends.")
        if not count:
            whole = whole.removeprefix("\ufeff")
            if whole.count("\0") > len(whole) / 4:
                raise wrong_encoding(1)
        count += whole.count("\n") + len(newline)
        allowed = _BROKEN_SHARE * count + _BROKEN_AT_ONCE * bool(block) if encoding else 0
        if len(broken) > allowed:
            raise wrong_encoding(broken[0])
        if len(rest) > MAX_LINE_CHARACTERS:
            raise too_long(name, count + 1)
        if newline:
            text = unicodedata.normalize("NFC", whole + newline)
            yield text.replace("\r\n", "\n") if "\r" in text else text
        if not block:
            return


def split_lines(blocks: Iterator[str]) -> Iterator[str]:
    for block in blocks:
        yield from block.split("\n")[:-1]


def too_long(name: str, line: int) -> UserError:
    return UserError(
        f"{name}, line {line}: longer than {MAX_LINE_CHARACTERS:,} characters. "
        "Give each sentence or paragraph a line or cell of its own."
    )


codecs.register_error("snakemt-mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))
