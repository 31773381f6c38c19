"""Stretches in which two files have slipped against each other by a few lines."""

from collections.abc import Iterator

import numpy as np

from snakemt.corpus.noise.batch import Batch

_FEWEST_PAIRS = 8  # more unrelated than related ones, for a stretch to be looked at
_SHIFTS = (1, -1, 2, -2, 3, -3)
_PAIRS_TO_CONFIRM = 100


def find_slips(chunk: Batch, alignment: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each stretch's first row, the row after it, and how many rows later its targets are."""
    if not chunk.aligner:
        return
    bar = chunk.profile.unrelated_below
    for start, stop in _stretches(alignment < bar):
        rows = chunk.table[start : min(stop, start + _PAIRS_TO_CONFIRM)]
        source, target = Batch(rows, chunk.settings, chunk.profile).bags
        related = {}
        for shift in _SHIFTS:
            inner = np.arange(max(-shift, 0), len(rows) - max(shift, 0))
            scores = chunk.aligner.lexicon.scores(source[inner], target[inner + shift])
            related[shift] = np.mean(scores > bar)
        if related[shift := max(_SHIFTS, key=related.__getitem__)] > 0.7:
            yield start, stop, shift


def _stretches(unrelated: np.ndarray) -> Iterator[tuple[int, int]]:
    """Spans in which unrelated pairs outnumber the others, found by a running sum."""
    start = stop = previous = -1
    balance = best = 0
    for row in [*np.flatnonzero(unrelated).tolist(), 3 * len(unrelated) + 3 * _FEWEST_PAIRS]:
        balance -= row - previous - 1
        if balance <= max(best - 2 * _FEWEST_PAIRS, 0):
            if best >= _FEWEST_PAIRS:
                yield start, stop
            start, balance, best = row, 0, 0
        balance, previous = balance + 1, row
        if balance > best:
            best, stop = balance, row + 1
