"""Noticing that a run has diverged."""

import math
from dataclasses import dataclass

from snakemt.training.learner import Outcome

MAX_RECOVERIES = 3
RATE_CUT = 0.3
_SMOOTHING = 0.9
_MAX_SKIPPED_IN_A_ROW = 10
# Cross-entropy above the lowest so far, both smoothed.
_HEALTHY_RISE, _DIVERGED_RISE = 0.7, 2.5


@dataclass
class Health:
    skipped: int = 0
    skipped_in_a_row: int = 0
    smoothed_loss: float = 0.0
    smoothed_tokens: float = 0.0
    lowest: float | None = None
    recoveries: int = 0

    def observe(self, outcome: Outcome) -> None:
        if not (outcome.applied and math.isfinite(outcome.cross_entropy)):
            self.skipped += 1
            self.skipped_in_a_row += 1
            return
        self.skipped_in_a_row = 0
        # Small batches are noisy, so they move the mean less.
        kept = _SMOOTHING ** min(outcome.scored_tokens / 500, 1)
        self.smoothed_loss = kept * self.smoothed_loss + outcome.cross_entropy
        self.smoothed_tokens = kept * self.smoothed_tokens + outcome.scored_tokens
        self.lowest = self._loss if self.lowest is None else min(self.lowest, self._loss)

    @property
    def rate_factor(self) -> float:
        return RATE_CUT**self.recoveries

    @property
    def healthy(self) -> bool:
        return not self.skipped_in_a_row and self._rise < _HEALTHY_RISE

    @property
    def divergence(self) -> str | None:
        if self.skipped_in_a_row >= _MAX_SKIPPED_IN_A_ROW:
            return f"{self.skipped_in_a_row} steps in a row had a non-finite gradient"
        if self._rise > _DIVERGED_RISE:
            return f"the cross-entropy rose from {self.lowest:.2f} to {self._loss:.2f}"
        return None

    @property
    def _loss(self) -> float:
        return self.smoothed_loss / self.smoothed_tokens

    @property
    def _rise(self) -> float:
        return 0 if self.lowest is None else self._loss - self.lowest
