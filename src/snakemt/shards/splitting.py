"""Subword sampling on token ids: a piece now and then gives way to the two it is made of."""

from functools import cached_property

import numpy as np

from snakemt.corpus.keys import scramble, seed_of
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.vocab.vocabulary import Vocabularies, Vocabulary

AGAIN, ROUNDS = 0.3, 3  # how often a half is split in its turn, and how deep that goes


class Splitter:
    def __init__(self, vocabularies: Vocabularies, longest: int, seed: int) -> None:
        self._vocabularies, self._longest, self._seed = vocabularies, longest, seed

    @cached_property
    def _halves(self) -> list[np.ndarray]:
        return [_halves(side) for side in self._vocabularies.sides.values()]

    def __call__(self, batch: Pairs, step: int, share: float) -> Pairs:
        if not share:
            return batch
        return Pairs(
            self._split(batch.source, self._halves[0], share, seed_of(self._seed, step, 2)),
            self._split(batch.target, self._halves[-1], share, seed_of(self._seed, step, 3)),
        )

    def _split(self, side: Sentences, halves: np.ndarray, share: float, seed: int) -> Sentences:
        tokens, rows = side.tokens.astype(np.int64), np.repeat(np.arange(len(side)), side.lengths)
        chances = np.full(len(tokens), share)
        for turn in range(ROUNDS):
            draws = scramble(np.arange(len(tokens)), seed_of(seed, turn)) / 2.0**64
            chosen = (draws < chances) & (halves[tokens, 0] > 0)
            # Memory is planned for the longest sentence of the data.
            chosen &= (np.bincount(rows, 1 + chosen) <= self._longest)[rows]
            parts = halves[tokens[chosen]].ravel()
            tokens, rows, chosen = (np.repeat(x, 1 + chosen) for x in (tokens, rows, chosen))
            tokens[chosen], chances = parts, AGAIN * chosen
        return Sentences(tokens, np.bincount(rows))


def _halves(vocabulary: Vocabulary) -> np.ndarray:
    """By id, the earliest learned two pieces that spell it, or zeros."""
    ids, halves = vocabulary.spelling, np.zeros((len(vocabulary), 2), np.int64)
    for piece, number in ids.items():
        cuts = [(piece[:at], piece[at:]) for at in range(1, len(piece))]
        if known := [cut for cut in cuts if cut[0] in ids and cut[1] in ids]:
            best = min(known, key=lambda cut: max(ids[half] * (len(half) > 1) for half in cut))
            halves[number] = [ids[half] for half in best]
    return halves
