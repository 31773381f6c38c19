"""What a config asks to be made, and each job's share of it."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemt.config import jobs
from snakemt.config.jobs import SetKind
from snakemt.config.schema import Config, ParallelText
from snakemt.hashing import value_digest
from snakemt.layout import HELD_OUT_PREFIX, Results

_KINDS: tuple[SetKind, ...] = ("valid", "test")


class Project:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = Results(Path(os.path.normpath(config.results)))

    def given(self, kind: SetKind) -> dict[str, ParallelText]:
        return self.config.valid if kind == "valid" else self.config.test

    def holds_out(self, kind: SetKind) -> bool:
        # Returning held-out test pairs to a corpus would retrain its models.
        kept_out = kind == "test" and self.results.held_out_test_marker.exists()
        return kept_out or not self.given(kind)

    def sets(self, kind: SetKind, corpora: list[str] | None = None) -> list[str]:
        held = (corpora or self.config.corpora) if self.holds_out(kind) else []
        return [*self.given(kind), *(HELD_OUT_PREFIX + corpus for corpus in held)]

    def corpora(self, model: str) -> list[str]:
        return list(self.config.model(model).corpora or {})

    def vocab(self, model: str) -> str:
        """Named after the model's corpora, so that models with the same ones share it."""
        name = "+".join(self.corpora(model))
        return name if len(name) <= 60 else f"{name[:50]}+{value_digest(name)[:8]}"

    @cached_property
    def vocabularies(self) -> dict[str, list[str]]:
        return {self.vocab(model): self.corpora(model) for model in self.config.models}

    def shards(self, model: str) -> list[Path]:
        return [self.results.shards(self.vocab(model), corpus) for corpus in self.corpora(model)]

    def training_data(self, model: str) -> list[Path]:
        corpora = self.corpora(model)
        return [
            self.results.vocab(self.vocab(model)),
            *self.shards(model),
            *map(self.results.stats, corpora),
            *(self.results.evaluation_set("valid", name) for name in self.sets("valid", corpora)),
        ]

    def translations(self) -> list[Path]:
        return [
            self.results.translation(model, test, self.config.source, self.config.target)
            for model in self.config.models
            for test in self.sets("test")
        ]

    def job_settings(self, digest: Callable[[str], str]) -> Iterator[tuple[Path, jobs.JobSettings]]:
        config, at = self.config, self.results.settings
        pair: dict[str, Any] = {"source": config.source, "target": config.target}

        def reading(key: str, text: ParallelText) -> jobs.Reading:
            own = ParallelText(**text.model_dump(include=set(ParallelText.model_fields)))
            return jobs.Reading(**pair, key=key, text=own, digests=list(map(digest, own.paths())))

        held = [kind for kind in _KINDS if self.holds_out(kind)]
        for name, corpus in config.corpora.items():
            yield at("read", name), reading(f"corpora.{name}", corpus)
            rules = config.cleaning(name)
            yield at("clean", name), jobs.CorpusCleaning(**pair, rules=rules, hold_out=held)
        for kind in _KINDS:
            for name, text in self.given(kind).items():
                yield at(kind, name), reading(f"{kind}.{name}", text)
        yield at("protect"), jobs.Protecting(**pair, sets={k: self.sets(k) for k in _KINDS})
        seeded: dict[str, Any] = pair | {"seed": config.seed}
        for name, corpora in self.vocabularies.items():
            yield (
                at("vocab", name),
                jobs.VocabLearning(**seeded, corpora=corpora, vocab=config.vocab),
            )
        yield at("shard"), jobs.Sharding(**seeded, shard=config.shard)
        for name in config.models:
            model, valid = config.model(name), self.sets("valid", self.corpora(name))
            training = jobs.Training(**seeded, model=model, vocab=self.vocab(name), valid=valid)
            yield at("train", name), training
        yield at("translate"), jobs.Translating(**pair, translate=config.translate)
        scored: dict[str, Any] = pair | {"models": list(config.models), "test": self.sets("test")}
        yield at("score"), jobs.Scoring(**scored)
        yield at("report"), jobs.Reporting(**scored, corpora=list(config.corpora))
