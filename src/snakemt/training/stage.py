"""Planning and training as stages of the pipeline. A finished run is published without torch."""

import logging
import shutil
from dataclasses import replace

from snakemt.files import discard, write_text, written_aside
from snakemt.terminal import SHOWN
from snakemt.training.job import TrainingJob
from snakemt.training.journal import Journal
from snakemt.training.plan import Plan, describe_plan

log = logging.getLogger(__name__)


def plan_model(job: TrainingJob, measure: bool) -> None:
    job = replace(job, planning=True)
    with job.run.locked(job.identity):
        text = describe_plan(job, _plan(job, measure))
    if job.parent and not job.parent.folder:
        discard(job.run.folder)  # its real run is named after weights that do not exist yet
    else:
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

    return settle_plan(job, choose_device(job.gpus, job.train.device) if measure else None)


def _train(job: TrainingJob) -> None:
    from snakemt.model.device import choose_device
    from snakemt.training.finishing import train_to_the_end
    from snakemt.training.launching import launch_team

    device = choose_device(job.gpus, job.train.device)
    if job.gpus and device.type == "cpu":
        log.info(f"{job.name}: no GPU was found, so it trains on the CPU.", extra=SHOWN)
    write_text(job.results.run_pointer(job.name, "planned"), job.run.folder.name)
    write_text(job.run.plan_text, text := describe_plan(job, _plan(job, measure=True)))
    log.info(text, extra=SHOWN)
    if (size := job.team_size(device.type)) > 1:
        launch_team(job, size, device.type == "cuda")
    else:
        train_to_the_end(job, device)


def _publish(job: TrainingJob) -> None:
    # Copies, not links: nothing done to a published model can reach the run.
    with written_aside(job.results.final(job.name)) as aside:
        shutil.copytree(job.run.final, aside)
    with written_aside(job.results.summary(job.name)) as aside:
        shutil.copyfile(job.run.summary, aside)
    write_text(job.results.run_pointer(job.name, "published"), job.run.folder.name)
