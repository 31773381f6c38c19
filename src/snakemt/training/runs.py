"""Run folders: the undeclared home of a training, which Snakemake never deletes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from snakemt.config.values import Span
from snakemt.files import read_json, write_json, write_text
from snakemt.hashing import value_digest
from snakemt.layout import Results

Identity = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def of(cls, results: Results, model: str, identity: Identity, budget: Span | None) -> "Run":
        label = f"{budget.amount:.10g}-{budget.unit}" if budget else "open-ended"
        return cls(results.runs(model) / f"{value_digest(identity)[:12]}-{label}")

    @property
    def identity(self) -> Path:
        return self.folder / "identity.json"

    @property
    def mix(self) -> Path:
        return self.folder / "mix"

    @property
    def plan(self) -> Path:
        return self.folder / "plan.json"

    @property
    def plan_text(self) -> Path:
        """As it was on the training device, which the model's own plan.txt may not have seen."""
        return self.folder / "plan.txt"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    @property
    def metrics(self) -> Path:
        return self.folder / "metrics.jsonl"

    @property
    def validation(self) -> Path:
        return self.folder / "validation"

    @property
    def final(self) -> Path:
        return self.folder / "final"

    @property
    def summary(self) -> Path:
        return self.folder / "summary.json"

    @property
    def failure(self) -> Path:
        """Where a process of a team leaves its error, for the one that launched it."""
        return self.folder / "failure.txt"

    @property
    def finished(self) -> bool:
        return self.summary.exists()

    @property
    def started(self) -> bool:
        return self.finished or any(self.checkpoints.glob("step-*"))

    def others(self) -> list["Run"]:
        """The model's other runs that have trained, the newest first."""
        found = [run for run in runs_in(self.folder.parent) if run != self and run.started]
        return sorted(found, key=lambda run: -run.identity.stat().st_mtime)

    def same_but_for_budget(self, other: "Run") -> bool:
        return self.folder.name.partition("-")[0] == other.folder.name.partition("-")[0]

    def changes_from(self, other: "Run") -> list[str]:
        old, new = read_json(other.identity), read_json(self.identity)
        changes = []
        for key in old | new:
            if (key in old, old.get(key)) == (key in new, new.get(key)):
                continue
            if key == "generation":
                changes.append("training was forced")
            elif key in ("vocabulary", "parent's weights") or key.startswith("text of"):
                changes.append(f"the {key} changed")
            else:
                before, after = (side.get(key, "unset") for side in (old, new))
                changes.append(f"{key} went from {before} to {after}")
        return changes

    @contextmanager
    def locked(self, identity: Identity) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = self.lock()
        try:
            lock.acquire(timeout=5)
        except Timeout:
            log.warning(f"Waiting for another job that is using {self.folder}.")
            lock.acquire()
        try:
            if not self.identity.exists():
                write_json(self.identity, identity)
            yield
        finally:
            lock.release()

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")


def runs_in(folder: Path) -> list[Run]:
    return [Run(path.parent) for path in sorted(folder.glob("[!.]*/identity.json"))]


def generation(results: Results, model: str) -> int:
    path = results.runs(model) / "generation"
    return int(path.read_text()) if path.exists() else 0


def next_generation(results: Results, model: str) -> None:
    """Make the model's next training start afresh."""
    write_text(results.runs(model) / "generation", f"{generation(results, model) + 1}\n")
