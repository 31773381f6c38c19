"""Cutting a corpus into chunks, each small enough for one job to hold."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from snakemt.config.jobs import Reading
from snakemt.corpus.reading import read_rows, tidied
from snakemt.corpus.rows import in_batches
from snakemt.errors import UserError
from snakemt.files import read_json, write_json, written_aside
from snakemt.layout import Results

CHUNK_BYTES = 128_000_000
MALFORMED = "is malformed"  # a column name that no language code can have
_PROFILE = "profile.json"
_RATIO_BINS = np.linspace(-2, 2, 202)  # of the logarithm; the middle bin is centred on 0

log = logging.getLogger(__name__)


def split_corpus(results: Results, corpus: str, chunk_bytes: int = CHUNK_BYTES) -> None:
    settings = Reading.load(results.settings("read", corpus))
    ratios = np.zeros(len(_RATIO_BINS) - 1, np.int64)
    read = 0
    with written_aside(results.chunks(corpus)) as folder:
        folder.mkdir()
        for number, chunk in enumerate(_chunks(_tables(settings), chunk_bytes)):
            pq.write_table(chunk, folder / f"{number:05}.parquet", use_dictionary=False)
            ratios += _ratio_histogram(chunk, settings)
            read += len(chunk)
        if not read:
            paths = " and ".join(settings.text.paths())
            raise UserError(f"{paths}: no sentence pairs found. Check {settings.key}.")
        middle = int(np.searchsorted(ratios.cumsum(), ratios.sum() / 2))
        usual_ratio = float(np.exp(_RATIO_BINS[middle : middle + 2].mean()))
        write_json(folder / _PROFILE, {"usual_ratio": usual_ratio})
    log.info("Read %d rows; a target has %.2f times its source's characters.", read, usual_ratio)


def usual_ratio(chunks: Path) -> float:
    """The corpus's median of target characters per source character."""
    return float(read_json(chunks / _PROFILE)["usual_ratio"])


def _tables(settings: Reading) -> Iterator[pa.Table]:
    for rows in in_batches(read_rows(settings)):
        lines, texts, problems = zip(*rows, strict=True)
        columns = {"line": pa.array(lines, pa.int64())}
        for language, side in zip(settings.languages, zip(*texts, strict=True), strict=True):
            columns[language] = pa.array(list(map(tidied, side)), pa.string())
        yield pa.table(columns | {MALFORMED: pa.array(list(map(bool, problems)))})


def _chunks(tables: Iterator[pa.Table], chunk_bytes: int) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    for table in tables:
        waiting.append(table)
        if sum(part.nbytes for part in waiting) >= chunk_bytes:
            yield pa.concat_tables(waiting)
            waiting = []
    if waiting:
        yield pa.concat_tables(waiting)


def _ratio_histogram(chunk: pa.Table, settings: Reading) -> np.ndarray:
    source, target = (pc.utf8_length(chunk[side]).to_numpy() for side in settings.languages)
    both = (source > 0) & (target > 0)
    ratios = np.log(target[both] / source[both]).clip(_RATIO_BINS[0], _RATIO_BINS[-1])
    return np.histogram(ratios, _RATIO_BINS)[0]
