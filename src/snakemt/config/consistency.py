"""Mistakes that only show when keys are read together, or against the file system."""

import shutil
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from snakemt.config.directions import Direction, listed
from snakemt.config.model_checks import alternatives, model_mistakes, vocab_mistakes
from snakemt.config.schema import Config
from snakemt.config.text_checks import Mistakes, corpus_mistakes, readable, text_mistakes
from snakemt.config.text_keys import Cleaning
from snakemt.layout import HELD_OUT_PREFIX


def inconsistencies(config: Config, languages_known: bool) -> Mistakes:
    named = [text for model in config.models.values() for text in model.directions or {}]
    directions = list(dict.fromkeys([config.direction, *map(Direction.parse, named)]))
    directions = directions if languages_known else []
    if set(config.results) & set("{}") or Path(config.results).is_file():
        yield "results", "must be a folder, with no braces in its path"
    if config.models and not config.corpora:
        yield "corpora", "is empty; fill it in"
    for name, corpus in config.corpora.items():
        yield from corpus_mistakes(config, name, directions)
        yield from _cleaning(f"corpora.{name}.clean", corpus.clean, directions)
    for kind in "valid", "test":
        for name, text in getattr(config, kind).items():
            if name.startswith(HELD_OUT_PREFIX):
                yield f"{kind}.{name}", f"names that start with {HELD_OUT_PREFIX} are taken; rename"
            yield from text_mistakes(f"{kind}.{name}", text, directions, is_corpus=False)
    yield from _cleaning("clean", config.clean, directions)
    yield from alternatives("train", config.train)
    yield from vocab_mistakes(config, "vocab", config.vocab)
    for name in config.models:
        yield from model_mistakes(config, name)
    yield from _cycle(config)
    yield from _outputs(config)


def _cleaning(key: str, cleaning: Cleaning, directions: list[Direction]) -> Mistakes:
    languages = list(dict.fromkeys(side for direction in directions for side in direction.sides))
    for name, value in cleaning:
        for language in value if isinstance(value, dict) and languages else []:
            if language not in languages:
                yield f"{key}.{name}.{language}", f"the languages are {' and '.join(languages)}"


def _outputs(config: Config) -> Mistakes:
    for name, test in config.test.items():
        for system, files in test.systems.items():
            key = f"test.{name}.systems.{system}"
            if system in config.models:
                yield key, "a model has this name; choose another"
            for path in files.values() if isinstance(files, dict) else [files]:
                yield from readable(key, path)
    if not config.models and not any(test.systems for test in config.test.values()):
        yield "models", "is empty; name a model, or give a test set `systems` to compare"
    for name, files in config.translate.files.items():
        key = f"translate.files.{name}"
        if name in config.test or name.startswith(HELD_OUT_PREFIX):
            yield key, "a test set has this name; choose another"
        for path in files.values():
            yield from readable(key, path)
    for name in config.export.models or []:
        if name not in config.models:
            yield "export.models", f"no model {name}; there are {listed(config.models)}"
    if "comet" in config.score.metrics and not shutil.which(config.score.comet_program):
        yield (
            "score.comet_program",
            f"{config.score.comet_program} is not installed. Run `pip install unbabel-comet` in "
            "an environment of its own, and give the path of its comet-score here",
        )


def _cycle(config: Config) -> Mistakes:
    def needs(name: str) -> Iterator[str]:
        model = config.models[name]
        yield from (f"models.{other}" for other in [model.parent, *(model.ensemble or [])])
        yield from (f"corpora.{corpus}" for corpus in model.corpora or {})

    graph = {f"models.{name}": list(needs(name)) for name in config.models}
    for name, corpus in config.corpora.items():
        makers = [f"models.{maker}" for maker in corpus.makers]
        graph[f"corpora.{name}"] = [f"corpora.{corpus.corpus}", *makers]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        remedy = "Give each round a model and a corpus of its own"
        yield cycle[0], f"a cycle, in which each needs the next: {' -> '.join(cycle)}. {remedy}"
