"""All that a model's training reads from the results folder."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemt.config.jobs import Bitext, Part, Training
from snakemt.config.model_keys import Train
from snakemt.config.presets import Tables
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.files import read_json
from snakemt.hashing import file_digest, value_digest
from snakemt.layout import Results
from snakemt.model.description import WEIGHTS_FILE, Description
from snakemt.shards.augmenting import Augmenter
from snakemt.shards.mix import Mix
from snakemt.shards.store import INDEX_FILE
from snakemt.shards.stream import BatchSize, Stream
from snakemt.training.recipe import Recipe
from snakemt.training.runs import Identity, Run, generation
from snakemt.vocab.facts import VocabFacts
from snakemt.vocab.vocabulary import Vocabularies, language_tag

# Changing these goes on with the same run; a budget gets a folder of its own beside it.
_NOT_IN_IDENTITY = {
    *("minutes", "epochs", "steps", "memory_mb"),
    *("gpus", "processes", "nodes", "device", "fused_attention"),
    *("save_every", "keep_checkpoints", "report_every", "tensorboard"),
}
_LEXICON_PAIRS, _DESCRIBED_PAIRS = 10_000, 500


@dataclass(frozen=True)
class Parent:
    description: Description
    folder: Path | None  # None in a plan that is made before the parent is trained


@dataclass
class TrainingJob:
    results: Results
    name: str
    gpus: int = 0
    memory_mb: int | None = None
    planning: bool = False

    @cached_property
    def settings(self) -> Training:
        return Training.load(self.results.settings("train", self.name))

    @property
    def train(self) -> Train:
        return self.settings.model.train

    def team_size(self, device: str) -> int:
        return self.gpus if device == "cuda" else self.train.processes

    @property
    def parts(self) -> list[Part]:
        return [part for part, _ in self.settings.parts]

    @property
    def vocab_folder(self) -> Path:
        return self.results.vocab(self.settings.vocab)

    @cached_property
    def vocabularies(self) -> Vocabularies:
        return Vocabularies.load(self.vocab_folder)

    @cached_property
    def vocab_facts(self) -> VocabFacts:
        return VocabFacts.load(self.vocab_folder)

    @cached_property
    def tables(self) -> Tables:
        if not self.parent:
            return Tables(*self.vocab_facts.tables.values())
        old, new = self.parent.description.tables, self.vocabularies
        target = old.target and replace(old.target, size=len(new.target))
        return Tables(replace(old.source, size=len(new.source)), target)

    @property
    def shards(self) -> dict[Bitext, Path]:
        return {
            part.bitext: self.results.shards(vocab, part.corpus, part.pair.label)
            for part, vocab in self.settings.parts
        }

    @cached_property
    def valid(self) -> dict[str, tuple[EvaluationSet, str]]:
        """Each set with its target language. Of several directions, each is a set of its own."""
        several = len({part.direction for part in self.parts}) > 1
        return {
            f"{name}.{direction.label}" if several else name: (
                EvaluationSet.load(self.results.evaluation_set("valid", name, direction.label)),
                direction.target,
            )
            for name, direction in self.settings.valid
        }

    @cached_property
    def parent(self) -> Parent | None:
        name, folder = self.settings.parent, Path(self.settings.model.parent or "")
        if name and self.planning:
            job = TrainingJob(self.results, name, planning=True)
            if job.parent and not job.parent.folder:
                return job.parent
            if not job.run.finished:
                return Parent(
                    job.description(Recipe.from_json(read_json(job.run.plan)["recipe"])), None
                )
            folder = job.run.final
        elif name:
            folder = self.results.final(name)
        return Parent(Description.load(folder), folder) if self.settings.model.parent else None

    @cached_property
    def identity(self) -> Identity:
        settings = self.settings
        left_out: Any = {"train": _NOT_IN_IDENTITY} | dict.fromkeys(
            ["parent", "vocab", "seed"], True
        )
        written = settings.model.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
        identity: Identity = {
            "languages": ", ".join(dict.fromkeys(str(part.direction) for part in self.parts)),
            "seed": settings.seed,
            "vocabulary": self.vocabularies.digest,
            "generation": generation(self.results, self.name),
        }
        for section, values in written.items():
            if isinstance(values, dict):
                identity |= {f"{section}.{key}": value for key, value in values.items()}
            else:
                identity[section] = values
        for side, table in self.vocab_facts.tables.items():
            identity |= {f"{side} embedding width": table.width} if table.width else {}
            if (path := VocabFacts.vectors(self.vocab_folder, side)).exists():
                identity[f"text of the {side} vectors"] = file_digest(path)
        if self.parent:
            folder = self.parent.folder
            identity["parent's weights"] = folder and file_digest(folder / WEIGHTS_FILE)
        for (corpus, pair), shards in self.shards.items():
            stats = read_json(self.results.stats(corpus))["pairs"][pair.label]
            identity[f"text of corpus {corpus} ({pair.label})"] = stats["digest"]
            identity["shard.max_tokens"] = read_json(shards / INDEX_FILE)["max_tokens"]
        for name, (found, _) in self.valid.items():
            identity[f"text of valid.{name}"] = value_digest([found.sources, found.references])
        return identity

    @cached_property
    def run(self) -> Run:
        return Run.of(self.results, self.name, self.identity, self.train.budget)

    @property
    def mix(self) -> Mix:
        """Read anew each time, as planning may replace it."""
        return Mix.load(self.run.mix)

    def stream(self, batch: BatchSize) -> Stream:
        return Stream(self.mix, self.shards, batch, self.settings.seed)

    @cached_property
    def augmenter(self) -> Augmenter:
        sample = self.stream(BatchSize(1, _LEXICON_PAIRS)).next_batch()
        return Augmenter(self.vocabularies, sample, self.mix.longest, self.settings.seed)

    def description(self, recipe: Recipe) -> Description:
        mix, directions = self.mix, list(dict.fromkeys(part.direction for part in self.parts))
        inherited = self.parent and self.parent.description
        sample = self.stream(BatchSize(1, _DESCRIBED_PAIRS)).next_batch().source.lists()
        texts = list(map(self.vocabularies.source.decode, sample))
        lettered = sum(any(map(str.isalpha, text)) for text in texts)
        finished = sum(unicodedata.category(text[-1:] or " ")[0] == "P" for text in texts)
        return Description(
            directions=directions,
            architecture=recipe.architecture,
            tables=self.tables,
            vocab_digest=self.vocabularies.digest,
            vocab_settings=inherited.vocab_settings
            if inherited
            else _without_paths(self.settings.model.vocab.written()),
            tagged=bool(self.vocabularies.source.tag(language_tag(directions[0].target))),
            usual_source_tokens=mix.usual_source,
            longest_source_tokens=max(
                mix.longest_source, inherited.longest_source_tokens if inherited else 0
            ),
            length_ratio=max(c.target_tokens / c.source_tokens for c in mix.drawn),
            reads_numbers=lettered < 0.9 * len(sample),
            punctuated=finished > 0.5 * len(sample),
        )


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_paths(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if key not in ("file", "vectors", "corpora")
    }
