"""The training loop."""

import logging
import time
from collections.abc import Iterator
from dataclasses import asdict, astuple
from functools import partial

import torch

from snakemt.decoding.engine import Engine
from snakemt.decoding.torch_searcher import TorchSearcher
from snakemt.errors import UserError
from snakemt.terminal import SHOWN
from snakemt.training.checkpoints import Checkpoint, Checkpoints
from snakemt.training.divergence import MAX_RECOVERIES, Health
from snakemt.training.feed import Feed
from snakemt.training.history import History
from snakemt.training.job import TrainingJob
from snakemt.training.journal import Journal, NoJournal
from snakemt.training.learner import Learner
from snakemt.training.recipe import Recipe
from snakemt.training.reporting import Reporter
from snakemt.training.schedule import Moment, Schedule, is_due
from snakemt.training.signals import StopRequest
from snakemt.training.starting import start_from_counts
from snakemt.training.team import ALONE, Team
from snakemt.training.validation import Validator

OPEN_ENDED_PATIENCE = 3

log = logging.getLogger(__name__)


class Trainer:
    """Every process of a team runs this loop, on one clock, and so takes the same turns."""

    def __init__(
        self, job: TrainingJob, recipe: Recipe, device: torch.device, team: Team = ALONE
    ) -> None:
        self.job, self.recipe, self.team, train = job, recipe, team, job.train
        self.learner = Learner(job, recipe, device, team)
        self.stream = job.stream(recipe.batch)
        self._feed = Feed(self.stream, self.learner)
        self.schedule = Schedule(train.schedule, recipe.warmup_steps, train.budget)
        self.validator = Validator(job)
        self.description = job.description(recipe)
        self.searcher = TorchSearcher([self.learner.model], job.vocabularies.target.of_words)
        self.engine = Engine(self.searcher, job.vocabularies, self.description)
        self.checkpoints = Checkpoints(job.run.checkpoints)
        self.history, self.health = History(), Health()
        files = job.run.metrics, job.results.metrics(job.name)
        self._journal = Journal(*files, train.tensorboard) if team.leads else NoJournal()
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
        self._step, self._seconds, self._clock_zero, self._stopping = 0, 0.0, 0.0, False
        self._saved = self._validated = Moment()

    @property
    def now(self) -> Moment:
        return Moment(self._step, self.stream.epoch, self._seconds)

    def read_clock(self) -> None:
        own = time.monotonic() - self._clock_zero, self._stop.made
        self._seconds, self._stopping = self.team.agree(*own)

    def train(self) -> None:
        with self._stop, self.reporter:
            self._begin()
            while not self.schedule.finished(now := self.now):
                if self._stopping:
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
        if checkpoint := self._leaders_choice(self.checkpoints.usable()):
            self._restore(checkpoint)
            log.info(f"{self.job.name}: resuming from step {self._step}.", extra=SHOWN)
        else:
            self._discard_after(-1)
            self._journal.rewind(0)
            self._clock_zero = time.monotonic()
            if self.recipe.from_counts:
                if self.team.leads:
                    start_from_counts(self.job, self.learner.weights)
                self.learner.take_leaders_weights()
            self._save(again=True)

    def _update(self, now: Moment) -> None:
        if self.schedule.decay(now) < 1 and not self.schedule.has_decayed:
            self._save()  # what a larger budget goes on from
            self.schedule.has_decayed = True
        started = time.monotonic()
        rate = self.recipe.learning_rate * self.schedule.factor(now) * self.health.rate_factor
        work, dropout = self._feed.take(now.step), self.recipe.dropout_at(now.epoch)
        outcome = self.learner.update(
            work, rate, dropout, partial(self._feed.look_ahead, now.step + 1)
        )
        self._step += 1
        self.read_clock()
        self.health.observe(outcome)
        self.reporter.count(outcome, time.monotonic() - started, rate, self.now)

    def _validate(self) -> None:
        self.reporter.report(self.now, self.health.skipped)
        self._save()
        with self._stop.obeyed_at_once():
            scores = self.validator.validate(self.learner, self.engine, f"step-{self._step:08}")
        self.read_clock()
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
        good = self._leaders_choice(c for c in self.checkpoints.usable() if c.state["healthy"])
        if not good or before.recoveries == MAX_RECOVERIES:
            raise UserError(
                f"models.{self.job.name}: training diverged at step {step} ({cause}), also after "
                f"lowering the rate {before.recoveries} times. Set train.learning_rate below "
                f"{self.recipe.learning_rate * before.rate_factor:.2g}, or lengthen "
                "train.warmup_steps."
            )
        self._restore(good)
        self._seconds, self._clock_zero = seconds, time.monotonic() - seconds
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
        if not self.team.leads:
            return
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
        self._discard_after(checkpoint.step)
        self.learner.optimiser.load_weights(checkpoint.weights())
        self.learner.optimiser.load_state_dict(checkpoint.optimiser())
        self.learner.micro_tokens = min(self.learner.micro_tokens, state["micro_tokens"])
        self.stream.load_state_dict(state["stream"])
        self.schedule.load_state_dict(state["schedule"])
        self.reporter.load_state_dict(state["reporter"])
        self.history, self.health = History(**state["history"]), Health(**state["health"])
        self._saved, self._validated = Moment(*state["now"]), Moment(*state["validated"])
        self._step, self._seconds = self._saved.step, self._saved.seconds
        self._clock_zero = time.monotonic() - self._seconds
        self.team.gather(None)  # all have read it before the leader saves over it

    def _leaders_choice(self, checkpoints: Iterator[Checkpoint]) -> Checkpoint | None:
        found = next(checkpoints, None) if self.team.leads else None
        step = self.team.gather(found.step if found else None)[0]
        return None if step is None else self.checkpoints.at(step)

    def _discard_after(self, step: int) -> None:
        if self.team.leads:
            self.checkpoints.discard_after(step)
