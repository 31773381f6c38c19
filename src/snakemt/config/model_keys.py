"""The keys of a model: its data, its shape and its training."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from snakemt.config.presets import PRESETS, Architecture
from snakemt.config.section import Section
from snakemt.config.text_keys import Beam, Vocab
from snakemt.config.values import (
    Count,
    DirectionText,
    Interval,
    Location,
    Name,
    Names,
    Number,
    Positive,
    Share,
    Span,
    Text,
    Whole,
)

BUDGET_KEYS = ("minutes", "epochs", "steps")
BATCH_KEYS = ("batch_tokens", "batch_sentences")
BUILT_IN_METRICS = ("cross_entropy", "perplexity", "accuracy", "bleu", "chrf")
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]


class ArchitectureOverrides(Section):
    encoder_layers: Annotated[Count, Field(le=100)] | None = None
    decoder_layers: Annotated[Count, Field(le=100)] | None = None
    width: Annotated[Whole, Field(ge=8, le=8192)] | None = None
    feed_forward: Annotated[Count, Field(le=65_536)] | None = None
    heads: Count | None = None
    cell: Literal["gru", "lstm"] | None = None
    bidirectional: bool | None = None
    attention: Literal["dot", "general", "additive"] | None = None
    dropout: Share | None = None
    embedding_dropout: Share | None = None
    attention_dropout: Share | None = None
    feed_forward_dropout: Share | None = None

    def applied_to(self, preset: Architecture) -> Architecture:
        """The preset with these fields; those that depend on the width follow it."""
        width = self.width or preset.width
        if self.heads and not self.width:
            width += -width % (2 * self.heads)
        fitting = [count for count in range(1, preset.heads + 1) if width % (2 * count) == 0]
        return replace(
            preset,
            encoder_layers=self.encoder_layers or preset.encoder_layers,
            decoder_layers=self.decoder_layers or preset.decoder_layers,
            width=width,
            feed_forward=self.feed_forward or preset.feed_forward * width // preset.width,
            heads=self.heads or fitting[-1],
            cell=self.cell or preset.cell,
            bidirectional=preset.bidirectional
            if self.bidirectional is None
            else self.bidirectional,
            attention=self.attention or preset.attention,
        )


class Train(Section):
    minutes: Positive | None = None
    epochs: Positive | None = None
    steps: Count | None = None
    batch_tokens: Count | None = None
    batch_sentences: Count | None = None
    temperature: Positive = 1.0
    direction_temperature: Positive = 1.0
    augment: bool = True
    initialisation: Literal["counts", "random"] = "counts"
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive | None = None
    warmup_steps: Annotated[Whole, Field(ge=0)] | None = None
    schedule: Literal["linear", "inverse_sqrt", "constant"] = "linear"
    weight_decay: Annotated[Number, Field(ge=0)] | None = None
    label_smoothing: Share = 0.1
    clip_norm: Annotated[Number, Field(ge=0)] = 0.0
    precision: Literal["auto", "bf16", "fp16", "fp32"] = "auto"
    validate_every: Interval | None = None
    validation_beam: Beam = 1
    validation_sentences: Count = 1000
    metric: Name = "chrf"
    metric_commands: dict[Name, Text] = {}
    patience: Count | None = None
    average: Count = 3
    save_every: Interval = Span(2, "minutes")
    keep_checkpoints: Annotated[Whole, Field(ge=2)] = 2
    report_every: Interval = Span(50, "steps")
    tensorboard: bool = True
    gpus: Annotated[Whole, Field(ge=0, le=1024)] = 1
    processes: Annotated[Count, Field(le=1024)] = 1
    nodes: Annotated[Count, Field(le=256)] = 1
    device: Literal["auto", "mps"] = "auto"
    fused_attention: bool = False
    memory_mb: Annotated[Whole, Field(ge=1000)] | None = None

    @property
    def budget(self) -> Span | None:
        given = [(getattr(self, unit), unit) for unit in BUDGET_KEYS if getattr(self, unit)]
        return Span(*given[0]) if given else None  # type: ignore[arg-type]

    def over(self, shared: "Train") -> "Train":
        """These settings, with the top-level ones for what they leave open."""
        own, inherited = self.written(), shared.written()
        for alternatives in BUDGET_KEYS, BATCH_KEYS:
            if own.keys() & alternatives:
                inherited = {k: v for k, v in inherited.items() if k not in alternatives}
        return Train(**inherited | own)


def _weighted(value: Any) -> Any:
    """A name or a list of names means that they have no weights."""
    if isinstance(value, dict):
        return value
    names = value if isinstance(value, list) else [value]
    if any(isinstance(name, dict | list) for name in names):
        raise ValueError("write [a, b], or {a: 0.8, b: 0.2} with a weight for each")
    if len(set(names)) < len(names):
        raise ValueError("one is named twice; to draw it more often, write {a: 2, b: 1}")
    return dict.fromkeys(names)


_Weighted = BeforeValidator(_weighted)


class Model(Section):
    corpora: Annotated[dict[Name, Positive | None], _Weighted, Field(min_length=1)] | None = None
    directions: (
        Annotated[dict[DirectionText, Positive | None], _Weighted, Field(min_length=1)] | None
    ) = None
    parent: Annotated[Location | None, Field(alias="from")] = None
    replay: Share | None = None
    valid: Names | None = None
    vocab: Vocab = Field(default_factory=Vocab)
    seed: Seed | None = None
    preset: Literal["auto", "tiny", "small", "base", "big", "student", "rnn"] = "auto"
    architecture: ArchitectureOverrides = Field(default_factory=ArchitectureOverrides)
    train: Train = Field(default_factory=Train)
    ensemble: Annotated[Names, Field(min_length=2)] | None = None

    @property
    def named_architecture(self) -> Architecture | None:
        preset = PRESETS.get(self.preset)
        return preset and self.architecture.applied_to(preset)
