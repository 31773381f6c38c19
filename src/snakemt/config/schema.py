"""Every config key, with its type, limits and default. `config/README.md` explains them."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from snakemt.config.presets import MAX_BEAM, PRESETS, Architecture
from snakemt.config.values import (
    Count,
    Encoding,
    Interval,
    Language,
    Name,
    Number,
    Paths,
    Positive,
    Share,
    Span,
    Text,
    Whole,
    as_text,
    sides_of,
)

BUDGET_KEYS = ("minutes", "epochs", "steps")
BATCH_KEYS = ("batch_tokens", "batch_sentences")
BUILT_IN_METRICS = ("cross_entropy", "perplexity", "accuracy", "bleu", "chrf")
Beam = Annotated[Count, Field(le=MAX_BEAM)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, value: Any) -> Any:
        if isinstance(value, dict):
            fields = cls.model_fields
            return {str(k): v for k, v in value.items() if v is not None or k not in fields}
        return {} if value is None else value

    def written(self) -> dict[str, Any]:
        """The keys that the user set."""
        return self.model_dump(mode="json", exclude_unset=True)


class Cleaning(Section):
    max_words: Count | dict[Language, Count] = 250
    max_characters: Count | dict[Language, Count] = 2000
    max_length_ratio: Annotated[Number, Field(gt=1)] = 3.0
    max_word_length: Annotated[Whole, Field(ge=0)] = 100
    min_letter_share: Share = 0.3
    max_repeats: Annotated[Whole, Field(ge=0)] = 4
    drop_markup: bool = True
    drop_mojibake: bool = True
    drop_copies: bool = True
    drop_wrong_script: bool = True
    drop_wrong_language: bool = True
    drop_url_mismatch: bool = True
    drop_number_mismatch: bool = True
    drop_misaligned: bool = True
    drop_duplicates: bool = True
    drop_near_duplicates: bool = True
    strict: bool = False

    def limit(self, key: Literal["max_words", "max_characters"], language: str) -> int:
        value = getattr(self, key)
        default = Cleaning.model_fields[key].default
        return int(value.get(language, default) if isinstance(value, dict) else value)


def _column(value: Any) -> Any:
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    if type(value) is int:
        if value < 1:
            raise ValueError("columns are counted from 1")
        return value
    return as_text(value)


class ParallelText(Section):
    file: Paths | None = None
    files: dict[Language, Paths] | None = None
    columns: dict[Language, Annotated[int | str, BeforeValidator(_column)]] | None = None
    encoding: Encoding = "utf-8"
    inline_codes: Literal["remove", "placeholders"] = "remove"

    def paths(self) -> list[str]:
        aligned = [path for paths in (self.files or {}).values() for path in paths]
        return [*(self.file or []), *aligned]


class Corpus(ParallelText):
    clean: Cleaning = Field(default_factory=Cleaning)


class Vocab(Section):
    size: Annotated[Whole, Field(ge=300, le=256_000)] | None = None
    sample_characters: Annotated[Whole, Field(ge=10_000)] = 30_000_000


class Shard(Section):
    max_tokens: Annotated[Whole, Field(ge=4, le=2048)] = 256


class ArchitectureOverrides(Section):
    encoder_layers: Annotated[Count, Field(le=100)] | None = None
    decoder_layers: Annotated[Count, Field(le=100)] | None = None
    width: Annotated[Whole, Field(ge=8, le=8192)] | None = None
    feed_forward: Annotated[Count, Field(le=65_536)] | None = None
    heads: Count | None = None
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
        )


class Train(Section):
    minutes: Positive | None = None
    epochs: Positive | None = None
    steps: Count | None = None
    batch_tokens: Count | None = None
    batch_sentences: Count | None = None
    temperature: Positive = 1.0
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive | None = None
    warmup_steps: Annotated[Whole, Field(ge=0)] | None = None
    schedule: Literal["linear", "inverse_sqrt", "constant"] = "linear"
    weight_decay: Annotated[Number, Field(ge=0)] | None = None
    label_smoothing: Share = 0.1
    clip_norm: Annotated[Number, Field(ge=0)] = 0.0
    precision: Literal["auto", "bf16", "fp32"] = "auto"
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
    gpus: Annotated[Whole, Field(ge=0, le=1)] = 1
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
    """A name or a list of names means corpora without weights."""
    if isinstance(value, dict):
        return value
    names = value if isinstance(value, list) else [value]
    if any(isinstance(name, dict | list) for name in names):
        raise ValueError("write [a, b], or {a: 0.8, b: 0.2} with a weight for every corpus")
    if len(set(names)) < len(names):
        raise ValueError("a corpus is named twice; to draw it more often, write {a: 2, b: 1}")
    return dict.fromkeys(names)


class Model(Section):
    corpora: (
        Annotated[dict[Name, Positive | None], BeforeValidator(_weighted), Field(min_length=1)]
        | None
    ) = None
    preset: Literal["auto", "tiny", "small", "base", "big"] = "auto"
    architecture: ArchitectureOverrides = Field(default_factory=ArchitectureOverrides)
    train: Train = Field(default_factory=Train)

    @property
    def named_architecture(self) -> Architecture | None:
        preset = PRESETS.get(self.preset)
        return preset and self.architecture.applied_to(preset)


class Translate(Section):
    beam: Beam = 4
    length_penalty: Annotated[Number, Field(ge=0, le=3)] = 1.0


class Config(Section):
    source: Language
    target: Language
    results: Text = "results"
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 1
    corpora: Annotated[dict[Name, Corpus], Field(min_length=1)]
    valid: dict[Name, ParallelText] = {}
    test: dict[Name, ParallelText] = {}
    clean: Cleaning = Field(default_factory=Cleaning)
    vocab: Vocab = Field(default_factory=Vocab)
    shard: Shard = Field(default_factory=Shard)
    train: Train = Field(default_factory=Train)
    models: Annotated[dict[Name, Model], Field(min_length=1)] = Field(
        default_factory=lambda: {"main": Model()}
    )
    translate: Translate = Field(default_factory=Translate)

    def model(self, name: str) -> Model:
        """A model's settings, with its corpora and the shared training settings filled in."""
        model = self.models[name]
        corpora = model.corpora or dict.fromkeys(self.corpora)
        train = model.train.over(self.train)
        return model.model_copy(update={"corpora": dict(sorted(corpora.items())), "train": train})

    def cleaning(self, corpus: str) -> Cleaning:
        shared, own = self.clean.written(), self.corpora[corpus].clean.written()
        for key in "max_words", "max_characters":
            if isinstance(own.get(key), dict):
                sides = sides_of(self.source, self.target)
                own[key] = {side: self.clean.limit(key, side) for side in sides} | own[key]
        return Cleaning(**shared | own)
