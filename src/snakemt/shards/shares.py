"""The share of the pairs drawn that each corpus has in each direction."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from snakemt.config.model_keys import Model
from snakemt.shards.mix import MixedPart

REPLAY = 2 / 3
MOST_BACK_TRANSLATED = 2 / 3


def part_shares(mixed: list[MixedPart], model: Model) -> tuple[list[float], int]:
    """And the draws that make an epoch: the model's own examples, and the replay among them."""
    pairs = np.array([part.pairs for part in mixed], float)
    parts = [part.part for part in mixed]
    replayed = np.array([part.role == "replay" for part in parts])
    corpora = [part.corpus for part in parts]
    shares = _regrouped(pairs * ~replayed, corpora, model.corpora or {}, model.train.temperature)
    if not any((model.corpora or {}).values()):
        back = np.array([part.role == "back" for part in parts])
        if shares[back].sum() > MOST_BACK_TRANSLATED and shares[~back].any():
            shares = _blend(shares * ~back, shares * back, MOST_BACK_TRANSLATED)
    replay = (REPLAY if model.replay is None else model.replay) * pairs[replayed].any()
    if replay:
        shares = _blend(shares, pairs * replayed, replay)
    directions = [str(part.direction) for part in parts]
    temperature = model.train.direction_temperature
    shares = _regrouped(shares, directions, model.directions or {}, temperature)
    return shares.tolist(), round(pairs[~replayed].sum() / shares[~replayed].sum())


def _regrouped(
    sizes: np.ndarray,
    groups: Sequence[Hashable],
    weights: Mapping[Any, float | None],
    temperature: float,
) -> np.ndarray:
    """Each group gets its weight, else its size to the power 1/temperature, and divides that."""
    totals = np.array([sizes[[other == group for other in groups]].sum() for group in groups])
    tempered = (totals / totals.max()) ** (1 / temperature)
    wanted = [weights.get(group) or size for group, size in zip(groups, tempered, strict=True)]
    shares = np.divide(sizes * wanted, totals, out=np.zeros(len(sizes)), where=totals > 0)
    return np.asarray(shares / shares.sum())


def _blend(first: np.ndarray, second: np.ndarray, second_share: float) -> np.ndarray:
    return np.asarray(
        (1 - second_share) * first / first.sum() + second_share * second / second.sum()
    )
