"""Which sentences are searched or scored together."""

from collections.abc import Callable, Iterator, Sequence


def of_like_length(lengths: Sequence[int], fitting: Callable[[int], int]) -> Iterator[list[int]]:
    """Batches of rows, longest first. `fitting` says how many fit of its longest row's size."""
    order, done = sorted(range(len(lengths)), key=lambda row: -lengths[row]), 0
    while done < len(order):
        size = max(fitting(order[done]), 1)
        yield order[done : done + size]
        done += size
