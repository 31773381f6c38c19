"""Judging each chunk, then gathering the chunks into a corpus without duplicates."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from snakemt.config.jobs import CorpusCleaning
from snakemt.corpus.chunks import MALFORMED, usual_ratio
from snakemt.corpus.holdout import choose_held_out
from snakemt.corpus.keys import SeenKeys, pair_keys, sentence_keys
from snakemt.corpus.rules import RULES, Chunk
from snakemt.errors import UserError
from snakemt.files import write_json, written_aside
from snakemt.layout import Results

VERDICTS = ["kept", "valid", "test", *(rule.__name__ for rule in RULES), "duplicate"]
_KEPT, _FIRST_RULE = 0, 3
_NOTABLE_SHARE = 0.2

log = logging.getLogger(__name__)


def clean_chunk(results: Results, corpus: str, name: str) -> None:
    chunk = Chunk(
        pq.ParquetFile(results.chunk(corpus, name)).read(),
        CorpusCleaning.load(results.settings("clean", corpus)),
        usual_ratio(results.chunks(corpus)),
    )
    verdicts = np.zeros(len(chunk.table), np.uint8)
    for rule in RULES:
        verdicts[rule(chunk) & (verdicts == _KEPT)] = VERDICTS.index(rule.__name__)
    sources, targets = map(sentence_keys, chunk.texts)
    with written_aside(results.verdicts(corpus, name)) as path, path.open("wb") as file:
        np.savez(file, verdicts=verdicts, sources=sources, pairs=pair_keys(sources, targets))
    log.info("%d of %d pairs pass the rules.", (verdicts == _KEPT).sum(), len(verdicts))


def gather_corpus(results: Results, corpus: str) -> None:
    settings = CorpusCleaning.load(results.settings("clean", corpus))
    counts: Counter[str] = Counter()
    content, characters = xxhash.xxh3_128(), 0
    with ExitStack() as stack:
        kept, rejected, held_out = (
            stack.enter_context(written_aside(place(corpus)))
            for place in (results.kept, results.rejected, results.held_out)
        )
        for name, verdicts in _final_verdicts(results, corpus, settings):
            table = pq.ParquetFile(results.chunk(corpus, name)).read().drop_columns(MALFORMED)
            labels = pa.array(VERDICTS).take(verdicts)
            counts.update(dict(zip(VERDICTS, np.bincount(verdicts).tolist(), strict=False)))
            is_kept, is_rejected = verdicts == _KEPT, verdicts >= _FIRST_RULE
            good = table.filter(is_kept)
            _write(good, kept, name)
            _write(table.append_column("rule", labels).filter(is_rejected), rejected, name)
            held = table.append_column("held for", labels).filter(~is_kept & ~is_rejected)
            _write(held, held_out, name)
            for batch in good.to_batches(20_000):
                pairs = zip(*(batch[side].to_pylist() for side in settings.languages), strict=True)
                text = "".join([f"{source}\n{target}\n" for source, target in pairs])
                content.update(text.encode())
                characters += len(text)
        dropped = {rule: counts[rule] for rule in VERDICTS[_FIRST_RULE:]}
        _announce(corpus, counts, dropped)
    stats = {
        "read": counts.total(),
        "kept": counts["kept"],
        "held_out": counts["valid"] + counts["test"],
        "dropped": dropped,
        "characters": characters,
        "digest": content.hexdigest(),
    }
    write_json(results.stats(corpus), stats)


def read_kept(folder: Path) -> Iterator[pa.RecordBatch]:
    for part in sorted(folder.glob("*.parquet")):
        yield from pq.ParquetFile(part).iter_batches(50_000)


def _final_verdicts(
    results: Results, corpus: str, settings: CorpusCleaning
) -> Iterator[tuple[str, np.ndarray]]:
    def judged() -> Iterator[tuple[str, dict[str, np.ndarray]]]:
        for name in results.chunk_names(corpus):
            with np.load(results.verdicts(corpus, name)) as arrays:
                yield name, dict(arrays)

    usable = (chunk["sources"][chunk["verdicts"] == _KEPT] for _, chunk in judged())
    held_out = choose_held_out(corpus, usable, settings.hold_out)
    seen = SeenKeys()
    for name, chunk in judged():
        verdicts = chunk["verdicts"]
        if settings.rules.drop_duplicates:
            rows = np.flatnonzero(verdicts == _KEPT)
            verdicts[rows[seen.add(chunk["pairs"][rows])]] = VERDICTS.index("duplicate")
        for kind, sources in held_out.items():
            chosen = np.isin(chunk["sources"], sources) & (verdicts == _KEPT)
            verdicts[chosen] = VERDICTS.index(kind)
        yield name, verdicts


def _write(table: pa.Table, folder: Path, name: str) -> None:
    folder.mkdir(exist_ok=True)
    pq.write_table(table, folder / f"{name}.parquet", row_group_size=50_000, use_dictionary=False)


def _announce(corpus: str, counts: Counter[str], dropped: dict[str, int]) -> None:
    reasons = ", ".join(f"{count:,} {rule}" for rule, count in dropped.items() if count) or "none"
    if not counts["kept"]:
        raise UserError(
            f"corpora.{corpus}: cleaning left nothing (dropped: {reasons}). "
            "Check its files, or loosen that rule under `clean`."
        )
    level = (
        logging.WARNING if sum(dropped.values()) > _NOTABLE_SHARE * counts.total() else logging.INFO
    )
    summary = f"{corpus}: kept {counts['kept']:,} of {counts.total():,} pairs; dropped {reasons}."
    log.log(level, summary)
