"""What a model's training says of it: too short, too long, or on text unlike the test set."""

from collections.abc import Iterator

import numpy as np

from snakemt.config.jobs import Training
from snakemt.corpus.characters import Characters
from snakemt.corpus.stored import read_batches
from snakemt.files import read_json, read_json_lines
from snakemt.layout import Results
from snakemt.scoring.trial import Entry

Sign = tuple[str, str, str, str]  # its kind, its title, the evidence and the remedy

_POOR_LOSS = 3.0  # per token; at this, output is hardly language
_FEW_TOKENS = 300_000
_VALID_RISE, _WIDE_GAP = 0.15, 2.0
_KNOWN_LINES, _TESTED_LINES = 50_000, 2000


def training_signs(results: Results, model: str) -> Iterator[Sign]:
    rows = [row for row in read_json_lines(results.metrics(model)) if row["loss"] is not None]
    train, valid = ([row for row in rows if row["event"] == event] for event in ("train", "valid"))
    if not (train and valid):
        return
    last, lowest = valid[-1], min(valid, key=lambda row: row["loss"])
    fitted = float(
        np.mean([row["loss"] for row in train if row["step"] >= 0.95 * train[-1]["step"]])
    )
    gap, rise, epochs = last["loss"] - fitted, last["loss"] - lowest["loss"], last["epoch"]
    if epochs > 3 and gap > 0.5 and (rise > _VALID_RISE or (gap > _WIDE_GAP and fitted < 1.5)):
        turned = f", up from {lowest['loss']:.2f} at step {lowest['step']:,}" * (rise > _VALID_RISE)
        yield (
            "overfitting",
            "The model is overfitted: it has learned its training pairs by heart",
            f"After {epochs:.0f} epochs, cross-entropy is {fitted:.2f} on them, but "
            f"{last['loss']:.2f} on the validation set{turned}.",
            "Add data. Or train less, raise architecture.dropout, or choose a smaller preset.",
        )
        return
    is_child = read_json(results.summary(model))["fine_tuned"]
    brief = last["target_tokens"] < _FEW_TOKENS and epochs < 3 and fitted > 1 and not is_child
    if (brief or fitted > _POOR_LOSS) and rise <= _VALID_RISE and (gap < 1 or epochs < 3):
        yield (
            "undertraining",
            "The model is undertrained",
            f"After {last['step']:,} steps ({epochs:.2f} epochs), cross-entropy is still "
            f"{fitted:.2f} on its own training pairs; usable models are well under {_POOR_LOSS:g}.",
            "Raise the budget, or remove it to train until validation stops improving.",
        )


def domain_signs(results: Results, entry: Entry) -> Iterator[Sign]:
    """Compares the test set's share of unknown words with that of more training text."""
    direction = entry.trial.use.direction
    known, others = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
    for model in entry.trial.settings.trained_from[entry.name]:
        for part, _ in Training.load(results.settings("train", model)).parts:
            if part.direction == direction:
                lines = _spread_lines(results, part.corpus, part.pair.label, direction.sides[0])
                known.append(_words([line for at, line in enumerate(lines) if at % 50]))
                others.append(_words(lines[::50]))
    vocabulary, tested = (
        np.unique(np.concatenate(known)),
        _words(entry.trial.wanted.sources[:_TESTED_LINES]),
    )
    usual, found = (
        float(np.mean(~np.isin(words, vocabulary))) if len(words) else 0
        for words in (np.concatenate(others), tested)
    )
    if found > 2 * usual + 0.03:
        yield (
            "far_domain",
            "The test set is far from the training domain",
            f"{found:.0%} of its words are not in a sample of the training text, against "
            f"{usual:.0%} for more of that text.",
            "Fine-tune (`from:`) on text like the test set's; a few thousand pairs help.",
        )


def _spread_lines(results: Results, corpus: str, pair: str, column: str) -> list[str]:
    step = read_json(results.stats(corpus))["pairs"][pair]["kept"] // _KNOWN_LINES + 1
    batches = read_batches(results.kept(corpus), pair, [column])
    return [line for batch in batches for line in batch[column][::step].to_pylist()]


def _words(lines: list[str]) -> np.ndarray:
    parts = (Characters(lines[at : at + 2000]).words[1] for at in range(0, len(lines), 2000))
    return np.concatenate([np.empty(0, np.uint64), *parts])
