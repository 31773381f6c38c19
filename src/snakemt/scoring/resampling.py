"""Confidence intervals and paired tests, by bootstrap over the lines (Koehn 2004)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

RESAMPLES, SEED = 1000, 12345
SIGNIFICANCE = 0.05
_FEWEST_RESAMPLES, _MOST_DRAWS = 200, 2 * 10**8


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: np.ndarray

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.resampled, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
        return float(low), float(high)

    def p_value(self, other: "Estimate") -> float:
        """How often chance alone would give a difference as large, either way."""
        differences = self.resampled - other.resampled
        as_large = np.abs(differences - differences.mean()) >= abs(self.value - other.value)
        return (int(as_large.sum()) + 1) / (len(differences) + 1)


def estimate(counts: np.ndarray, score: Callable[[np.ndarray], float]) -> Estimate:
    """`score` takes summed counts. Sets of one size get the same resamples, which pairs them."""
    generator, lines = np.random.default_rng(SEED), len(counts)
    resampled = [
        score(np.bincount(generator.integers(0, lines, lines), minlength=lines) @ counts)
        for _ in range(min(max(_MOST_DRAWS // lines, _FEWEST_RESAMPLES), RESAMPLES))
    ]
    return Estimate(score(counts.sum(0)), np.array(resampled))
