"""Mistakes in the keys that name text."""

import os
from collections.abc import Iterator
from pathlib import Path

from snakemt.config.directions import Direction, listed
from snakemt.config.formats import FORMATS, format_of
from snakemt.config.schema import Config
from snakemt.config.text_keys import ParallelText

Mistakes = Iterator[tuple[str, str]]  # the key, and what is wrong with it

_FORMS = (
    "give file or files; text with translated_by; corpus with translated_by, and perhaps text; "
    "or corpus with filtered_by"
)
_BELONGS = {
    "text": "needs translated_by, with the model that translates it",
    "keep": "needs corpus and filtered_by",
    "beam": "needs translated_by",
    "sample": "is only for back-translation: text with translated_by",
}


def text_mistakes(
    key: str, text: ParallelText, directions: list[Direction], is_corpus: bool
) -> Mistakes:
    if (text.file is None) == (text.files is None):
        yield (
            key,
            "give either file (with both languages) or files (an aligned text file per language)",
        )
    for path in text.file or []:
        yield from readable(f"{key}.file", path)
        if not format_of(path):
            endings = ", ".join(FORMATS)
            yield f"{key}.file", f"unknown format of {path}; the name must end in {endings}"
    if text.files is not None:
        yield from _covers(f"{key}.files", list(text.files), directions)
        for language, paths in text.files.items():
            for path in paths:
                yield from readable(f"{key}.files.{language}", path)
        for direction in directions:
            source, target = direction.sides
            sources, targets = text.files.get(source), text.files.get(target)
            if not (sources and targets):
                continue
            either_way = direction.reverse in directions and source != "source"
            references = not is_corpus and (len(sources) == 1 or (either_way and len(targets) == 1))
            if len(sources) != len(targets) and not references:
                counts = f"{source} has {len(sources)} and {target} {len(targets)}"
                yield f"{key}.files", f"each file needs a partner, but {counts}"
                break
            if set(sources) & set(targets):
                yield f"{key}.files", "both languages name the same file; for a table, write file:"
                break
    if text.columns is not None:
        yield from _covers(f"{key}.columns", list(text.columns), directions)
        if text.files:
            yield f"{key}.columns", "only a table (file:) has columns; remove this key"
        if len(set(text.columns.values())) < len(text.columns):
            yield f"{key}.columns", "two languages name the same column"


def corpus_mistakes(config: Config, name: str, directions: list[Direction]) -> Mistakes:
    key, corpus = f"corpora.{name}", config.corpora[name]
    given = corpus.model_fields_set
    if corpus.filtered_by:
        complete, allowed = corpus.corpus, {"corpus", "filtered_by", "keep", "chunk_lines"}
    elif corpus.translated_by:
        complete = corpus.corpus or "".join(corpus.text or {})
        allowed = {"corpus", "translated_by", "text", "encoding", "clean", "beam", "chunk_lines"}
        allowed |= set() if corpus.corpus else {"sample"}
    else:
        complete, allowed = name, {*ParallelText.model_fields, "clean"}
        if not (corpus.text or corpus.corpus):
            yield from text_mistakes(key, corpus, directions, is_corpus=True)
    if misplaced := [
        f"{name} {_BELONGS[name]}" for name in sorted(given - allowed) if name in _BELONGS
    ]:
        yield key, "; ".join(misplaced)
    elif not complete or given - allowed:
        extra = f"{listed(sorted(given - allowed))} cannot stand here; " * bool(given - allowed)
        yield key, extra + _FORMS
    if corpus.corpus and corpus.corpus not in config.corpora:
        yield f"{key}.corpus", f"no corpus {corpus.corpus}; there are {listed(config.corpora)}"
    if len(corpus.text or {}) > 1:
        yield f"{key}.text", "takes one language; give each a corpus of its own"
    for language, paths in (corpus.text or {}).items():
        for path in paths:
            yield from readable(f"{key}.text.{language}", path)
    for maker in corpus.makers:
        how = "filtered_by" if corpus.filtered_by else "translated_by"
        yield from names_a_model(config, f"{key}.{how}", maker)


def names_a_model(config: Config, key: str, name: str) -> Mistakes:
    if name not in config.models and not os.path.isdir(name):
        yield key, f"no model or model folder {name}; the models are {listed(config.models)}"


def readable(key: str, path: str) -> Mistakes:
    if not os.path.exists(path):
        yield key, f"{path} does not exist (relative paths start at {Path.cwd()})"
    elif not (os.path.isfile(path) and os.access(path, os.R_OK)):
        yield key, f"{path} is not a readable file"


def _covers(key: str, given: list[str], directions: list[Direction]) -> Mistakes:
    lacking = [[side for side in direction.sides if side not in given] for direction in directions]
    if lacking and all(lacking):
        missing = min(lacking, key=len)
        why = " (the two languages are the same)" * (missing[0] in ("source", "target"))
        found = listed(given) or "nothing"
        other = "; to train another pair, name it under the model's directions" * (
            len(given) > 1 and not why
        )
        yield key, f"needs an entry for {' and '.join(missing)}{why}, but has {found}{other}"
