"""Making validation and test sets, from the user's files or from held-out pairs."""

import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from snakemt.config.directions import Direction
from snakemt.config.jobs import Gathering, Protecting, Reading, SetReading, SystemReading
from snakemt.corpus.characters import sentence_keys
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.formats.lines import UNDECODABLE, split_lines, text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.corpus.noise.language import language_shares, refuse_if_swapped
from snakemt.corpus.reading import read_parts, versions
from snakemt.corpus.stored import read_batches
from snakemt.errors import UserError
from snakemt.files import write_lines, written_aside
from snakemt.layout import HELD_OUT_PREFIX, Results

MAX_LINES = 1_000_000

log = logging.getLogger(__name__)


def read_set(results: Results, kind: str, name: str) -> None:
    with written_aside(results.evaluation_set(kind, name)) as folder:
        for settings in SetReading.load(results.settings(kind, name)).pairs:
            for direction, found in _both_ways(settings.languages, _read(settings)):
                found.save(folder / direction.label)


def _read(settings: Reading) -> list[list[list[str]]]:  # [side, version, line]
    counts = versions(settings)
    read = [list(_pairs(settings, number)) for number in range(max(counts))]
    filled = [[bool(text.strip()) for text in pair] for pair in read[0]]
    if not any(map(all, filled)):
        paths = " and ".join(settings.text.paths())
        raise UserError(f"{paths}: no sentence pairs found. Check {settings.key}.")
    sides = [[[pair[at] for pair in pairs] for pairs in read[: counts[at]]] for at in (0, 1)]
    refuse_if_swapped(settings.key, settings.languages, [language_shares(s[0]) for s in sides])
    if blank := sum(source != target for source, target in filled):
        log.warning(
            f"Warning: {settings.key}: {blank:,} pairs have a blank side, which costs score."
        )
    log.info("%s: %d lines, %d reference(s).", settings.languages.label, len(filled), max(counts))
    return sides


def _both_ways(
    pair: Direction, sides: list[list[list[str]]]
) -> Iterator[tuple[Direction, EvaluationSet]]:
    for direction, (sources, references) in {pair.reverse: sides[::-1], pair: sides}.items():
        stripped = [[line.strip() for line in lines] for lines in references]
        yield direction, EvaluationSet(sources[0], stripped)


def _pairs(settings: Reading, version: int) -> Iterator[tuple[str, str]]:
    count = unfinished = 0
    for path, tables in read_parts(settings, version):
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
    with written_aside(results.evaluation_set(kind, HELD_OUT_PREFIX + corpus)) as folder:
        for pair in Gathering.load(results.settings("gather", corpus)).pairs:
            batches = read_batches(results.held_out(corpus), pair.label)
            rows = [row for b in batches for row in b.to_pylist() if row["held for"] == kind]
            sides = [[[row[language] for row in rows]] for language in pair.sides]
            for direction, found in _both_ways(pair, sides):
                firsts = np.unique(sentence_keys(found.sources), return_index=True)[1]
                found.subset(sorted(firsts.tolist())).save(folder / direction.label)
                log.info("%s: %d lines.", direction, len(firsts))


def protect_sets(results: Results) -> None:
    """Store the keys of the sentences that no model may be trained on."""
    keys: dict[str, Any] = {}
    for kind, uses in Protecting.load(results.settings("protect")).sets.items():
        sets = [EvaluationSet.load(results.evaluation_set(kind, n, d.label)) for n, d in uses]
        sources = [line for found in sets for line in found.sources]
        references = [line for found in sets for lines in found.references for line in lines]
        keys[f"{kind} sources"] = np.unique(sentence_keys(sources))
        keys[f"{kind} references"] = np.unique(sentence_keys(references))
    with written_aside(results.protected) as path, path.open("wb") as file:
        np.savez(file, **keys)


def read_system(results: Results, system: str, test: str, direction: str) -> None:
    """Put output that was made elsewhere beside the models'."""
    settings = SystemReading.load(results.settings("system", system, test, direction))
    wanted = len(EvaluationSet.load(results.evaluation_set("test", test, direction)).sources)
    with opened(settings.file) as file:
        lines = list(islice(split_lines(text_blocks(file, settings.file, None)), MAX_LINES + 1))
    if len(lines) != wanted:
        raise UserError(
            f"{settings.file} has {len(lines):,} lines, but test set {test} has {wanted:,}. "
            f"Give {settings.key} a line for each source line."
        )
    write_lines(results.translation(system, test, direction), lines)
