"""Making a run's plan: its mix, its recipe, and an earlier run to go on from."""

import gc
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from snakemt.config.model_keys import ArchitectureOverrides
from snakemt.config.presets import Architecture
from snakemt.files import remove
from snakemt.hashing import value_digest
from snakemt.model.device import DTYPES, describe, peak_memory_mb
from snakemt.shards.mixing import make_mix
from snakemt.training.auto import Situation, choose_recipe
from snakemt.training.branching import find_earlier
from snakemt.training.job import TrainingJob
from snakemt.training.learner import Learner
from snakemt.training.plan import Measurement, Plan
from snakemt.training.recipe import Recipe
from snakemt.training.runs import Run
from snakemt.training.schedule import Moment
from snakemt.training.trainer import Trainer
from snakemt.training.trial import measure_speed, try_worst_case
from snakemt.training.validation import Validator

_UNMEASURED_TOKENS_PER_SECOND = 50_000  # only for a provisional plan, made away from the device
_LATER_CPU_MB = 400  # kernels for the shapes that a trial does not meet, and the final search


def settle_plan(job: TrainingJob, device: torch.device | None) -> Plan:
    """The plan of a run that has not started: made again if its test sets or device changed."""
    run = job.run
    stored = Plan.load(run.plan) if run.plan.exists() else None
    with np.load(job.results.protected) as arrays:
        protected = dict(arrays)
    digest = value_digest({rule: keys.tolist() for rule, keys in protected.items()})
    if stored and stored.protected == digest:
        if not device or (stored.measurement and stored.measurement.device == describe(device)):
            return stored
    else:
        remove(run.plan)
        data = job.settings.model, job.parts, job.shards, job.vocabularies
        make_mix(run.mix, *data, protected, f"models.{job.name}")

    on_gpu = device.type != "cpu" if device else job.train.gpus > 0
    cost, parent = Validator(job).cost(), job.parent.description if job.parent else None
    situation = Situation(
        job.settings.model, job.mix, job.tables, parent, on_gpu, cost, lambda _: 0
    )
    recipe = choose_recipe(replace(situation, tokens_per_second=_speeds(job, situation, device)))
    plan = Plan(recipe, digest, _what_changed(run, recipe), Moment(), None)
    if device:
        plan = replace(plan, measurement=_measure(job, recipe, device, cost))
    if device and (earlier := find_earlier(job, recipe)):
        origin = f"Goes on from step {earlier.moment.step} of {earlier.run.folder.name}."
        # With no digest, a plan whose checkpoints failed to arrive is made again, mix and all.
        plan = replace(plan, protected="", origin=origin, start=earlier.moment)
        plan.save(run.plan)
        earlier.hand_over_to(run)
    else:
        plan.save(run.plan)
    return plan


def _speeds(
    job: TrainingJob, situation: Situation, device: torch.device | None
) -> Callable[[Architecture], float]:
    @cache
    def tokens_per_second(shape: Architecture) -> float:
        if not device:
            return _UNMEASURED_TOKENS_PER_SECOND
        train = job.train.model_copy(update={"minutes": None, "steps": 1000})
        model = situation.model.model_copy(
            update={"preset": "tiny", "architecture": ArchitectureOverrides(), "train": train}
        )
        recipe = replace(choose_recipe(replace(situation, model=model)), architecture=shape)
        learner, ranks = Learner(job, recipe, device), job.team_size(device.type)
        return measure_speed(job, recipe, learner, _sharing(device, ranks)).tokens_per_second

    return tokens_per_second


def _sharing(device: torch.device, ranks: int) -> int:
    """Among how many the work is divided. Processes on a CPU only divide its cores."""
    return ranks if device.type == "cuda" else 1


def _measure(job: TrainingJob, recipe: Recipe, device: torch.device, cost: float) -> Measurement:
    trainer = Trainer(job, recipe, device)
    learner = trainer.learner
    ranks = job.team_size(device.type)
    speed = measure_speed(job, recipe, learner, _sharing(device, ranks))
    try_worst_case(trainer)
    every = recipe.validate_every
    steps = {"steps": 1, "epochs": recipe.batch.steps_per_epoch(job.mix)}
    interval = every.amount * steps.get(every.unit, 60 / speed.seconds_per_step)
    measurement = Measurement(
        device=describe(device),
        precision=next(name for name, dtype in DTYPES.items() if dtype == learner.dtype),
        ranks=ranks,
        micro_tokens=learner.micro_tokens,
        parts_per_step=speed.parts_per_step,
        seconds_per_step=speed.seconds_per_step + cost / speed.tokens_per_second / interval,
        peak_memory_mb=peak_memory_mb(device) + _LATER_CPU_MB * (device.type == "cpu"),
    )
    del trainer, learner
    gc.collect()
    torch.cuda.empty_cache()
    return measurement


def _what_changed(run: Run, recipe: Recipe) -> str:
    if not (others := run.others()):
        return ""
    nearest = min(others, key=lambda other: len(run.changes_from(other)))
    before, now = (r.architecture.parameters(0) for r in (Plan.load(nearest.plan).recipe, recipe))
    budget = (
        "that one has no checkpoint early enough for this budget"
        if before == now
        else f"for this budget, auto chooses a {'larger' if now > before else 'smaller'} model"
    )
    changes = "; ".join(run.changes_from(nearest)) or budget
    return f"A new run beside {nearest.folder.name}: {changes}."
