"""The rows that a model is to translate or judge, in chunks of a job's size."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snakemt.config.directions import Direction
from snakemt.config.jobs import CorpusCleaning, Feeding
from snakemt.corpus.chunks import FILES_FILE, read_chunk, write_chunk
from snakemt.corpus.formats.tables import SCHEMA, table_of
from snakemt.corpus.gathering import final_verdicts
from snakemt.corpus.noise.rules import KEPT, VERDICTS
from snakemt.corpus.stored import read_batches
from snakemt.files import write_json, written_aside
from snakemt.layout import Results

log = logging.getLogger(__name__)


def feed_corpus(results: Results, corpus: str, pair: str) -> None:
    settings = Feeding.load(results.settings("feed", corpus, pair))
    first_lines: dict[str, int] = {}
    waiting, number, size = SCHEMA.empty_table(), 0, settings.chunk_lines
    with written_aside(results.made(corpus, pair).folder) as folder:
        folder.mkdir()
        for table in _rows(results, corpus, settings, first_lines):
            waiting = pa.concat_tables([waiting, table])
            while len(waiting) > size:
                write_chunk(waiting[:size].combine_chunks(), folder / f"{number:05}.arrow")
                waiting, number = waiting[size:], number + 1
        write_chunk(waiting.combine_chunks(), folder / f"{number:05}.arrow")
        write_json(folder / FILES_FILE, first_lines)
    log.info("%d chunks.", number + 1)


def _rows(
    results: Results, corpus: str, settings: Feeding, first_lines: dict[str, int]
) -> Iterator[pa.Table]:
    """A corpus's kept pairs; then monolingual lines, numbered on, with why any was rejected."""
    last = 0
    if source := settings.corpus:
        first_lines[source.corpus] = 1
        for batch in read_batches(results.kept(source.corpus), source.pair.label):
            last = batch["line"][-1].as_py()
            yield table_of(batch["line"], [batch[side] for side in settings.sides])
    if language := settings.text:
        first_lines["text"], label = last + 1, Direction(language, language).label
        chunks, cleaning = results.chunks(corpus, label), results.settings("clean", corpus, label)
        for name, judged in final_verdicts(chunks, corpus, CorpusCleaning.load(cleaning)):
            table, verdicts = read_chunk(chunks.text(name)), judged["verdicts"]
            sides = [table["source"], pa.repeat("", len(table))]
            is_source = settings.corpus or language != settings.target
            problems = pa.array(VERDICTS).take(
                pa.array(verdicts.astype(np.int32), mask=verdicts == KEPT)
            )
            yield table_of(
                pc.add(table["line"], last), sides if is_source else sides[::-1], problems
            )
