"""Gathering a corpus's judged chunks: duplicates, held-out pairs, and the files that result."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from snakemt.config.jobs import CorpusCleaning
from snakemt.corpus.audit import Audit
from snakemt.corpus.chunks import FILES_FILE, SAMPLE_FILE, read_chunk
from snakemt.corpus.holdout import choose_held_out
from snakemt.corpus.keys import SeenKeys
from snakemt.corpus.noise.rules import FIRST_REJECTION, KEPT, VERDICTS
from snakemt.files import read_json, write_json, written_aside
from snakemt.layout import Results

Judged = dict[str, np.ndarray]


def gather_corpus(results: Results, corpus: str, threads: int = 1) -> None:
    settings = CorpusCleaning.load(results.settings("clean", corpus))
    audit = Audit(corpus, read_json(results.chunks(corpus) / FILES_FILE))
    with ExitStack() as stack:
        folders = [
            stack.enter_context(written_aside(place(corpus)))
            for place in (results.kept, results.rejected, results.held_out)
        ]
        pool, writing = stack.enter_context(ThreadPoolExecutor(threads)), []
        for name, judged in _final_verdicts(results, corpus, settings):
            table = read_chunk(results.chunk(corpus, name)).select(range(3))
            audit.add(table, judged)
            table = table.rename_columns(["line", *settings.sides])
            writing.append(pool.submit(_write, table, judged["verdicts"], folders, name))
            if len(writing) >= threads:
                writing.pop(0).result()
        for task in writing:
            task.result()
        audit.announce()
    write_json(results.audit(corpus), audit.details())
    write_json(results.stats(corpus), audit.stats())


def _final_verdicts(
    results: Results, corpus: str, settings: CorpusCleaning
) -> Iterator[tuple[str, Judged]]:
    names, rules = results.chunk_names(corpus), settings.rules

    def load(name: str) -> Judged:
        with np.load(results.verdicts(corpus, name)) as arrays:
            return dict(arrays)

    usable = (chunk["source"][chunk["verdicts"] == KEPT] for chunk in map(load, names))
    held_out = choose_held_out(corpus, usable, settings.hold_out)
    wanted = {"duplicate": rules.drop_duplicates}
    wanted["near_duplicate"] = rules.drop_duplicates and rules.drop_near_duplicates
    seen = {rule: SeenKeys() for rule in wanted if wanted[rule]}

    def drop_repeats(chunk: Judged, order: np.ndarray) -> None:
        for rule, keys in seen.items():
            rows = order[chunk["verdicts"][order] == KEPT]
            chunk["verdicts"][rows[keys.add(chunk[rule][rows])]] = VERDICTS.index(rule)

    by_date = None
    sample = read_chunk(results.chunks(corpus) / SAMPLE_FILE)
    if sample["date"].null_count < len(sample):
        # The newest of equal units may be in any chunk, so all are ranked together.
        dates = [read_chunk(results.chunk(corpus, name))["date"].combine_chunks() for name in names]
        whole = {
            key: np.concatenate([load(name)[key] for name in names]) for key in ("verdicts", *seen)
        }
        drop_repeats(whole, pc.array_sort_indices(pa.concat_arrays(dates), "descending").to_numpy())
        by_date = np.split(whole["verdicts"], np.cumsum(list(map(len, dates))))
    for number, name in enumerate(names):
        chunk = load(name)
        if by_date:
            chunk["verdicts"] = by_date[number]
        else:
            drop_repeats(chunk, np.arange(len(chunk["verdicts"])))
        for kind, sources in held_out.items():
            chosen = np.isin(chunk["source"], sources) & (chunk["verdicts"] == KEPT)
            chunk["verdicts"][chosen] = VERDICTS.index(kind)
        yield name, chunk


def _write(table: pa.Table, verdicts: np.ndarray, folders: list[Path], name: str) -> None:
    kept, rejected = verdicts == KEPT, verdicts >= FIRST_REJECTION
    parts = (kept, None), (rejected, "rule"), (~kept & ~rejected, "held for")
    for folder, (chosen, label) in zip(folders, parts, strict=True):
        part = table.filter(chosen)
        if label:
            part = part.append_column(label, pa.array(VERDICTS).take(verdicts[chosen]))
        folder.mkdir(exist_ok=True)
        options = {"use_dictionary": False, "write_statistics": False, "row_group_size": 50_000}
        pq.write_table(part, folder / f"{name}.parquet", **options)
