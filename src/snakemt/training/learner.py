"""A model with its optimiser: one update from one batch."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from snakemt.config.presets import DropoutRates
from snakemt.corpus.keys import seed_of
from snakemt.model.device import (
    is_out_of_memory,
    memory_limit,
    read_later,
    too_little_memory,
    working_dtype,
)
from snakemt.model.network import Prepared
from snakemt.model.transformer import Transformer
from snakemt.shards.sentences import Pairs
from snakemt.training.job import TrainingJob
from snakemt.training.loss import forward_pass
from snakemt.training.memory import micro_batch_tokens, micro_batches
from snakemt.training.optimiser import Optimiser
from snakemt.training.recipe import Recipe
from snakemt.training.starting import first_network
from snakemt.training.team import ALONE, Team

log = logging.getLogger(__name__)


@dataclass
class Work:
    """An update's batch, with this process's share of it on the device."""

    step: int
    batch: Pairs  # as it was read
    scored_tokens: int  # of all processes, after augmentation
    own: Pairs
    parts: list[Prepared]


@dataclass(frozen=True)
class Outcome:
    """Sums over one update's batch."""

    cross_entropy: float
    correct: float
    scored_tokens: int
    source_tokens: int
    target_tokens: int
    applied: bool


class Learner:
    def __init__(
        self, job: TrainingJob, recipe: Recipe, device: torch.device, team: Team = ALONE
    ) -> None:
        train = job.train
        self.team, self._seed, self._smoothing = team, job.settings.seed, train.label_smoothing
        self._batch_tokens = recipe.batch.tokens
        self._augment = job.augmenter if train.augment else lambda batch, _: batch
        self.dtype = working_dtype(device, train.precision)
        self.micro_tokens = micro_batch_tokens(
            recipe.architecture,
            job.tables,
            job.mix.longest,
            device,
            self.dtype,
            memory_limit(device, job.memory_mb),
        )
        self.model, frozen = first_network(job, recipe.architecture)
        if isinstance(self.model, Transformer):
            self.model.fused = train.fused_attention
        self.optimiser = Optimiser(
            self.model.to(device),
            self.dtype,
            train.optimiser,
            recipe.weight_decay,
            train.clip_norm,
            frozen,
            recipe.from_counts,
        )
        if self.dtype == torch.float16:
            self.optimiser.scaler.start(8 * recipe.batch.tokens)

    @property
    def weights(self) -> dict[str, Tensor]:
        """Live views, in fp32."""
        return self.optimiser.by_name(self.optimiser.master)

    def take_leaders_weights(self) -> None:
        self.team.add_up(self.optimiser.master.mul_(self.team.leads))
        self.optimiser.load_weights(self.weights)

    def prepare(self, batch: Pairs, step: int) -> Work:
        """Every process sees the whole batch, so that it is the same however many there are."""
        whole = own = self._augment(batch, step)
        if self.team.size > 1:
            own = whole[
                np.argsort(-whole.longer_side, kind="stable")[self.team.rank :: self.team.size]
            ]
        return Work(step, batch, len(whole.target.tokens), own, self._parts(own))

    def update(
        self,
        work: Work,
        rate: float,
        dropout: DropoutRates,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Outcome:
        """`meanwhile` runs while the device is busy. The figures are read once all is queued."""
        totals = self.team.add_up(self.find_gradient(work, dropout))
        self.team.add_up(self.optimiser.gradient)
        norm = self.optimiser.gradient_norm()
        figures = read_later(torch.cat([totals, norm[None]]))
        self.optimiser.step(rate, norm)
        meanwhile()
        cross_entropy, correct, size = figures()
        self.optimiser.observe(applied := math.isfinite(size))
        tokens = len(work.batch.source.tokens), len(work.batch.target.tokens)
        return Outcome(cross_entropy, correct, work.scored_tokens, *tokens, applied)

    def find_gradient(self, work: Work, dropout: DropoutRates) -> Tensor:
        """On running out of memory, starts the batch again in smaller parts."""
        if not work.parts:
            self.optimiser.gradient.zero_()
            return torch.zeros(2, device=self.model.device)
        while True:
            # Seeding every step leaves no random state to save.
            torch.manual_seed(seed_of(self._seed, work.step, self.team.rank))
            self.optimiser.discard_gradients()
            try:
                return torch.stack([self._accumulate(part, dropout) for part in work.parts]).sum(0)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            lengths = work.own.longer_side
            self.micro_tokens = min(self.micro_tokens, int(lengths.sum())) // 2
            if self.micro_tokens < lengths.max() / 2:
                raise too_little_memory(f"training on one pair of {lengths.max()} tokens")
            log.warning(f"Out of memory: going on in parts of {self.micro_tokens:,} tokens.")
            work.parts = self._parts(work.own)

    def _parts(self, pairs: Pairs) -> list[Prepared]:
        return list(map(self.model.prepare, micro_batches(pairs, self.micro_tokens)))

    def _accumulate(self, part: Prepared, dropout: DropoutRates) -> Tensor:
        totals = forward_pass(self.model, part, dropout, self._smoothing)
        # Dividing by the nominal size gives an epoch's short last batch its due weight.
        (totals[0] * (self.optimiser.scaler.scale / self._batch_tokens)).backward()
        self.optimiser.accumulate()
        return totals.detach()
