"""Telling the user how training goes: rows of metrics, log lines and a progress bar."""

import logging
import math
import sys
from dataclasses import astuple
from datetime import timedelta
from typing import Any

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from snakemt.config.values import Span
from snakemt.model.device import peak_memory_mb
from snakemt.shards.stream import Stream
from snakemt.terminal import SHOWN
from snakemt.training.journal import Journal, Row
from snakemt.training.learner import Outcome
from snakemt.training.schedule import Moment, Schedule, is_due
from snakemt.training.validation import loss_metrics

_LONGEST_SILENCE = Span(1, "minutes")
_EVERY_EPOCH = Span(1, "epochs")
_FEWEST_STEPS_TO_MARK_AN_EPOCH = 10

log = logging.getLogger(__name__)


class Reporter:
    def __init__(
        self,
        name: str,
        journal: Journal,
        stream: Stream,
        schedule: Schedule,
        every: Span,
        steps_per_epoch: int,
        device: torch.device,
    ) -> None:
        self._name, self._journal, self._stream, self._schedule = name, journal, stream, schedule
        self._device = device
        self._intervals = [every, _LONGEST_SILENCE]
        if steps_per_epoch >= _FEWEST_STEPS_TO_MARK_AN_EPOCH:
            self._intervals.append(_EVERY_EPOCH)
        self._last = Moment()
        self._sums: dict[str, float] = {}  # since the last report
        self.target_tokens = 0
        self._latest = ""
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=None),
            TextColumn("{task.fields[state]}", markup=False),
            console=Console(stderr=True),
            disable=not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)),
            refresh_per_second=2,
            transient=True,
            expand=True,
        )
        self._task = self._bar.add_task(name, total=None, state="")

    def __enter__(self) -> "Reporter":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self._journal.close()

    def count(self, outcome: Outcome, seconds: float, rate: float, now: Moment) -> None:
        self.target_tokens += outcome.target_tokens
        new = {"seconds": seconds, "source": outcome.source_tokens, "target": outcome.target_tokens}
        if math.isfinite(outcome.cross_entropy):
            new |= {"loss": outcome.cross_entropy, "correct": outcome.correct}
            new["scored"] = outcome.scored_tokens
        self._sums = {k: self._sums.get(k, 0) + new.get(k, 0) for k in self._sums | new}
        self._sums["rate"] = rate
        if not self._bar.disable:
            done = self._schedule.progress(now)
            state = f"{self._place(now)}{self._latest}{_left(self._seconds_left(now))}"
            total = None if done is None else 1
            self._bar.update(self._task, total=total, completed=done or 0, state=state)

    def due(self, now: Moment) -> bool:
        return now.step == 1 or any(is_due(every, self._last, now) for every in self._intervals)

    def report(self, now: Moment, skipped: int) -> None:
        """Does nothing if this step has been reported."""
        if not self._sums:
            return
        sums, self._sums, self._last = self._sums, {}, now
        scored = sums.get("scored")
        scores = loss_metrics(sums["loss"], sums["correct"], scored) if scored else {}
        row: Row = self._row("train", now, scores) | {
            "learning_rate": sums["rate"],
            "source_tokens_per_second": round(sums["source"] / sums["seconds"]),
            "target_tokens_per_second": round(sums["target"] / sums["seconds"]),
            "memory_mb": peak_memory_mb(self._device),
            "seconds_left": self._seconds_left(now),
            "skipped_steps": skipped,
        }
        self._journal.add(row)
        self._latest = f", loss {scores['cross_entropy']:.2f}" if scores else ""
        log.info(
            f"{self._name}: {self._place(now)}: {_listed(scores)}, rate {sums['rate']:.2e}, "
            f"{row['source_tokens_per_second']:,} source and {row['target_tokens_per_second']:,} "
            f"target tokens/s, {row['memory_mb']:,} MB"
            + (f", {skipped} steps skipped" if skipped else "")
            + _left(row["seconds_left"]),
            extra=SHOWN if self._bar.disable else None,
        )

    def validated(self, now: Moment, scores: dict[str, Any]) -> None:
        self._journal.add(self._row("valid", now, scores))
        for name, own in scores["sets"].items():
            log.info(f"{self._name}: {self._place(now)}: {name}: {_listed(own)}", extra=SHOWN)

    def state_dict(self) -> dict[str, Any]:
        return {
            "last": list(astuple(self._last)),
            "sums": self._sums,
            "target_tokens": self.target_tokens,
            "rows": self._journal.rows,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._last, self._sums = Moment(*state["last"]), dict(state["sums"])
        self.target_tokens = state["target_tokens"]
        self._journal.rewind(state["rows"])

    def _row(self, event: str, now: Moment, scores: dict[str, Any]) -> Row:
        return {
            "event": event,
            "step": now.step,
            "seconds": round(now.seconds, 3),
            "target_tokens": self.target_tokens,
            "epoch": now.epoch,
            "epochs": self._stream.epochs(),
            "loss": scores.get("cross_entropy"),
        } | scores

    def _place(self, now: Moment) -> str:
        epochs = self._stream.epochs()
        each = ", ".join(f"{name} {epoch:.2f}" for name, epoch in epochs.items())
        return f"step {now.step}, epoch {now.epoch:.2f}" + f" ({each})" * (len(epochs) > 1)

    def _seconds_left(self, now: Moment) -> int | None:
        done = self._schedule.progress(now)
        return round(now.seconds * (1 - done) / done) if done else None


def _listed(scores: dict[str, float]) -> str:
    names = {"bleu": "BLEU", "chrf": "chrF", "cross_entropy": "cross-entropy"}
    return ", ".join(f"{names.get(name, name)} {value:.2f}" for name, value in scores.items())


def _left(seconds: int | None) -> str:
    return "" if seconds is None else f", {timedelta(seconds=seconds)} left"
