"""Measuring a model on its validation sets."""

import logging
import math
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.keys import shuffled
from snakemt.decoding.engine import Engine
from snakemt.decoding.options import Options
from snakemt.files import write_lines
from snakemt.scoring.metrics import Scorer
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.training.job import TrainingJob
from snakemt.training.learner import Learner
from snakemt.training.loss import forward_pass
from snakemt.training.memory import micro_batches

LOSS_SAMPLE_FACTOR = 10  # the loss is cheap, so it is taken over more lines than are decoded
COMMAND_SECONDS = 1800
LENGTH_PENALTIES = (1.0, 0.5, 0.75, 1.25, 1.5, 2.0)
_FEWEST_TO_TUNE, _LEAST_GAIN = 100, 0.1

T = TypeVar("T")
_Share = dict[str, tuple[list[float], list[str]]]  # by set: the sums for the loss, and the outputs

log = logging.getLogger(__name__)


@dataclass
class _Sample:
    whole: EvaluationSet
    to: str
    size: int  # of what is decoded

    @cached_property
    def rows(self) -> list[int]:
        return list(shuffled(len(self.whole.sources), 0)[: self.size * LOSS_SAMPLE_FACTOR].tolist())

    @cached_property
    def decoded(self) -> EvaluationSet:
        return self.whole.subset(sorted(self.rows[: self.size]))

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.decoded.references)


class Validator:
    """A team shares the work, and all its processes get the same scores."""

    def __init__(self, job: TrainingJob) -> None:
        self._job, self._train = job, job.train
        size = job.train.validation_sentences
        self._samples = {name: _Sample(*found, size) for name, found in job.valid.items()}
        # A pair cannot be cut in two, so one far longer than any in training is only decoded.
        self._longest = max(job.mix.longest, 256)
        self._pairs: dict[str, Pairs] = {}

    def cost(self) -> float:
        """Roughly how many target tokens could be trained on in the time of one validation."""
        total = 0.0
        for sample in self._samples.values():
            tokens = sum(
                map(len, self._job.vocabularies.target.encode(sample.decoded.references[0]))
            )
            scored = len(sample.rows) / len(sample.decoded.sources) / 3
            total += tokens * (1 + self._train.validation_beam + scored)
        return total

    def validate(self, learner: Learner, engine: Engine, label: str) -> dict[str, Any] | None:
        """Each metric's mean over the sets, and under `sets` each set's own. None on failure."""
        team = learner.team
        shares = team.gather(_or_none(label, lambda: self._own_share(learner, engine)))
        done = [share for share in shares if share]
        whole = team.leads and len(done) == len(shares)
        return team.gather(_or_none(label, lambda: self._scores(done, label)) if whole else None)[0]

    def best_length_penalty(self, engine: Engine) -> float:
        """By BLEU, where there are enough lines to tell; the first is kept unless another gains."""
        samples = [s for s in self._samples.values() if len(s.decoded.sources) >= _FEWEST_TO_TUNE]
        totals = np.zeros(len(LENGTH_PENALTIES))
        for sample in samples:
            options = Options(to=sample.to)
            ranked = engine.under_penalties(
                sample.decoded.sources, options, LENGTH_PENALTIES, False
            )
            totals += [sample.scorer.bleu([best[0].text for best in lines]) for lines in ranked]
        totals[0] += _LEAST_GAIN * len(samples)
        return LENGTH_PENALTIES[int(totals.argmax())]

    def _own_share(self, learner: Learner, engine: Engine) -> _Share:
        own, found = slice(learner.team.rank, None, learner.team.size), {}
        for name, sample in self._samples.items():
            if name not in self._pairs:
                scored = sample.whole.subset(sample.rows[own])
                sides = engine.encode_pairs(scored.sources, scored.references[0], sample.to)
                pairs = Pairs(*map(Sentences.of, sides))
                self._pairs[name] = pairs[pairs.longer_side <= self._longest]
            options = Options(to=sample.to, beam=self._train.validation_beam)
            # Early in a run most lines loop, and searching them again would double the time.
            lines = engine.translate(sample.decoded.sources[own], options, stop_loops=False)
            found[name] = _loss(learner, self._pairs[name]), [best[0].text for best in lines]
        return found

    def _scores(self, shares: list[_Share], label: str) -> dict[str, Any]:
        sets = {}
        for name, sample in self._samples.items():
            outputs = [""] * len(sample.decoded.sources)
            for rank, share in enumerate(shares):
                outputs[rank :: len(shares)] = share[name][1]
            totals = np.sum([share[name][0] for share in shares], axis=0).tolist()
            sets[name] = (loss_metrics(*totals) if totals[2] else {}) | self._judge(
                name, outputs, label
            )
        means = {
            metric: float(np.mean([scores[metric] for scores in sets.values() if metric in scores]))
            for metric in dict.fromkeys(metric for scores in sets.values() for metric in scores)
        }
        return means | {"sets": sets}

    def _judge(self, name: str, outputs: list[str], label: str) -> dict[str, float]:
        sample, folder = self._samples[name], self._job.run.validation / name
        if not (folder / "sample").exists():
            sample.decoded.save(folder / "sample")
        files = {
            "source": folder / "sample" / "source.txt",
            "reference": folder / "sample" / "reference-1.txt",
            "output": folder / f"{label}.txt",
        }
        write_lines(files["output"], outputs)
        scores = sample.scorer.score(outputs)
        for metric, command in self._train.metric_commands.items():
            if (value := _run_command(metric, command, files)) is not None:
                scores[metric] = value
        return scores


def _or_none(label: str, work: Callable[[], T]) -> T | None:
    try:
        return work()
    except Exception as error:
        log.info("The validation's traceback:", exc_info=True)
        log.warning(f"Validation at {label} failed, and training goes on: {error}")
        return None


def loss_metrics(cross_entropy: float, correct: float, tokens: float) -> dict[str, float]:
    mean = cross_entropy / tokens
    return {"cross_entropy": mean, "perplexity": math.exp(mean), "accuracy": 100 * correct / tokens}


@torch.no_grad()
def _loss(learner: Learner, pairs: Pairs) -> list[float]:
    """Sums: cross-entropy, correct tokens, tokens."""
    model, size = learner.model, learner.micro_tokens
    totals = torch.zeros(2, device=model.device)
    for part in micro_batches(pairs, min(size, 2000) if totals.is_cpu else size):
        totals += forward_pass(model, model.prepare(part))
    if not totals.isfinite().all():
        raise FloatingPointError("the loss is not finite")
    return [*totals.tolist(), len(pairs.target.tokens)]


def _run_command(metric: str, command: str, files: dict[str, Path]) -> float | None:
    """The number that the user's command prints last."""
    for name, path in files.items():
        command = command.replace(f"{{{name}}}", shlex.quote(str(path)))
    try:
        done = subprocess.run(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=COMMAND_SECONDS,
            check=True,
        )
        if math.isfinite(value := float(done.stdout.split()[-1])):
            return value
        cause = f"it printed {value}"
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()[-300:]
        cause = f"it exited with status {error.returncode}: {said}"
    except subprocess.TimeoutExpired:
        cause = f"it ran for over {COMMAND_SECONDS} seconds"
    except (ValueError, IndexError):
        cause = "its output does not end in a number"
    log.warning(f"train.metric_commands.{metric} failed, and training goes on: {cause}")
    return None
