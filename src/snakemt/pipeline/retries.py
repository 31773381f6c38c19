"""Whether a cluster job that ended early is submitted again, and with how much more."""

import re
from collections import Counter
from collections.abc import Hashable
from pathlib import Path

from snakemt.layout import Results
from snakemt.terminal import ERROR_PREFIX, SLURM_JOB_PREFIX, last_words

MOST_FAILURES = 3


class Retries:
    def __init__(self, results: Results) -> None:
        self.states: dict[str, str] = {}  # Slurm's, by job number
        self._results, self._stopped = results, False
        self._failures: Counter[Hashable] = Counter()
        self._reached: dict[Hashable, set[Path]] = {}

    def growth(self, job: Hashable) -> int:
        return int(2 ** self._failures[job])

    def stop(self) -> None:
        self._stopped = True

    def again(self, job: Hashable, log: Path, trained_model: str | None) -> bool:
        """To be asked once per failure. A job with no log was refused, and would be again."""
        if self._stopped or not log.exists():
            return False
        errors = [line for line in last_words(log) if line.startswith(ERROR_PREFIX)]
        if errors and "Out of memory" not in errors[-1]:
            return False
        number = re.search(rf"^{SLURM_JOB_PREFIX}(\d+)", log.read_text("utf-8", "replace"), re.M)
        state = self.states.get(number[1], "") if number else ""
        cramped = bool(errors) or state == "OUT_OF_MEMORY"
        advanced = trained_model and self._advanced(job, trained_model)
        if state == "PREEMPTED" or (advanced and not cramped):
            return True
        self._failures[job] += 1
        return self._failures[job] <= MOST_FAILURES

    def _advanced(self, job: Hashable, model: str) -> bool:
        """Whether a training has saved a checkpoint since it last ended."""
        before = self._reached.get(job, set())
        self._reached[job] = set(self._results.runs(model).glob("*/checkpoints/step-*"))
        return bool(self._reached[job] - before)
