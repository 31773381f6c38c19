"""Filling in what the config leaves open, from the data, the device and the budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from snakemt.config.model_keys import Model
from snakemt.config.presets import PRESETS, Architecture, DropoutRates, Tables
from snakemt.config.values import Span
from snakemt.model.description import Description
from snakemt.shards.mix import Mix
from snakemt.shards.stream import BatchSize
from snakemt.training.recipe import RAMP_EPOCHS, Recipe


@dataclass(frozen=True)
class Rung:
    """A size, with the target tokens of data and of training below which a smaller one wins."""

    architecture: Architecture
    data_tokens: float
    trained_tokens: float


LADDER = [
    Rung(Architecture(2, 2, 128, 256, 4), 0, 0),
    Rung(Architecture(3, 2, 192, 384, 3), 5e4, 1.6e6),
    Rung(Architecture(4, 3, 192, 384, 3), 5e4, 3.5e6),
    Rung(Architecture(5, 5, 256, 512, 4), 3e5, 1.5e7),
    Rung(Architecture(6, 3, 384, 1536, 6), 5e6, 6e7),
    Rung(PRESETS["base"], 2e7, 3e8),
    Rung(PRESETS["big"], 2e8, 3e9),
]
CPU_RUNGS = 4  # without a limit in minutes, a larger model would run for weeks
OPEN_ENDED_EPOCHS = 20  # what a run without a budget is sized for
VALIDATION_SHARE = 0.05
FINE_TUNING_RATE = 0.125  # of a new model's


@dataclass(frozen=True)
class Situation:
    model: Model
    mix: Mix
    tables: Tables
    parent: Description | None
    on_gpu: bool
    validation_cost: float  # in target tokens of training
    tokens_per_second: Callable[[Architecture], float]  # measured; asked only for minutes


def choose_recipe(situation: Situation) -> Recipe:
    train, mix = situation.model.train, situation.mix
    reasons: list[str] = []
    parent = situation.parent
    shape = (
        parent.architecture
        if parent
        else situation.model.named_architecture or _size(situation, reasons)
    )
    tokens = trained_tokens(situation, shape)
    batch = _batch(situation, shape, tokens, reasons)
    steps, epochs = tokens / batch.tokens, tokens / mix.data_tokens

    muon = train.optimiser == "muon"
    rate = (0.01 if muon else 0.003) * (128 / shape.width) ** 0.75
    # Large batches bear a higher rate, and long runs want a lower one.
    rate *= min(batch.tokens / 1024, 8) ** 0.25 * min(700 / steps, 1) ** 0.3
    adapts = parent and {mixed.part.direction for mixed in mix.parts} <= {*parent.directions}
    if adapts:
        rate *= FINE_TUNING_RATE
        reasons.append("A low rate, as the parent knows these languages and has only to adapt.")
    warmup = 4000 if train.schedule == "inverse_sqrt" else 20 if muon else 400
    warmup = max(min(max(warmup, min(int(steps / 100), 1000)), int(steps / 10)), 1)
    dropout, rising = _dropout(situation, shape, epochs, reasons)
    decay = round(min(max(epochs / 80, 0.1), 0.3), 2)
    cheap = math.ceil(situation.validation_cost / VALIDATION_SHARE / batch.tokens / 50) * 50
    interval = max(cheap, min(batch.steps_per_epoch(mix), 5000), 100)
    return Recipe(
        architecture=shape,
        batch=batch,
        from_counts=train.initialisation == "counts" and not parent and situation.tables.are_plain,
        learning_rate=train.learning_rate or float(f"{rate:.2g}"),
        warmup_steps=warmup if train.warmup_steps is None else train.warmup_steps,
        weight_decay=decay * (not adapts) if train.weight_decay is None else train.weight_decay,
        dropout=dropout,
        rising_dropouts=rising,
        validate_every=train.validate_every or Span(interval, "steps"),
        reasons=reasons,
    )


def trained_tokens(situation: Situation, shape: Architecture) -> float:
    """The target tokens that the budget allows a model of this size."""
    budget = situation.model.train.budget or Span(OPEN_ENDED_EPOCHS, "epochs")
    if budget.unit == "epochs":
        return budget.amount * situation.mix.epoch_tokens
    if budget.unit == "minutes":
        return budget.amount * 60 * situation.tokens_per_second(shape)
    batch = _given_batch(situation) or BatchSize(usual_batch_tokens(situation.mix))
    return budget.amount * min(batch.tokens, situation.mix.epoch_tokens)


def usual_batch_tokens(mix: Mix) -> int:
    """For a budget in steps. It follows the data, so that every machine trains the same model."""
    return 2000 if mix.epoch_tokens < 1e7 else 8000 if mix.epoch_tokens < 2e8 else 32_000


def _size(situation: Situation, reasons: list[str]) -> Architecture:
    overrides, budget = situation.model.architecture, situation.model.train.budget
    data = situation.mix.data_tokens
    timed = budget is not None and budget.unit == "minutes"
    shape, why = overrides.applied_to(LADDER[0].architecture), "it is the largest on offer"
    for number, rung in enumerate(LADDER[1:], 1):
        larger = overrides.applied_to(rung.architecture)
        if data < rung.data_tokens:
            why = f"the next needs {rung.data_tokens:,.0f} target tokens of data, not {data:,}"
        elif number >= CPU_RUNGS and not (situation.on_gpu or timed):
            why = "the next is too slow for a CPU"
        elif (tokens := trained_tokens(situation, larger)) < rung.trained_tokens:
            why = (
                f"the next pays from {rung.trained_tokens:,.0f} tokens of training, "
                f"and the budget would give that one roughly {_rough(tokens)}"
            )
        else:
            shape = larger
            continue
        break
    reasons.append(f"This size, because {why}.")
    return shape


def _rough(tokens: float) -> str:
    return f"{float(f'{tokens:.2g}'):,.0f}"


def _given_batch(situation: Situation) -> BatchSize | None:
    train, mix = situation.model.train, situation.mix
    if train.batch_sentences:
        tokens = math.ceil(train.batch_sentences * mix.epoch_tokens / mix.pairs)
        return BatchSize(tokens, train.batch_sentences)
    return BatchSize(train.batch_tokens) if train.batch_tokens else None


def _batch(situation: Situation, shape: Architecture, tokens: float, why: list[str]) -> BatchSize:
    if given := _given_batch(situation):
        return given
    if situation.model.train.steps:
        return BatchSize(usual_batch_tokens(situation.mix))
    # Short runs need many small updates. Sizes stay just under a multiple of the padding unit.
    size = 1000 * 2 ** min(max(round(math.log2(tokens / 2e6) / 2), 0), 5)
    # Muon costs as much as a few tokens per unit of width, which a smaller batch would not repay.
    size = max(size, 500 * round(shape.width / 64))
    while size > 250 and tokens < 200 * size:
        size = max(size // 500, 1) * 250
    why.append(f"Updates of {size:,} tokens, to suit the model's width and the run's length.")
    return BatchSize(size)


def _dropout(
    situation: Situation, shape: Architecture, epochs: float, reasons: list[str]
) -> tuple[DropoutRates, list[str]]:
    given = situation.model.architecture
    data = situation.mix.data_tokens
    per_token = situation.tables.parameters(shape) / data
    automatic = 0.12 + 0.12 * math.log10(per_token) + 0.07 * math.log2(max(epochs / 20, 1))
    automatic = round(min(max(automatic, 0.05), 0.35), 2)
    residual = automatic if given.dropout is None else given.dropout
    rising = []
    if given.dropout is None:
        rising = ["residual"] + ["embedding"] * (given.embedding_dropout is None)
        reasons.append(
            "No dropout in the first epoch, where nothing repeats; over the next "
            f"{RAMP_EPOCHS} it {'rises' if epochs > RAMP_EPOCHS else 'would rise'} to {automatic}, "
            f"for {per_token:,.2f} parameters per target token of data."
        )
    embedding = residual if given.embedding_dropout is None else given.embedding_dropout
    others = given.attention_dropout or 0, given.feed_forward_dropout or 0
    return DropoutRates(residual, embedding, *others), rising
