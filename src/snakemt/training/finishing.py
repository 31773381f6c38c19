"""Taking a run to its end: choosing its final weights and writing its model folder."""

import logging
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from snakemt.allocator import peak_resident_mb
from snakemt.files import write_json, written_aside
from snakemt.model.description import WEIGHTS_FILE
from snakemt.model.weights import save_tensors
from snakemt.terminal import SHOWN
from snakemt.training.history import merit
from snakemt.training.job import TrainingJob
from snakemt.training.plan import Plan
from snakemt.training.team import ALONE, Team
from snakemt.training.trainer import Trainer
from snakemt.training.trial import try_worst_case

log = logging.getLogger(__name__)


def train_to_the_end(job: TrainingJob, device: torch.device, team: Team = ALONE) -> None:
    trainer = Trainer(job, Plan.load(job.run.plan).recipe, device, team)
    try_worst_case(trainer)
    trainer.train()
    _finish(trainer)


def _finish(trainer: Trainer) -> None:
    """The final model is the best on validation of the last, the best and an average."""
    job, history, end = trainer.job, trainer.history, trainer.now
    metric = job.train.metric if job.train.metric in history.at(end.step) else "cross_entropy"
    best = history.best_step(metric)
    # Weights from a run's first half are too far from the last to gain by averaging.
    late = [step for step in history.steps[-job.train.average :] if 2 * step > end.step]
    averaged = [step for step in late if trainer.checkpoints.at(step).intact]

    candidates: dict[str, dict[str, Any]] = {"last": {"steps": [end.step]} | history.at(end.step)}
    if best != end.step and trainer.checkpoints.at(best).intact:
        candidates["best"] = {"steps": [best]} | history.at(best)
    if len(averaged) > 1:
        trainer.learner.optimiser.load_weights(_mean_weights(trainer, averaged))
        scores = trainer.validator.validate(trainer.learner, trainer.engine, "average") or {}
        candidates["average"] = {"steps": averaged} | {k: scores[k] for k in scores if k != "sets"}
    chosen = max(candidates, key=lambda name: merit(metric, candidates[name]))

    trainer.read_clock()
    if not trainer.team.leads:
        return

    weights = _mean_weights(trainer, candidates[chosen]["steps"])
    trainer.learner.optimiser.load_weights(weights)
    penalty = trainer.validator.best_length_penalty(trainer.engine)
    with written_aside(job.run.final) as folder:
        folder.mkdir()
        save_tensors(weights, folder / WEIGHTS_FILE, job.vocabularies.digest)
        job.vocabularies.save(folder)
        replace(trainer.description, length_penalty=penalty).save(folder)
    summary = {
        "chosen": chosen,
        "metric": metric,
        "candidates": candidates,
        "length_penalty": penalty,
        "fine_tuned": bool(job.parent),
        "steps": end.step,
        "seconds": round(trainer.now.seconds, 1),
        "memory_mb": peak_resident_mb(),
        "epochs": trainer.stream.epochs(),
        "target_tokens": trainer.reporter.target_tokens,
        "skipped_steps": trainer.health.skipped,
        "recoveries": trainer.health.recoveries,
        "run": str(job.run.folder.relative_to(job.results.root)),
    }
    write_json(job.run.summary, summary)
    steps = ", ".join(map(str, candidates[chosen]["steps"]))
    log.info(f"{job.name}: the final model is the {chosen} (step {steps}).", extra=SHOWN)


def _mean_weights(trainer: Trainer, steps: list[int]) -> dict[str, Tensor]:
    total = {
        name: part.clone() for name, part in trainer.checkpoints.at(steps[0]).weights().items()
    }
    for count, step in enumerate(steps[1:], 2):
        for name, part in trainer.checkpoints.at(step).weights().items():
            total[name].lerp_(part, 1 / count)  # unlike a sum, leaves frozen rows as they are
    return total
