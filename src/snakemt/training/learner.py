"""A model with its optimiser: one update from one batch."""

import logging
from dataclasses import dataclass

import torch
from torch import Tensor

from snakemt.config.presets import DropoutRates
from snakemt.corpus.keys import seed_of
from snakemt.model.device import (
    is_out_of_memory,
    memory_limit,
    too_little_memory,
    training_dtype,
)
from snakemt.model.transformer import Transformer
from snakemt.shards.sentences import Pairs
from snakemt.training.job import TrainingJob
from snakemt.training.loss import forward_pass
from snakemt.training.memory import micro_batch_tokens, micro_batches
from snakemt.training.optimiser import Optimiser
from snakemt.training.recipe import Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """Sums over one update's batch."""

    cross_entropy: float
    correct: float
    source_tokens: int
    target_tokens: int
    applied: bool


class Learner:
    def __init__(self, job: TrainingJob, recipe: Recipe, device: torch.device) -> None:
        train, mix, size = job.train, job.mix, len(job.vocabulary)
        self._seed, self._smoothing = job.settings.seed, train.label_smoothing
        self._batch_tokens = recipe.batch.tokens
        self.dtype = training_dtype(device, train.precision)
        self.micro_tokens = micro_batch_tokens(
            recipe.architecture,
            size,
            max(mix.longest_source, mix.longest_target),
            device,
            self.dtype,
            memory_limit(device, job.memory_mb),
        )
        torch.manual_seed(self._seed)
        self.model = Transformer(recipe.architecture, size).to(device)
        self.optimiser = Optimiser(
            self.model, self.dtype, train.optimiser, recipe.weight_decay, train.clip_norm
        )

    @property
    def weights(self) -> dict[str, Tensor]:
        """Live views, in fp32."""
        return self.optimiser.by_name(self.optimiser.master)

    def update(self, batch: Pairs, step: int, rate: float, dropout: DropoutRates) -> Outcome:
        cross_entropy, correct = self.find_gradient(batch, step, dropout).tolist()
        applied = self.optimiser.step(rate)
        tokens = len(batch.source.tokens), len(batch.target.tokens)
        return Outcome(cross_entropy, correct, *tokens, applied)

    def find_gradient(self, batch: Pairs, step: int, dropout: DropoutRates) -> Tensor:
        """On running out of memory, starts the batch again in smaller parts."""
        while True:
            # Seeding every step leaves no random state to save.
            torch.manual_seed(seed_of(self._seed, step))
            self.optimiser.discard_gradients()
            try:
                parts = micro_batches(batch, self.micro_tokens)
                return torch.stack([self._accumulate(part, dropout) for part in parts]).sum(0)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            lengths = batch.longer_side
            self.micro_tokens = min(self.micro_tokens, int(lengths.sum())) // 2
            if self.micro_tokens < lengths.max() / 2:
                raise too_little_memory(f"training on one pair of {lengths.max()} tokens")
            log.warning(f"Out of memory: going on in parts of {self.micro_tokens:,} tokens.")

    def _accumulate(self, part: Pairs, dropout: DropoutRates) -> Tensor:
        totals = forward_pass(self.model, part, dropout, self._smoothing)
        # Dividing by the nominal size gives an epoch's short last batch its due weight.
        (totals[0] / self._batch_tokens).backward()
        self.optimiser.accumulate()
        return totals.detach()
