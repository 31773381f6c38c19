"""The one shape in which every reader yields text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

BATCH_ROWS = 20_000
BATCH_CHARACTERS = 8_000_000


class Row(NamedTuple):
    line: int
    texts: Sequence[str]  # the source, then each target
    problem: str | None = None  # why the row could not be read as a pair


def in_batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row[1][0]) + len(row[1][1])
        if len(batch) == BATCH_ROWS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
