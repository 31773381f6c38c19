"""Planning and training as stages of the pipeline. A finished run is published without torch."""

import logging
import shutil

from snakemt.files import write_text, written_aside
from snakemt.terminal import SHOWN
from snakemt.training.job import TrainingJob
from snakemt.training.journal import Journal
from snakemt.training.plan import Plan, describe_plan

log = logging.getLogger(__name__)


def plan_model(job: TrainingJob, measure: bool) -> None:
    with job.run.locked(job.identity):
        text = describe_plan(job, _plan(job, measure))
    write_text(job.results.run_pointer(job.name, "planned"), job.run.folder.name)
    write_text(job.results.plan(job.name), text)
    log.info(text)


def train_model(job: TrainingJob) -> None:
    with job.run.locked(job.identity):
        if job.run.finished:
            log.info(f"{job.name}: already trained, in {job.run.folder}.", extra=SHOWN)
            journal = Journal(job.run.metrics, job.results.metrics(job.name), job.train.tensorboard)
            journal.rewind()
            journal.close()
        else:
            _train(job)
        _publish(job)


def _plan(job: TrainingJob, measure: bool) -> Plan:
    if job.run.started:
        return Plan.load(job.run.plan)
    from snakemt.model.device import choose_device
    from snakemt.training.planning import settle_plan

    return settle_plan(job, choose_device(job.gpus) if measure else None)


def _train(job: TrainingJob) -> None:
    from snakemt.model.device import choose_device
    from snakemt.training.finishing import finish
    from snakemt.training.trainer import Trainer
    from snakemt.training.trial import try_worst_case

    plan = _plan(job, measure=True)
    write_text(job.run.plan_text, text := describe_plan(job, plan))
    log.info(text, extra=SHOWN)
    trainer = Trainer(job, plan.recipe, choose_device(job.gpus))
    try_worst_case(job, plan.recipe, trainer.learner, trainer.engine)
    trainer.train()
    finish(trainer)


def _publish(job: TrainingJob) -> None:
    # Copies, not links: nothing done to a published model can reach the run.
    with written_aside(job.results.final(job.name)) as aside:
        shutil.copytree(job.run.final, aside)
    with written_aside(job.results.summary(job.name)) as aside:
        shutil.copyfile(job.run.summary, aside)
    write_text(job.results.run_pointer(job.name, "published"), job.run.folder.name)
