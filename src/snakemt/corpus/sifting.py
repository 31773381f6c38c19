"""Dropping the pairs that a model finds least likely."""

import logging
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from snakemt.corpus.judging import Judged
from snakemt.corpus.noise.rules import KEPT, VERDICTS

_MOST_LEARNED = 0.35  # of the gap between a good pair and a random one
_TINY = 1e-6

log = logging.getLogger(__name__)


def sifted(chunks: Callable[[], Iterable[Judged]], keep: float | None) -> Iterator[Judged]:
    """Each chunk has its pairs' `cost`, and the `random_cost` of a sample of mismatched ones."""
    costs = np.sort(np.concatenate([c["cost"][c["verdicts"] == KEPT] for c in chunks()]))
    if keep is None:
        count = _true_pairs(costs, np.concatenate([c["random_cost"] for c in chunks()]))
    else:
        count = round(keep * len(costs))
    threshold = costs[max(count, 1) - 1] if len(costs) else 0
    ties = count - int(np.searchsorted(costs, threshold))
    log.info(f"Keeping pairs up to a cost of {threshold:.3f}.")
    for chunk in chunks():
        usable = chunk["verdicts"] == KEPT
        tied = np.flatnonzero(usable & (chunk["cost"] == threshold))
        dropped = usable & (chunk["cost"] > threshold)
        dropped[tied[max(ties, 0) :]] = True
        ties -= len(tied)
        chunk["verdicts"][dropped] = VERDICTS.index("model_score")
        yield chunk


def _true_pairs(costs: np.ndarray, random_costs: np.ndarray) -> int:
    """How many of the sorted costs come before a third are mismatches.

    Fits two normal distributions. That of the mismatches is as wide as the random pairs', but may
    lie lower: a judge that was trained on the corpus has half learned them.
    """
    if min(len(costs), len(random_costs)) < 2:
        return len(costs)
    points = np.quantile(costs, np.linspace(0, 1, 2002)[1:-1]).astype(float)
    low, highest, high = np.quantile(random_costs, [0.16, 0.5, 0.84])
    if np.quantile(points, 0.05) >= highest - 1.75 * (high - low):
        log.warning(
            "The filtering model can hardly tell true pairs from random ones, so all are kept. "
            "Train it longer, or set keep."
        )
        return len(costs)
    lowest = highest - _MOST_LEARNED * max(highest - np.quantile(points, 0.25), 0)
    bad = np.clip((points - lowest) / (highest - lowest + _TINY), 0.01, 0.99)
    for _ in range(200):
        good_mean = np.average(points, weights=1 - bad)
        good_spread = np.sqrt(np.average((points - good_mean) ** 2, weights=1 - bad))
        bad_mean = np.clip(np.average(points, weights=bad), lowest, highest)
        odds = np.log(bad.sum() / (1 - bad).sum()) - _log_density(points, good_mean, good_spread)
        odds += _log_density(np.minimum(points, bad_mean + high - low), bad_mean, (high - low) / 2)
        bad = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    # A bad pair does more harm than a good one does good.
    doubtful = points[((bad > 1 / 3) & (points > good_mean)) | (points >= highest)]
    return int(np.searchsorted(costs, doubtful[0])) if len(doubtful) else len(costs)


def _log_density(points: np.ndarray, mean: float, spread: float) -> np.ndarray:
    return np.asarray(-0.5 * ((points - mean) / (spread + _TINY)) ** 2 - np.log(spread + _TINY))
