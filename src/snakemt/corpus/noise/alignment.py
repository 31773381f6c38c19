"""How much likelier a pair is a translation than two unrelated sentences.

The evidence is IBM model 1 in both directions, learned from the corpus itself, and the ratio of
the lengths. Words that the corpus says little about count neither way, except that a word on
both sides speaks for the pair.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from snakemt.corpus.characters import Characters
from snakemt.corpus.keys import scramble

_WORD_BITS = 18
_MAX_WORDS = 64  # distinct words of a side that are looked at
_ITERATIONS = 3
_TRANSLATED = 0.8  # the share of words that have a counterpart
_COPIED = 0.2  # the share of unknown words that stay as they are
_PRIOR_WEIGHT = 1.0  # in occurrences of a word
_MAX_WORD_ODDS = 1.5  # so that a shared name cannot carry a sentence
_FAINTEST_LINK = 0.05
_BATCH_CELLS = 100_000


@dataclass(frozen=True)
class Bags:
    """Each sentence's distinct words, numbered."""

    words: np.ndarray
    sizes: np.ndarray
    log_lengths: np.ndarray

    @classmethod
    def of(cls, text: Characters) -> "Bags":
        sentences, hashes = text.words
        numbers = (scramble(hashes) >> np.uint64(64 - _WORD_BITS)).astype(np.int64)
        entries = np.sort(sentences << _WORD_BITS | numbers)
        entries = entries[np.diff(entries, prepend=-1) > 0]
        sizes = np.bincount(entries >> _WORD_BITS, minlength=len(text))
        # Numbers are hashes, so those kept of a long sentence are a random choice.
        kept = _ranges(sizes.cumsum() - sizes, sizes.clip(max=_MAX_WORDS))
        words = entries[kept] & 2**_WORD_BITS - 1
        return cls(words, sizes.clip(max=_MAX_WORDS), np.log(text.lengths + 5))

    def __getitem__(self, rows: np.ndarray) -> "Bags":
        sizes = self.sizes[rows]
        return Bags(self.words[_ranges(self.starts[rows], sizes)], sizes, self.log_lengths[rows])

    @cached_property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes


class _Cells:
    """Every combination of a source word and a target word, within each pair."""

    def __init__(self, source: Bags, target: Bags) -> None:
        self.bags = source, target
        self.pair_of_word = [np.repeat(np.arange(len(b.sizes)), b.sizes) for b in self.bags]
        partners, starts = target.sizes[self.pair_of_word[0]], target.starts[self.pair_of_word[0]]
        self.places = np.repeat(np.arange(len(source.words)), partners), _ranges(starts, partners)
        left, right = source.words.take(self.places[0]), target.words.take(self.places[1])
        self.same = np.flatnonzero(left == right)
        self.keys = left << _WORD_BITS | right


