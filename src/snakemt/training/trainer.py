"""The training loop."""

import logging
import time
from dataclasses import asdict, astuple

import torch

from snakemt.decoding.engine import Engine
from snakemt.errors import UserError
from snakemt.model.weights import with_weights
from snakemt.terminal import SHOWN
from snakemt.training.checkpoints import Checkpoint, Checkpoints
from snakemt.training.divergence import MAX_RECOVERIES, Health
from snakemt.training.history import History
from snakemt.training.job import TrainingJob
from snakemt.training.journal import Journal
from snakemt.training.learner import Learner
from snakemt.training.recipe import Recipe
from snakemt.training.reporting import Reporter
from snakemt.training.schedule import Moment, Schedule, is_due
from snakemt.training.signals import StopRequest
from snakemt.training.validation import Validator

OPEN_ENDED_PATIENCE = 3

log = logging.getLogger(__name__)


class Trainer:
    def __init__(self, job: TrainingJob, recipe: Recipe, device: torch.device) -> None:
        self.job, self.recipe, train = job, recipe, job.train
        self.learner = Learner(job, recipe, device)
        self.stream = job.stream(recipe)
        self.schedule = Schedule(train.schedule, recipe.warmup_steps, train.budget)
        self.validator = Validator(job)
        self.description = job.description(recipe)
        self.engine = Engine(
            with_weights(self.description, self.learner.weights), job.vocabulary, self.description
        )
        self.checkpoints = Checkpoints(job.run.checkpoints)
        self.history, self.health = History(), Health()
        self._journal = Journal(job.run.metrics, job.results.metrics(job.name), train.tensorboard)
        self.reporter = Reporter(
            job.name,
            self._journal,
            self.stream,
            self.schedule,
            train.report_every,
            recipe.batch.steps_per_epoch(job.mix),
            device,
        )
        self._stop = StopRequest()
        self._step, self._clock_zero = 0, 0.0
        self._saved = self._validated = Moment()

    @property
    def now(self) -> Moment:
        return Moment(self._step, self.stream.epoch, time.monotonic() - self._clock_zero)

    def train(self) -> None:
        with self._stop, self.reporter:
            self._begin()
            while not self.schedule.finished(now := self.now):
                if self._stop.made:
                    self._save()
                    log.warning(f"Saved at step {now.step}.")
                    raise KeyboardInterrupt
                if is_due(self.recipe.validate_every, self._validated, now):
                    self._validate()
                    continue
                if is_due(self.job.train.save_every, self._saved, now):
                    self._save()
                self._update(now)
                if cause := self.health.divergence:
                    self._recover(cause)
                elif self.reporter.due(self.now):
                    self.reporter.report(self.now, self.health.skipped)
            if self._validated.step < self._step:
                self._validate()

    def _begin(self) -> None:
        if checkpoint := next(self.checkpoints.usable(), None):
            self._restore(checkpoint)
            log.info(f"{self.job.name}: resuming from step {self._step}.", extra=SHOWN)
        else:
            self.checkpoints.discard_after(-1)
            self._journal.rewind(0)
            self._clock_zero = time.monotonic()
            self._save(again=True)

    def _update(self, now: Moment) -> None:
        if self.schedule.decay(now) < 1 and not self.schedule.has_decayed:
            self._save()  # what a larger budget goes on from
            self.schedule.has_decayed = True
        started = time.monotonic()
        rate = self.recipe.learning_rate * self.schedule.factor(now) * self.health.rate_factor
        batch = self.stream.next_batch()
        outcome = self.learner.update(batch, now.step, rate, self.recipe.dropout_at(now.epoch))
        self._step += 1
        self.health.observe(outcome)
        self.reporter.count(outcome, time.monotonic() - started, rate, self.now)

    def _validate(self) -> None:
        self.reporter.report(self.now, self.health.skipped)
        self._save()
        with self._stop.obeyed_at_once():
            scores = self.validator.validate(self.learner, self.engine, f"step-{self._step:08}")
        self._validated = now = self.now
        train = self.job.train
        self.history.add(now.step, scores or {})
        if scores:
            self.reporter.validated(now, scores)
        patience = train.patience or (None if train.budget else OPEN_ENDED_PATIENCE)
        stalled = patience and self.history.stalled_for(train.metric) >= patience
        if stalled and self.schedule.end_early(now):
            message = f"no gain in {patience} validations; finishing with a decay of the rate."
            log.info(f"{self.job.name}: {message}", extra=SHOWN)

    def _recover(self, cause: str) -> None:
        step, seconds, before = self._step, self.now.seconds, self.health
        good = next((c for c in self.checkpoints.usable() if c.state["healthy"]), None)
        if not good or before.recoveries == MAX_RECOVERIES:
            raise UserError(
                f"models.{self.job.name}: training diverged at step {step} ({cause}), also after "
                f"lowering the rate {before.recoveries} times. Set train.learning_rate below "
                f"{self.recipe.learning_rate * before.rate_factor:.2g}, or lengthen "
                "train.warmup_steps."
            )
        self._restore(good)
        self._clock_zero = time.monotonic() - seconds
        self.health.recoveries, self.health.skipped = before.recoveries + 1, before.skipped
        self._save(again=True)
        log.warning(
            f"{self.job.name}: diverged at step {step} ({cause}). Going back to step "
            f"{self._step} with {self.health.rate_factor:.2g} times the rate."
        )

    def _save(self, again: bool = False) -> None:
        if self._saved.step == self._step and not again:
            return
        self._saved = self.now
        self._journal.sync()
        state = {
            "now": list(astuple(self._saved)),
            "validated": list(astuple(self._validated)),
            "micro_tokens": self.learner.micro_tokens,
            "stream": self.stream.state_dict(),
            "schedule": self.schedule.state_dict(),
            "reporter": self.reporter.state_dict(),
            "history": asdict(self.history),
            "health": asdict(self.health),
            "healthy": self.health.healthy,
            "needs": self.history.needed_steps(self.job.train.average),
        }
        optimiser = self.learner.optimiser.state_dict()
        self.checkpoints.save(self._step, self.learner.weights, optimiser, state)
        self.checkpoints.rotate(self.job.train.keep_checkpoints)

    def _restore(self, checkpoint: Checkpoint) -> None:
        state = checkpoint.state
        self.checkpoints.discard_after(checkpoint.step)
        self.learner.optimiser.load_weights(checkpoint.weights())
        self.learner.optimiser.load_state_dict(checkpoint.optimiser())
        self.learner.micro_tokens = min(self.learner.micro_tokens, state["micro_tokens"])
        self.stream.load_state_dict(state["stream"])
        self.schedule.load_state_dict(state["schedule"])
        self.reporter.load_state_dict(state["reporter"])
        self.history, self.health = History(**state["history"]), Health(**state["health"])
        self._saved, self._validated = Moment(*state["now"]), Moment(*state["validated"])
        self._step, self._clock_zero = self._saved.step, time.monotonic() - self._saved.seconds
