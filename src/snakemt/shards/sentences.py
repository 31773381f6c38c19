"""Many sentences of token ids in two flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np


@dataclass(frozen=True)
class Sentences:
    tokens: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, ids: Sequence[Sequence[int]]) -> "Sentences":
        lengths = np.fromiter(map(len, ids), np.int64, len(ids))
        return cls(np.fromiter(chain.from_iterable(ids), np.int32, lengths.sum()), lengths)

    @classmethod
    def joined(cls, parts: Sequence["Sentences"]) -> "Sentences":
        return cls(
            np.concatenate([part.tokens for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: np.ndarray | slice) -> "Sentences":
        lengths = self.lengths[rows].astype(np.int64)
        places = np.repeat(self.starts[rows], lengths) + positions(lengths)
        return Sentences(np.asarray(self.tokens[places]), lengths)

    def prefixed(self, ids: Sequence[int]) -> "Sentences":
        if not ids:
            return self
        places, values = np.repeat(self.starts, len(ids)), np.tile(ids, len(self))
        return Sentences(np.insert(self.tokens, places, values), self.lengths + len(ids))

    def lists(self) -> list[list[int]]:
        tokens, ends = self.tokens.tolist(), self.lengths.cumsum().tolist()
        return [tokens[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths, dtype=np.int64) - self.lengths


@dataclass(frozen=True)
class Pairs:
    source: Sentences
    target: Sentences

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        return cls(
            Sentences.joined([part.source for part in parts]),
            Sentences.joined([part.target for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: np.ndarray | slice) -> "Pairs":
        return Pairs(self.source[rows], self.target[rows])

    @property
    def longer_side(self) -> np.ndarray:
        return np.maximum(self.source.lengths, self.target.lengths)


def positions(lengths: np.ndarray) -> np.ndarray:
    """Each token's position in its own sentence."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
