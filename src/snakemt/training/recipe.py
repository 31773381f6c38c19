"""A run's settings with nothing left open."""

from dataclasses import asdict, dataclass
from typing import Any

from snakemt.config.presets import Architecture, DropoutRates
from snakemt.config.values import Span
from snakemt.shards.stream import BatchSize

RAMP_EPOCHS = 8


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    batch: BatchSize
    from_counts: bool  # whether the first weights are
    learning_rate: float
    warmup_steps: int
    weight_decay: float
    dropout: DropoutRates
    rising_dropouts: list[str]  # those that start at zero and rise as the data repeats
    validate_every: Span
    reasons: list[str]

    def dropout_at(self, epoch: float) -> DropoutRates:
        rates, risen = asdict(self.dropout), min(max(epoch - 1, 0) / RAMP_EPOCHS, 1)
        return DropoutRates(**rates | {name: rates[name] * risen for name in self.rising_dropouts})

    def highest_dropout(self, epochs: float) -> str:
        """In words, for a run of this length."""
        rate = round(self.dropout_at(epochs).residual, 3)
        return f"{'up to ' * bool(rate and self.rising_dropouts)}{rate:g}"

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Recipe":
        parts: dict[str, Any] = {
            "architecture": Architecture(**stored["architecture"]),
            "batch": BatchSize(**stored["batch"]),
            "dropout": DropoutRates(**stored["dropout"]),
            "validate_every": Span(*stored["validate_every"]),
        }
        return cls(**stored | parts)
