"""64-bit keys that stand for sentences and pairs when they are compared or shuffled."""

import numpy as np


def pair_keys(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return scramble(sources) ^ targets


def scramble(values: np.ndarray, seed: int = 0) -> np.ndarray:
    """SplitMix64: unlike numpy's generators, it cannot change with a library's version."""
    x = (values.astype(np.uint64) + np.uint64((seed + 1) << 32 & 2**64 - 1)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def seed_of(*numbers: int) -> int:
    seed = 0
    for number in numbers:
        seed = int(scramble(np.array([number]), seed)[0] >> np.uint64(32))
    return seed


def shuffled(count: int, seed: int) -> np.ndarray:
    return np.argsort(scramble(np.arange(count), seed))


class SeenKeys:
    """A set of keys in eight bytes each."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def contains(self, keys: np.ndarray) -> np.ndarray:
        found = np.zeros(len(keys), bool)
        for run in self._runs:
            found |= run[np.searchsorted(run, keys).clip(max=len(run) - 1)] == keys
        return found

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Add the keys, and mark those that came earlier, in this call or another."""
        distinct, first = np.unique(keys, return_index=True)
        new = ~self.contains(distinct)
        repeated = np.ones(len(keys), bool)
        repeated[first[new]] = False
        run = distinct[new]
        # Merging runs of like size keeps their number logarithmic.
        while self._runs and len(self._runs[-1]) <= len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort(kind="stable")
        if len(run):
            self._runs.append(run)
        return repeated
