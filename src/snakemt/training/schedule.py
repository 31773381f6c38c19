"""Where a run stands, and what follows from that: its rate, its end, what is due."""

import math
from dataclasses import dataclass
from typing import Any

from snakemt.config.values import Span, Unit

DECAY_SHARE = 0.6  # of a budget
EARLY_DECAY_SHARE = 0.4  # of the steps taken when validation stops improving
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Moment:
    step: int = 0
    epoch: float = 0.0
    seconds: float = 0.0

    def measured_in(self, unit: Unit) -> float:
        return {"steps": self.step, "epochs": self.epoch, "minutes": self.seconds / 60}[unit]


class Schedule:
    """Warm-up, then flat or inverse square root, then possibly a linear decay to zero."""

    def __init__(self, kind: str, warmup_steps: int, budget: Span | None) -> None:
        self._kind, self.warmup_steps, self.budget = kind, warmup_steps, budget
        self._early_decay: list[int] | None = None  # its first step and its length
        self.has_decayed = False

    def factor(self, now: Moment) -> float:
        """The share of the peak rate for the update that follows."""
        warmed = (now.step + 1) / max(self.warmup_steps, 1)
        factor = min(warmed, warmed**-0.5 if self._kind == "inverse_sqrt" else 1)
        return factor * self.decay(now)

    def decay(self, now: Moment) -> float:
        planned = (1 - self._used(now)) / DECAY_SHARE if self._kind == "linear" else 1
        return max(min(1, planned, 1 - self._early_used(now)), 0)

    def finished(self, now: Moment) -> bool:
        return now.step > 0 and max(self._used(now), self._early_used(now)) > 1 - _ROUNDING

    def end_early(self, now: Moment) -> bool:
        """Begin a last decay, unless the run is warming up or decaying already."""
        if now.step <= self.warmup_steps or self._early_decay or self.decay(now) < 1:
            return False
        self._early_decay = [now.step, math.ceil(now.step * EARLY_DECAY_SHARE)]
        return True

    def progress(self, now: Moment) -> float | None:
        """The share of the run that is done, where its end is known."""
        early = now.step / sum(self._early_decay) if self._early_decay else 0
        return min(max(self._used(now), early), 1) if self.budget or early else None

    def state_dict(self) -> dict[str, Any]:
        return {"early_decay": self._early_decay, "has_decayed": self.has_decayed}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._early_decay, self.has_decayed = state["early_decay"], state["has_decayed"]

    def _used(self, now: Moment) -> float:
        return now.measured_in(self.budget.unit) / self.budget.amount if self.budget else 0

    def _early_used(self, now: Moment) -> float:
        return (now.step - self._early_decay[0]) / self._early_decay[1] if self._early_decay else 0


def is_due(every: Span, last: Moment, now: Moment) -> bool:
    """Whether a multiple of the interval has passed since `last`."""
    before, after = (
        math.floor(moment.measured_in(every.unit) / every.amount + _ROUNDING)
        for moment in (last, now)
    )
    return after > before and now.step > last.step
