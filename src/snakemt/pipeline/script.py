"""What the workflow's scripts share: their arguments, their log and their end."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from snakemt.allocator import peak_resident_mb, tune_memory
from snakemt.gpus import leased
from snakemt.layout import Results
from snakemt.lifetime import end_with_parent
from snakemt.terminal import DONE, SLURM_JOB_PREFIX, log, reporting_to

_OPTIONS: dict[str, dict[str, Any]] = {
    "corpus": {"required": True, "help": "a corpus of the config"},
    "pair": {"required": True, "help": "two of the corpus's languages, such as en-de"},
    "direction": {"required": True, "help": "such as en-de"},
    "system": {"required": True, "help": "a system of the test set"},
    "part": {"type": int, "default": 0, "help": "which of the jobs that share the text, from 0"},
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
    if "gpus" in options:
        parser.add_argument("--lease", action="store_true", help="take GPUs that no other job has")
    args = parser.parse_args()
    tune_memory()
    sys.meta_path.insert(0, _WithoutPandas())
    if args.log:
        end_with_parent()
    with reporting_to(args.log), ExitStack() as stack:
        if number := os.getenv("SLURM_JOB_ID"):
            log.info(f"{SLURM_JOB_PREFIX}{number}")
        if getattr(args, "lease", False):
            stack.enter_context(leased(args.results.root / ".gpus", args.gpus))
        started = time.monotonic()
        yield args
        log.info(DONE.format(time.monotonic() - started, peak_resident_mb()))
