"""Cleaning rules. Each marks the pairs to drop; a pair is put down to the first that does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snakemt.config.jobs import CorpusCleaning
from snakemt.corpus.chunks import MALFORMED

_RATIO_SLACK = 5  # characters; lets "Hi." stand beside a longer greeting


@dataclass
class Chunk:
    table: pa.Table
    settings: CorpusCleaning
    usual_ratio: float

    @cached_property
    def texts(self) -> list[list[str]]:
        return [self.table[language].to_pylist() for language in self.settings.languages]

    @cached_property
    def characters(self) -> np.ndarray:  # [side, pair]
        sides = self.settings.languages
        return np.stack([pc.utf8_length(self.table[side]).to_numpy() for side in sides])


def malformed(chunk: Chunk) -> np.ndarray:
    return chunk.table[MALFORMED].to_numpy()


def empty(chunk: Chunk) -> np.ndarray:
    return (chunk.characters == 0).any(0)


def too_long(chunk: Chunk) -> np.ndarray:
    drop = np.zeros(len(chunk.table), bool)
    for side, language in enumerate(chunk.settings.languages):
        max_words = chunk.settings.rules.limit("max_words", language)
        drop |= chunk.characters[side] > chunk.settings.rules.limit("max_characters", language)
        # Only a text of more than twice as many characters can hold too many words.
        for row in np.flatnonzero(chunk.characters[side] > 2 * max_words):
            drop[row] |= len(chunk.texts[side][row].split()) > max_words
    return drop


def length_ratio(chunk: Chunk) -> np.ndarray:
    """Measured against the corpus's usual ratio, as scripts differ in how much a character says."""
    to_wordier_side = np.maximum([[chunk.usual_ratio], [1 / chunk.usual_ratio]], 1)
    lengths = chunk.characters * to_wordier_side + _RATIO_SLACK
    return lengths.max(0) > chunk.settings.rules.max_length_ratio * lengths.min(0)


RULES: list[Callable[[Chunk], np.ndarray]] = [malformed, empty, too_long, length_ratio]
