"""The part of the config that each kind of job sees. A job reruns when its part changes."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from snakemt.config.schema import Cleaning, Model, ParallelText, Shard, Translate, Vocab
from snakemt.config.values import sides_of

SetKind = Literal["valid", "test"]


class JobSettings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    source: str
    target: str

    @property
    def languages(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def sides(self) -> tuple[str, str]:
        return sides_of(self.source, self.target)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())


class Reading(JobSettings):
    key: str
    text: ParallelText
    digests: list[str]


class CorpusCleaning(JobSettings):
    rules: Cleaning
    hold_out: list[SetKind]


class VocabLearning(JobSettings):
    corpora: list[str]
    vocab: Vocab
    seed: int


class Sharding(JobSettings):
    shard: Shard
    seed: int


class Training(JobSettings):
    model: Model
    seed: int
    vocab: str
    valid: list[str]


class Protecting(JobSettings):
    sets: dict[SetKind, list[str]]


class Translating(JobSettings):
    translate: Translate


class Scoring(JobSettings):
    models: list[str]
    test: list[str]


class Reporting(Scoring):
    corpora: list[str]
