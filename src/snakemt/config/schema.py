"""The config as a whole. `config/README.md` explains every key."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from snakemt.config.directions import Direction
from snakemt.config.model_keys import Model, Seed, Train
from snakemt.config.section import Section
from snakemt.config.text_keys import Beam, Cleaning, Corpus, ParallelText, Shard, Test, Vocab
from snakemt.config.values import Count, Language, Location, Name, Names, Number, Text, Whole


class Translate(Section):
    beam: Beam = 4
    length_penalty: Annotated[Number, Field(ge=0, le=3)] | None = None
    files: dict[Name, Annotated[dict[Language, Location], Field(min_length=1)]] = {}
    job_kilobytes: Count = 4000


class Score(Section):
    metrics: list[Literal["bleu", "chrf", "chrf++", "ter", "comet"]] = []
    tokeniser: Literal["13a", "intl", "char", "none", "zh", "ja-mecab", "ko-mecab"] | None = None
    comet_program: Location = "comet-score"
    comet_model: Location = "Unbabel/wmt22-comet-da"


class Export(Section):
    models: Names | None = None
    quantisation: Literal["int8", "float16", "float32"] = "int8"


class Cluster(Section):
    partition: Text | None = None
    gpu_partition: Text | None = None
    account: Text | None = None
    gpu_type: Text | None = None
    cores: Count = 4
    max_minutes: Count = 240
    max_memory_mb: Annotated[Whole, Field(ge=1000)] = 64_000


class Config(Section):
    source: Language
    target: Language
    results: Text = "results"
    seed: Seed = 1
    corpora: dict[Name, Corpus]
    valid: dict[Name, ParallelText] = {}
    test: dict[Name, Test] = {}
    clean: Cleaning = Field(default_factory=Cleaning)
    vocab: Vocab = Field(default_factory=Vocab)
    shard: Shard = Field(default_factory=Shard)
    train: Train = Field(default_factory=Train)
    models: dict[Name, Model] = Field(default_factory=lambda: {"main": Model()})
    translate: Translate = Field(default_factory=Translate)
    score: Score = Field(default_factory=Score)
    export: Export = Field(default_factory=Export)
    cluster: Cluster = Field(default_factory=Cluster)

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, value: Any) -> Any:
        """Comparing systems needs no corpora, and directions can stand for the two languages."""
        models = value.get("models") if isinstance(value, dict) else None
        if models == {}:
            return value | {"corpora": value.get("corpora") or {}}
        if isinstance(models, dict) and not (value.get("source") or value.get("target")):
            try:
                named = next(iter(models.values()))["directions"]
                first = Direction.parse(named if isinstance(named, str) else next(iter(named)))
                return value | first._asdict()
            except (KeyError, TypeError, ValueError, StopIteration):
                pass
        return value

    @property
    def direction(self) -> Direction:
        return Direction(self.source, self.target)

    @property
    def trained(self) -> list[str]:
        """The models that are no ensembles."""
        return [name for name, model in self.models.items() if not model.ensemble]

    @property
    def read_corpora(self) -> list[str]:
        return [name for name, corpus in self.corpora.items() if not corpus.makers]

    def model(self, name: str) -> Model:
        """A model's settings, with its corpora and the shared settings filled in."""
        model = self.models[name]
        corpora = dict(sorted((model.corpora or dict.fromkeys(self.read_corpora)).items()))
        shared = self.vocab.written()
        if model.parent:
            shared = {key: shared[key] for key in shared.keys() & {"extend", "sample_characters"}}
        vocab = Vocab(**shared | model.vocab.written())
        train = model.train.over(self.train)
        return model.model_copy(update={"corpora": corpora, "train": train, "vocab": vocab})

    def parent(self, model: str) -> str | None:
        """The model of this config that it goes on from."""
        parent = self.models[model].parent
        return parent if parent in self.models else None

    @property
    def translators(self) -> list[str]:
        """Every model that is scored, whether or not it is trained here."""
        return [*self.models, *self.outside_parents]

    @property
    def outside_parents(self) -> dict[str, str]:
        """The folders that models go on from, by the name that they are scored under."""
        names = {
            model.parent: f"{name}.parent"
            for name, model in reversed(self.models.items())
            if model.parent and model.parent not in self.models
        }
        return {name: folder for folder, name in names.items() if name not in self.models}

    def ancestors(self, model: str) -> list[str]:
        parent = self.parent(model)
        return [parent, *self.ancestors(parent)] if parent else []

    def cleaning(self, corpus: str, pair: Direction) -> Cleaning:
        shared, own = self.clean.written(), self.corpora[corpus].clean.written()
        for key in "max_words", "max_characters":
            if isinstance(own.get(key), dict):
                own[key] = {side: self.clean.limit(key, side) for side in pair.sides} | own[key]
        return Cleaning(**shared | own)
