"""Teaching a model what real input has and corpora lack: slots, and lines with no full stop."""

import random
from collections import Counter

import numpy as np
import regex

from snakemt.corpus.keys import scramble, seed_of
from snakemt.shards.sentences import Pairs, Sentences, positions
from snakemt.vocab.vocabulary import FULL_STOPS, SPACE, Vocabularies, Vocabulary

SLOTTED_SHARE, UNFINISHED_SHARE = 0.03, 0.03
_LEXICON_CELLS = 2_000_000
_FULL_STOP = regex.compile(rf"[{SPACE}\ufdd1]?[{FULL_STOPS}]")
_INSIDE_WORD = regex.compile(r"<0x|[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]|\p{M}")
_LETTER = regex.compile(rf"{SPACE}?[\p{{L}}\p{{N}}]")

Word = tuple[int, int]  # its first token, and the one after its last


class _Side:
    def __init__(self, vocabulary: Vocabulary) -> None:
        pieces = vocabulary.pieces
        self.slots = vocabulary.slots
        self.full_stops = {n for n, piece in enumerate(pieces) if _FULL_STOP.fullmatch(piece)}
        self._inside = [not vocabulary.of_words and bool(_INSIDE_WORD.match(p)) for p in pieces]
        letters = np.array([bool(_LETTER.match(piece)) for piece in pieces])
        self.starts_word = letters & ~np.array(self._inside)

    def words(self, ids: list[int]) -> dict[int, Word]:
        """By their first token, where the sentence has it once."""
        found, counts = {}, Counter(ids)
        for start, token in enumerate(ids):
            if self.starts_word[token] and counts[token] == 1:
                stop = start + 1
                while self._inside[ids[stop]]:
                    stop += 1
                found[token] = start, stop
        return found


class Augmenter:
    def __init__(self, vocabularies: Vocabularies, sample: Pairs, longest: int, seed: int) -> None:
        self._sides = _Side(vocabularies.source), _Side(vocabularies.target)
        self._slots, self._longest, self._seed = vocabularies.slots, longest, seed
        self._lexicon = self._learn_lexicon(sample)

    def __call__(self, batch: Pairs, step: int) -> Pairs:
        seed = seed_of(self._seed, step, 1)
        draws = scramble(np.arange(len(batch)), seed) / 2.0**64
        chosen = np.flatnonzero(draws < SLOTTED_SHARE + UNFINISHED_SHARE).tolist()
        if not chosen:
            return batch
        sources, targets, generator = (
            batch.source.lists(),
            batch.target.lists(),
            random.Random(seed),
        )
        for row in chosen:
            pair = [sources[row], targets[row]]
            if draws[row] >= SLOTTED_SHARE or generator.random() < 0.2:
                pair = self._unfinished(pair)
            if draws[row] < SLOTTED_SHARE:
                pair = self._slotted(pair, generator)
            if max(map(len, pair)) <= self._longest:
                sources[row], targets[row] = pair
        return Pairs(Sentences.of(sources), Sentences.of(targets))

    def _unfinished(self, pair: list[list[int]]) -> list[list[int]]:
        sides = zip(pair, self._sides, strict=True)
        if all(len(ids) > 2 and ids[-2] in side.full_stops for ids, side in sides):
            return [ids[:-2] + ids[-1:] for ids in pair]
        return pair

    def _slotted(self, pair: list[list[int]], generator: random.Random) -> list[list[int]]:
        """Words that translate each other give way to a slot, gain one, or stand between two."""
        source, target = (side.words(ids) for side, ids in zip(self._sides, pair, strict=True))
        links = []
        for token, word in source.items():
            twins = self._lexicon.get(token, set()) & target.keys()
            if len(twins) == 1:
                links.append((word, target.pop(twins.pop())))
        count = min(len(links), 1 + int(generator.random() ** 2 * 3))
        links = sorted(sorted(links, key=lambda _: generator.random())[:count])
        shapes = [["_", "_", "_w_", "w_"][int(generator.random() * 4)] for _ in links]
        if not links or generator.random() < 0.2:
            sides = zip(pair, self._sides, strict=True)
            ends = [
                len(ids) - 1 - (len(ids) > 1 and ids[-2] in side.full_stops) for ids, side in sides
            ]
            links.append(((ends[0], ends[0]), (ends[1], ends[1])))
            shapes.append("_")
        taken = any(slot in pair[0] for slot in self._sides[0].slots)
        if taken or "".join(shapes).count("_") > self._slots:
            return pair

        def edited(at: int) -> list[int]:
            ids, slots, edits = list(pair[at]), iter(self._sides[at].slots), []
            for link, shape in zip(links, shapes, strict=True):
                word = ids[slice(*link[at])]
                edits.append(
                    (link[at], [n for c in shape for n in (word if c == "w" else [next(slots)])])
                )
            for (start, stop), new in sorted(edits, reverse=True):
                ids[start:stop] = new
            return ids

        return [edited(0), edited(1)]

    def _learn_lexicon(self, sample: Pairs) -> dict[int, set[int]]:
        """For a token that begins a source word, those that mostly turn up opposite it."""
        cells = (sample.source.lengths * sample.target.lengths).cumsum()
        sample = sample[: int(np.searchsorted(cells, _LEXICON_CELLS)) + 1]
        found = []
        for side, sentences in zip(self._sides, (sample.source, sample.target), strict=True):
            rows = np.repeat(np.arange(len(sample)), sentences.lengths)
            found.append(
                np.unique((rows << 32 | sentences.tokens)[side.starts_word[sentences.tokens]])
            )
        (rows, source), (other_rows, target) = (np.divmod(keys, 1 << 32) for keys in found)
        sizes = np.bincount(other_rows, minlength=len(sample))
        opposite = np.repeat((sizes.cumsum() - sizes)[rows], sizes[rows]) + positions(sizes[rows])
        keys, together = np.unique(
            np.repeat(source, sizes[rows]) << 32 | target[opposite], return_counts=True
        )
        left, right = np.divmod(keys, 1 << 32)
        left_count, right_count = np.bincount(source)[left], np.bincount(target)[right]
        strong = (together >= np.maximum(0.6 * right_count, 0.25 * left_count)) & (together >= 3)
        # Articles stand opposite nearly everything.
        strong &= together * len(sample) > 3 * left_count * right_count
        lexicon: dict[int, set[int]] = {}
        for token, twin in zip(left[strong].tolist(), right[strong].tolist(), strict=True):
            lexicon.setdefault(token, set()).add(twin)
        return lexicon