@dataclass
class Lexicon:
    keys: np.ndarray  # a hash table of pairs of words
    counts: np.ndarray  # [predicted side, slot]: expected links
    totals: np.ndarray  # [predicted side, word of the other side]
    frequencies: np.ndarray  # [side, word]
    length_model: np.ndarray  # the log ratio's centre, and its spread for true and random pairs

    def scores(self, source: Bags, target: Bags) -> np.ndarray:
        """For pairs that it was not learned from."""
        evidence = []
        for cells in _in_batches(source, target):
            slots = self._slots(cells.keys)
            # Unknown pairs read slot 0, which stays empty and so in the processor's cache.
            slots *= self.keys.take(slots) == cells.keys
            counts = np.stack([side.take(slots) for side in self.counts])
            evidence.append(self._explain(cells, counts))
        return self._with_lengths(np.concatenate(evidence), source, target)

    @classmethod
    def learn(cls, source: Bags, target: Bags) -> "Lexicon":
        frequencies = [np.bincount(b.words, minlength=2**_WORD_BITS) for b in (source, target)]
        ratios = target.log_lengths - source.log_lengths
        spread = max(np.median(np.abs(ratios - np.median(ratios))) * 1.5, 0.05)
        random_spread = max(np.hypot(source.log_lengths.std(), target.log_lengths.std()), spread)
        lexicon = cls(
            np.empty(0),
            np.empty(0),
            np.zeros((2, 2**_WORD_BITS), np.float32),
            np.array(frequencies, np.float32),
            np.array([np.median(ratios), spread, random_spread]),
        )
        batches = list(_in_batches(source, target))
        keys, entry = np.unique(np.concatenate([c.keys for c in batches]), return_inverse=True)
        cuts = np.cumsum([len(cells.keys) for cells in batches[:-1]], dtype=int)
        counts = np.zeros((2, len(keys)), np.float32)
        for _ in range(_ITERATIONS):
            links = counts.take(entry, 1)
            for cells, part in zip(batches, np.split(links, cuts, 1), strict=True):
                lexicon._explain(cells, part)
            for side, given in enumerate([keys & 2**_WORD_BITS - 1, keys >> _WORD_BITS]):
                counts[side] = np.bincount(entry, links[side], len(keys))
                lexicon.totals[side] = np.bincount(given, counts[side], 2**_WORD_BITS)
        lexicon._store(keys, counts)
        return lexicon

    def _store(self, keys: np.ndarray, counts: np.ndarray) -> None:
        """Where two pairs of words want one slot, the stronger gets it."""
        strength = counts.max(0, initial=0)
        strong = np.flatnonzero(strength > _FAINTEST_LINK)
        strong = strong[np.argsort(-strength[strong], kind="stable")]
        size = 4 << len(strong).bit_length()
        self.keys, self.counts = np.full(size, -1), np.zeros((2, size), np.float32)
        slots, first = np.unique(self._slots(keys[strong]), return_index=True)
        self.keys[slots], self.counts[:, slots] = keys[strong[first]], counts[:, strong[first]]
        self.counts[:, 0] = 0

    def _slots(self, keys: np.ndarray) -> np.ndarray:
        return keys * 0x5851F42D4C957F2D >> 36 & len(self.keys) - 1

    def _explain(self, cells: _Cells, counts: np.ndarray) -> np.ndarray:
        """Each pair's log odds. Turns `counts` into how probable each cell's link is."""
        evidence = np.zeros(len(cells.bags[0].sizes))
        for side, other in (0, 1), (1, 0):
            words, given = cells.bags[side].words, cells.bags[other]
            here, there, links = cells.places[side], cells.places[other], counts[side]
            seen, totals = self.frequencies[side][words], self.totals[side][given.words]
            chance = (seen + 0.5) / self._word_counts[side]
            links[cells.same] += _PRIOR_WEIGHT * _COPIED
            links += (chance * _PRIOR_WEIGHT * (1 - _COPIED)).take(here)
            weights = _TRANSLATED / given.sizes[cells.pair_of_word[other]].astype(np.float32)
            links *= (weights / (totals + _PRIOR_WEIGHT)).take(there)
            likelihood = np.bincount(here, links, len(words))
            likelihood = likelihood + (1 - _TRANSLATED) * chance
            odds = np.log(likelihood / chance).clip(max=_MAX_WORD_ODDS)
            evidence += np.bincount(cells.pair_of_word[side], odds, len(evidence)) / 2
            links /= likelihood.astype(np.float32).take(here)
        return evidence

    @cached_property
    def _word_counts(self) -> np.ndarray:
        return self.frequencies.sum(1) + 1

    def _with_lengths(self, evidence: np.ndarray, source: Bags, target: Bags) -> np.ndarray:
        centre, spread, random_spread = self.length_model
        off = np.abs(target.log_lengths - source.log_lengths - centre)
        lengths = np.log(random_spread / spread) - off / spread + off / random_spread
        # Words are not independent, so their evidence grows more slowly than their number.
        words = np.sqrt(source.sizes + target.sizes + 2) / 2
        return ((evidence + lengths) / words).astype(np.float32)


def _in_batches(source: Bags, target: Bags) -> Iterator[_Cells]:
    """Small enough for the processor's cache."""
    ends = (source.sizes * target.sizes).cumsum()
    cuts = np.searchsorted(ends, np.arange(_BATCH_CELLS, ends[-1], _BATCH_CELLS))
    for rows in np.split(np.arange(len(ends)), cuts):
        yield _Cells(source[rows], target[rows])


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
