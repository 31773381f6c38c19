"""Checkpoints: safetensors and JSON, written aside, checksummed and rotated."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from snakemt.errors import UserError
from snakemt.files import discard, read_json, remove, write_json, written_aside
from snakemt.hashing import file_digest, value_digest
from snakemt.model.description import WEIGHTS_FILE, check_version
from snakemt.model.weights import save_tensors

FORMAT_VERSION = 1
OPTIMISER_FILE, STATE_FILE = "optimiser.safetensors", "state.json"

log = logging.getLogger(__name__)


@dataclass
class Checkpoint:
    folder: Path

    @property
    def step(self) -> int:
        return int(self.folder.name.removeprefix("step-"))

    @cached_property
    def state(self) -> dict[str, Any]:
        """Empty if it is damaged."""
        path = self.folder / STATE_FILE
        try:
            state = dict(read_json(path))
            check_version(path, state["format_version"], FORMAT_VERSION)
            return state if state.pop("digest") == value_digest(state) else {}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    @cached_property
    def intact(self) -> bool:
        return bool(self.state) and all(
            (self.folder / name).is_file() and file_digest(self.folder / name) == digest
            for name, digest in self.state["files"].items()
        )

    def weights(self) -> dict[str, Tensor]:
        return load_file(self.folder / WEIGHTS_FILE)

    def optimiser(self) -> dict[str, Tensor]:
        return load_file(self.folder / OPTIMISER_FILE)


class Checkpoints:
    """A state says whether it is `healthy`, whether it `has_decayed`, and what steps it `needs`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def at(self, step: int) -> Checkpoint:
        return Checkpoint(self.folder / f"step-{step:08}")

    def newest_first(self) -> list[Checkpoint]:
        found = map(Checkpoint, self.folder.glob("step-*"))
        return sorted(found, key=lambda checkpoint: -checkpoint.step)

    def usable(self) -> Iterator[Checkpoint]:
        for checkpoint in self.newest_first():
            if checkpoint.intact:
                yield checkpoint
            else:
                log.warning(f"{checkpoint.folder} is damaged; falling back to the one before.")

    def save(
        self, step: int, weights: dict[str, Tensor], optimiser: dict[str, Tensor], state: Any
    ) -> None:
        files = {WEIGHTS_FILE: weights, OPTIMISER_FILE: optimiser}
        try:
            with written_aside(self.at(step).folder) as aside:
                aside.mkdir()
                for name, tensors in files.items():
                    save_tensors(tensors, aside / name)
                digests = {name: file_digest(aside / name) for name in files}
                state = {"format_version": FORMAT_VERSION, "files": digests, **state}
                write_json(aside / STATE_FILE, state | {"digest": value_digest(state)})
        except OSError as error:
            raise UserError(
                f"{self.folder}: cannot save step {step} ({error}). The earlier checkpoints are "
                "intact: free some disk space, and the same command resumes."
            ) from None

    def rotate(self, keep: int) -> None:
        """Keep the newest, one to return to, one to extend, and all that those need."""
        found = self.newest_first()
        readable = [checkpoint for checkpoint in found if checkpoint.state]
        healthy = [c for c in readable if c.state["healthy"]]
        extensible = [c for c in readable if not c.state["schedule"]["has_decayed"]]
        kept = readable[:keep] + healthy[:1] + extensible[:1]
        for leftover in self.folder.glob(".*"):  # of a save or deletion that was killed
            remove(leftover)
        steps = {step for c in kept for step in [c.step, *c.state["needs"]]}
        for checkpoint in found:
            if checkpoint.step not in steps:
                discard(checkpoint.folder)

    def discard_after(self, step: int) -> None:
        for checkpoint in self.newest_first():
            if checkpoint.step > step:
                discard(checkpoint.folder)
