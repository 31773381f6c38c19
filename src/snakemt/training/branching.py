"""Going on under a new budget from a checkpoint that another run took before its decay."""

import shutil
from dataclasses import dataclass

from snakemt.files import link_tree
from snakemt.training.checkpoints import Checkpoint, Checkpoints
from snakemt.training.job import TrainingJob
from snakemt.training.plan import Plan
from snakemt.training.recipe import Recipe
from snakemt.training.runs import Run
from snakemt.training.schedule import Moment, Schedule


@dataclass(frozen=True)
class Earlier:
    run: Run
    checkpoint: Checkpoint

    @property
    def moment(self) -> Moment:
        return Moment(*self.checkpoint.state["now"])

    def hand_over_to(self, child: Run) -> None:
        link_tree(self.run.mix, child.mix)
        shutil.copyfile(self.run.metrics, child.metrics)
        steps = [self.checkpoint.step, *self.checkpoint.state["needs"]]
        names = {Checkpoints(self.run.checkpoints).at(step).folder.name for step in steps}
        # Last, as checkpoints mark a run as started.
        link_tree(self.run.checkpoints, child.checkpoints, only=names)


def find_earlier(job: TrainingJob, recipe: Recipe) -> Earlier | None:
    """The furthest checkpoint that had the full rate under its own budget and under this one."""
    schedule = Schedule(job.train.schedule, recipe.warmup_steps, job.train.budget)
    candidates = [
        Earlier(run, checkpoint)
        for run in filter(job.run.same_but_for_budget, job.run.others())
        if Plan.load(run.plan).recipe.architecture == recipe.architecture
        for checkpoint in Checkpoints(run.checkpoints).newest_first()
        if checkpoint.step and checkpoint.state and not checkpoint.state["schedule"]["has_decayed"]
    ]
    for earlier in sorted(candidates, key=lambda earlier: -earlier.moment.step):
        then = earlier.moment
        before = Moment(then.step - 1, then.epoch * (1 - 1 / then.step), then.seconds)
        undecayed = schedule.decay(before) == 1 and not schedule.finished(before)
        if undecayed and earlier.checkpoint.intact:
            return earlier
    return None
