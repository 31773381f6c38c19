"""Gathering a corpus's judged chunks: duplicates, held-out pairs, and the files that result."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from snakemt.config.directions import Direction
from snakemt.config.jobs import CorpusCleaning, Gathering
from snakemt.corpus.audit import Audit, total_stats
from snakemt.corpus.chunks import FILES_FILE, SAMPLE_FILE, read_chunk
from snakemt.corpus.holdout import choose_held_out
from snakemt.corpus.judging import Judged
from snakemt.corpus.keys import SeenKeys
from snakemt.corpus.noise.rules import FIRST_REJECTION, KEPT, VERDICTS
from snakemt.corpus.sifting import sifted
from snakemt.files import read_json, write_json, written_aside
from snakemt.layout import Chunks, Results


def gather_corpus(results: Results, corpus: str, threads: int = 1) -> None:
    settings = Gathering.load(results.settings("gather", corpus))
    languages = list(dict.fromkeys(side for pair in settings.pairs for side in pair.sides))
    several, audits = len(settings.pairs) > 1, {}
    with ExitStack() as stack:
        folders = [
            stack.enter_context(written_aside(place(corpus)))
            for place in (results.kept, results.rejected, results.held_out)
        ]
        pool, writing = stack.enter_context(ThreadPoolExecutor(threads)), []
        for pair in settings.pairs:
            stage, place = ("judge", results.made) if settings.made else ("clean", results.chunks)
            cleaning = CorpusCleaning.load(results.settings(stage, corpus, pair.label))
            chunks = place(corpus, pair.label)
            first_lines = read_json(chunks.folder / FILES_FILE)
            audit = audits[pair.label] = Audit(corpus, pair.label * several, first_lines)
            for name, judged in final_verdicts(chunks, corpus, cleaning, settings.keep):
                text = chunks.finished(name) if settings.made else chunks.text(name)
                table = read_chunk(text).select(range(3))
                audit.add(table, judged)
                table = table.rename_columns(["line", *pair.sides])
                table = _among_others(table, pair, languages) if several else table
                file = f"{pair.label}.{name}.parquet"
                writing.append(pool.submit(_write, table, judged["verdicts"], folders, file))
                if len(writing) >= threads:
                    writing.pop(0).result()
            audit.announce()
        for task in writing:
            task.result()
    write_json(results.audit(corpus), {pair: audit.details() for pair, audit in audits.items()})
    write_json(results.stats(corpus), total_stats({p: a.stats() for p, a in audits.items()}))


def final_verdicts(
    chunks: Chunks, corpus: str, settings: CorpusCleaning, keep: float | None = None
) -> Iterator[tuple[str, Judged]]:
    """Each chunk's verdicts, with those that depend on the other chunks."""
    names, rules = chunks.names(), settings.rules

    def load(name: str) -> Judged:
        with np.load(chunks.verdicts(name)) as arrays:
            return dict(arrays)

    if "cost" in load(names[0]):
        yield from zip(names, sifted(lambda: map(load, names), keep), strict=True)
        return
    usable = (chunk["source"][chunk["verdicts"] == KEPT] for chunk in map(load, names))
    held_out = choose_held_out(corpus, usable, settings.hold_out)
    wanted = {"duplicate": rules.drop_duplicates}
    wanted["near_duplicate"] = rules.drop_duplicates and rules.drop_near_duplicates
    seen = {rule: SeenKeys() for rule in wanted if wanted[rule]}

    def drop_repeats(chunk: Judged, order: np.ndarray) -> None:
        for rule, keys in seen.items():
            rows = order[chunk["verdicts"][order] == KEPT]
            chunk["verdicts"][rows[keys.add(chunk[rule][rows])]] = VERDICTS.index(rule)

    by_date, sample = None, chunks.folder / SAMPLE_FILE
    if sample.exists() and pc.count(read_chunk(sample)["date"]).as_py():
        # The newest of equal units may be in any chunk, so all are ranked together.
        dates = [read_chunk(chunks.text(name))["date"].combine_chunks() for name in names]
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


def _among_others(table: pa.Table, pair: Direction, languages: list[str]) -> pa.Table:
    """With the columns of all the corpus's pairs, so that their files read as one table."""
    nothing = pa.nulls(len(table), pa.string())
    texts = {name: table[name] if name in pair.sides else nothing for name in languages}
    return pa.table({"line": table["line"], **texts, "pair": pa.repeat(pair.label, len(table))})


def _write(table: pa.Table, verdicts: np.ndarray, folders: list[Path], name: str) -> None:
    kept, rejected = verdicts == KEPT, verdicts >= FIRST_REJECTION
    parts = (kept, None), (rejected, "rule"), (~kept & ~rejected, "held for")
    for folder, (chosen, label) in zip(folders, parts, strict=True):
        part = table.filter(chosen)
        if label:
            part = part.append_column(label, pa.array(VERDICTS).take(verdicts[chosen]))
        folder.mkdir(exist_ok=True)
        options = {"use_dictionary": False, "write_statistics": False, "row_group_size": 50_000}
        pq.write_table(part, folder / name, **options)
