"""The vocabularies that a config needs, named so that models with the same one share it."""

from pathlib import Path

from snakemt.config.check import refuse
from snakemt.config.directions import listed
from snakemt.config.jobs import Part, VocabLearning
from snakemt.hashing import value_digest
from snakemt.layout import Results
from snakemt.model.description import Description
from snakemt.pipeline.wiring import Wiring, distinct
from snakemt.vocab.vocabulary import SYNTHETIC_TAG, language_tag


class VocabularyPlan:
    def __init__(self, wiring: Wiring, results: Results) -> None:
        self._wiring, self._config, self._results = wiring, wiring.config, results
        self.settings: dict[str, VocabLearning] = {}
        self._names: dict[str, str] = {}
        for model in self._config.trained:
            self.name(model)

    def name(self, model: str) -> str:
        if model not in self._names:
            settings = self._settings(model)
            name = "+".join(self._config.model(model).corpora or {})
            plain = (
                not (settings.tags or settings.parent or settings.key != "vocab")
                and {part.direction for part in settings.parts} == {self._config.direction}
                and len(name) <= 60
            )
            if not plain:
                # Without the results folder's path, which may be moved.
                parent = self._config.parent(model)
                origin = self.name(parent) if parent else settings.parent
                own = settings.model_dump_json(exclude={"key", "parent", "seed"})
                name = f"{name[:50]}+{value_digest([own, origin])[:8]}"
            self._names[model] = name
            self.settings.setdefault(name, settings)
        return self._names[model]

    def of_part(self, model: str, part: Part) -> str:
        """Old ids keep their meaning, so a replayed corpus is read from its earlier shards."""
        return next(
            self.name(owner)
            for owner in [model, *self._config.ancestors(model)]
            if any(own.bitext == part.bitext for own in self._wiring.own_parts(owner))
        )

    def _settings(self, name: str) -> VocabLearning:
        model, parts = self._config.model(name), self._wiring.own_parts(name)
        targets = sorted({direction.target for direction in self._wiring.directions(name)})
        parent, separate, tagged = model.parent, "joint" not in model.vocab.sides, len(targets) > 1
        if owner := self._config.parent(name):
            parent = str(self._results.vocab(self.name(owner)))
            tagged |= any(tag != SYNTHETIC_TAG for tag in self.settings[self.name(owner)].tags)
        root = self._config.model([name, *self._config.ancestors(name)][-1])
        if root.parent:
            described = Description.load(Path(root.parent))
            separate = described.tables.target is not None
            tagged |= described.tagged
        else:
            separate = "joint" not in root.vocab.sides
        tags = list(map(language_tag, targets)) * tagged
        tags += [SYNTHETIC_TAG] * any(part.role == "back" for part in parts)

        for corpus in [] if model.parent else model.vocab.corpora or []:
            users = (p for other in self._config.trained for p in self._wiring.own_parts(other))
            later = [part for part in users if part.corpus == corpus]
            parts = parts + (later or [Part(corpus, p, p) for p in self._wiring.bitexts[corpus]])
        directions = self._wiring.directions(name)
        if separate and any(d.reverse in directions and d != d.reverse for d in directions):
            problem = f"{listed(directions)} need one vocabulary; remove vocab.source and .target"
            refuse({f"models.{name}.directions": problem})
        parts = [Part(p.corpus, p.pair, p.direction if separate else p.pair) for p in parts]
        return VocabLearning(
            parts=sorted(distinct(parts)),
            vocab=model.vocab,
            tags=tags,
            seed=self._config.seed,
            parent=parent,
            key=f"models.{name}.vocab" if self._config.models[name].vocab.written() else "vocab",
        )
