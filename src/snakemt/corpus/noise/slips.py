"""Stretches in which two files have slipped against each other by a few lines."""

from collections.abc import Iterator

import numpy as np

from snakemt.corpus.noise.batch import Batch

_FEWEST_PAIRS = 8  # more unrelated than related ones, for a stretch to be looked at
_SHIFTS = [sign * lines for lines in range(1, 11) for sign in (1, -1)]
_PAIRS_TO_CONFIRM = _MARGIN = 100


def find_slips(chunk: Batch, alignment: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each stretch's first row, the row after it, and how many rows later its targets are."""
    if not chunk.aligner:
        return
    lexicon, bar, done = chunk.aligner.lexicon, chunk.profile.unrelated_below, 0

    def shifted(start: int, stop: int, shift: int) -> np.ndarray:
        rows = np.arange(start, stop)
        sides = (
            Batch(chunk.table.take(chosen), chunk.settings, chunk.profile).bags[side]
            for side, chosen in enumerate([rows, (rows + shift) % len(chunk)])
        )
        return lexicon.scores(*sides)

    for start, stop in _stretches(alignment < bar):
        if (start := max(start, done)) >= stop:
            continue
        sample = start, min(stop, start + _PAIRS_TO_CONFIRM)
        related = {shift: np.mean(shifted(*sample, shift) > bar) for shift in _SHIFTS}
        if related[shift := max(_SHIFTS, key=related.__getitem__)] > 0.6:
            # The slip reaches as far as shifted pairs fit better than those that stand there.
            middle = (start + stop) // 2
            low, high = max(start - _MARGIN, done), min(stop + _MARGIN, len(chunk))
            before, after = min(start + _MARGIN, middle) + 1, max(stop - _MARGIN, middle)
            gain = shifted(low, before, shift) - alignment[low:before]
            start = before - 1 - int(gain[::-1].cumsum().argmax())
            gain = shifted(after, high, shift) - alignment[after:high]
            done = after + 1 + int(gain.cumsum().argmax())
            yield start, done, shift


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
