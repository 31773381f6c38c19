"""Cutting a corpus into chunks, each small enough for one job to hold, and sampling it."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.tables import SCHEMA, pair_bytes
from snakemt.corpus.keys import scramble
from snakemt.corpus.reading import read_parts
from snakemt.errors import UserError
from snakemt.files import write_json, written_aside
from snakemt.layout import Results

CHUNK_BYTES = 64_000_000
SAMPLE_FILE, FILES_FILE = "sample", "files.json"
# The sample is made of runs of neighbouring rows, so that it can show a slip.
SAMPLE_RUN, SAMPLE_RUNS = 20, 2000
_SAMPLE_BYTES = 20_000_000

log = logging.getLogger(__name__)


def split_corpus(results: Results, corpus: str, pair: str, chunk_bytes: int = CHUNK_BYTES) -> None:
    settings = Reading.load(results.settings("read", corpus, pair))
    first_lines: dict[str, int] = {}
    sample, read = _Sample(), 0
    with (
        written_aside(results.chunks(corpus, pair).folder) as folder,
        ThreadPoolExecutor(1) as writer,
    ):
        folder.mkdir()
        stored = writer.submit(lambda: None)

        def store(chunk: pa.Table, number: int, first_row: int) -> None:
            write_chunk(chunk, folder / f"{number:05}.arrow")
            sample.offer(chunk, first_row)

        for number, chunk in enumerate(_chunks(_numbered_on(settings, first_lines), chunk_bytes)):
            stored.result()
            stored = writer.submit(store, chunk, number, read)
            read += len(chunk)
        stored.result()
        if not read:
            paths = " and ".join(dict.fromkeys(settings.text.paths()))
            raise UserError(f"{paths}: no sentences found. Check {settings.key}.")
        write_chunk(sample.table, folder / SAMPLE_FILE)
        write_json(folder / FILES_FILE, first_lines)
    log.info("Read %d rows.", read)


def read_chunk(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


class _Sample:
    """The runs with the lowest hashes, in that order: any start of it is a sample too."""

    def __init__(self) -> None:
        self.table, self._ranks = SCHEMA.empty_table(), np.empty(0, np.uint64)

    def offer(self, chunk: pa.Table, first_row: int) -> None:
        ranks = scramble((first_row + np.arange(len(chunk))) // SAMPLE_RUN)
        ranks = np.concatenate([self._ranks, ranks])
        table = pa.concat_tables([self.table, chunk])
        best = np.argsort(ranks, kind="stable")[: SAMPLE_RUN * SAMPLE_RUNS]
        sizes = pair_bytes(table)
        best = best[: max(np.searchsorted(sizes[best].cumsum(), _SAMPLE_BYTES), 1)]
        self.table, self._ranks = table.take(best), ranks[best]


def _numbered_on(settings: Reading, first_lines: dict[str, int]) -> Iterator[pa.Table]:
    """Lines are numbered on from file to file."""
    last = 0
    for name, tables in read_parts(settings):
        before, first_lines[name] = last, last + 1
        for table in tables:
            lines = pc.add(table["line"], before)
            last = lines[-1].as_py()
            yield table.set_column(0, "line", lines)


def _chunks(tables: Iterator[pa.Table], chunk_bytes: int) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for table in tables:
        waiting.append(table)
        if (size := size + table.nbytes) >= chunk_bytes:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def write_chunk(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table)
