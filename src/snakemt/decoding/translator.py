"""Translation from a model folder, an export, or several folders as an ensemble."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemt.config.directions import listed
from snakemt.corpus.formats.lines import SURROGATES
from snakemt.decoding.engine import Engine
from snakemt.decoding.options import Hypothesis, Options, PairScore, Searcher
from snakemt.errors import UserError
from snakemt.model.description import Description

MAX_SCORED_CHARACTERS = 5000
Folder = str | os.PathLike[str]


class Translator:
    """A trained model. It runs on a CUDA GPU when there is one, unless `gpu` is false."""

    def __init__(
        self, model_dir: Folder | Sequence[Folder], *, gpu: bool = True, device: str = "auto"
    ) -> None:
        if device not in ("auto", "mps"):
            raise UserError(f"device must be auto or mps, not {device!r}. auto uses a CUDA GPU.")
        given = [model_dir] if isinstance(model_dir, str | os.PathLike) else model_dir
        folders = {path: Description.load(path) for path in (Path(x).expanduser() for x in given)}
        description, first = _shared(folders), next(iter(folders))
        vocabularies = description.vocabularies(first)
        searcher: Searcher
        if description.exported:
            from snakemt.decoding.exported_searcher import ExportedSearcher

            searcher = ExportedSearcher(first, vocabularies)
        else:
            from snakemt.decoding.torch_searcher import TorchSearcher

            searcher = TorchSearcher.load(folders, vocabularies.target.of_words, gpu, device)
        self._engine = Engine(searcher, vocabularies, description)
        self.directions = description.directions

    def translate(self, lines: Iterable[str], **options: Any) -> list[str]:
        """One translation per line, in order. The options are those of `hypotheses`."""
        if options.get("n_best", 1) != 1:
            raise UserError("translate gives one text a line; for n_best, call hypotheses.")
        return [found[0].text for found in self.hypotheses(lines, **options)]

    def hypotheses(self, lines: Iterable[str], **options: Any) -> list[list[Hypothesis]]:
        """Each line's `n_best` translations, with their scores and confidence.

        Options: `to`, `beam`, `length_penalty`, `n_best`, `sample`, `top_k` and `seed`.
        """
        if unknown := options.keys() - Options.__dataclass_fields__:
            known = listed(Options.__dataclass_fields__)
            raise UserError(f"There is no option {listed(unknown)}; the options are {known}.")
        return self._engine.translate(_texts(lines), Options(**options))

    def score(
        self, sources: Iterable[str], targets: Iterable[str], *, to: str | None = None
    ) -> list[PairScore]:
        """How likely the model finds each target as the translation of its source."""
        read, written = (
            [unicodedata.normalize("NFC", x) for x in _texts(side)] for side in (sources, targets)
        )
        if len(read) != len(written):
            raise UserError(
                f"There are {len(read)} sources but {len(written)} targets; give pairs."
            )
        for text in *read, *written:
            if len(text) > MAX_SCORED_CHARACTERS:
                raise UserError(
                    f"{text[:40]!r} has over {MAX_SCORED_CHARACTERS:,} characters. "
                    "Pairs are scored whole; give sentences."
                )
        return self._engine.score(read, written, to)


def _texts(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str) or not isinstance(lines, Iterable):
        raise UserError("Give a list of strings, as in translate([text]).")
    lines = list(lines)
    for index, line in enumerate(lines):
        if not isinstance(line, str) or SURROGATES.search(line):
            raise UserError(f"Item {index} is {line!r:.60}, but only text can be given.")
    return lines


def _shared(folders: dict[Path, Description]) -> Description:
    """What holds for all members of an ensemble."""
    if not folders:
        raise UserError("Name a model folder, such as results/models/main/final.")
    first, *others = members = list(folders.values())
    directions = [d for d in first.directions if all(d in other.directions for other in others)]
    if others and any(member.exported for member in members):
        raise UserError(f"{listed(folders)}: exports cannot form an ensemble. Name final/ folders.")
    if not directions or any(other.vocab_digest != first.vocab_digest for other in others):
        raise UserError(
            f"{listed(folders)}: an ensemble's models must share a vocabulary and a direction. "
            "Train them on the same corpora, with the same vocab settings."
        )
    penalty = sum(member.length_penalty for member in members) / len(members)
    return replace(first, directions=directions, length_penalty=penalty)
