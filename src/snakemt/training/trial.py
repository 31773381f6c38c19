"""Short trials on the training device: its speed, and whether the worst case fits."""

import time
from dataclasses import dataclass

import numpy as np
import torch

from snakemt.decoding.options import Options
from snakemt.decoding.search import beam_search
from snakemt.model.device import is_out_of_memory, too_little_memory
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.training.job import TrainingJob
from snakemt.training.learner import Learner, Work
from snakemt.training.memory import micro_batches
from snakemt.training.recipe import Recipe
from snakemt.training.trainer import Trainer

_TIMED_SECONDS = 0.5


@dataclass(frozen=True)
class Speed:
    seconds_per_step: float
    tokens_per_second: float
    parts_per_step: int


def measure_speed(job: TrainingJob, recipe: Recipe, learner: Learner, ranks: int) -> Speed:
    """Of one process with its share of a batch. Spoils the learner's optimiser state."""
    stream = job.stream(recipe.batch)
    batch = stream.next_batch()
    parts = list(micro_batches(batch[::ranks], learner.micro_tokens))
    part, dropout = parts[len(parts) // 2], recipe.dropout_at(2)
    times: list[tuple[float, float]] = []
    # The first round compiles kernels and faults memory in, and is not counted.
    while len(times) < 2 or (sum(map(sum, times[1:])) < _TIMED_SECONDS and len(times) < 12):
        started = time.perf_counter()
        learner.find_gradient(learner.prepare(part, 0), dropout).tolist()
        middle = time.perf_counter()
        learner.optimiser.step(0.0, learner.optimiser.gradient_norm())
        learner.optimiser.master[0].item()
        times.append((middle - started, time.perf_counter() - middle))
    gradient, update = np.median(times[1:], axis=0)
    seconds = float(gradient * len(parts) + update)
    return Speed(seconds, len(batch.target.tokens) / seconds, len(parts))


def try_worst_case(trainer: Trainer) -> None:
    """Train on the longest pairs and search on the longest sources; no weight changes."""
    job, recipe, learner, searcher = trainer.job, trainer.recipe, trainer.learner, trainer.searcher
    mix = job.mix
    count = max(min(learner.micro_tokens, 2 * recipe.batch.tokens) // mix.longest, 1)
    batch = Pairs(_filler(count, mix.longest_source), _filler(count, mix.longest_target))
    learner.find_gradient(Work(0, batch, 0, batch, [learner.model.prepare(batch)]), recipe.dropout)
    learner.optimiser.discard_gradients()

    beam, length = job.train.validation_beam, mix.longest_source * 5 // 4
    device = learner.optimiser.master.device
    while True:
        try:
            # Searching to the limit would take long; this stands for the cache it would build.
            cache = torch.empty(searcher.batch_bytes, dtype=torch.uint8, device=device)
            beam_search(searcher.models, _filler(1, length), [2], Options(beam=beam))
            del cache
            return
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        searcher.batch_bytes //= 2
        if searcher.batch_bytes < searcher.sentence_bytes(
            length, trainer.engine.limit(length), beam
        ):
            raise too_little_memory(f"validating with beam {beam}")


def _filler(count: int, length: int) -> Sentences:
    return Sentences(np.full(count * length, 3), np.full(count, length))
