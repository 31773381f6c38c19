"""Translation from a model folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from snakemt.config.presets import MAX_BEAM
from snakemt.corpus.formats.lines import SURROGATES
from snakemt.decoding.engine import Engine
from snakemt.errors import UserError
from snakemt.model.description import Description
from snakemt.model.device import choose_device
from snakemt.model.weights import load_model


class Translator:
    """A trained model. It runs on a CUDA GPU when there is one, unless `gpu` is false."""

    def __init__(self, model_dir: str | os.PathLike[str], *, gpu: bool = True) -> None:
        folder = Path(model_dir).expanduser()
        description = Description.load(folder)
        vocabulary = description.vocabulary(folder)
        model = load_model(folder, description, choose_device(gpu))
        self._engine = Engine(model, vocabulary, description)
        self.source, self.target = description.source, description.target

    def translate(
        self,
        lines: Iterable[str],
        *,
        to: str | None = None,
        beam: int = 4,
        length_penalty: float = 1.0,
    ) -> list[str]:
        """One translation per line, in order. A blank line gives an empty one."""
        if isinstance(lines, str) or not isinstance(lines, Iterable):
            raise UserError("translate takes a list of strings; write translate([text]).")
        lines = list(lines)
        for index, line in enumerate(lines):
            if not isinstance(line, str) or SURROGATES.search(line):
                raise UserError(f"Item {index} is {line!r:.60}, but translate takes only text.")
        if to is not None and to.lower() != self.target.lower():
            raise UserError(f"This model translates {self.source} to {self.target}, not to {to}.")
        if not (isinstance(beam, int) and 1 <= beam <= MAX_BEAM):
            raise UserError(f"The beam must be a whole number from 1 to {MAX_BEAM}, not {beam!r}.")
        if not (isinstance(length_penalty, int | float) and 0 <= length_penalty <= 3):
            raise UserError(f"The length penalty must be from 0 to 3, not {length_penalty!r}.")
        return self._engine.translate(lines, beam, length_penalty)
