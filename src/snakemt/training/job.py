"""All that a model's training reads from the results folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snakemt.config.jobs import Training
from snakemt.config.schema import Train
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.files import read_json
from snakemt.hashing import value_digest
from snakemt.layout import Results
from snakemt.model.description import Description
from snakemt.shards.mix import Mix
from snakemt.shards.store import INDEX_FILE
from snakemt.shards.stream import Stream
from snakemt.training.recipe import Recipe
from snakemt.training.runs import Identity, Run, generation
from snakemt.vocab.vocabulary import Vocabulary

# Changing these goes on with the same run; a budget gets a folder of its own beside it.
_NOT_IN_IDENTITY = {
    *("minutes", "epochs", "steps", "gpus", "memory_mb"),
    *("save_every", "keep_checkpoints", "report_every", "tensorboard"),
}


@dataclass
class TrainingJob:
    results: Results
    name: str
    gpus: int = 0
    memory_mb: int | None = None

    @cached_property
    def settings(self) -> Training:
        return Training.load(self.results.settings("train", self.name))

    @property
    def train(self) -> Train:
        return self.settings.model.train

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.results.vocab(self.settings.vocab))

    @property
    def shards(self) -> dict[str, Path]:
        corpora = self.settings.model.corpora or {}
        return {corpus: self.results.shards(self.settings.vocab, corpus) for corpus in corpora}

    @cached_property
    def valid(self) -> dict[str, EvaluationSet]:
        folders = {name: self.results.evaluation_set("valid", name) for name in self.settings.valid}
        return {name: EvaluationSet.load(folder) for name, folder in folders.items()}

    @cached_property
    def identity(self) -> Identity:
        settings = self.settings
        written = settings.model.model_dump(
            mode="json", exclude_defaults=True, exclude={"train": _NOT_IN_IDENTITY}
        )
        identity: Identity = {
            "languages": f"{settings.source}>{settings.target}",
            "seed": settings.seed,
            "vocabulary": self.vocabulary.digest,
            "generation": generation(self.results, self.name),
        }
        for section, values in written.items():
            if isinstance(values, dict):
                identity |= {f"{section}.{key}": value for key, value in values.items()}
            else:
                identity[section] = values
        for corpus, shards in self.shards.items():
            identity[f"text of corpus {corpus}"] = read_json(self.results.stats(corpus))["digest"]
            identity["shard.max_tokens"] = read_json(shards / INDEX_FILE)["max_tokens"]
        for name, found in self.valid.items():
            identity[f"text of valid.{name}"] = value_digest([found.sources, found.references])
        return identity

    @cached_property
    def run(self) -> Run:
        return Run.of(self.results, self.name, self.identity, self.train.budget)

    @property
    def mix(self) -> Mix:
        return Mix.load(self.run.mix)

    def stream(self, recipe: Recipe) -> Stream:
        return Stream(self.mix, self.shards, recipe.batch, self.settings.seed)

    def description(self, recipe: Recipe) -> Description:
        mix = self.mix
        return Description(
            source=self.settings.source,
            target=self.settings.target,
            architecture=recipe.architecture,
            vocab_size=len(self.vocabulary),
            vocab_digest=self.vocabulary.digest,
            usual_source_tokens=mix.usual_source,
            longest_source_tokens=mix.longest_source,
            length_ratio=max(c.target_tokens / c.source_tokens for c in mix.drawn),
        )
