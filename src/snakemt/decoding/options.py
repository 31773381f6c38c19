"""What a caller can ask of a translation, and what comes back."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from snakemt.config.presets import MAX_BEAM
from snakemt.errors import UserError

_LEAST_TEMPERATURE = 0.01


@dataclass(frozen=True)
class Options:
    to: str | None = None
    beam: int = 4
    length_penalty: float | None = None  # None for the model's own
    n_best: int = 1
    sample: float = 0.0  # a temperature; 0 searches for the best
    top_k: int = 10
    seed: int | None = None

    def __post_init__(self) -> None:
        limits = {"beam": (1, MAX_BEAM), "n_best": (1, MAX_BEAM), "top_k": (1, 256)}
        for name, (low, high) in (limits | {"seed": (0, 2**32 - 1)}).items():
            value = getattr(self, name)
            if not (
                (type(value) is int and low <= value <= high) or (name, value) == ("seed", None)
            ):
                raise UserError(
                    f"{name} must be a whole number from {low} to {high}, not {value!r}."
                )
        for name, value in ("length_penalty", self.length_penalty or 0), ("sample", self.sample):
            if not (isinstance(value, int | float) and 0 <= value <= 3):
                raise UserError(f"{name} must be a number from 0 to 3, not {value!r}.")
        if 0 < self.sample < _LEAST_TEMPERATURE:
            raise UserError(
                f"sample must be at least {_LEAST_TEMPERATURE}; 0 searches for the best."
            )

    @property
    def width(self) -> int:
        """How many hypotheses of a sentence a search holds."""
        return 1 if self.sample else max(self.beam, self.n_best)


class Hypothesis(NamedTuple):
    text: str
    score: float  # what hypotheses are ranked by: the log-probability, with the length penalty
    confidence: float  # the geometric mean of its tokens' probabilities
    looped: bool = False  # whether the first search ran in circles, and was repeated


class PairScore(NamedTuple):
    log_probability: float
    tokens: int


class Found(NamedTuple):
    ids: list[int]  # without END
    log_probability: float


class Searcher(Protocol):
    """Token ids in, token ids out. Every sentence given ends in END."""

    def search(
        self, sources: list[list[int]], limits: list[int], options: Options, no_repeats: int = 0
    ) -> list[list[Found]]:
        """Finished hypotheses, in no order. No run of `no_repeats` tokens occurs twice in one."""

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[float]:
        """Each target's log-probability."""

    def attended(self, source: list[int], output: list[int]) -> list[list[float]]:
        """Each output token's attention to each source token."""
