"""Mistakes that only show when keys are read together, or against the file system."""

import os
from collections.abc import Iterator
from pathlib import Path

from snakemt.config.formats import FORMATS, format_of
from snakemt.config.presets import PRESETS
from snakemt.config.schema import (
    BATCH_KEYS,
    BUDGET_KEYS,
    BUILT_IN_METRICS,
    Cleaning,
    Config,
    ParallelText,
    Train,
)
from snakemt.config.values import sides_of
from snakemt.layout import HELD_OUT_PREFIX

Mistakes = Iterator[tuple[str, str]]  # the key, and what is wrong with it
_METRICS_ROW_KEYS = ("event", "step", "seconds", "target_tokens", "epochs", "loss", "sets")


def inconsistencies(config: Config, languages_known: bool) -> Mistakes:
    languages = list(sides_of(config.source, config.target)) if languages_known else []
    if set(config.results) & set("{}") or Path(config.results).is_file():
        yield "results", "must be a folder, with no braces in its path"
    for kind in "corpora", "valid", "test":
        for name, text in getattr(config, kind).items():
            if kind != "corpora" and name.startswith(HELD_OUT_PREFIX):
                yield f"{kind}.{name}", f"names that start with {HELD_OUT_PREFIX} are taken; rename"
            yield from _text(f"{kind}.{name}", text, languages, kind == "corpora")
    yield from _cleaning("clean", config.clean, languages)
    for name, corpus in config.corpora.items():
        yield from _cleaning(f"corpora.{name}.clean", corpus.clean, languages)
    yield from _alternatives("train", config.train)
    for name in config.models:
        yield from _model(config, name)


def _text(key: str, text: ParallelText, languages: list[str], is_corpus: bool) -> Mistakes:
    if (text.file is None) == (text.files is None):
        yield (
            key,
            "give either file (with both languages) or files (an aligned text file per language)",
        )
    for path in text.file or []:
        yield from _readable(f"{key}.file", path)
        if not format_of(path):
            endings = ", ".join(FORMATS)
            yield f"{key}.file", f"unknown format of {path}; the name must end in {endings}"
    if text.files is not None:
        yield from _covers(f"{key}.files", list(text.files), languages)
        for language, paths in text.files.items():
            for path in paths:
                yield from _readable(f"{key}.files.{language}", path)
        sources, targets = (text.files.get(language, []) for language in languages or ["", ""])
        references = len(sources) == 1 and not is_corpus
        if sources and targets and len(sources) != len(targets) and not references:
            counts = f"{languages[0]} has {len(sources)} and {languages[1]} {len(targets)}"
            yield f"{key}.files", f"each file needs a partner, but {counts}"
        if set(sources) & set(targets):
            yield f"{key}.files", "both languages name the same file; for a table, write file:"
    if text.columns is not None:
        yield from _covers(f"{key}.columns", list(text.columns), languages)
        if text.files:
            yield f"{key}.columns", "only a table (file:) has columns; remove this key"
        if len(set(text.columns.values())) < len(text.columns):
            yield f"{key}.columns", "two languages name the same column"


def _readable(key: str, path: str) -> Mistakes:
    if not os.path.exists(path):
        yield key, f"{path} does not exist (relative paths start at {Path.cwd()})"
    elif not (os.path.isfile(path) and os.access(path, os.R_OK)):
        yield key, f"{path} is not a readable file"


def _covers(key: str, given: list[str], languages: list[str]) -> Mistakes:
    if missing := [language for language in languages if language not in given]:
        found = ", ".join(given) or "nothing"
        why = " (the two languages are the same)" * (languages[0] == "source")
        yield key, f"needs an entry for {' and '.join(missing)}{why}, but has {found}"


def _cleaning(key: str, cleaning: Cleaning, languages: list[str]) -> Mistakes:
    for name, value in cleaning:
        for language in value if isinstance(value, dict) and languages else []:
            if language not in languages:
                yield f"{key}.{name}.{language}", f"the languages are {' and '.join(languages)}"


def _alternatives(key: str, train: Train) -> Mistakes:
    for alternatives in BUDGET_KEYS, BATCH_KEYS:
        if len(given := [name for name in alternatives if getattr(train, name)]) > 1:
            yield key, f"{' and '.join(given)} contradict each other; keep one"


def _model(config: Config, name: str) -> Mistakes:
    key, written, model = f"models.{name}", config.models[name], config.model(name)
    if not written.corpora and len(config.models) > 1 and len(config.corpora) > 1:
        choices = ", ".join(config.corpora)
        yield f"{key}.corpora", f"with several models, each names its corpora; there are {choices}"
    for corpus in written.corpora or {}:
        if corpus not in config.corpora:
            yield f"{key}.corpora", f"no corpus {corpus}; there are {', '.join(config.corpora)}"
    weighted = {weight is not None for weight in (written.corpora or {}).values()}
    if len(weighted) > 1:
        yield f"{key}.corpora", "give a weight to every corpus or to none"
    if True in weighted and model.train.temperature != 1:
        yield f"{key}.train.temperature", "weights already set the shares; keep one or the other"

    yield from _alternatives(f"{key}.train", written.train)
    train, shape = model.train, model.architecture
    if train.metric not in (metrics := [*BUILT_IN_METRICS, *train.metric_commands]):
        yield f"{key}.train.metric", f"no metric {train.metric}; there are {', '.join(metrics)}"
    for taken in train.metric_commands.keys() & (BUILT_IN_METRICS + _METRICS_ROW_KEYS):
        yield f"{key}.train.metric_commands.{taken}", "this name is taken; choose another"
    if train.steps and (train.warmup_steps or 0) > train.steps:
        yield f"{key}.train.warmup_steps", f"more than the run's {train.steps} steps; lower it"
    if train.schedule == "inverse_sqrt" and train.warmup_steps == 0:
        yield f"{key}.train.warmup_steps", "inverse_sqrt decays from the warm-up; give at least 1"

    width = shape.width or (PRESETS[model.preset].width if model.preset in PRESETS else None)
    if width and width % (2 * (shape.heads or 1)):
        yield (
            f"{key}.architecture.{'heads' if shape.heads else 'width'}",
            f"width {width} must be a multiple of twice the heads ({2 * (shape.heads or 1)})",
        )
