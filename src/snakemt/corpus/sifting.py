"""Dropping the pairs that a model finds least likely."""

import logging
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from snakemt.corpus.judging import Judged
from snakemt.corpus.noise.rules import KEPT, VERDICTS

_ALWAYS_KEPT = 0.1  # a model that cannot tell pairs apart must not empty the corpus

log = logging.getLogger(__name__)


def sifted(chunks: Callable[[], Iterable[Judged]], keep: float | None) -> Iterator[Judged]:
    """Each chunk has its pairs' `cost`, and the `random_cost` of a sample of mismatched ones."""
    costs = np.sort(np.concatenate([c["cost"][c["verdicts"] == KEPT] for c in chunks()]))
    if keep is None:
        count = _true_pairs(costs, np.sort(np.concatenate([c["random_cost"] for c in chunks()])))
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
    """How many of the sorted costs come before the point where mismatches outnumber the rest."""
    if not (len(costs) and len(random_costs)):
        return len(costs)
    # Half of the corpus's mismatches cost more than the median random pair, and hardly any other.
    mismatched = min(2 * float(np.mean(costs > np.median(random_costs))), 1)
    bad_kept = mismatched * np.searchsorted(random_costs, costs) / len(random_costs)
    good_kept = np.arange(1, len(costs) + 1) / len(costs) - bad_kept
    # A bad pair does more harm than a good one does good.
    return max(int(np.argmax(good_kept - 2 * bad_kept)) + 1, round(_ALWAYS_KEPT * len(costs)))
