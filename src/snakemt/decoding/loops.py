"""Noticing output that runs in circles."""

from collections.abc import Hashable, Sequence

_REPEATS = {1: 4, 2: 3, 3: 3}  # by the phrase's length; a longer one is a loop if said twice
_LONGEST_PHRASE = 40


def has_loop(tokens: Sequence[Hashable]) -> bool:
    if len(tokens) - len(set(tokens)) < 3:
        return False
    for period in range(1, min(len(tokens) // 2, _LONGEST_PHRASE) + 1):
        run, needed = 0, period * (_REPEATS.get(period, 2) - 1)
        for token, later in zip(tokens, tokens[period:], strict=False):
            run = run + 1 if token == later else 0
            if run == needed:
                return True
    return False
