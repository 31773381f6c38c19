"""The one shape in which every reader yields text."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snakemt.config.directions import SIDES
from snakemt.corpus.formats.lines import MAX_LINE_CHARACTERS, SURROGATES, UNDECODABLE, too_long

SCHEMA = pa.schema(
    [("line", pa.int64()), *((name, pa.string()) for name in (*SIDES, "problem", "date"))]
)
PROBLEMS = ("malformed", "above_header", "untranslated", "fuzzy", "obsolete")
_BATCH_ROWS, _BATCH_CHARACTERS = 10_000, 4_000_000


class Row(NamedTuple):
    line: int
    source: str
    target: str
    problem: str | None = None  # one of PROBLEMS
    date: str | None = None  # digits that sort by time


def table_of(
    lines: pa.Array, sides: Iterable[pa.Array], *rest: pa.Array, verbatim: bool = False
) -> pa.Table:
    missing = [pa.nulls(len(lines), pa.string())] * (2 - len(rest))
    texts = sides if verbatim else map(pc.utf8_trim_whitespace, sides)
    return pa.table([lines, *texts, *rest, *missing], schema=SCHEMA)


def pair_bytes(table: pa.Table) -> np.ndarray:
    return np.sum([pc.binary_length(table[side]).to_numpy() + 4 for side in SIDES], axis=0)


def tables_of(path: str, rows: Iterable[Row]) -> Iterator[pa.Table]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row.source) + len(row.target)
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            if max(len(row.source), len(row.target)) > MAX_LINE_CHARACTERS:
                raise too_long(path, row.line)
            yield _table(batch)
            batch, characters = [], 0
    if batch:
        yield _table(batch)


def _table(rows: list[Row]) -> pa.Table:
    lines, sources, targets, *rest = zip(*rows, strict=True)
    extra = (pa.array(column, pa.string()) for column in rest)
    return table_of(pa.array(lines), map(_one_line_each, (sources, targets)), *extra)


def _one_line_each(cells: tuple[str, ...]) -> pa.Array:
    texts = [unicodedata.normalize("NFC", cell) for cell in cells]
    try:
        array = pa.array(texts, pa.string())
    except UnicodeError:  # JSON can spell half a character
        array = pa.array([SURROGATES.sub(UNDECODABLE, text) for text in texts], pa.string())
    return pc.replace_substring_regex(array, r"[ \t]*[\r\n]\s*", " ")
