"""Aligned text: a file per language, line for line."""

from collections.abc import Iterator
from itertools import zip_longest

from snakemt.corpus.lines import read_lines
from snakemt.corpus.rows import Row
from snakemt.errors import UserError


def read_aligned(paths: list[str], encoding: str) -> Iterator[Row]:
    files = [read_lines(path, encoding) for path in paths]
    for line, texts in enumerate(zip_longest(*files), 1):
        if None in texts:
            counts = [
                f"{path} has {line - (text is None) + sum(1 for _ in rest)} lines"
                for path, text, rest in zip(paths, texts, files, strict=True)
            ]
            raise UserError(
                f"{' but '.join(counts)}. Aligned files need the same number: "
                "look for a missing line, a blank one at the end, or a sentence broken in two."
            )
        yield Row(line, texts)
