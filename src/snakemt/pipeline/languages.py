"""Which pairs of languages a corpus or a set holds."""

import logging
import os
from pathlib import Path

from snakemt.config.directions import Direction
from snakemt.config.jobs import Reading
from snakemt.config.text_keys import ParallelText
from snakemt.errors import UserError
from snakemt.files import read_json, write_json
from snakemt.hashing import value_digest


class PairFinder:
    """Looks into a file only where the config leaves it open, and remembers what it saw."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._seen: dict[str, str] = read_json(memory) if memory.exists() else {}

    def pairs(self, key: str, text: ParallelText, wanted: list[Direction]) -> list[Direction]:
        if named := text.files or text.columns:
            return [pair for pair in wanted if set(pair.sides) <= named.keys()]
        if len(wanted) < 2:
            return wanted
        starts = {pair: start for pair in wanted if (start := self._start(key, text, pair))}
        if len(set(starts.values())) < len(starts):
            first, second = next(iter(starts)).sides
            raise UserError(
                f"{text.paths()[0]} does not say which languages it holds, and the config has "
                f"several pairs. Name them, as in {key}.columns: {{{first}: 1, {second}: 2}}."
            )
        return list(starts)

    def _start(self, key: str, text: ParallelText, pair: Direction) -> str:
        path = text.paths()[0]
        status = os.stat(path)
        stamp = value_digest([path, status.st_size, status.st_mtime_ns, text.encoding, *pair])
        if stamp not in self._seen:
            first = ParallelText(file=[path], encoding=text.encoding)
            self._seen[stamp] = _read_start(
                Reading(**pair._asdict(), key=key, text=first, digests=[])
            )
            write_json(self._memory, self._seen)
        return self._seen[stamp]


def _read_start(settings: Reading) -> str:
    """A digest of the first rows, whichever side is which; empty if a language is missing."""
    from snakemt.corpus.formats.columns import MissingLanguage
    from snakemt.corpus.reading import read_parts

    logging.disable(logging.WARNING)
    try:
        table = next(next(read_parts(settings))[1], None)
    except MissingLanguage:
        return ""
    finally:
        logging.disable(logging.NOTSET)
    if table is None:
        return ""
    sides = sorted(table[side].to_pylist() for side in ("source", "target"))
    # A memory's first units may lack both of two pairs, which says nothing of their being equal.
    return value_digest(sides if any(map(all, zip(*sides, strict=True))) else settings.languages)
