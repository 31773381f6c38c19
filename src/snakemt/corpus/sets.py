"""Making validation and test sets, from the user's files or from held-out pairs."""

import logging
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from snakemt.config.jobs import CorpusCleaning, Protecting, Reading
from snakemt.corpus.characters import sentence_keys
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.formats.lines import UNDECODABLE
from snakemt.corpus.noise.language import language_shares, refuse_if_swapped
from snakemt.corpus.reading import read_parts, reference_count
from snakemt.corpus.stored import read_batches
from snakemt.errors import UserError
from snakemt.files import written_aside
from snakemt.layout import HELD_OUT_PREFIX, Results

MAX_LINES = 1_000_000

log = logging.getLogger(__name__)


def read_set(results: Results, kind: str, name: str) -> None:
    settings = Reading.load(results.settings(kind, name))
    versions = [list(_pairs(settings, number)) for number in range(reference_count(settings))]
    if not any(map(all, versions[0])):
        paths = " and ".join(settings.text.paths())
        raise UserError(f"{paths}: no sentence pairs found. Check {settings.key}.")
    sources = [source for source, _ in versions[0]]
    references = [[target for _, target in pairs] for pairs in versions]
    shares = [language_shares(side) for side in (sources, references[0])]
    refuse_if_swapped(settings.key, settings.languages, shares)
    if blank := sum(bool(source) != bool(target) for source, target in versions[0]):
        log.warning(
            f"Warning: {settings.key}: {blank:,} pairs have a blank side, which costs score."
        )
    EvaluationSet(sources, references).save(results.evaluation_set(kind, name))
    log.info("%d lines, %d reference(s).", len(sources), len(references))


def _pairs(settings: Reading, reference: int) -> Iterator[tuple[str, str]]:
    count = unfinished = 0
    for path, tables in read_parts(settings, reference):
        for row in chain.from_iterable(table.to_pylist() for table in tables):
            pair = row["source"], row["target"]
            if row["problem"] == "malformed" or UNDECODABLE in "".join(pair):
                cause = "not one plain text per language" if row["problem"] else "broken bytes"
                raise UserError(f"{path}, line {row['line']}: {cause}. Mend or remove that pair.")
            if (count := count + 1) > MAX_LINES:
                raise UserError(f"{path}: over {MAX_LINES:,} lines. Give {settings.key} a sample.")
            unfinished += bool(row["problem"])
            # A table's blank rows are layout; an aligned file's keep their place in the output.
            if not row["problem"] and (any(pair) or settings.text.files):
                yield pair
    if unfinished:
        log.warning(
            f"{settings.key}: {unfinished:,} entries are unfinished or above the header; skipped."
        )


def make_held_out_set(results: Results, kind: str, corpus: str) -> None:
    """Each held-out source once, with its first translation."""
    settings = CorpusCleaning.load(results.settings("clean", corpus))
    rows = [
        row
        for batch in read_batches(results.held_out(corpus))
        for row in batch.to_pylist()
        if row["held for"] == kind
    ]
    sources, targets = ([row[language] for row in rows] for language in settings.sides)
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
