"""Aligned text: a file per language, line for line, loose or in the Moses zip that OPUS serves."""

import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.columns import choose_columns
from snakemt.corpus.formats.lines import text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.corpus.formats.tables import table_of
from snakemt.errors import UserError


def read_aligned(paths: tuple[str, str], settings: Reading) -> Iterator[pa.Table]:
    return _side_by_side(paths, [file_blocks(path, settings) for path in paths], settings)


def file_blocks(path: str, settings: Reading) -> Iterator[str]:
    with opened(path) as file:
        yield from text_blocks(file, path, settings.text.encoding)


def read_moses(path: str, settings: Reading) -> Iterator[pa.Table]:
    with opened(path) as file, zipfile.ZipFile(file) as archive:
        members = [PurePosixPath(name) for name in archive.namelist()]
        members = [m for m in members if m.suffix and not m.name.startswith(".")]
        positions = choose_columns(path, [m.suffix[1:] for m in members], settings, "file endings")
        source, target = (str(members[position]) for position in positions)
        names = f"{path}/{source}", f"{path}/{target}"
        blocks = [
            text_blocks(archive.open(member), name, settings.text.encoding)
            for member, name in zip((source, target), names, strict=True)
        ]
        yield from _side_by_side(names, blocks, settings)


def _side_by_side(
    names: tuple[str, str], blocks: list[Iterator[str]], settings: Reading
) -> Iterator[pa.Table]:
    files = [(pc.split_pattern(pa.array([b]), "\n").values[:-1] for b in side) for side in blocks]
    waiting, done = [pa.array([], pa.string())] * 2, 0
    while True:
        waiting = [w if len(w) else next(file, w) for w, file in zip(waiting, files, strict=True)]
        if not (count := min(map(len, waiting))):
            break
        lines, sides = pa.array(done + 1 + np.arange(count)), (side[:count] for side in waiting)
        yield table_of(lines, sides, verbatim=settings.verbatim)
        waiting, done = [side[count:] for side in waiting], done + count
    if any(map(len, waiting)):
        counts = [
            f"{name} has {done + len(side) + sum(map(len, file))} lines"
            for name, side, file in zip(names, waiting, files, strict=True)
        ]
        raise UserError(
            f"{' but '.join(counts)}. Aligned files need the same number: "
            "look for a missing line, a blank one at the end, or a sentence broken in two."
        )
