"""A run's validation results: its best steps, and for how long nothing has improved."""

import math
from dataclasses import dataclass, field
from typing import Any

LOWER_IS_BETTER = ("cross_entropy", "perplexity")
_MIN_GAIN = 0.005  # relative; less than this does not renew the patience


def merit(metric: str, scores: dict[str, Any]) -> float:
    """The score, signed so that more is better."""
    if metric not in scores:
        return -math.inf
    return float(-scores[metric] if metric in LOWER_IS_BETTER else scores[metric])


@dataclass
class History:
    steps: list[int] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)

    def add(self, step: int, scores: dict[str, Any]) -> None:
        self.steps.append(step)
        self.scores.append({name: value for name, value in scores.items() if name != "sets"})

    def at(self, step: int) -> dict[str, float]:
        return self.scores[self.steps.index(step)] if step in self.steps else {}

    def best_step(self, metric: str) -> int:
        return max(self.steps, key=lambda step: (merit(metric, self.at(step)), step))

    def needed_steps(self, averaged: int) -> list[int]:
        metrics = {metric for scores in self.scores for metric in scores}
        return sorted({*map(self.best_step, metrics), *self.steps[-averaged:]})

    def stalled_for(self, metric: str) -> int:
        """Validations since either this metric or the cross-entropy last improved."""
        last_gain = 0
        for watched in metric, "cross_entropy":
            bar = -math.inf
            for index, scores in enumerate(self.scores):
                if (value := merit(watched, scores)) > bar:
                    bar, last_gain = value + _MIN_GAIN * abs(value), max(last_gain, index)
        return len(self.scores) - 1 - last_gain
