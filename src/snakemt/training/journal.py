"""`metrics.jsonl` and its TensorBoard twin."""

import json
import os
from pathlib import Path
from typing import Any

from snakemt.files import read_lines, remove, write_lines

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in read_lines(path)]


class Journal:
    """Writes the run's own file, and live copies where users look for the model."""

    def __init__(self, own: Path, public: Path, tensorboard: bool) -> None:
        self._paths, self._events = (own, public), public.parent / "tensorboard"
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
            from tensorboard.summary import Writer

            self._writer = Writer(str(self._events))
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
        def add(prefix: str, values: Row) -> None:
            for name, value in values.items():
                if isinstance(value, dict):
                    add(f"{prefix}/{name}", value)
                elif isinstance(value, int | float) and name != "step":
                    self._writer.add_scalar(f"{prefix}/{name}", value, row["step"])

        add(row["event"], row)
