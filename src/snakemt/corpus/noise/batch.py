"""A few thousand pairs, with what the rules need to know of them worked out on demand."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from snakemt.config.directions import SIDES
from snakemt.config.jobs import CorpusCleaning
from snakemt.corpus.characters import Characters
from snakemt.corpus.formats.tables import pair_bytes
from snakemt.corpus.keys import pair_keys
from snakemt.corpus.noise.alignment import Bags
from snakemt.corpus.noise.numbers import extra_digits
from snakemt.corpus.noise.profile import Aligner, Profile

_BATCH_BYTES = 500_000  # so that a batch's arrays stay in the processor's cache


@dataclass
class Batch:
    table: pa.Table
    settings: CorpusCleaning
    profile: Profile
    aligner: Aligner | None = None

    def __len__(self) -> int:
        return len(self.table)

    def parts(self) -> Iterator["Batch"]:
        ends = pair_bytes(self.table).cumsum()
        cuts = np.flatnonzero(np.diff(ends // _BATCH_BYTES, prepend=-1)).tolist()
        for start, stop in zip(cuts, [*cuts[1:], len(self)], strict=True):
            yield Batch(self.table[start:stop], self.settings, self.profile, self.aligner)

    @cached_property
    def sides(self) -> list[Characters]:
        return [Characters(self.table[side].to_pylist()) for side in SIDES]

    @cached_property
    def lengths(self) -> np.ndarray:  # [side, pair]
        return np.stack([side.lengths for side in self.sides])

    @cached_property
    def exact_keys(self) -> np.ndarray:
        columns = (self.table[side].cast(pa.binary()).to_pylist() for side in SIDES)
        return pair_keys(*(np.fromiter(map(xxh3_64_intdigest, c), np.uint64) for c in columns))

    @cached_property
    def extra_digits(self) -> np.ndarray:
        return extra_digits(*self.sides)

    @cached_property
    def bags(self) -> list[Bags]:
        return list(map(Bags.of, self.sides))

    @cached_property
    def alignment(self) -> np.ndarray:
        """The higher, the likelier a pair is a translation."""
        if not self.aligner:
            return np.full(len(self), np.inf, np.float32)
        known = self.aligner.sample_keys
        places = np.searchsorted(known, self.exact_keys).clip(max=len(known) - 1)
        scores = self.aligner.sample_scores[places]
        if len(new := np.flatnonzero(known[places] != self.exact_keys)):
            scores[new] = self.aligner.lexicon.scores(self.bags[0][new], self.bags[1][new])
        return scores

    def matches(self, pattern: str) -> np.ndarray:
        """Whether either side matches an RE2 pattern."""
        found = (pc.match_substring_regex(self.table[side], pattern) for side in SIDES)
        return pc.or_(*found).to_numpy()

    def marking(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(rows, minlength=len(self)) > 0
