"""Why a score is what it is, in plain words: each finding with its evidence and its remedy."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from snakemt.corpus.characters import sentence_keys
from snakemt.corpus.noise.language import UNKNOWN, identifier_code, identify, passing_for
from snakemt.decoding.loops import has_loop
from snakemt.decoding.stage import decoded_lines
from snakemt.layout import Results
from snakemt.scoring.training_signs import Sign, domain_signs, training_signs
from snakemt.scoring.trial import Entry, Trial

_FEW_LINES = 300
_SAMPLE = 2000
_SPACED_STOP, _CLOSE_STOP = (
    re.compile(r"\w [.,।。、](?: |$)"),
    re.compile(r"\w[.,।](?: |$)|\w[。、]"),
)


@dataclass(frozen=True)
class Finding:
    kind: str
    about: str
    title: str
    evidence: str
    remedy: str


def diagnose(results: Results, trials: list[Trial]) -> Iterator[Finding]:
    lineages = trials[0].settings.trained_from
    trained = [name for name, models in lineages.items() if name in models]
    for model in trained:
        yield from _found(model, training_signs(results, model))
    for trial in trials:
        where = f"{trial.use.name}, {trial.use.direction}"
        yield from _found(where, _of_the_set(trial))
        for entry in trial.entries:
            yield from _found(f"{entry.name} on {where}", _of_the_output(entry))
            yield from _found(f"{entry.name} on {where}", _of_the_form(entry))
            if entry.name in trained:
                yield from _found(f"{entry.name} on {where}", domain_signs(results, entry))


def _found(about: str, signs: Iterator[Sign]) -> Iterator[Finding]:
    return (Finding(kind, about, *words) for kind, *words in signs)


def _of_the_set(trial: Trial) -> Iterator[Sign]:
    lines, (low, high) = len(trial.wanted.sources), trial.entries[0].estimates["bleu"].interval
    if lines < _FEW_LINES and high - low > 4:
        yield (
            "small_test_set",
            "The test set is too small to trust small differences",
            f"It has {lines:,} lines, so {trial.entries[0].name}'s BLEU could be anywhere from "
            f"{low:.1f} to {high:.1f}.",
            "Give a test set of 1,000 lines or more.",
        )
    spaced = _tokenised_share(trial.wanted.references[0])
    if spaced > 0.8:
        outputs = min(_tokenised_share(entry.outputs) for entry in trial.entries)
        effect = (
            "The output is not, so correct words count as wrong."
            if outputs < 0.5
            else "Such scores do not compare with published scores of ordinary text."
        )
        yield (
            "tokenised_references",
            "The references are tokenised",
            f"{spaced:.0%} of their commas and full stops have a space before them. {effect}",
            "Use the text as it was written, for training too; snakemt does its own tokenising.",
        )


def _of_the_output(entry: Entry) -> Iterator[Sign]:
    trial, (penalty, ratio), lines = entry.trial, entry.brevity, len(entry.outputs)
    sources, references = trial.wanted.sources, trial.wanted.references[0]
    if not 0.88 < ratio < 1.15:
        short = ratio < 1
        cost = (
            f"The brevity penalty multiplies BLEU by {penalty:.2f}."
            if short
            else "Words too many lower BLEU."
        )
        change = (
            f"Train longer, {'raise' if short else 'lower'} translate.length_penalty, or look for "
            "misaligned pairs in the training data."
        )
        yield (
            "too_short" if short else "too_long",
            f"The output is too {'short' if short else 'long'}",
            f"It has {ratio:.0%} of the references' length. {cost}",
            change if entry.is_model else "Check that the file is whole, and line for line.",
        )
    if seen := int(entry.seen.sum()):
        rest = (
            f" On the others, BLEU is {entry.on(~entry.seen, 'bleu'):.2f}." if seen < lines else ""
        )
        yield (
            "overlap",
            "Test sentences overlap the training data",
            f"It was trained on {seen:,} of the {lines:,} sources, as the set came later.{rest}",
            "Trust bleu_unseen and chrf_unseen, or retrain with `--forcerun train`.",
        )

    keys = sentence_keys(sources)
    copied = np.mean((sentence_keys(entry.outputs) == keys) & (sentence_keys(references) != keys))
    if copied > 0.1:
        yield (
            "copying",
            "The source is often copied",
            f"{copied:.0%} of the lines come back untranslated, where the reference differs.",
            "Keep clean.drop_copies on, and look for untranslated pairs in the training data."
            if entry.is_model
            else "Check that the file is the translation.",
        )
    elif wrong := _wrong_language(entry):
        yield (
            "wrong_language",
            "The output is in the wrong language",
            f"{wrong[1]:.0%} of its lines look like {wrong[0]}, beyond those of the references.",
            "Check which language each file holds"
            + ("; with several directions, train longer." if entry.is_model else "."),
        )
    if (loops := _loops(entry)) > max(0.05 * lines, 2):
        yield (
            "loops",
            "The output runs in circles",
            f"{loops:,} of {lines:,} lines repeated themselves"
            + (", and were searched again with repeats forbidden." if entry.is_model else "."),
            "Train longer, or on more text like the test set's."
            if entry.is_model
            else "Ask its maker to check those lines.",
        )
    own, copy = entry.estimates["bleu"].value, trial.scorer.bleu(sources)
    if own <= copy:
        yield (
            "no_better_than_copying",
            "The score is no better than copying the input",
            f"BLEU is {own:.2f}, and the sources themselves score {copy:.2f}.",
            "Check that sources and references belong together"
            + (
                "; then train longer, on more pairs." if entry.is_model else ", and the output too."
            ),
        )


def _of_the_form(entry: Entry) -> Iterator[Sign]:
    """What lowers a score though the translation may be good."""
    outputs, references = entry.outputs[:_SAMPLE], entry.trial.wanted.references[0][:_SAMPLE]
    own, wanted = (np.mean(list(map(str.islower, lines))) for lines in (outputs, references))
    if abs(own - wanted) > 0.5:
        yield (
            "letter_case",
            "Output and references differ in letter case",
            f"{own:.0%} of its lines have no capitals, against {wanted:.0%} of the references; "
            "a word in another case counts as wrong.",
            "Use the text as it was written, on both sides and for training too.",
        )
    if not entry.is_model and (slipped := _slipped(outputs, references)) > 0.1 * len(outputs) + 2:
        yield (
            "slipped_lines",
            "The output is not line for line with the test set",
            f"{slipped:,} lines match the reference above or below far better than their own.",
            "Look for a line that was lost, added or split.",
        )


def _slipped(outputs: list[str], references: list[str]) -> int:
    own, wanted = ([set(line.split()) for line in lines] for lines in (outputs, references))

    def alike(row: int, other: int) -> float:
        return len(own[row] & wanted[other]) / max(len(own[row] | wanted[other]), 1)

    return max(
        sum(alike(row, row + step) > alike(row, row) + 0.15 for row in range(1, len(own) - 1))
        for step in (-1, 1)
    )


def _tokenised_share(lines: list[str]) -> float:
    text = "\n".join(lines[:_SAMPLE]).replace("\n", " ")
    spaced, close = (len(pattern.findall(text)) for pattern in (_SPACED_STOP, _CLOSE_STOP))
    return spaced / max(spaced + close, 5)


def _wrong_language(entry: Entry) -> tuple[str, float] | None:
    """Measured against the references, which the identifier may misread just as well."""
    code = identifier_code(entry.trial.use.direction.target)
    outputs, references = (
        Counter(identify(lines[:_SAMPLE], guess=False))
        for lines in (entry.outputs, entry.trial.wanted.references[0])
    )
    passing = passing_for(code) if code else {UNKNOWN}
    extra = [item for item in (outputs - references).most_common() if item[0] not in passing]
    if extra and extra[0][1] > (0.05 if code else 0.3) * outputs.total() + 2:
        return extra[0][0], extra[0][1] / outputs.total()
    return None


def _loops(entry: Entry) -> int:
    trial = entry.trial
    if entry.is_model:
        found = decoded_lines(trial.results, entry.name, trial.use.name, trial.use.direction.label)
        return sum(line["looped"] for line in found)
    pairs = zip(entry.outputs, trial.wanted.references[0], strict=True)
    return sum(
        has_loop(output.split()) and not has_loop(wanted.split()) for output, wanted in pairs
    )
