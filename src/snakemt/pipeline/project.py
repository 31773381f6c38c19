"""What a config asks to be made: the files of each stage, and what they depend on."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from snakemt.config.check import refuse
from snakemt.config.directions import Direction, listed
from snakemt.config.jobs import Bitext, CorpusCleaning, SetKind, SetUse
from snakemt.config.model_keys import Model, Train
from snakemt.config.schema import Config
from snakemt.files import read_json
from snakemt.layout import Results
from snakemt.model.description import Description, export_obstacle
from snakemt.pipeline.evaluation import Evaluation
from snakemt.pipeline.inheritance import contradictions
from snakemt.pipeline.languages import PairFinder
from snakemt.pipeline.vocabularies import VocabularyPlan
from snakemt.pipeline.wiring import Wiring, distinct

ADAPTING_EPOCHS = 5


class Project:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = results = Results(Path(os.path.normpath(config.results)))
        children = [name for name, model in config.models.items() if model.parent]
        refuse(dict(found for child in children for found in contradictions(config, child)))
        self.wiring = Wiring(config, PairFinder(results.settings("languages")))
        self.vocabularies = VocabularyPlan(self.wiring, results)
        self.tested_before = _trained_with_test_held_out(results)
        self.evaluation = Evaluation(self.wiring, self.tested_before)
        refuse(dict(self._mistakes()))

    def members(self, models: list[str]) -> list[str]:
        """With ensembles replaced by their members."""
        known = self.config.models
        return [m for name in models for m in (name in known and known[name].ensemble) or [name]]

    def folders(self, models: list[str]) -> list[Path]:
        outside = self.config.outside_parents
        return [
            self.results.final(model)
            if model in self.config.models
            else Path(outside.get(model, model))
            for model in self.members(models)
        ]

    def finals(self, models: list[str]) -> list[Path]:
        """The folders of those that the pipeline trains."""
        return self.folders([model for model in models if model in self.config.models])

    def translation_gpus(self, models: list[str]) -> int:
        config = self.config
        trains = [
            config.model(m).train if m in config.models else config.train
            for m in self.members(models)
        ]
        return int(any(train.gpus for train in trains))

    def settled(self, name: str) -> Model:
        """A model's settings. One that only adapts to new text has defaults of its own."""
        model, directions = self.config.model(name), self.wiring.directions
        if not (model.parent and {*directions(name)} <= {*directions(model.parent)}):
            return model
        # On a slice of a small corpus, chrF would choose a checkpoint by chance.
        defaults = Train(
            metric="cross_entropy", epochs=None if model.train.patience else ADAPTING_EPOCHS
        )
        return model.model_copy(update={"train": model.train.over(defaults)})

    def shards(self, model: str) -> list[Path]:
        return distinct(
            self.results.shards(
                self.vocabularies.of_part(model, part), part.corpus, part.pair.label
            )
            for part in self.wiring.parts(model)
        )

    def corpora(self, model: str) -> list[str]:
        return distinct(part.corpus for part in self.wiring.parts(model))

    def sets(self, kind: SetKind, uses: list[SetUse] | None = None) -> list[Path]:
        uses = self.evaluation.uses(kind) if uses is None else uses
        return distinct(self.results.evaluation_set(kind, use.name) for use in uses)

    def training_data(self, model: str) -> list[Path]:
        return [
            self.results.vocab(self.vocabularies.name(model)),
            *self.shards(model),
            *map(self.results.stats, self.corpora(model)),
            *self.sets("valid", self.evaluation.valid(model)),
        ]

    @cached_property
    def plannable(self) -> list[str]:
        """The models whose data needs no other model to be trained first."""
        return [
            model
            for model in self.config.trained
            if all(
                corpus in self.config.read_corpora or self.results.stats(corpus).exists()
                for owner in [model, *self.config.ancestors(model)]
                for corpus in self.corpora(owner)
            )
        ]

    @cached_property
    def to_translate(self) -> dict[tuple[str, SetUse], str | None]:
        """Each model's test sets, and the user's files, which come with their path."""
        found: dict[tuple[str, SetUse], str | None] = {}
        for model in self.config.translators:
            found |= dict.fromkeys((model, use) for use in self.evaluation.tests(model))
        for model in self.config.models:
            for name, files in self.config.translate.files.items():
                for direction in self.wiring.directions(model):
                    if direction.source in files:
                        found[model, SetUse(name, direction)] = files[direction.source]
        return found

    def unused_corpora(self) -> list[str]:
        """Those that models make, but that none trains on."""
        parts = [part for model in self.config.trained for part in self.wiring.parts(model)]
        used = {step.corpus for part in parts for step in self.wiring.lineage(part.bitext)}
        return [name for name, c in self.config.corpora.items() if c.makers and name not in used]

    def translations(self, scored_only: bool = False) -> list[Path]:
        own = [job for job, file in self.to_translate.items() if not (scored_only and file)]
        return [
            self.results.translation(name, use.name, use.direction.label)
            for name, use in [*own, *self.evaluation.systems]
        ]

    def exports(self) -> list[Path]:
        """Refuses models that CTranslate2 cannot run."""
        models, mistakes = self.config.export.models or self.config.trained, {}
        for model in models:
            if obstacle := self._export_obstacle(model):
                remedy = "Under export.models, name only others"
                mistakes[f"models.{model}"] = f"cannot be exported, as {obstacle}. {remedy}"
        refuse(mistakes)
        return list(map(self.results.export, models))

    def _export_obstacle(self, name: str) -> str | None:
        root = self.config.model([name, *self.config.ancestors(name)][-1])
        if root.ensemble:
            return "it is an ensemble"
        if root.parent:
            parent = Description.load(Path(root.parent))
            return export_obstacle(bool(parent.architecture.cell), parent.vocab_settings)
        return export_obstacle(root.preset == "rnn", root.vocab.written())

    def _mistakes(self) -> Iterator[tuple[str, str]]:
        for kind in self.evaluation.given:
            self.evaluation.uses(kind)
        teams = {f"models.{n}.ensemble": m.ensemble or [] for n, m in self.config.models.items()}
        for name, corpus in self.config.corpora.items():
            teams[f"corpora.{name}.translated_by"] = corpus.makers
            for language in corpus.text or {} if corpus.corpus else {}:
                if all(pair.source != language for pair in self.wiring.bitexts[name]):
                    sources = listed(distinct(pair.source for pair in self.wiring.bitexts[name]))
                    yield f"corpora.{name}.text", f"must be in a source language: {sources}"
        for key, team in teams.items():
            own = [model for model in self.members(team) if model in self.config.models]
            folders = [model for model in self.members(team) if model not in own]
            digests = {Description.load(Path(folder)).vocab_digest for folder in folders}
            if len(set(map(self.vocabularies.name, own))) > 1 or len(digests) > 1:
                remedy = "Give them the same corpora, directions and vocab settings"
                yield key, f"{listed(own + folders)} do not share a vocabulary. {remedy}"
            elif team and not self.wiring.shared_directions(team):
                yield key, f"{listed(team)} have no direction in common"
        translated = {use.name for _, use in self.to_translate}
        for name in self.config.translate.files.keys() - translated:
            known = listed(self.wiring.all_directions)
            yield f"translate.files.{name}", f"no model translates it; the directions are {known}"


def _trained_with_test_held_out(results: Results) -> set[Bitext]:
    """As recorded, and by the last run's settings if it got as far as training."""
    marker = results.held_out_test_marker
    found = {
        Bitext(c, Direction(*pair)) for c, pair in (read_json(marker) if marker.exists() else [])
    }
    if any(results.runs().glob("*/*/checkpoints/step-*")):
        for path in results.settings("clean").parent.glob("*/*.json"):
            if "test" in (cleaning := CorpusCleaning.load(path)).hold_out:
                found.add(Bitext(path.parent.name, cleaning.languages))
    return found
