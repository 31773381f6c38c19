"""Reasons to stop, put off until the run can be saved: signals, and a cluster's time limit."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from snakemt.lifetime import time_to_stop


class StopRequest:
    def __init__(self) -> None:
        self._signalled = self._at_once = False
        self._deadline = float("inf")

    @property
    def made(self) -> bool:
        return self._signalled or time.monotonic() > self._deadline

    def __enter__(self) -> "StopRequest":
        self._deadline = time_to_stop()
        self._before = {
            number: signal.signal(number, self._receive)
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    @contextmanager
    def obeyed_at_once(self) -> Iterator[None]:
        """For work that follows a checkpoint, where there is nothing to save."""
        self._at_once = True
        try:
            if self.made:
                raise KeyboardInterrupt
            yield
        finally:
            self._at_once = False

    def _receive(self, *_: object) -> None:
        self._signalled = True
        if self._at_once:
            self._at_once = False
            raise KeyboardInterrupt
