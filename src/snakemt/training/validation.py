"""Measuring a model on its validation sets."""

import logging
import math
import shlex
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.keys import shuffled
from snakemt.decoding.engine import Engine
from snakemt.files import write_lines
from snakemt.scoring.metrics import Scorer
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.training.job import TrainingJob
from snakemt.training.learner import Learner
from snakemt.training.loss import forward_pass
from snakemt.training.memory import micro_batches

LOSS_SAMPLE_FACTOR = 10  # the loss is cheap, so it is taken over more lines than are decoded
COMMAND_SECONDS = 1800

log = logging.getLogger(__name__)


@dataclass
class _Sample:
    decoded: EvaluationSet
    pairs: Pairs  # for the loss
    decoded_tokens: int

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.decoded.references)


class Validator:
    def __init__(self, job: TrainingJob) -> None:
        self._job, self._train = job, job.train
        self._samples = {name: self._sample(found) for name, found in job.valid.items()}

    def cost(self, on_gpu: bool) -> float:
        """Roughly how many target tokens could be trained on in the time of one validation."""
        per_decoded = (1 + self._train.validation_beam) * (5 if on_gpu else 1)
        samples = self._samples.values()
        return sum(per_decoded * s.decoded_tokens + len(s.pairs.target.tokens) / 3 for s in samples)

    def validate(self, learner: Learner, engine: Engine, label: str) -> dict[str, Any] | None:
        """Each metric's mean over the sets, and under `sets` each set's own. None on failure."""
        try:
            sets = {
                name: _loss(learner, sample.pairs) | self._decode(engine, name, sample, label)
                for name, sample in self._samples.items()
            }
        except Exception as error:
            log.info("The validation's traceback:", exc_info=True)
            log.warning(f"Validation at {label} failed, and training goes on: {error}")
            return None
        means = {
            metric: float(np.mean([scores[metric] for scores in sets.values() if metric in scores]))
            for metric in dict.fromkeys(metric for scores in sets.values() for metric in scores)
        }
        return means | {"sets": sets}

    def _sample(self, whole: EvaluationSet) -> _Sample:
        size = self._train.validation_sentences
        rows = shuffled(len(whole.sources), 0)[: size * LOSS_SAMPLE_FACTOR].tolist()
        scored, mix = whole.subset(rows), self._job.mix
        sides = scored.sources, scored.references[0]
        pairs = Pairs(*(Sentences.of(self._job.vocabulary.encode(side)) for side in sides))
        # A pair cannot be cut in two, so one far longer than any in training is only decoded.
        fitting = pairs.longer_side <= max(mix.longest_source, mix.longest_target, 256)
        decoded_tokens = int(pairs.longer_side[:size].sum())
        return _Sample(whole.subset(sorted(rows[:size])), pairs[fitting], decoded_tokens)

    def _decode(self, engine: Engine, name: str, sample: _Sample, label: str) -> dict[str, float]:
        outputs = engine.translate(sample.decoded.sources, self._train.validation_beam)
        folder = self._job.run.validation / name
        if not (folder / "sample").exists():
            sample.decoded.save(folder / "sample")
        files = {
            "source": folder / "sample" / "source.txt",
            "reference": folder / "sample" / "reference-1.txt",
            "output": folder / f"{label}.txt",
        }
        write_lines(files["output"], outputs)
        built_in = sample.scorer.score(outputs)
        scores = {metric: built_in[metric] for metric in ("bleu", "chrf")}
        for metric, command in self._train.metric_commands.items():
            if (value := _run_command(metric, command, files)) is not None:
                scores[metric] = value
        return scores


def loss_metrics(cross_entropy: float, correct: float, tokens: float) -> dict[str, float]:
    mean = cross_entropy / tokens
    return {"cross_entropy": mean, "perplexity": math.exp(mean), "accuracy": 100 * correct / tokens}


@torch.no_grad()
def _loss(learner: Learner, pairs: Pairs) -> dict[str, float]:
    if not len(pairs):
        return {}
    parts = micro_batches(pairs, min(learner.micro_tokens, 2000))
    totals = torch.stack([forward_pass(learner.model, part) for part in parts]).sum(0)
    if not totals.isfinite().all():
        raise FloatingPointError("the loss is not finite")
    return loss_metrics(float(totals[0]), float(totals[1]), len(pairs.target.tokens))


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
