"""Comparing the numbers of two sentences, in any system of digits."""

import re
from collections import Counter

import numpy as np

from snakemt.corpus.characters import DIGIT, Characters

_LIST_NUMBER = re.compile(r"^\W?\d{1,5} ?[-.)](?!\d)")
_NUMBER = re.compile(r"\d{1,18}")


def extra_digits(source: Characters, target: Characters) -> np.ndarray:
    """[side, pair]: how many digits a side has that the other lacks.

    Zeros and order are left aside, as they change with units, dates and words such as "million".
    """
    extra = np.zeros((2, len(source)), np.int64)
    for row in np.flatnonzero((_digit_counts(source) != _digit_counts(target)).any(1)):
        extra[:, row] = _closer_look(source.texts[row], target.texts[row])
    return extra


def _digit_counts(side: Characters) -> np.ndarray:
    places = np.flatnonzero(side.kinds == DIGIT)
    cells = side.sentence_at(places) * 10 + side.folded_at(places) - ord("0")
    return np.bincount(cells, minlength=10 * len(side)).reshape(-1, 10)[:, 1:]


def _closer_look(*texts: str) -> list[int]:
    """Forgives a list's number on one side, and 7 pm for 19:00."""
    listed = [bool(_LIST_NUMBER.match(text)) for text in texts]
    found = [[int(number) for number in _NUMBER.findall(text)] for text in texts]
    if listed[0] != listed[1] and found[listed.index(True)][0] not in found[listed.index(False)]:
        del found[listed.index(True)][0]
    left, right = map(Counter, found)
    left, right = left - right, right - left
    for hour in [number for number in left if 1 <= number <= 23 and number != 12]:
        if right[other := (hour + 12) % 24]:
            left[hour] -= 1
            right[other] -= 1
    ours, theirs = (
        Counter("".join(map(str, c.elements())).replace("0", "")) for c in (left, right)
    )
    return [(ours - theirs).total(), (theirs - ours).total()]
