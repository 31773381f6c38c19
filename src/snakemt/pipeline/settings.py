"""Each job's share of the config."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from snakemt.config import jobs
from snakemt.config.directions import Direction
from snakemt.config.jobs import Bitext
from snakemt.config.text_keys import Corpus, ParallelText
from snakemt.pipeline import requests
from snakemt.pipeline.evaluation import KINDS
from snakemt.pipeline.project import Project
from snakemt.pipeline.wiring import distinct

Settings = Iterator[tuple[Path, jobs.JobSettings]]
# What cannot be wrong with one sentence alone.
_PAIR_RULES = ("drop_copies", "drop_url_mismatch", "drop_number_mismatch", "drop_misaligned")


def monolingual(language: str) -> Direction:
    """Monolingual text is cleaned as pairs of each sentence with itself."""
    return Direction(language, language)


def feeding(project: Project, bitext: Bitext) -> jobs.Feeding:
    corpus, (source, target) = project.config.corpora[bitext.corpus], bitext.pair
    languages = [source] if corpus.corpus else [source, target]
    return jobs.Feeding(
        source=source,
        target=target,
        corpus=project.wiring.lineage(bitext)[1] if corpus.corpus else None,
        text=next((language for language in corpus.text or {} if language in languages), None),
        chunk_lines=corpus.chunk_lines,
    )


class JobSettings:
    def __init__(self, project: Project, digest: Callable[[str], str]) -> None:
        """`digest` stands for the content of one of the user's files."""
        self._project, self._config, self._digest = project, project.config, digest
        self._at = project.results.settings

    def __iter__(self) -> Settings:
        for name, corpus in self._config.corpora.items():
            pairs = self._project.wiring.bitexts[name]
            gathering = jobs.Gathering(pairs=pairs, made=bool(corpus.makers), keep=corpus.keep)
            yield self._at("gather", name), gathering
            yield from (self._made if corpus.makers else self._read)(name, corpus, pairs)
        yield from self._sets()
        yield from self._vocabularies()
        yield from self._models()
        yield from self._translations()
        yield from self._conclusions()

    def _read(self, name: str, corpus: Corpus, pairs: list[Direction]) -> Settings:
        for pair in pairs:
            yield self._at("read", name, pair.label), self._reading(f"corpora.{name}", corpus, pair)
            held = self._project.evaluation.held_out(Bitext(name, pair))
            rules = self._config.cleaning(name, pair)
            cleaning = jobs.CorpusCleaning(**pair._asdict(), rules=rules, hold_out=held)
            yield self._at("clean", name, pair.label), cleaning

    def _made(self, name: str, corpus: Corpus, pairs: list[Direction]) -> Settings:
        for language, paths in (corpus.text or {}).items():
            pair, rules = monolingual(language), self._config.cleaning(name, monolingual(language))
            text = ParallelText(files=dict.fromkeys(pair.sides, paths), encoding=corpus.encoding)
            yield self._at("read", name, pair.label), self._reading(f"corpora.{name}", text, pair)
            own = {key: rules.limit(key, language) for key in ("max_words", "max_characters")}
            rules = rules.model_copy(update=own | dict.fromkeys(_PAIR_RULES, False))
            cleaning = jobs.CorpusCleaning(**pair._asdict(), rules=rules)
            yield self._at("clean", name, pair.label), cleaning
        for pair in pairs:
            yield self._at("feed", name, pair.label), feeding(self._project, Bitext(name, pair))
            back = not corpus.corpus and pair.target in (corpus.text or {})
            making = jobs.Making(
                **pair._asdict(),
                task="filter" if corpus.filtered_by else "back" if back else "forward",
                models=list(map(str, self._project.folders(corpus.makers))),
                digests=self._folder_digests(corpus.makers),
                beam=corpus.beam,
                sample=corpus.sample,
                seed=self._config.seed,
            )
            yield self._at("make", name, pair.label), making
            rules = self._config.cleaning(name, pair)
            yield (
                self._at("judge", name, pair.label),
                jobs.CorpusCleaning(**pair._asdict(), rules=rules),
            )

    def _sets(self) -> Settings:
        evaluation = self._project.evaluation
        for kind in KINDS:
            for name, pairs in evaluation.given[kind].items():
                text = getattr(self._config, kind)[name]
                readings = [self._reading(f"{kind}.{name}", text, pair, True) for pair in pairs]
                yield self._at(kind, name), jobs.SetReading(pairs=readings)
        yield self._at("protect"), jobs.Protecting(sets={k: evaluation.uses(k) for k in KINDS})
        for (system, (test, direction)), file in evaluation.systems.items():
            key, digests = f"test.{test}.systems.{system}", [self._digest(file)]
            reading = jobs.SystemReading(**direction._asdict(), key=key, file=file, digests=digests)
            yield self._at("system", system, test, direction.label), reading

    def _vocabularies(self) -> Settings:
        plan, config = self._project.vocabularies, self._config
        for model in config.trained:
            name = plan.name(model)
            settings, parent = plan.settings[name], config.models[model].parent
            digests = list(map(self._digest, [] if parent else settings.vocab.paths()))
            digests += self._folder_digests([parent] if parent else [])
            yield self._at("vocab", name), settings.model_copy(update={"digests": digests})
            for part in settings.parts:
                sharding = jobs.Sharding(
                    **part.pair._asdict(),
                    shard=config.shard,
                    seed=config.seed,
                    reversed=part.reversed,
                )
                yield self._at("shard", name, part.corpus, part.pair.label), sharding

    def _models(self) -> Settings:
        project, config = self._project, self._config
        for name in config.trained:
            model, parts = project.settled(name), project.wiring.parts(name)
            training = jobs.Training(
                model=model,
                seed=config.seed if model.seed is None else model.seed,
                vocab=project.vocabularies.name(name),
                parts=[(part, project.vocabularies.of_part(name, part)) for part in parts],
                valid=project.evaluation.valid(name),
                parent=config.parent(name),
                digests=self._folder_digests([model.parent] if model.parent else []),
            )
            yield self._at("train", name), training
            exporting = jobs.Exporting(
                quantisation=config.export.quantisation,
                tests=project.evaluation.tests(name),
                beam=config.translate.beam,
                length_penalty=config.translate.length_penalty,
                score=config.score,
            )
            yield self._at("export", name), exporting

    def _translations(self) -> Settings:
        project, translate = self._project, self._config.translate
        for (model, use), file in project.to_translate.items():
            stored = project.results.evaluation_set("test", use.name, use.direction.label)
            translating = jobs.Translating(
                **use.direction._asdict(),
                models=list(map(str, project.folders([model]))),
                file=file or str(stored / "source.txt"),
                digests=[self._digest(file)] if file else self._outside_digests(model),
                jobs=requests.translation_jobs(project, use.name, use.direction.source),
                beam=translate.beam,
                length_penalty=translate.length_penalty,
            )
            yield self._at("translate", model, use.name, use.direction.label), translating

    def _conclusions(self) -> Settings:
        project, config = self._project, self._config
        trained_from: dict[str, list[str]] = {
            name: [
                m for member in project.members([name]) for m in [member, *config.ancestors(member)]
            ]
            for name in config.models
        } | {name: [] for name in config.outside_parents}
        entries = list(project.evaluation.entries.items())
        scoring = jobs.Scoring(entries=entries, trained_from=trained_from, score=config.score)
        yield self._at("score"), scoring
        texts = [*config.corpora.values(), *config.valid.values(), *config.test.values()]
        paths = [path for text in texts for path in text.paths()]
        paths += [path for name in config.trained for path in config.model(name).vocab.paths()]
        paths += project.evaluation.systems.values()
        names = {folder: name for name, folder in config.outside_parents.items()}
        reporting = jobs.Reporting(
            directions=distinct(use.direction for use in project.evaluation.entries),
            corpora=list(config.corpora),
            models=config.trained,
            parents={
                name: names.get(parent, parent)
                for name, model in config.models.items()
                if (parent := model.parent)
            },
            lineage=list(self._lineage()),
            names=[*config.corpora, *config.models, *project.vocabularies.settings],
            config=config.written(),
            digests={path: self._digest(path) for path in paths},
        )
        yield self._at("report"), reporting

    def _lineage(self) -> Iterator[tuple[str, str, str]]:
        for name, corpus in self._config.corpora.items():
            if corpus.corpus:
                yield f"corpus {corpus.corpus}", f"corpus {name}", "gives the text of"
            for maker in corpus.makers:
                how = "filters" if corpus.filtered_by else "translates"
                yield f"model {maker}", f"corpus {name}", how
        for name, model in self._config.models.items():
            for member in model.ensemble or []:
                yield f"model {member}", f"model {name}", "is a member of"
            if model.parent:
                yield f"model {model.parent}", f"model {name}", "is fine-tuned into"
            parts = [] if model.ensemble else self._project.wiring.parts(name)
            for used, replayed in distinct((p.corpus, p.role == "replay") for p in parts):
                yield f"corpus {used}", f"model {name}", "is replayed in" if replayed else "trains"

    def _reading(
        self, key: str, text: ParallelText, pair: Direction, verbatim: bool = False
    ) -> jobs.Reading:
        """Without other languages' files, so that changing those reruns nothing here."""
        fields: dict[str, Any] = text.model_dump(include=set(ParallelText.model_fields))
        for name in "files", "columns":
            fields[name] = fields[name] and {side: fields[name][side] for side in pair.sides}
        own = ParallelText(**fields)
        digests = list(map(self._digest, own.paths()))
        return jobs.Reading(**pair._asdict(), key=key, text=own, digests=digests, verbatim=verbatim)

    def _outside_digests(self, model: str) -> list[str]:
        folder = self._config.outside_parents.get(model)
        return self._folder_digests([folder] if folder else [])

    def _folder_digests(self, models: list[str]) -> list[str]:
        folders = [model for model in models if model not in self._config.models]
        files = [
            entry.path for folder in folders for entry in os.scandir(folder) if entry.is_file()
        ]
        return list(map(self._digest, sorted(files)))
