"""`metrics.jsonl` and its TensorBoard twin."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemt.files import remove, write_lines

Row = dict[str, Any]


class Journal:
    """Writes the run's own file, and live copies where users look for the model."""

    def __init__(self, own: Path, public: Path, tensorboard: bool) -> None:
        self._paths: tuple[Path, ...] = own, public
        self._events = public.parent / "tensorboard"
        self._wants_events = tensorboard
        self._writer: Any = None
        self.rows = 0

    def rewind(self, rows: int | None = None) -> None:
        """Drop all but the first rows: the steps after a checkpoint will be done again."""
        own, public = self._paths
        lines = own.read_bytes().split(b"\n")[:-1][:rows] if own.exists() else []
        self.rows = len(lines)
        for path in own, public:
            write_lines(path, [line.decode() for line in lines])
        self.close()
        remove(self._events)
        if self._wants_events:
            from tensorboard.summary.writer.event_file_writer import EventFileWriter

            self._writer = EventFileWriter(str(self._events))
            for line in lines:
                self._plot(json.loads(line))

    def add(self, row: Row) -> None:
        for path in self._paths:
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row, ensure_ascii=False) + "\n")
        self.rows += 1
        if self._writer:
            self._plot(row)
            self._writer.flush()

    def sync(self) -> None:
        with self._paths[0].open("a") as file:
            os.fsync(file.fileno())

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    def _plot(self, row: Row) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        event = Event(wall_time=time.time(), step=row["step"])
        for tag, value in _numbers(row["event"], row):
            event.summary.value.add(tag=tag, simple_value=value)
        self._writer.add_event(event)


class NoJournal(Journal):
    """For the processes of a team that do not lead it."""

    def __init__(self) -> None:
        self._paths, self._writer, self.rows = (), None, 0

    def rewind(self, rows: int | None = None) -> None:
        pass

    def sync(self) -> None:
        pass


def _numbers(prefix: str, values: Row) -> Iterator[tuple[str, float]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _numbers(f"{prefix}/{name}", value)
        elif isinstance(value, int | float) and name != "step":
            yield f"{prefix}/{name}", value
