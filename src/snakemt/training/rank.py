"""One process of a team, as torchrun starts it."""

import logging
import os
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from torch import distributed

from snakemt.allocator import tune_memory
from snakemt.errors import Interrupted, UserError
from snakemt.layout import Results
from snakemt.lifetime import end_with_parent
from snakemt.model.device import choose_device
from snakemt.terminal import ERROR_PREFIX, log, reporting_to
from snakemt.training.finishing import train_to_the_end
from snakemt.training.job import TrainingJob
from snakemt.training.team import Team
from snakemt.training.validation import COMMAND_SECONDS


def main() -> None:
    root, name, gpus, memory_mb, *log_file = sys.argv[1:]
    team = Team(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    job = TrainingJob(Results(Path(root)), name, int(gpus), int(memory_mb) or None)
    tune_memory()
    end_with_parent(at_once=True)  # the run's lock ends with the parent
    with reporting_to(Path(log_file[0]) if log_file else None):
        log.setLevel(logging.INFO if team.leads else logging.ERROR)
        # The launching process says how the training ended, once for all.
        with suppress(Interrupted, KeyboardInterrupt):
            try:
                device = choose_device(job.gpus)
                backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
                # The others wait while the leader runs the user's metrics.
                wait = 600 + COMMAND_SECONDS * len(job.train.metric_commands) * len(job.valid)
                distributed.init_process_group(backend, timeout=timedelta(seconds=wait))
                train_to_the_end(job, device, team)
                distributed.destroy_process_group()
                return
            except UserError as error:
                job.run.failure.write_text(f"{ERROR_PREFIX}{error}", encoding="utf-8")
        os._exit(1)  # without waiting for a group that may have lost a member


if __name__ == "__main__":
    main()
