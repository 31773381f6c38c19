"""What the workflow's scripts share: their arguments, their log and their end."""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemt.allocator import keep_freed_memory
from snakemt.layout import Results
from snakemt.terminal import log, reporting_to

_OPTIONS: dict[str, dict[str, Any]] = {
    "corpus": {"required": True, "help": "a corpus of the config"},
    "chunk": {"required": True, "help": "a chunk's number, as in its file name"},
    "kind": {"required": True, "choices": ["valid", "test"]},
    "name": {"required": True, "help": "a set of the config"},
    "test": {"required": True, "help": "a test set"},
    "vocab": {"required": True, "help": "a folder's name under <results>/vocab"},
    "model": {"required": True, "help": "a model of the config"},
    "threads": {"type": int, "default": 1},
    "gpus": {"type": int, "default": 1, "help": "0 for the CPU"},
    "memory-mb": {"type": int, "help": "the most that the job may use"},
    "measure": {
        "action": argparse.BooleanOptionalAction,
        "default": True,
        "help": "whether this machine is the one that will train",
    },
}


class _WithoutPandas:
    """No job uses pandas, but pyarrow spends a fifth of a second on it wherever it is installed."""

    def find_spec(self, name: str, path: Any, target: Any = None, /) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@contextmanager
def job(description: str | None, *options: str) -> Iterator[argparse.Namespace]:
    parser = argparse.ArgumentParser(
        description=description,
        epilog="Its settings are read from <results>/settings, which any Snakemake run writes.",
    )
    parser.add_argument("--results", type=lambda path: Results(Path(path)), default="results")
    parser.add_argument("--log", type=Path, help="write messages here, not to the terminal")
    for option in options:
        parser.add_argument(f"--{option}", **_OPTIONS[option])
    args = parser.parse_args()
    keep_freed_memory()
    sys.meta_path.insert(0, _WithoutPandas())
    if args.log:
        threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    with reporting_to(args.log):
        started = time.monotonic()
        yield args
        log.info("Done in %.1f s.", time.monotonic() - started)


def _end_with_parent(parent: int) -> None:
    """A job must not run on unseen after Snakemake was killed."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
