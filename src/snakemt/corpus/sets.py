"""Making validation and test sets, from the user's files or from held-out pairs."""

import logging
from typing import Any

import numpy as np

from snakemt.config.jobs import CorpusCleaning, Protecting, Reading
from snakemt.corpus.cleaning import read_kept
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.keys import sentence_keys
from snakemt.corpus.reading import read_rows, tidied
from snakemt.errors import UserError
from snakemt.files import written_aside
from snakemt.layout import HELD_OUT_PREFIX, Results

MAX_LINES = 1_000_000

log = logging.getLogger(__name__)


def read_set(results: Results, kind: str, name: str) -> None:
    settings = Reading.load(results.settings(kind, name))
    where = " and ".join(settings.text.paths())
    rows = []
    for line, texts, problem in read_rows(settings):
        if problem:
            raise UserError(f"{where}, line {line}: {problem}. Mend or remove that row.")
        texts = list(map(tidied, texts))
        # A table's blank rows are layout; an aligned file's keep their place in the output.
        if any(texts) or settings.text.files:
            rows.append(texts)
        if len(rows) > MAX_LINES:
            raise UserError(f"{where}: over {MAX_LINES:,} lines. Give {settings.key} a sample.")
    if not any(map(all, rows)):
        raise UserError(f"{where}: no sentence pairs found. Check {settings.key}.")
    sources, *references = map(list, zip(*rows, strict=True))
    EvaluationSet(sources, references).save(results.evaluation_set(kind, name))
    log.info("%d lines, %d reference(s).", len(sources), len(references))


def make_held_out_set(results: Results, kind: str, corpus: str) -> None:
    """Each held-out source once, with its first translation."""
    settings = CorpusCleaning.load(results.settings("clean", corpus))
    rows = [
        row
        for batch in read_kept(results.held_out(corpus))
        for row in batch.to_pylist()
        if row["held for"] == kind
    ]
    sources, targets = ([row[language] for row in rows] for language in settings.languages)
    firsts = np.sort(np.unique(sentence_keys(sources), return_index=True)[1]).tolist()
    folder = results.evaluation_set(kind, HELD_OUT_PREFIX + corpus)
    EvaluationSet(sources, [targets]).subset(firsts).save(folder)
    log.info("%d lines.", len(firsts))


def protect_sets(results: Results) -> None:
    """Store the keys of the sources that no model may be trained on."""
    keys: dict[str, Any] = {}
    for kind, names in Protecting.load(results.settings("protect")).sets.items():
        sets = (EvaluationSet.load(results.evaluation_set(kind, name)) for name in names)
        sources = [source for found in sets for source in found.sources]
        keys[f"in_{kind}_set"] = np.unique(sentence_keys(sources))
    with written_aside(results.protected) as path, path.open("wb") as file:
        np.savez(file, **keys)
