"""The order of the training data: a pure function of the seed and a position.

An epoch is as many draws as the mix has pairs. Each corpus, in each direction, is read in passes,
each a new permutation of it. Draws are fetched a window at a time: a window takes its share from
every corpus and is then shuffled, so memory does not grow with the data.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from snakemt.config.jobs import Bitext
from snakemt.corpus.keys import seed_of, shuffled
from snakemt.shards.mix import Mix, MixedPart
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.shards.store import Shard

WINDOW_PAIRS = 65_536
MAX_BLOCKS = 65_536


@dataclass(frozen=True)
class BatchSize:
    """Sentences, or else target tokens, per update."""

    tokens: int
    sentences: int | None = None

    def steps_per_epoch(self, mix: Mix) -> int:
        if self.sentences:
            return -(-mix.pairs // self.sentences)
        return min(-(-mix.epoch_tokens // self.tokens), mix.pairs)


@dataclass(frozen=True)
class _Window:
    start: int
    pairs: Pairs
    corpus_of_pair: np.ndarray
    token_ends: np.ndarray  # cumulative target tokens, from 0


class Stream:
    def __init__(self, mix: Mix, shards: dict[Bitext, Path], batch: BatchSize, seed: int) -> None:
        self._mix, self._shards, self._batch, self._seed = mix, shards, batch, seed
        self._weights = [
            corpus.pairs if mix.by_size else max(round(corpus.share * 10**12), 1)
            for corpus in mix.drawn
        ]
        self._cached: _Window | None = None
        self.position = 0  # pairs drawn
        self._epoch_tokens = 0

    def next_batch(self) -> Pairs:
        """A batch never spans epochs. Token batches end at multiples of their size."""
        epoch_end = (self.position // self._mix.pairs + 1) * self._mix.pairs
        last_pair = min(self.position + (self._batch.sentences or epoch_end), epoch_end)
        window = self._window()
        first_end = self._epoch_tokens + window.pairs.target.lengths[self.position - window.start]
        last_token = -(-first_end // self._batch.tokens) * self._batch.tokens
        parts: list[Pairs] = []
        while self.position < last_pair:
            window = self._window()
            first, ends = self.position - window.start, window.token_ends
            stop = min(last_pair - window.start, len(window.pairs))
            if not self._batch.sentences:
                room = last_token - self._epoch_tokens
                stop = int(np.searchsorted(ends, ends[first] + room, "right")) - 1
            parts.append(window.pairs[first:stop])
            self.position += stop - first
            self._epoch_tokens += int(ends[stop] - ends[first])
            if stop < len(window.pairs):
                break
        if self.position == epoch_end:
            self._epoch_tokens = 0
        return Pairs.joined(parts)

    @property
    def epoch(self) -> float:
        return self.position / self._mix.pairs

    def epochs(self) -> dict[str, float]:
        """How many times each corpus has been read."""
        drawn = np.array(self._apportion(self.position))
        if self.position % self._mix.pairs % WINDOW_PAIRS:
            window = self._window()
            taken = window.corpus_of_pair[: self.position - window.start]
            drawn = self._apportion(window.start) + np.bincount(taken, minlength=len(drawn))
        draws: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for mixed, count in zip(self._mix.drawn, drawn.tolist(), strict=True):
            draws[mixed.part.corpus] += count
            sizes[mixed.part.corpus] += mixed.pairs
        return {corpus: draws[corpus] / size for corpus, size in sizes.items()}

    def state_dict(self) -> dict[str, int]:
        return {"position": self.position, "epoch_tokens": self._epoch_tokens}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.position, self._epoch_tokens = state["position"], state["epoch_tokens"]

    def _window(self) -> _Window:
        into_epoch = self.position % self._mix.pairs
        start = self.position - into_epoch % WINDOW_PAIRS
        if not self._cached or self._cached.start != start:
            self._cached = None
            end = min(start + WINDOW_PAIRS, self.position - into_epoch + self._mix.pairs)
            spans = list(zip(self._apportion(start), self._apportion(end), strict=True))
            parts = [
                part
                for number, (corpus, span) in enumerate(zip(self._mix.drawn, spans, strict=True))
                for part in self._read(corpus, self._draws(number, corpus.pairs, *span))
            ]
            order = shuffled(end - start, seed_of(self._seed, start))
            pairs = Pairs.joined(parts)[order]
            corpora = np.repeat(np.arange(len(spans)), [stop - first for first, stop in spans])
            ends = np.concatenate([[0], pairs.target.lengths.cumsum()])
            self._cached = _Window(start, pairs, corpora[order], ends)
        return self._cached

    def _apportion(self, draws: int) -> list[int]:
        """Each corpus's part of the first draws: whole, never shrinking, exact at an epoch."""
        counts, total = [], sum(self._weights)
        for weight in self._weights:
            counts.append(draws * weight // total)
            draws, total = draws - counts[-1], total - weight
        return counts

    def _draws(self, corpus: int, size: int, first: int, stop: int) -> np.ndarray:
        """The rows of a corpus's draws from `first` up to `stop`.

        The shards are already shuffled, so a large corpus is permuted in blocks, which keeps
        reads sequential. The blocks' borders move with every pass.
        """
        block = -(-size // MAX_BLOCKS)
        rows = [np.empty(0, np.int64)]
        for turn in range(first // size, -(-stop // size)):
            seed = seed_of(self._seed, corpus, turn)
            places = np.arange(max(first - turn * size, 0), min(stop - turn * size, size))
            blocks = np.append(shuffled(size // block, seed), size // block)
            rows.append((blocks[places // block] * block + places % block + seed) % size)
        return np.sort(np.concatenate(rows))

    def _read(self, mixed: MixedPart, rows: np.ndarray) -> Iterator[Pairs]:
        starts, bitext = np.cumsum([0, *mixed.shard_pairs]), mixed.part.bitext
        for shard, chosen in enumerate(np.split(rows, np.searchsorted(rows, starts[1:-1]))):
            if len(chosen):
                stored = self._mix.rows(bitext, shard)[chosen - starts[shard]]
                pairs = Shard(self._shards[bitext], shard).pairs(stored)
                source, target = (pairs.source, pairs.target)[:: -1 if mixed.part.reversed else 1]
                # Ids of a grown vocabulary may not fit the type that its parent's shards have.
                source = Sentences(source.tokens.astype(np.int32), source.lengths)
                yield Pairs(source.prefixed(mixed.tags), target)
