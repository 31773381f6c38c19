"""Putting off Ctrl-C and SIGTERM until the run can be saved."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class StopRequest:
    def __init__(self) -> None:
        self.made = False
        self._at_once = False

    def __enter__(self) -> "StopRequest":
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
        self.made = True
        if self._at_once:
            self._at_once = False
            raise KeyboardInterrupt
