"""Which source sentences become validation and test sets when the config gives none."""

from collections.abc import Iterable, Sequence

import numpy as np

from snakemt.errors import UserError

SHARE = 0.04
MAX_SOURCES = 1000
_LAST_KEY = np.uint64(2**64 - 1)


def choose_held_out(
    corpus: str, source_keys: Iterable[np.ndarray], kinds: Sequence[str]
) -> dict[str, np.ndarray]:
    """Validation takes the lowest keys and test the highest, so new lines reshuffle nothing."""
    if not kinds:
        return {}
    ends = np.empty(0, np.uint64)
    for keys in source_keys:
        ends = np.sort(np.concatenate([ends, keys]))
        ends = np.delete(ends, np.flatnonzero(ends[1:] == ends[:-1]))
        ends = np.delete(ends, slice(MAX_SOURCES, -MAX_SOURCES))
    if not len(ends):
        return {}
    if len(ends) <= len(kinds):
        raise UserError(
            f"corpora.{corpus}: too few different sentences ({len(ends)}) to hold some out. "
            f"Add more, or give {' and '.join(kinds)} sets in the config."
        )
    chosen = {}
    for kind in kinds:
        ranked = ends if kind == "valid" else ends[::-1]
        distance = ranked if kind == "valid" else _LAST_KEY - ranked
        chosen[kind] = ranked[: np.clip((distance < SHARE * 2**64).sum(), 1, MAX_SOURCES)]
    return chosen
