"""Making a vocabulary's folder, as a stage of the pipeline."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from snakemt.config.jobs import VocabLearning
from snakemt.config.presets import Table
from snakemt.errors import UserError
from snakemt.files import written_aside
from snakemt.layout import Results
from snakemt.terminal import SHOWN
from snakemt.vocab import growing, protos
from snakemt.vocab.facts import VocabFacts
from snakemt.vocab.learning import learn
from snakemt.vocab.sampling import draw_sample
from snakemt.vocab.vectors import read_vectors
from snakemt.vocab.vocabulary import Vocabularies, Vocabulary

log = logging.getLogger(__name__)


def learn_vocab(results: Results, name: str, threads: int) -> None:
    settings = VocabLearning.load(results.settings("vocab", name))
    facts = VocabFacts()
    with written_aside(results.vocab(name)) as folder:
        folder.mkdir()
        if settings.parent:
            old = Vocabularies.load(Path(settings.parent)).sides
            made = [_inherit(results, settings, side, old[side], facts) for side in old]
        else:
            sides = settings.vocab.sides
            made = [_begin(results, settings, side, threads, facts, folder) for side in sides]
        Vocabularies(made[0], made[-1]).save(folder)
        facts.save(folder)
    for note in facts.notes:
        log.info(note, extra=SHOWN)


def _begin(
    results: Results,
    settings: VocabLearning,
    name: str,
    threads: int,
    facts: VocabFacts,
    folder: Path,
) -> Vocabulary:
    side, tags = settings.vocab.sides[name], settings.tags * (name != "target")
    key = settings.key if name == "joint" else f"{settings.key}.{name}"
    if side.file:
        vocabulary = protos.supplied(side.file, f"{key}.file")
        vocabulary = protos.with_tags(vocabulary, tags) if tags else vocabulary
    else:
        sample = draw_sample(results, settings, name, balanced=side.min_frequency == 1)
        vocabulary = learn(side, sample, tags, threads)
        log.info("Learned %d pieces from %d sentences.", len(vocabulary), len(sample.texts))
    table = Table(len(vocabulary), side.width)
    if side.vectors:
        vectors = read_vectors(side.vectors, f"{key}.vectors", vocabulary)
        width = vectors.values.shape[1]
        if side.width not in (None, width):
            raise UserError(
                f"{key}.width is {side.width}, but the vectors of {side.vectors} are {width} wide. "
                "Remove it: their width is taken."
            )
        table = replace(table, width=width, spread=float(np.sqrt(np.mean(vectors.values**2))) or 1)
        arrays: dict[str, Any] = {"rows": vectors.rows, "values": vectors.values}
        np.savez(VocabFacts.vectors(folder, name), **arrays, frozen=side.freeze)
        covered = vectors.coverage(vocabulary, sample.texts)
        facts.notes.append(
            f"The {name} vectors ({width} wide{', frozen' * side.freeze}) cover "
            f"{covered['words']:,} words: {covered['of_vocabulary']:.1%} of the vocabulary, "
            f"{covered['of_text']:.1%} of the text."
            + f" That is little: is {side.vectors} in the right language?"
            * (covered["of_text"] < 0.3)
        )
    facts.tables[name] = table
    return vocabulary


def _inherit(
    results: Results, settings: VocabLearning, name: str, old: Vocabulary, facts: VocabFacts
) -> Vocabulary:
    sample, extend = draw_sample(results, settings, name, balanced=True), settings.vocab.extend
    new = old if extend is False else growing.grown(old, sample)
    measured = {
        language: (growing.tokens_per_word(old, texts), growing.tokens_per_word(new, texts))
        for language, texts in sample.languages.items()
    }
    grows = len(new) > len(old) and (
        extend is True or any(growing.pays(*m) for m in measured.values())
    )
    figures = ", ".join(
        f"{language} {before[0]:.2f}" + f" before and {after[0]:.2f} after" * grows
        for language, (before, after) in measured.items()
    )
    facts.grown |= grows
    new = new if grows else old
    if tags := [tag for tag in settings.tags if name != "target" and not new.tag(tag)]:
        new = protos.with_tags(new, tags)
    verdict = f"grows from {len(old):,} to {len(new):,} pieces" if grows else "is the parent's"
    facts.notes.append(f"The {name} vocabulary {verdict}. Tokens per word: {figures}.")
    facts.replaced[name] = growing.replaced_ids(old, new)
    return new
