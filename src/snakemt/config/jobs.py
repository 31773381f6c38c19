"""The part of the config that each kind of job sees. A job reruns when its part changes."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from snakemt.config.directions import Direction
from snakemt.config.model_keys import Model
from snakemt.config.schema import Score
from snakemt.config.text_keys import Cleaning, ParallelText, Shard, Vocab

SetKind = Literal["valid", "test"]
# Of a corpus in a model: `back` has a synthetic source, and `forward` may hold monolingual text.
Role = Literal["real", "back", "forward", "replay"]


class Bitext(NamedTuple):
    """One pair of a corpus's languages: what is cleaned and sharded once for both directions."""

    corpus: str
    pair: Direction


class Part(NamedTuple):
    """A corpus, in one of a model's directions."""

    corpus: str
    pair: Direction
    direction: Direction
    role: Role = "real"

    @property
    def bitext(self) -> Bitext:
        return Bitext(self.corpus, self.pair)

    @property
    def reversed(self) -> bool:
        return self.direction != self.pair


class SetUse(NamedTuple):
    """A validation or test set, in one direction."""

    name: str
    direction: Direction


class JobSettings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())


class PairSettings(JobSettings):
    source: str
    target: str

    @property
    def languages(self) -> Direction:
        return Direction(self.source, self.target)

    @property
    def sides(self) -> tuple[str, str]:
        return self.languages.sides


class Reading(PairSettings):
    key: str
    text: ParallelText
    digests: list[str]
    verbatim: bool = False  # whether aligned lines keep their outer white space


class SetReading(JobSettings):
    pairs: list[Reading]


class CorpusCleaning(PairSettings):
    rules: Cleaning
    hold_out: list[SetKind] = []


class Gathering(JobSettings):
    pairs: list[Direction]
    made: bool = False
    keep: float | None = None


class Feeding(PairSettings):
    """The rows that a model is given, to make a corpus of."""

    corpus: Bitext | None = None
    text: str | None = None  # the language of the corpus's monolingual text
    chunk_lines: int


class Making(PairSettings):
    task: Literal["back", "forward", "filter"]
    models: list[str]  # their folders
    digests: list[str]  # of those from outside the config
    beam: int
    sample: float
    seed: int


class VocabLearning(JobSettings):
    parts: list[Part]
    vocab: Vocab
    tags: list[str]
    seed: int
    parent: str | None = None  # the folder of the vocabulary to grow
    digests: list[str] = []
    key: str = "vocab"


class Sharding(PairSettings):
    shard: Shard
    seed: int
    reversed: bool = False  # whether the second side takes the source's vocabulary


class Training(JobSettings):
    model: Model
    seed: int
    vocab: str
    parts: list[tuple[Part, str]]  # each with the vocabulary of its shards
    valid: list[SetUse]
    parent: str | None = None  # a model of the config; else `model.parent` is a folder
    digests: list[str] = []


class Protecting(JobSettings):
    sets: dict[SetKind, list[SetUse]]


class Translating(PairSettings):
    models: list[str]  # their folders
    file: str
    digests: list[str]
    jobs: int
    beam: int
    length_penalty: float | None


class SystemReading(PairSettings):
    key: str
    file: str
    digests: list[str]


class Scoring(JobSettings):
    entries: list[tuple[SetUse, list[str]]]  # each test set, with its models and systems
    trained_from: dict[str, list[str]]  # per model, those whose training went into it
    score: Score


class Exporting(JobSettings):
    quantisation: str
    tests: list[SetUse]
    beam: int
    length_penalty: float | None
    score: Score


class Reporting(JobSettings):
    directions: list[Direction]
    corpora: list[str]
    models: list[str]
    parents: dict[str, str]
    lineage: list[tuple[str, str, str]]  # from, to and how; `corpus x` or `model y`
    names: list[str]  # all that a job's log may be named after
    config: dict[str, Any]
    digests: dict[str, str]
